#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>

namespace crdsmith::testing {

// Generates manifest files that use the YAML and JSON syntax that parsers often interpret
// differently.
class YamlGenerator {
 public:
  explicit YamlGenerator(std::uint64_t seed) : random_(seed) {}

  std::string generate_file();
  // Inserts, removes or replaces a few characters of `file`.
  std::string mutate_file(std::string_view file);

 private:
  std::size_t draw_index(std::size_t count) { return random_() % count; }
  bool sample_boolean_with_odds(std::size_t count) { return draw_index(count) == 0; }
  std::string pick_random_element(std::span<const std::string_view> choices);

  std::string generate_number();
  std::string generate_scalar();
  std::string generate_key();
  std::string generate_anchor();
  std::string generate_merge_value(int depth);
  std::string generate_flow_node(int depth);
  std::string generate_flow_mapping(int depth);
  std::string generate_block_scalar(const std::string& indent);
  // Returns the YAML text that follows "key:" or "-", including its line feed.
  std::string generate_block_node(const std::string& indent, int depth);
  std::string generate_block_mapping(const std::string& indent, int depth);
  std::string generate_json_node(int depth);
  std::string generate_json_manifest();
  std::string generate_yaml_manifest();
  std::string generate_list();

  std::mt19937_64 random_;
};

}  // namespace crdsmith::testing
