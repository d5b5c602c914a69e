#include "e2e/cluster_test.hpp"
#include "support/fixtures/gadgets.hpp"

namespace crdsmith::testing {
namespace {

class Decorated : public ClusterTest {
 protected:
  void install_decorated_crd(const std::string& group, const Value& schema,
                             std::string_view fields) {
    ASSERT_THAT(run_apply(make_gadget_crd(schema, group),
                          {"--rules", files_.write_file("rules.yaml",
                                                        format_field_rules_file(fields, group))}),
                ExitsWith(0));
  }

  ProgramOutput create_as_dry_run(const Value& object) const {
    return run_program(
        {"kubectl", "create", "--dry-run=server", "-ojson", "-f", save_document(object)},
        get_tool_environment());
  }
};

TEST_F(Decorated, TheServerAcceptsEitherFieldNameButNotBoth) {
  const std::string group = "verdicts.example.com";
  install_decorated_crd(group, make_gadget_schema(), get_gadget_rules());
  const std::vector<std::pair<std::string, bool>> verdicts = {
      {"{id: a, count: 1, hosts: [a], ports: [{name: p, ip: a, debug: true}]}", true},
      {"{idRef: {name: a}, hostRefs: [{name: a, kind: Alias}]}", true},
      {"{id: a, ports: [{name: p, ipRef: {name: x}}]}", true},
      {"{}", false},
      {"{id: a, idRef: {external: a}}", false},
      {"{id: a, hosts: [], hostRefs: []}", false},
      {"{id: a, hostRefs: [{name: a}]}", false},
      {"{id: a, ports: [{name: p, ipRef: {name: x, kind: Bogus}}]}", false},
  };
  for (const auto& [spec, is_valid] : verdicts) {
    EXPECT_THAT(create_as_dry_run(make_gadget_object(spec, group)),
                ExitsWithOutput(is_valid ? 0 : 1, is_valid ? "north" : "is invalid"))
        << spec;
  }
}

TEST_F(Decorated, ADefaultAppliesWithoutASpec) {
  const std::string group = "defaults.example.com";
  Value schema = make_gadget_schema();
  schema.ensure("properties").ensure("spec").ensure("required") = from_yaml("[region]");
  install_decorated_crd(group, schema, "- default: {path: spec.region, value: north}");
  Value object = make_gadget_object("{}", group);
  object.erase("spec");
  EXPECT_EQ(create_as_dry_run(object).parse_stdout()["spec"], from_yaml("region: north"));
}

TEST_F(Decorated, ARequiredFieldMayHaveItsOldName) {
  const std::string group = "renames.example.com";
  install_decorated_crd(
      group, make_gadget_schema(),
      "- rename: {from: spec.area, to: spec.region}\n- rename: {from: spec.zone, to: spec.area}\n"
      "- reference: {from: spec.id, to: spec.idRef}\n- rename: {from: spec.client, to: spec.id}");
  EXPECT_THAT(create_as_dry_run(make_gadget_object("{client: c, zone: a}", group)), ExitsWith(0));
  EXPECT_THAT(create_as_dry_run(make_gadget_object("{idRef: {}, area: a}", group)), ExitsWith(0));
  EXPECT_THAT(create_as_dry_run(make_gadget_object("{idRef: {}}", group)),
              ExitsWithOutput(1, "is invalid"));
}

}  // namespace
}  // namespace crdsmith::testing
