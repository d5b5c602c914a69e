#include "e2e/cluster_test.hpp"
#include "encoding/json/json.hpp"
#include "fieldpath/managed_fields.hpp"
#include "sampling/object_generator.hpp"
#include "support/fixtures/versioned_gadgets.hpp"

namespace crdsmith::testing {
namespace {

class Translation : public ClusterTest {
 protected:
  // Returns the field set that the API server records for a server-side apply of each of `objects`.
  std::vector<fieldpath::FieldSet> get_applied_field_sets(const Value& objects) const {
    const Value list = Value::map({{"apiVersion", "v1"}, {"kind", "List"}, {"items", objects}});
    const Value applied = from_yaml(run_kubectl({"apply", "--server-side", "--dry-run=server", "-o",
                                                 "json", "--show-managed-fields", "-f", "-"},
                                                to_json(list)));
    std::vector<fieldpath::FieldSet> sets;
    for (const Value& object : applied["items"].items()) {
      const fieldpath::ManagedFields entries =
          value_or_throw(fieldpath::parse_managed_fields(object));
      sets.push_back(entries.empty() ? fieldpath::FieldSet() : entries.front().fields);
    }
    return sets;
  }
};

TEST_F(Translation, MatchesTheFieldSetOfApplyingTheConvertedObject) {
  const std::vector<std::string> specs = {
      R"({host: string, ip: string, tag: string, ref: {name: string, is: {required: [name]}},
          env: [{name: string, text: string, is: {required: [name, text]}},
                {x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name]}]})",
      R"({at: {host: string}, ip: {external: string}, refs: [{name: string}],
          tags: [string, {x-kubernetes-list-type: set}], env: {each: {text: string}}})"};
  const auto converter = value_or_throw(load_converter(specs, format_version_edge(R"([
      rename: {from: spec.host, to: spec.at.host}, reference: {path: spec.ip},
      toList: {from: spec.tag, to: spec.tags}, toList: {from: spec.ref, to: spec.refs},
      listToMap: {path: spec.env, key: name}])")));
  ASSERT_THAT(run_apply(make_versioned_crd(specs)), ExitsWith(0));

  sampling::ObjectGenerator generator(converter.get_crd("v1"), "v1", 1);
  Value before;
  Value after;
  while (before.items().size() < 25) {
    const Value object = generator.generate_object().value_or(Value());
    // The API server records no field manager for an empty associative list, so there is nothing to
    // translate.
    if (object["spec"]["env"] == Value::list()) continue;
    before.append(object);
    after.append(convert_object_or_throw(converter, object, "v2"));
    after.items().back().ensure("metadata").erase("annotations");
  }
  const auto old_sets = get_applied_field_sets(before);
  const auto new_sets = get_applied_field_sets(after);
  ASSERT_EQ(new_sets.size(), before.items().size());
  for (std::size_t index = 0; const Value& object : before.items()) {
    const auto translated =
        value_or_throw(converter.translate_field_set(old_sets.at(index), object, "v1", "v2"));
    EXPECT_EQ(to_json(translated.fields.to_fields_v1()), to_json(new_sets[index].to_fields_v1()))
        << to_json(object);
    ++index;
  }
}

}  // namespace
}  // namespace crdsmith::testing
