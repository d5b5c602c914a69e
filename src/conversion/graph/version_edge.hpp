#pragma once

#include <array>
#include <string>
#include <vector>

#include "conversion/steps/step.hpp"
#include "schema/crd.hpp"
#include "schema/schema.hpp"

namespace crdsmith::conversion {

struct Version {
  std::string name;
  std::string api_version;
  schema::Crd crd;
  schema::Schema schema;
};

// A conversion step, and its direction when the edge is traversed forward.
struct DirectedStep {
  std::unique_ptr<Step> step;
  Direction direction;
};

// The conversion steps between two adjacent versions. The versions must outlive the edge.
class VersionEdge {
 public:
  // Binds `steps`. The error lists the fields that no conversion step covers.
  static Result<VersionEdge> create(const Version& from, const Version& to,
                                    std::vector<DirectedStep> steps, const std::string& location);

  const Version& get_source_version(Direction direction) const {
    return *get_pipeline(direction).start;
  }
  bool has_steps() const { return !roots_.empty(); }
  std::vector<FieldMove> list_field_moves(Direction direction) const;

  // Converts `object` in `direction`. `records` contains the preserved data of each version. The
  // record of the target version is applied and removed, and that of the source version is
  // replaced.
  void convert(Value& object, Direction direction, Value& records,
               std::vector<std::string>* failures) const;

 private:
  struct Action {
    const Step* step;
    Direction direction;
  };

  struct Pipeline {
    const Version* start = nullptr;
    std::vector<Action> actions;
    TypeNode output_type;
  };

  const Pipeline& get_pipeline(Direction direction) const {
    return pipelines_[std::to_underlying(direction)];
  }
  // Returns a copy of the top-level fields of `object` that the conversion steps may change.
  Value copy_affected_fields(const Value& object) const;
  void restore_preserved_data(const Value& record, Value& object, Direction direction) const;

  Steps steps_;
  std::array<Pipeline, 2> pipelines_;
  std::vector<std::string> roots_;
};

}  // namespace crdsmith::conversion
