#include "support/random/text_mutation.hpp"

#include <string>
#include <vector>

#include "base/byte_encoding.hpp"

namespace crdsmith::testing {

std::vector<std::string> mutate_examples(const std::vector<std::string>& examples,
                                         std::size_t count, std::mt19937& engine) {
  std::vector<std::u32string> sources;
  sources.reserve(examples.size());
  for (const std::string& example : examples) sources.push_back(to_code_points(example));
  const std::u32string special_characters = U"00019afAxZ .:-+_/%,=é☃\n";
  const auto pick_substring = [&](const std::u32string& text, std::size_t max_length) {
    const std::size_t start = engine() % (text.size() + 1);
    return text.substr(start, 1 + engine() % max_length);
  };
  std::vector<std::string> texts = examples;
  while (count-- > 0) {
    std::u32string text = sources[engine() % sources.size()];
    for (unsigned edits = engine() % 3 == 0 ? 2 : 1; edits > 0; --edits) {
      const std::u32string substring = engine() % 2 == 0
                                           ? pick_substring(special_characters, 1)
                                           : pick_substring(sources[engine() % sources.size()], 3);
      const std::size_t position = engine() % (text.size() + 1);
      const std::size_t removed_count = engine() % 3;
      text.replace(position, removed_count, engine() % 4 == 0 ? U"" : substring);
    }
    texts.push_back(to_utf8(text));
  }
  return texts;
}

}  // namespace crdsmith::testing
