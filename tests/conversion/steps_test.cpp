#include <gmock/gmock.h>

#include "support/fixtures/versioned_gadgets.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

class Steps : public ::testing::Test {
 protected:
  void load_steps(const std::string& v1, const std::string& v2, const std::string& steps) {
    converter_ = value_or_throw(load_converter({v1, v2}, format_version_edge(steps)));
  }

  // Expects the specs `v1` and `v2` to convert to each other without an annotation.
  void expect_lossless_conversion(const std::string& v1, const std::string& v2) {
    EXPECT_EQ(convert_object_or_throw(converter_, make_versioned_gadget("v1", v1), "v2"),
              make_versioned_gadget("v2", v2));
    EXPECT_EQ(convert_object_or_throw(converter_, make_versioned_gadget("v2", v2), "v1"),
              make_versioned_gadget("v1", v1));
  }

  // Expects `spec` in the version `from` to convert to `expected`, and the annotation to restore
  // `spec`.
  void expect_preserved_data(const std::string& from, const std::string& spec,
                             const std::string& expected) {
    const Value in_other_version = convert_object_or_throw(
        converter_, make_versioned_gadget(from, spec), from == "v1" ? "v2" : "v1");
    EXPECT_EQ(in_other_version["spec"], from_yaml(expected));
    EXPECT_NE(in_other_version["metadata"].find("annotations"), nullptr) << spec;
    EXPECT_EQ(convert_object_or_throw(converter_, in_other_version, from),
              make_versioned_gadget(from, spec));
  }

  // Converts the spec `v1` to v2, replaces it with `edited`, and returns the spec converted back to
  // v1.
  Value round_trip_spec_with_edit(const std::string& v1, const std::string& edited) {
    Value in_other_version =
        convert_object_or_throw(converter_, make_versioned_gadget("v1", v1), "v2");
    in_other_version.ensure("spec") = from_yaml(edited);
    return convert_object_or_throw(converter_, in_other_version, "v1")["spec"];
  }

  static std::string get_load_error(const std::vector<std::string>& specs,
                                    const std::string& versions) {
    const Error error = load_converter(specs, versions).error_or(Error());
    return error.message + "; " + error.hint;
  }

  conversion::Converter converter_;
};

TEST_F(Steps, RenameMovesIntoAndOutOfObjects) {
  load_steps("{host: string}", "{endpoint: {host: string}}",
             "[rename: {from: spec.host, to: spec.endpoint.host}]");
  expect_lossless_conversion("{host: a}", "{endpoint: {host: a}}");
  expect_lossless_conversion("{}", "{}");
  expect_preserved_data("v2", "{endpoint: {}}", "{}");
}

TEST_F(Steps, OnePathMayBeInsideTheOther) {
  load_steps("{tls: boolean}", "{tls: {enabled: boolean, ca: string}}",
             "[rename: {from: spec.tls, to: spec.tls.enabled}, add: {path: spec.tls.ca}]");
  expect_lossless_conversion("{tls: true}", "{tls: {enabled: true}}");
  expect_preserved_data("v2", "{tls: {enabled: true, ca: x}}", "{tls: true}");
  expect_preserved_data("v2", "{tls: {ca: x}}", "{}");
}

TEST_F(Steps, ReferenceWrapsValuesAndLists) {
  load_steps(
      "{ip: string, ips: [string]}",
      "{ipRef: {external: string, name: string}, ips: [{name: string, kind: string}]}",
      "[reference: {from: spec.ip, to: spec.ipRef}, reference: {path: spec.ips, field: name}]");
  expect_lossless_conversion("{ip: a, ips: [b, c]}",
                             "{ipRef: {external: a}, ips: [{name: b}, {name: c}]}");
  expect_preserved_data("v2", "{ipRef: {name: a}, ips: [{name: b, kind: K}]}", "{ips: [b]}");
}

TEST_F(Steps, ToListPreservesAdditionalItems) {
  load_steps("{tag: string}", "{tags: [string]}", "[toList: {from: spec.tag, to: spec.tags}]");
  expect_lossless_conversion("{tag: a}", "{tags: [a]}");
  expect_preserved_data("v2", "{tags: [a, b]}", "{tag: a}");
  expect_preserved_data("v2", "{tags: []}", "{}");
}

