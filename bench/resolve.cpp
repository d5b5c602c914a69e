#include <fmt/format.h>

#include "base/time.hpp"
#include "benchmarks.hpp"
#include "crdsmith/definitions.hpp"
#include "fieldpath/field_set.hpp"
#include "measure.hpp"
#include "support/fixtures/gadgets.hpp"

namespace crdsmith::bench {
namespace {

using testing::from_yaml;
using testing::value_or_throw;

constexpr const char* kResolveSchema = R"(
properties:
  spec:
    type: object
    properties:
      size: {type: integer}
      ports:
        type: array
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [name]
        items: {type: object, additionalProperties: {type: string}}
)";

Value make_ports_spec(int count, const std::vector<std::string>& fields, std::string_view text) {
  Value spec;
  for (int i = 0; i < count; ++i) {
    Value port = Value::map({{"name", fmt::format("port-{}", i)}});
    for (const std::string& field : fields) port.ensure(field) = fmt::format("{}-{}", text, i);
    spec.ensure("ports").append(std::move(port));
  }
  return spec;
}

// The user's field manager owns two fields of each list item, and the controller's field manager
// owns the third field.
void measure_resolve_items(int count, int round_count) {
  const auto schema = schema::Schema::compile_root(from_yaml(kResolveSchema));
  Value object = testing::make_gadget_object("{}");
  object.ensure("spec") = make_ports_spec(count, {"address", "protocol", "zone"}, "target");
  for (const auto& [manager, fields] :
       {std::pair("user", std::vector<std::string>{"address", "protocol"}),
        {"operator", {"zone"}}}) {
    const auto owned = fieldpath::FieldSet::from_value(
        Value::map({{"spec", make_ports_spec(count, fields, "")}}), schema);
    object.ensure("metadata")
        .ensure("managedFields")
        .append(Value::map(
            {{"manager", manager}, {"operation", "Apply"}, {"fieldsV1", owned.to_fields_v1()}}));
  }
  const Value live = make_ports_spec(count, {"address", "protocol", "zone"}, "live");

  const Definitions api = value_or_throw(Definitions::parse(
      std::vector<Source>{{"crd", to_json(testing::make_gadget_crd(from_yaml(kResolveSchema)))}}));
  Value desired;
  const auto run_crdsmith = [&] {
    std::chrono::duration<double> seconds{};
    for (int round = 0; round < round_count; ++round) {
      // A controller passes the objects that it reads with `std::move`, so these copies are
      // excluded from the measurement.
      Value stored = object;
      Value state;
      state.ensure("spec") = live;
      const Clock::time_point start = Clock::now();
      Value resolved =
          value_or_throw(api.resolve(std::move(stored), std::move(state), {"operator"}));
      seconds += Clock::now() - start;
      desired = std::move(resolved);
    }
    return Cost{seconds.count() / round_count};
  };
  const auto run_peer = [&] {
    const Value input = Value::map({{"object", object}, {"live", live}, {"rounds", round_count}});
    const Value result =
        testing::run_program({get_build_path("resolve")}, {}, to_json(input)).parse_stdout();
    if (result["spec"] != desired["spec"])
      throw std::runtime_error("the baseline resolved a different spec");
    return Cost{result["seconds"].real() / round_count};
  };
  const auto costs = compare_costs(3, {run_crdsmith, run_peer});
  print_row(fmt::format("Resolve {} KB, {} keyed items", to_json(object).size() / 1000, count),
            costs[0], "Go baseline", costs[1]);
}

}  // namespace

void measure_resolve() {
  measure_resolve_items(13, 2000);
  measure_resolve_items(1250, 20);
  measure_resolve_items(10'000, 2);
}

}  // namespace crdsmith::bench
