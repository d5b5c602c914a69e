#include "soak/inspection.hpp"

#include <gmock/gmock.h>

#include "soak/schedule.hpp"

namespace crdsmith::testing::soak {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// etcd contains the Widget w0 in the old schema. The field manager "creator" created it, and
// "alice" set its color.
class Inspection : public ::testing::Test {
 protected:
  Inspection() {
    stored_.crd.ensure("status").ensure("storedVersions") = from_yaml("[v1alpha1, v1]");
    record_write({"made"}, Outcome::Acknowledged);
    record_write({std::nullopt, "red"}, Outcome::Acknowledged);
  }

  void record_write(const WriteHistory::Write& fields, Outcome outcome) {
    history_.begin_write(0, fields);
    history_.end_write(0, fields, outcome);
  }
  std::vector<std::string> find_violations() const {
    return check_invariants(api_, stored_, history_, history_.get_checkpoint());
  }
  Value& get_object() { return stored_.objects.front(); }
  Value& get_alice_entry() {
    return get_object().ensure("metadata").ensure("managedFields").items().back();
  }

  const Api api_{"example.com", Scenario::RulesOnly};
  WriteHistory history_;
  StoredState stored_{api_.build_crd({kNew, kOld}), {from_yaml(R"(
apiVersion: example.com/v1alpha1
metadata:
  name: w0
  managedFields:
    - {manager: creator, apiVersion: example.com/v1, fieldsV1: {"f:spec": {"f:note": {}}}}
    - {manager: alice, apiVersion: example.com/v1alpha1, fieldsV1: {"f:spec": {"f:color": {}}}}
spec: {note: made, color: red}
)")}};
};

TEST_F(Inspection, OnlyAnAcknowledgedWriteMustBeStored) {
  record_write({std::nullopt, "blue"}, Outcome::Refused);
  record_write({std::nullopt, "green"}, Outcome::Unknown);
  EXPECT_THAT(find_violations(), IsEmpty());
  record_write({std::nullopt, "pink"}, Outcome::Acknowledged);
  EXPECT_THAT(find_violations(),
              ElementsAre(HasSubstr("lost a write: spec.color is 'red', not 'pink'")));
}

TEST_F(Inspection, DetectsAnUnconvertedObjectWithTheNewApiVersion) {
  get_object().ensure("apiVersion") = "example.com/v1";
  EXPECT_THAT(find_violations(),
              ElementsAre(HasSubstr("lost a write: spec.color is '', not 'red'")));
}

TEST_F(Inspection, DetectsAnUntranslatedEntryWithTheNewApiVersion) {
  get_alice_entry().ensure("apiVersion") = "example.com/v1";
  EXPECT_THAT(find_violations(), ElementsAre(HasSubstr("alice does not own spec.color")));
}

TEST_F(Inspection, DetectsAMissingOrRecreatedObject) {
  const Value original = get_object();
  stored_.objects.clear();
  EXPECT_THAT(find_violations(), Contains(HasSubstr("lost a write: spec.note")));
  record_write({"", ""}, Outcome::Acknowledged);
  EXPECT_THAT(find_violations(), IsEmpty());
  stored_.objects = {original};
  EXPECT_THAT(find_violations(), ElementsAre(HasSubstr("w0 was deleted, and is back")));
}

TEST_F(Inspection, DetectsAnEarlyTrimAndAnUnfinishedUpgrade) {
  stored_.crd.ensure("status").ensure("storedVersions") = from_yaml("[v1]");
  EXPECT_THAT(find_violations(),
              ElementsAre(HasSubstr("stored as v1alpha1, which storedVersions lacks")));
  EXPECT_THAT(check_final_state(api_, stored_),
              ElementsAre(HasSubstr("the CRD is not the final one")));
}

TEST_F(Inspection, DetectsALastAppliedManifestInTheOldSchema) {
  get_object().ensure("spec").ensure("verbosity") = "high";
  get_object().ensure("metadata").ensure("annotations").ensure(kLastApplied) =
      R"({"apiVersion": "example.com/v1", "spec": {"debug": "high"}})";
  EXPECT_THAT(check_final_state(api_, stored_), Contains(HasSubstr("last applied manifest")));
}

TEST(DependentSet, FindsTheDependentsThatTheCollectorDeletesOnceTheirVersionIsUnserved) {
  const ControlPlane plane;
  const Api api{"example.com", Scenario::SameShape};
  const Widgets widgets(plane, api.group);
  widgets.install_crd(api.build_crd({kOld, kNew}));
  DependentSet dependents(plane, widgets);
  dependents.create_objects();
  const auto collector = plane.start_garbage_collector();
  const Dependent probe(plane, "configmaps", "probe", {widgets.apply_object(kOld, "probe", "{}")});
  widgets.delete_object(kOld, "probe");
  wait_until(
      "the collector", [&] { return probe.get_object().is_null(); }, std::chrono::minutes(2));
  EXPECT_THAT(dependents.find_violations(), IsEmpty());

  // The garbage collector has just started, and caches the old version for 30 seconds.
  Value unserved = api.build_crd({kOld, kNew});
  unserved.ensure("spec").ensure("versions").items()[0].ensure("served") = false;
  widgets.install_crd(unserved);
  while (dependents.delete_second_owner()) {
  }
  wait_until("a deletion", [&] { return !dependents.find_violations().empty(); });
  EXPECT_THAT(dependents.find_violations(), Contains("a dependent was deleted"));
}

TEST(NaiveMigration, ViolatesInvariantsWithoutInjectedFaults) {
  Cluster cluster;
  Schedule same_shape(cluster, 4);
  same_shape.run_naive_migration();
  EXPECT_THAT(same_shape.get_violations(),
              Contains(::testing::AnyOf(HasSubstr("lost an owner"), HasSubstr("removed version"),
                                        HasSubstr("storedVersions lacks"))));
  Schedule moved_fields(cluster, 5);
  moved_fields.run_naive_migration();
  EXPECT_THAT(moved_fields.get_violations(), Contains(HasSubstr("lost a")));
}

}  // namespace
}  // namespace crdsmith::testing::soak