TEST_F(Steps, ListToMapPreservesOrderAndDuplicates) {
  load_steps("{env: [{name: string, text: string}]}", "{env: {each: string}}",
             "[listToMap: {path: spec.env, key: name, value: text}]");
  expect_lossless_conversion("{env: [{name: a, text: x}, {name: b, text: z}]}",
                             "{env: {a: x, b: z}}");
  expect_preserved_data("v1", "{env: [{name: a, text: x}, {name: a, text: z}]}", "{env: {a: x}}");
  EXPECT_EQ(round_trip_spec_with_edit("{env: [{name: c, text: x}, {name: b, text: z}]}",
                                      "{env: {a: w, b: z, c: q}}"),
            from_yaml("{env: [{name: c, text: q}, {name: b, text: z}, {name: a, text: w}]}"));
}

TEST_F(Steps, ItemsWithNoMapEntryArePreservedWhenOthersAreEdited) {
  load_steps("{env: [{name: string, text: string}]}", "{env: {each: string}}",
             "[listToMap: {path: spec.env, key: name, value: text}]");
  const std::string bare = "{env: [{name: z, text: x}, {name: c}, {text: t}]}";
  expect_preserved_data("v1", bare, "{env: {z: x}}");
  EXPECT_EQ(round_trip_spec_with_edit(bare, "{env: {z: w}}"),
            from_yaml("{env: [{name: z, text: w}, {name: c}, {text: t}]}"));
  EXPECT_EQ(round_trip_spec_with_edit(bare, "{env: {}}"),
            from_yaml("{env: [{name: c}, {text: t}]}"));
  EXPECT_EQ(round_trip_spec_with_edit(bare, "{env: {c: w}}"),
            from_yaml("{env: [{name: c, text: w}, {text: t}]}"));
  EXPECT_EQ(round_trip_spec_with_edit("{env: [{name: c}]}", "{env: {b: w}}"),
            from_yaml("{env: [{name: c}, {name: b, text: w}]}"));
}

TEST_F(Steps, ADuplicateIsPreservedUntilItsKeyIsEdited) {
  load_steps("{env: [{id: string, text: string}]}", "{env: {each: string}}",
             R"([rename: {from: "spec.env[*].id", to: "spec.env[*].key"},
            listToMap: {path: spec.env, key: key, value: text}])");
  const std::string duplicates = "{env: [{id: b, text: x}, {id: b, text: z}]}";
  EXPECT_EQ(round_trip_spec_with_edit(duplicates, "{env: {a: w, b: x}}"),
            from_yaml("{env: [{id: b, text: x}, {id: b, text: z}, {id: a, text: w}]}"));
  EXPECT_EQ(round_trip_spec_with_edit(duplicates, "{env: {b: w}}"),
            from_yaml("{env: [{id: b, text: w}]}"));
  EXPECT_EQ(round_trip_spec_with_edit(duplicates, "{env: {}}"), from_yaml("{env: []}"));
}

TEST_F(Steps, AdditionalItemsArePreservedWhenTheFirstIsEdited) {
  load_steps("{tags: [string, {x-kubernetes-list-type: set}]}", "{tag: string}",
             "[fromList: {from: spec.tags, to: spec.tag}]");
  EXPECT_EQ(round_trip_spec_with_edit("{tags: [a, b, c]}", "{tag: d}"),
            from_yaml("{tags: [d, b, c]}"));
  EXPECT_EQ(round_trip_spec_with_edit("{tags: [a, b, c]}", "{tag: c}"),
            from_yaml("{tags: [c, b]}"));
  EXPECT_EQ(round_trip_spec_with_edit("{tags: [a, b, c]}", "{}"), from_yaml("{}"));
}

