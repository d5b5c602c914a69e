#include "fuzz/targets.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "encoding/json/json.hpp"

namespace crdsmith::fuzz {

void require_property(bool condition, std::string_view property, std::source_location location) {
  if (condition) return;
  fmt::print(stderr, "{}:{}: property violated: {}\n", location.file_name(), location.line(),
             property);
  std::abort();
}

bool is_json_round_trip_exact(const Value& value) {
  return parse_json(to_json(value), "") == value &&
         parse_json(to_indented_json(value), "") == value;
}

std::string recreate_file(const testing::TemporaryDirectory& files, std::string_view name,
                          std::string_view content) {
  std::filesystem::remove(files.get_path(name));
  return files.write_file(name, content);
}

}  // namespace crdsmith::fuzz

namespace {

using Target = void (*)(std::string_view);
Target selected_target = nullptr;

}  // namespace

// libFuzzer ignores arguments that start with --.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  namespace fuzz = crdsmith::fuzz;
  const std::map<std::string_view, Target> targets = {
      {"--cel", fuzz::fuzz_cel},         {"--field_sets", fuzz::fuzz_field_sets},
      {"--go_mod", fuzz::fuzz_go_mod},   {"--go_source", fuzz::fuzz_go_source},
      {"--markers", fuzz::fuzz_markers}, {"--paths", fuzz::fuzz_paths},
      {"--review", fuzz::fuzz_review},   {"--yaml_edits", fuzz::fuzz_yaml_edits}};
  const auto target = targets.find(*count > 1 ? (*arguments)[1] : "");
  if (target == targets.end()) {
    fmt::print(stderr, "usage: crdsmith-fuzz --TARGET [LIBFUZZER_FLAG...] [INPUT...]\n");
    std::exit(2);
  }
  selected_target = target->second;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  selected_target({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
