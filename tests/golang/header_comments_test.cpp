#include "golang/output/header_comments.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "support/programs.hpp"

namespace crdsmith::testing {
namespace {

std::string make_random_header(std::mt19937& engine) {
  const auto pick_text = [&](std::initializer_list<const char*> choices) {
    return std::string(choices.begin()[engine() % choices.size()]);
  };
  const auto pick_margin = [&] {
    return pick_text({"", " ", "  ", "    ", "     ", "\t", "\t\t", "\t "});
  };
  std::string header = pick_text({"", "\n\n"});
  for (std::size_t comment_count = engine() % 4; comment_count > 0; --comment_count) {
    header += pick_text({"", "", "  "});
    if (engine() % 3 == 0) {
      header += "//" + pick_margin() + pick_text({"", "text", "a\tb "});
    } else {
      header += "/*" + pick_text({"", "", "*", " "}) + pick_text({"", "text", "\ttext"});
      const std::string margin = pick_margin() + pick_text({"", "", "* "});
      for (std::size_t line_count = engine() % 5; line_count > 0; --line_count)
        header += pick_text({"\n", "\r\n"}) + (engine() % 4 == 0 ? pick_margin() : margin) +
                  pick_text({"", "text", " text ", "\ttext"});
      header += pick_text({"", "\n"}) + pick_margin() + "*/";
    }
    header += pick_text({"\n", " \n\n", "\r\n\n\n"});
  }
  return header;
}

TEST(HeaderComments, AgreesWithGofmt) {
  std::mt19937 engine(1);  // NOLINT(bugprone-random-generator-seed)
  const TemporaryDirectory files;
  std::map<std::string, std::string> headers;
  for (int index = 0; index < 1000; ++index) {
    const std::string header = make_random_header(engine);
    // The generated files have a line above the header too.
    headers[files.write_file(fmt::format("{}.go", index),
                             "// First\n\n" + header + "\n\npackage p\n")] = header;
  }
  run_program_or_throw({"gofmt", "-w", files.get_path()});
  for (const auto& [path, header] : headers) {
    const std::string formatted = value_or_throw(golang::format_header_comments(header));
    ASSERT_EQ("// First\n\n" + formatted + (formatted.empty() ? "" : "\n") + "package p\n",
              value_or_throw(read_file(path)))
        << header;
  }
}

TEST(HeaderComments, RejectsTextOutsideComments) {
  for (const char* header : {"// a\nb", "\n/* a", "\n/*/", "/*\n*/ package p"}) {
    const auto formatted = golang::format_header_comments(header);
    ASSERT_FALSE(formatted) << header;
    EXPECT_THAT(formatted.error().message, ::testing::StartsWith("line 2 "));
  }
}

}  // namespace
}  // namespace crdsmith::testing