TEST_F(Steps, LoadingChecksLiterals) {
  const auto get_add_error = [](const std::string& outline, const std::string& value) {
    return get_load_error({"{}", "{b: " + outline + "}"},
                          format_version_edge("[add: {path: spec.b, value: " + value + "}]"));
  };
  const std::string modes = "{is: {type: string, enum: [A]}}";
  EXPECT_THAT(get_add_error("string", "3"), HasSubstr("spec.b must be a string"));
  EXPECT_THAT(get_add_error("{c: [integer]}", "{c: [1.5]}"), HasSubstr("must be an integer"));
  EXPECT_THAT(get_load_error({"{a: {c: string}}", "{}"},
                             format_version_edge("[remove: {path: spec.a, value: {d: e}}]")),
              HasSubstr("has no field spec.a.d"));
  EXPECT_THAT(get_load_error({"{}", "{a: " + modes + "}"},
                             format_version_edge("[add: {path: spec.a, value: B}]")),
              HasSubstr("v2 would reject"));
  EXPECT_THAT(
      get_load_error({"{a: [string]}", "{a: [" + modes + "]}"},
                     format_version_edge(R"([renameValues: {path: "spec.a[*]", values: {a: B}}])")),
      HasSubstr("v2 would reject"));
}

TEST_F(Steps, AResultOfTheWrongTypeIsAFailedExpression) {
  load_steps("{a: string}", "{a: string}",
             "[cel: {path: spec.a, forward: 'size(self)', backward: self}]");
  expect_preserved_data("v1", "{a: b}", "{}");
  Value object = make_versioned_gadget("v1", "{a: b}");
  std::vector<std::string> failures;
  value_or_throw(converter_.convert(object, "v2", &failures));
  EXPECT_THAT(failures, ::testing::ElementsAre(HasSubstr("spec.a must be a string")));
}

TEST_F(Steps, RenameValuesWorksOnItemsAndMerges) {
  load_steps("{modes: [string]}", "{modes: [string]}",
             R"([renameValues: {path: "spec.modes[*]", values: {A: X, B: X}, back: {X: A}}])");
  expect_lossless_conversion("{modes: [A, C]}", "{modes: [X, C]}");
  expect_preserved_data("v1", "{modes: [B]}", "{modes: [X]}");
}

TEST_F(Steps, ChangeTypePreservesValuesThatDoNotRoundTrip) {
  load_steps("{port: string}", "{port: integer}", "[changeType: {path: spec.port}]");
  expect_lossless_conversion("{port: '9007199254740993'}", "{port: 9007199254740993}");
  expect_preserved_data("v1", "{port: '080'}", "{port: 80}");
  expect_preserved_data("v1", "{port: http}", "{}");
  EXPECT_EQ(round_trip_spec_with_edit("{port: http}", "{port: 81}"), from_yaml("{port: '81'}"));
}

TEST_F(Steps, AddedAndRemovedFieldsMayHaveValues) {
  load_steps("{old: string, size: integer}", "{fresh: string, size: integer}",
             "[remove: {path: spec.old, value: o}, default: {path: spec.fresh, value: f},"
             " default: {path: spec.size, value: 1}]");
  expect_lossless_conversion("{old: o, size: 2}", "{fresh: f, size: 2}");
  expect_preserved_data("v1", "{old: p}", "{fresh: f, size: 1}");
  expect_preserved_data("v2", "{size: 1}", "{old: o, size: 1}");
}

TEST_F(Steps, CelJoinsAndSplitsFields) {
  load_steps("{host: string, port: integer}", "{address: string}", R"~([cel: {
    from: [spec.host, spec.port], to: spec.address,
    forward: "self.host + ':' + string(self.port)",
    backward: "{'host': dyn(self.split(':')[0]), 'port': dyn(int(self.split(':')[1]))}"}])~");
  expect_lossless_conversion("{host: a, port: 80}", "{address: 'a:80'}");
  expect_preserved_data("v1", "{host: a}", "{}");
  expect_preserved_data("v2", "{address: nowhere}", "{}");

  Value partial = make_versioned_gadget("v1", "{host: a}");
  std::vector<std::string> failures;
  value_or_throw(converter_.convert(partial, "v2", &failures));
  EXPECT_THAT(failures, ::testing::ElementsAre(HasSubstr("no such key: port")));
}

