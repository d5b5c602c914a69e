#include <gmock/gmock.h>

#include "encoding/json/json.hpp"
#include "rollout/cluster/live_crds.hpp"
#include "rollout/migrate/checkpoint.hpp"
#include "rollout/migrate/managed_fields_backup.hpp"
#include "rollout/upgrade/backported_fields.hpp"
#include "rollout/upgrade/pause.hpp"
#include "rollout/upgrade/upgrade_state.hpp"
#include "support/fixtures/versioned_gadgets.hpp"
#include "support/printers.hpp"
#include "support/programs.hpp"

// Tests data that released versions of crdsmith have stored in clusters and repositories. Never
// edit a literal in this file to make a test pass.
namespace crdsmith::testing {
namespace {

TEST(StoredFormats, NamesInClusters) {
  EXPECT_EQ(conversion::kPreservedDataAnnotation, "crdsmith/kept");
  EXPECT_STREQ(rollout::kCheckpointAnnotation, "crdsmith/migration");
  EXPECT_STREQ(rollout::kUpgradeAnnotation, "crdsmith/upgrade");
  EXPECT_STREQ(rollout::kShapeField, "crdsmithShape");
  EXPECT_STREQ(rollout::kPauseVersion, "crdsmith-converting");
  EXPECT_STREQ(rollout::kTrialVersion, "crdsmith-trial");
  EXPECT_STREQ(rollout::kMigrationManager, "crdsmith-migrate");
}

TEST(StoredFormats, FieldManagerOfCrds) {
  const std::vector<schema::Manifest> manifests = {
      {schema::Crd(make_versioned_crd({"{}"})), "crd.yaml"}};
  EXPECT_EQ(value_or_throw(rollout::select_crds(manifests, {}, "operator")).at(0).field_manager,
            "crdsmith");
}

TEST(StoredFormats, MigrationCheckpoint) {
  Value crd = make_versioned_crd({"{}"});
  crd.ensure("metadata") =
      from_yaml(R"({name: gadgets.example.com, uid: u, generation: 2, annotations:
      {crdsmith/migration: '{"generation":2,"settledAt":"41","uid":"u"}'}})");
  EXPECT_EQ(rollout::read_checkpoint(schema::Crd(crd)), 41U);
}

TEST(StoredFormats, SavedFieldSet) {
  EXPECT_TRUE(rollout::has_pending_restore(
      from_yaml(R"({manager: alice, fieldsV1: {"f:crdsmith/memo": {"f:spec": {}}}})")));
}

TEST(StoredFormats, BackportedFieldDescription) {
  Value version = from_yaml(R"(schema: {openAPIV3Schema: {type: object, properties: {
      size: {type: integer},
      color: {type: string, description: crdsmith lends this field to a version that it is removing.}
    }}})");
  rollout::remove_backported_fields(version);
  EXPECT_EQ(version["schema"]["openAPIV3Schema"]["properties"], from_yaml("size: {type: integer}"));
}

// `crdsmith convert` of commit 08e699b wrote the annotation.
TEST(StoredFormats, KeptAnnotation) {
  const auto converter = value_or_throw(load_converter(
      {R"({old: integer, port: string, legacy: {zone: string}, nics: [{ip: string, mtu: integer}],
           env: [{name: string, text: string, secret: boolean}]})",
       "{port: integer, nics: [{ip: string}], env: {each: {text: string}}}"},
      format_version_edge(R"([remove: {path: spec.old}, remove: {path: spec.legacy},
          changeType: {path: spec.port}, remove: {path: "spec.nics[*].mtu"},
          remove: {path: "spec.env[*].secret"}, listToMap: {path: spec.env, key: name}])")));
  Value stored =
      make_versioned_gadget("v2", "{env: {c: {}, z: {text: t}}, nics: [ip: a, ip: b], port: 80}");
  stored.ensure("metadata").ensure("annotations").ensure("crdsmith/kept") =
      R"({"for":{"v1":{"f":{"spec":{"f":{"env":{"by":["name"],)"
      R"("i":{"z":[{"f":{"secret":{"was":true}}}]},"more":[{"at":1}],"order":["z","c"],)"
      R"("unique":true,"was":[{"text":"u"}]},"legacy":{"was":{"zone":"a"}},)"
      R"("nics":{"i":{"Pd5glvq//m73":[{"f":{"mtu":{"was":9000}}}]}},"old":{"was":1},)"
      R"("port":{"if":"lyisg+uHnApN","was":"080"}}}}}},"v":1})";
  EXPECT_EQ(convert_object_or_throw(converter, stored, "v1"),
            make_versioned_gadget("v1", R"({old: 1, port: "080", legacy: {zone: a},
                nics: [{ip: a, mtu: 9000}, {ip: b}],
                env: [{name: z, text: t, secret: true}, {text: u}, {name: c}]})"));
}

