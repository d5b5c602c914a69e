#include "value/path.hpp"

#include <gtest/gtest.h>

#include "base/text.hpp"

namespace crdsmith {
namespace {

TEST(Path, RoundTripsKeysThatContainPathSyntax) {
  for (const char* key : {"a.b", "", "\"]", "[\"a\"]", "\\", "\\\"]", "[*]"}) {
    const Path path = Path().append_keys(std::vector<std::string>{"spec", key, key});
    EXPECT_EQ(Path::parse(path.to_string()), path) << key;
  }
  for (const char* text : {R"(["a)", R"(["a")", R"(["a\"])", R"(["a"b])", R"(["a\)"})
    EXPECT_EQ(Path::parse(text), std::nullopt) << text;
}

TEST(Path, EscapesKeysAsJsonStrings) {
  EXPECT_EQ(Path().append_keys(std::vector<std::string>{"a\n\x01é"}).to_string(),
            R"(["a\n\u0001é"])");
  EXPECT_EQ(Path::parse(R"(["\ud83d\ude00\/"])"),
            Path().append_keys(std::vector<std::string>{"😀/"}));
  for (const char* text : {R"(["\ud83d"])", R"(["\x"])", "[\"\n\"]", "[\"\xFF\"]"})
    EXPECT_EQ(Path::parse(text), std::nullopt) << text;
}

}  // namespace
}  // namespace crdsmith
