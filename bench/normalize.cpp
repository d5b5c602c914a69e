#include <fmt/format.h>

#include "base/time.hpp"
#include "benchmarks.hpp"
#include "crdsmith/definitions.hpp"
#include "measure.hpp"
#include "support/fixtures/gadgets.hpp"

namespace crdsmith::bench {
namespace {

using testing::value_or_throw;

constexpr int kNormalizeRoundCount = 5;

Value make_legacy_gadgets(int count) {
  Value gadgets = Value::list();
  for (int i = 0; i < count; ++i) {
    gadgets.append(testing::make_gadget_object(fmt::format(
        "{{count: {0}, id: client-{0}, project: projects/team-{0}, quota: {{cpu: 4, disks: 2}}, "
        "hosts: [a.example.com, b.example.com], ports: [{{name: http, ip: 10.0.0.1}}, "
        "{{name: https, ip: 10.0.0.2, debug: true}}, {{name: admin, ipRef: {{name: vip}}}}]}}",
        i)));
  }
  return gadgets;
}

void measure_normalize_library(int count) {
  const Value gadgets = make_legacy_gadgets(count);
  const Definitions api = value_or_throw(Definitions::parse(std::vector<Source>{
      {"crd", to_json(testing::make_gadget_crd(testing::make_gadget_schema()))},
      {"rules", testing::format_field_rules_file(testing::get_gadget_rules())}}));
  Value last;
  const auto run_crdsmith = [&] {
    Value objects = gadgets;
    const Clock::time_point start = Clock::now();
    for (Value& object : objects.items()) object = value_or_throw(api.normalize(std::move(object)));
    const std::chrono::duration<double> seconds = Clock::now() - start;
    last = objects.items().back();
    return Cost{seconds.count()};
  };
  const auto run_peer = [&] {
    const Value result =
        testing::run_program({get_build_path("normalize")}, {}, to_json(gadgets)).parse_stdout();
    if (result["last"] != last)
      throw std::runtime_error("the baseline normalized the objects differently");
    return Cost{result["seconds"].real()};
  };
  const auto costs = compare_costs(kNormalizeRoundCount, {run_crdsmith, run_peer});
  print_row(fmt::format("Normalise {} objects, library", count), costs[0], "Go baseline", costs[1]);
}

void measure_normalize_command(int count) {
  const testing::TemporaryDirectory files;
  std::string text;
  for (const Value gadgets = make_legacy_gadgets(count); const Value& object : gadgets.items()) {
    text += "---\n" + to_yaml(object);
  }
  const std::string objects = files.write_file("objects.yaml", text);
  const std::string crd = files.write_file(
      "crd.json", to_json(testing::make_gadget_crd(testing::make_gadget_schema())));
  const auto make_runner = [&](const std::string& name, const std::string& fields) {
    return [&, rules = files.write_file(name, testing::format_field_rules_file(fields))] {
      return measure_process(
          {kCrdsmith, "normalize", "-f", objects, "--crds", crd, "--rules", rules});
    };
  };
  const auto costs = compare_costs(
      kNormalizeRoundCount,
      {make_runner("all.yaml", testing::get_gadget_rules()), make_runner("none.yaml", "")});
  print_row(fmt::format("`normalize`, {} objects", count), costs[0], "Reading and writing them",
            costs[1]);
}

}  // namespace

void measure_normalize() {
  for (const int count : {200, 20'000}) measure_normalize_library(count);
  for (const int count : {2'000, 20'000}) measure_normalize_command(count);
}

}  // namespace crdsmith::bench
