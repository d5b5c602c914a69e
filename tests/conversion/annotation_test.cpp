#include <gmock/gmock.h>

#include "conversion/preserved/admission_policy.hpp"
#include "conversion/preserved/lost_values.hpp"
#include "support/fixtures/versioned_gadgets.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::HasSubstr;

class AnnotationLimit : public ::testing::Test {
 protected:
  static Value build_gadget(std::size_t log_bytes, std::size_t dump_bytes) {
    Value object = make_versioned_gadget("v1", "{size: 1, debug: {level: 3}}");
    object.ensure("spec").ensure("log") = std::string(log_bytes, 'x');
    object.ensure("spec").ensure("debug").ensure("dump") = std::string(dump_bytes, 'y');
    return object;
  }

  std::vector<std::string> find_oversized_paths(const Value& object) const {
    std::vector<std::string> paths;
    for (const auto& field : value_or_throw(converter_.find_oversized_fields(object, "v2")))
      paths.push_back(field.version + " " + field.path.to_string());
    return paths;
  }

  conversion::Converter converter_ = value_or_throw(load_converter(
      {"{size: integer, log: string, debug: {level: integer, dump: string}}",
       "{size: integer, debug: {level: integer}}"},
      format_version_edge("[remove: {path: spec.log}, remove: {path: spec.debug.dump}]")));
};

TEST_F(AnnotationLimit, TheErrorNamesTheLargestFieldAndTheCommandThatFixesIt) {
  Value object = build_gadget(100'000, 200'000);
  const Error error = converter_.convert(object, "v2").error_or(Error());
  EXPECT_THAT(error.message, HasSubstr("v2 cannot represent spec.debug.dump of v1"));
  EXPECT_THAT(error.hint, HasSubstr("kubectl edit gadgets.v1.example.com g"));
}

TEST_F(AnnotationLimit, ALossyConverterDropsOnlyTheLargestFields) {
  const conversion::Converter lossy = converter_.make_lossy_copy();
  const Value object = build_gadget(100'000, 200'000);
  Value expected = object;
  expected.ensure("spec").ensure("debug").erase("dump");
  EXPECT_EQ(convert_object_or_throw(lossy, convert_object_or_throw(lossy, object, "v2"), "v1"),
            expected);
  EXPECT_EQ(find_oversized_paths(object), std::vector<std::string>{"v1 spec.debug.dump"});
  EXPECT_EQ(find_oversized_paths(build_gadget(1, 1)), std::vector<std::string>());

  const Value huge = build_gadget(400'000, 300'000);
  EXPECT_EQ(convert_object_or_throw(lossy, huge, "v2"),
            make_versioned_gadget("v2", "{size: 1, debug: {level: 3}}"));
  EXPECT_EQ(find_oversized_paths(huge),
            (std::vector<std::string>{"v1 spec.log", "v1 spec.debug.dump"}));
  EXPECT_EQ(value_or_throw(conversion::find_lost_values(lossy, huge, "v2")).size(), 2);
}

TEST_F(AnnotationLimit, AnUnreadableAnnotationSurvivesARoundTrip) {
  for (const char* text :
       {"{", R"({"for":{"v1":{"was":1}},"v":2})", R"({"for":{"v1":"text"},"v":1})"}) {
    Value object = build_gadget(1, 1);
    object.ensure("metadata").ensure("annotations").ensure("crdsmith/kept") = text;
    EXPECT_EQ(convert_object_or_throw(converter_, convert_object_or_throw(converter_, object, "v2"),
                                      "v1"),
              object);
  }
}

// Each annotation is the output of `crdsmith convert` 0.1.0.
TEST(ReleasedAnnotation, RestoresEveryKindOfRecord) {
  const auto converter = value_or_throw(load_converter(
      {R"({old: string, port: string, modes: [string], tags: [string], tls: {ca: string},
           nics: [{ip: string, mtu: integer}], disks: [{name: string, iops: integer}],
           env: [{name: string, text: string}]})",
       R"({port: integer, modes: [string], tags: string, nics: [{ip: string}],
           disks: [{name: string}], env: {each: string}})"},
      format_version_edge(R"([remove: {path: spec.old}, changeType: {path: spec.port},
          renameValues: {path: "spec.modes[*]", values: {A: X, B: X}, back: {X: A}},
          fromList: {path: spec.tags}, remove: {path: spec.tls},
          remove: {path: "spec.nics[*].mtu"}, remove: {path: "spec.disks[*].iops"},
          listToMap: {path: spec.env, key: name, value: text}])")));
  struct Fixture {
    const char* stored_spec;
    const char* annotation;
    const char* expected_spec;
  };
  const std::vector<Fixture> fixtures = {
      {"{port: 80}",
       R"({"for":{"v1":{"f":{"spec":{"f":{"old":{"was":"a"},)"
       R"("port":{"if":"lyisg+uHnApN","was":"080"},"tls":{"was":{"ca":"c"}}}}}}},"v":1})",
       "{old: a, port: '080', tls: {ca: c}}"},
      {"{modes: [X, C], tags: a}",
       R"({"for":{"v1":{"f":{"spec":{"f":{"modes":{"if":"ffXd16FDpX4r","was":["B","C"]},)"
       R"("tags":{"more":[{"at":1}],"was":["b"]}}}}}},"v":1})",
       "{modes: [B, C], tags: [a, b]}"},
      {"{nics: [{ip: a}, {ip: b}, {ip: a}]}",
       R"({"for":{"v1":{"f":{"spec":{"f":{"nics":{"i":{"Pd5glvq//m73":)"
       R"([{"f":{"mtu":{"was":1}}},{"f":{"mtu":{"was":2}}}]}}}}}}},"v":1})",
       "{nics: [{ip: a, mtu: 1}, {ip: b}, {ip: a, mtu: 2}]}"},
      {"{disks: [{name: a}, {name: b}]}",
       R"({"for":{"v1":{"f":{"spec":{"f":{"disks":{"by":["name"],)"
       R"("i":{"b":[{"f":{"iops":{"was":3}}}]}}}}}}},"v":1})",
       "{disks: [{name: a}, {name: b, iops: 3}]}"},
      {"{env: {b: w, z: x}}",
       R"({"for":{"v1":{"f":{"spec":{"f":{"env":{"by":["name"],)"
       R"("more":[{"at":1},{"at":3,"if":"JCV2QKnSd4RI"}],"order":["z","b"],"unique":true,)"
       R"("was":[{"name":"c"},{"name":"z","text":"t"}]}}}}}},"v":1})",
       "{env: [{name: z, text: x}, {name: c}, {name: b, text: w}, {name: z, text: t}]}"}};
  for (const auto& [stored_spec, annotation, expected_spec] : fixtures) {
    Value object = make_versioned_gadget("v2", stored_spec);
    object.ensure("metadata").ensure("annotations").ensure("crdsmith/kept") = annotation;
    EXPECT_EQ(convert_object_or_throw(converter, object, "v1"),
              make_versioned_gadget("v1", expected_spec));
  }
}

TEST(PreservedDataPolicyName, IsValidAndDistinctForTheLongestCrdNames) {
  const auto get_name = [](char last) {
    Value crd = make_versioned_crd({"{}"});
    crd.ensure("metadata").ensure("name") = "gadgets." + std::string(244, 'a') + last;
    return conversion::build_preserved_data_policy(schema::Crd(crd))
        .front()["metadata"]["name"]
        .text();
  };
  EXPECT_LE(get_name('a').size(), 253);
  EXPECT_NE(get_name('a'), get_name('b'));
}

}  // namespace
}  // namespace crdsmith::testing
