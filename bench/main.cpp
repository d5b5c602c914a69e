#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "benchmarks.hpp"
#include "measure.hpp"
#include "validate_crds.hpp"

int main(int count, char** arguments) try {
  using namespace crdsmith;
  std::vector<std::string> selected(arguments + 1, arguments + count);
  const auto take_flag = [&](std::string_view name) {
    const auto flag = std::ranges::find(selected, name);
    if (selected.end() - flag < 2) return std::string();
    std::string value = flag[1];
    selected.erase(flag, flag + 2);
    return value;
  };
  const std::string crd_directory = take_flag("--crds");

  const auto take_flags = [&](std::string_view name) {
    std::vector<std::string> values;
    for (std::string value; !(value = take_flag(name)).empty();) values.push_back(value);
    return values;
  };
  const std::vector<std::string> operators = take_flags("--operator");
  const std::vector<std::string> corpora = take_flags("--samples");
  const std::vector<std::string> old_paths = take_flags("--old");
  const std::vector<std::string> new_paths = take_flags("--new");
  const std::string crdify = take_flag("--crdify");
  const std::vector<std::pair<std::string, std::function<void()>>> benchmarks = {
      {"gen", [&] { bench::measure_generate(operators); }},
      {"validate", [&] { bench::measure_validate(corpora); }},
      {"validate-crds", [&] { bench::measure_crd_validation(corpora); }},
      {"check", [&] { bench::measure_check(old_paths, new_paths, crdify); }},
      {"normalize", bench::measure_normalize},
      {"resolve", bench::measure_resolve},
      {"serve", bench::measure_serve},
      {"install", [&] { bench::measure_install(crd_directory); }},
      {"network", bench::measure_network_migration},
      {"loopback", bench::measure_loopback_migration},
      {"many", bench::measure_large_migration},
      {"dependents", bench::measure_many_dependents},
      {"crds", bench::measure_many_crds},
      {"growth", [&] { bench::measure_growth(corpora); }},
  };
  std::vector<std::string> known;
  known.reserve(benchmarks.size());
  for (const auto& [name, run] : benchmarks) known.push_back(name);
  for (const std::string& name : selected) {
    if (std::ranges::contains(known, name)) continue;
    throw std::runtime_error(
        fmt::format("usage: ./dev bench [--crds DIRECTORY] [--operator DIRECTORY[=PATHS]]... "
                    "[--samples DIRECTORY]... "
                    "[--old PATH --new PATH]... [--crdify PROGRAM] [{}]...",
                    join_strings(known, "|")));
  }

  bench::print_heading();
  for (const auto& [name, run] : benchmarks) {
    if (selected.empty() || std::ranges::contains(selected, name)) run();
  }
} catch (const std::exception& error) {
  crdsmith::write_all_bytes(STDERR_FILENO, std::string(error.what()) + "\n");
  return 1;
}