TEST_F(Steps, PreservedValuesFollowTheirItems) {
  load_steps("{nics: [{ip: string, mtu: integer}]}", "{nics: [{ip: string}]}",
             R"([remove: {path: "spec.nics[*].mtu"}])");
  const std::string two = "{nics: [{ip: a, mtu: 1}, {ip: b, mtu: 2}]}";
  EXPECT_EQ(round_trip_spec_with_edit(two, "{nics: [{ip: c}, {ip: b}, {ip: a}]}"),
            from_yaml("{nics: [{ip: c}, {ip: b, mtu: 2}, {ip: a, mtu: 1}]}"));
  EXPECT_EQ(round_trip_spec_with_edit(two, "{nics: [{ip: b}]}"),
            from_yaml("{nics: [{ip: b, mtu: 2}]}"));
  EXPECT_EQ(round_trip_spec_with_edit(two, "{}"), from_yaml("{}"));

  const std::string duplicates = "{nics: [{ip: a, mtu: 1}, {ip: a, mtu: 2}]}";
  expect_preserved_data("v1", duplicates, "{nics: [{ip: a}, {ip: a}]}");
  EXPECT_EQ(round_trip_spec_with_edit(duplicates, "{nics: [{ip: a}]}"),
            from_yaml("{nics: [{ip: a}]}"));
}

TEST_F(Steps, AKeyLetsAnEditedItemKeepItsValues) {
  load_steps("{nics: [{ip: string, up: boolean, mtu: integer}]}",
             "{nics: [{ip: string, up: boolean}]}",
             R"([remove: {path: "spec.nics[*].mtu", key: ip}])");
  EXPECT_EQ(round_trip_spec_with_edit("{nics: [{ip: a, mtu: 1}]}", "{nics: [{ip: a, up: true}]}"),
            from_yaml("{nics: [{ip: a, up: true, mtu: 1}]}"));
}

TEST_F(Steps, ServerDefaultsDoNotCountAsAnEdit) {
  load_steps("{nics: [{up: boolean, mtu: integer}]}",
             "{nics: [{up: {is: {type: boolean, default: true}}}]}",
             R"([remove: {path: "spec.nics[*].mtu"}])");
  EXPECT_EQ(round_trip_spec_with_edit("{nics: [{mtu: 1}]}", "{nics: [{up: true}]}"),
            from_yaml("{nics: [{up: true, mtu: 1}]}"));
}

TEST_F(Steps, TheStoredFormatStaysReadable) {
  load_steps("{old: string, port: string}", "{port: integer}",
             "[remove: {path: spec.old}, changeType: {path: spec.port}]");
  const Value in_other_version = convert_object_or_throw(
      converter_, make_versioned_gadget("v1", "{old: a, port: '080'}"), "v2");
  EXPECT_EQ(in_other_version["metadata"]["annotations"]["crdsmith/kept"].text(),
            R"({"for":{"v1":{"f":{"spec":{"f":{"old":{"was":"a"},)"
            R"("port":{"if":"lyisg+uHnApN","was":"080"}}}}}},"v":1})");
}

TEST_F(Steps, SingleItemsAreStoredUnderWas) {
  load_steps("{tags: [string]}", "{tags: string}", "[fromList: {path: spec.tags}]");
  const Value in_other_version =
      convert_object_or_throw(converter_, make_versioned_gadget("v1", "{tags: [a, b]}"), "v2");
  EXPECT_EQ(
      in_other_version["metadata"]["annotations"]["crdsmith/kept"].text(),
      R"({"for":{"v1":{"f":{"spec":{"f":{"tags":{"more":[{"at":1}],"was":["b"]}}}}}},"v":1})");
}

TEST_F(Steps, AMalformedAnnotationChangesNothing) {
  load_steps("{old: string, size: integer}", "{size: integer}", "[remove: {path: spec.old}]");
  for (const char* malformed :
       {"", "{", "[]", R"({"v":2,"for":{"v1":{"f":{"spec":{"f":{"old":{"was":"a"}}}}}}})",
        R"({"v":1,"for":{"v1":{"f":{"spec":{"f":{"old":{"was":[]},"size":7},"i":3}}}}})",
        R"({"v":1,"for":{"v1":{"f":{"metadata":{"f":{"labels":{"was":{"a":"b"}}}}}}}})"}) {
    Value object = make_versioned_gadget("v2", "{size: 1}");
    object.ensure("metadata").ensure("annotations").ensure("crdsmith/kept") = malformed;
    object = convert_object_or_throw(converter_, object, "v1");
    object.ensure("metadata").erase("annotations");
    EXPECT_EQ(object, make_versioned_gadget("v1", "{size: 1}")) << malformed;
  }
}