// `crdsmith check --update-baseline` of commit 08e699b wrote these findings.
constexpr const char* kReleasedBaseline = R"~({"findings": [
  {"class": "api", "crd": "gadgets.example.com", "path": "", "version": "v2",
   "message": "the version is removed"},
  {"class": "rejects", "crd": "gadgets.example.com", "path": "spec.a", "version": "v1",
   "message": "the field is now required"},
  {"class": "rejects", "crd": "gadgets.example.com", "path": "spec.a", "version": "v1",
   "message": "the maximum changes from 9 to 5"},
  {"class": "prunes", "crd": "gadgets.example.com", "path": "spec.b", "version": "v1",
   "message": "the field is removed"},
  {"class": "rejects", "crd": "gadgets.example.com", "path": "spec.c", "version": "v1",
   "message": "the enum loses \"z\""},
  {"class": "changes", "crd": "gadgets.example.com", "path": "spec.d", "version": "v1",
   "message": "the default changes from \"p\" to \"q\""},
  {"class": "rejects", "crd": "gadgets.example.com", "path": "spec.e", "version": "v1",
   "message": "the pattern \"^a+$\" is added"},
  {"class": "rejects", "crd": "gadgets.example.com", "path": "spec.f", "version": "v1",
   "message": "the type changes from integer to string"},
  {"class": "rejects", "crd": "gadgets.example.com", "path": "spec.h", "version": "v1",
   "message": "the format \"date\" is added"},
  {"class": "rejects", "crd": "gadgets.example.com", "path": "spec.i", "version": "v1",
   "message": "the new rule `self > 1` refuses values that were valid"},
  {"class": "changes", "crd": "gadgets.example.com", "path": "spec.j", "version": "v1",
   "message": "the default \"a\" is added"},
  {"class": "rejects", "crd": "gadgets.example.com", "path": "spec.k", "version": "v1",
   "message": "the minimum changes from 0 to 1"},
  {"class": "rejects", "crd": "gadgets.example.com", "path": "spec.l", "version": "v1",
   "message": "maxLength changes from 9 to 5"},
  {"class": "prunes", "crd": "gadgets.example.com", "path": "spec.m", "version": "v1",
   "message": "null is no longer allowed"},
  {"class": "ownership", "crd": "gadgets.example.com", "path": "spec.g", "version": "v1",
   "message": "server-side apply merged it as a set, and now merges it as a whole"}
]})~";

TEST(StoredFormats, BaselineFile) {
  const TemporaryDirectory files;
  const Value old_crd = make_versioned_crd({R"({
      a: {is: {type: integer, maximum: 9}}, b: string, c: {is: {type: string, enum: [x, z]}},
      d: {is: {type: string, default: p}}, e: string, f: integer,
      g: [string, {x-kubernetes-list-type: set}], h: string, i: integer, j: string,
      k: {is: {type: integer, minimum: 0}}, l: {is: {type: string, maxLength: 9}},
      m: {is: {type: string, nullable: true}}})",
                                            "{}"});
  const Value new_crd = make_versioned_crd({R"({is: {required: [a]},
      a: {is: {type: integer, maximum: 5}}, c: {is: {type: string, enum: [x]}},
      d: {is: {type: string, default: q}}, e: {is: {type: string, pattern: ^a+$}}, f: string,
      g: [string], h: {is: {type: string, format: date}},
      i: {is: {type: integer, x-kubernetes-validations: [rule: self > 1]}},
      j: {is: {type: string, default: a}}, k: {is: {type: integer, minimum: 1}},
      l: {is: {type: string, maxLength: 5}}, m: string})"});
  const ProgramOutput output =
      run_program({kCrdsmith, "check", files.write_file("old.json", to_json(old_crd)),
                   files.write_file("new.json", to_json(new_crd)), "-o", "json", "--baseline",
                   files.write_file("baseline.json", kReleasedBaseline)});
  EXPECT_EQ(output.parse_stdout(), from_yaml("{findings: [], accepted: 15}")) << output;
}

}  // namespace
}  // namespace crdsmith::testing