TEST_F(Steps, ExceedingTheAnnotationLimitIsAnError) {
  load_steps("{old: string}", "{}", "[remove: {path: spec.old}]");
  Value object =
      make_versioned_gadget("v1", "{old: " + std::string(std::size_t{256} * 1024, 'a') + "}");
  EXPECT_THAT(converter_.convert(object, "v2").error_or(Error()).message,
              HasSubstr("would pass the API server's limit of 256 KiB"));
}

TEST_F(Steps, LoadingListsEveryUncoveredField) {
  EXPECT_THAT(
      get_load_error({"{a: {gone: string, port: string}}", "{b: {fresh: string, port: integer}}"},
                     format_version_edge("[rename: {from: spec.a, to: spec.b}]")),
      AllOf(HasSubstr("spec.a.gone of v1 has no corresponding field in v2 as spec.b.gone"),
            HasSubstr("spec.a.port of v1 is a string, but an integer in v2"),
            HasSubstr("spec.b.fresh of v2 has no corresponding field in v1")));
}

TEST_F(Steps, LoadingRejectsInvalidSteps) {
  const std::vector<std::string> specs = {"{host: string, name: string}",
                                          "{server: string, name: string}"};
  const auto error = [&](const std::string& step) {
    return get_load_error(specs, format_version_edge("[" + step + "]"));
  };
  EXPECT_THAT(error("rename: {from: spec.hots, to: spec.server}"), HasSubstr("mean host?"));
  EXPECT_THAT(error("rename: {from: spec.host, to: spec.name}"), HasSubstr("would overwrite"));
  EXPECT_THAT(error("rename: {from: spec.host, to: metadata.name}"), HasSubstr("cannot change"));
  EXPECT_THAT(error("toList: {from: spec.host, to: spec.server}"), HasSubstr("must be a list"));
  EXPECT_THAT(error("tolist: {}"), HasSubstr("mean toList?"));
  EXPECT_THAT(error("cel: {path: spec.name, forward: slef, backward: self}"), HasSubstr("slef"));
  EXPECT_THAT(get_load_error(specs, "[{from: v1, to: v9}]"), HasSubstr("names v9"));
  EXPECT_THAT(get_load_error(specs, "[{from: v1, to: v2}, {from: v2, to: v1}]"),
              HasSubstr("already converts"));
}

TEST_F(Steps, VersionsWithEqualFieldsChangeOnlyApiVersion) {
  converter_ =
      value_or_throw(load_converter({"{a: string}", "{b: string}", "{b: string}"},
                                    format_version_edge("[rename: {from: spec.a, to: spec.b}]")));
  EXPECT_TRUE(converter_.changes_only_api_version("v2", "v3"));
  EXPECT_FALSE(converter_.changes_only_api_version("v1", "v3"));
  EXPECT_EQ(convert_object_or_throw(converter_, make_versioned_gadget("v3", "{b: x}"), "v1"),
            make_versioned_gadget("v1", "{a: x}"));
}

TEST_F(Steps, StepsChainThroughARemovedVersion) {
  converter_ = value_or_throw(load_converter({"{a: string}", "{c: string}"}, R"([
    {from: v1, to: v1beta1, steps: [rename: {from: spec.a, to: spec.b}]},
    {from: v2, to: v1beta1, steps: [rename: {from: spec.c, to: spec.b}]}])"));
  expect_lossless_conversion("{a: x}", "{c: x}");
}

TEST_F(Steps, CommandsThatDoNotConvertIgnoreVersions) {
  EXPECT_TRUE(
      rules::RuleFile::read({"rules.yaml", from_yaml(format_conversion_rules_file("later"))}));
}

}  // namespace
}  // namespace crdsmith::testing
