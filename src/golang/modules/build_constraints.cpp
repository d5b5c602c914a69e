#include "golang/modules/build_constraints.hpp"

#include <algorithm>

#include "golang/syntax/declarations.hpp"

namespace crdsmith::golang {
namespace {

constexpr std::string_view kOperatingSystems =
    " aix android darwin dragonfly freebsd hurd illumos ios js linux nacl netbsd openbsd plan9 "
    "solaris wasip1 windows zos ";
constexpr std::string_view kArchitectures =
    " 386 amd64 amd64p32 arm armbe arm64 arm64be loong64 mips mipsle mips64 mips64le mips64p32 "
    "mips64p32le ppc ppc64 ppc64le riscv riscv64 s390 s390x sparc sparc64 wasm ";

class ConstraintEvaluator {
 public:
  ConstraintEvaluator(std::string_view text, const BuildTags& tags)
      : remaining_(text), tags_(tags) {}

  bool evaluate_or_expression() {
    bool is_satisfied = evaluate_and_expression();
    while (consume_token("||")) is_satisfied = evaluate_and_expression() || is_satisfied;
    return is_satisfied;
  }

 private:
  static constexpr int kMaxDepth = 100;

  bool evaluate_and_expression() {
    bool is_satisfied = evaluate_operand();
    while (consume_token("&&")) is_satisfied = evaluate_operand() && is_satisfied;
    return is_satisfied;
  }

  bool evaluate_operand() {
    bool is_negated = false;
    while (consume_token("!")) is_negated = !is_negated;
    if (depth_ < kMaxDepth && consume_token("(")) {
      ++depth_;
      const bool is_satisfied = evaluate_or_expression();
      --depth_;
      consume_token(")");
      return is_satisfied != is_negated;
    }
    const std::string_view tag = remaining_.substr(0, remaining_.find_first_of(" \t()&|!"));
    remaining_.remove_prefix(tag.size());
    return tags_.contains(tag) != is_negated;
  }

  bool consume_token(std::string_view token) {
    remaining_ = strip_whitespace(remaining_);
    if (!remaining_.starts_with(token)) return false;
    remaining_.remove_prefix(token.size());
    return true;
  }

  std::string_view remaining_;
  const BuildTags& tags_;
  int depth_ = 0;
};

}  // namespace

bool matches_file_name(std::string_view file_name, const BuildTags& tags) {
  if (!file_name.ends_with(".go") || file_name.ends_with("_test.go") ||
      file_name.starts_with('_') || file_name.starts_with('.')) {
    return false;
  }
  std::vector<std::string> segments =
      split_nonempty_parts(file_name.substr(0, file_name.find('.')), '_');
  for (const std::string_view known_tags : {kArchitectures, kOperatingSystems}) {
    if (segments.size() < 2 || !known_tags.contains(" " + segments.back() + " ")) continue;
    if (!tags.contains(segments.back())) return false;
    segments.pop_back();
  }
  return true;
}

bool matches_build_constraints(std::string_view source, const BuildTags& tags) {
  const std::string_view header = get_leading_trivia(source);
  if (!header.contains("build")) return true;
  bool matches_legacy_lines = true;
  for (const std::string& raw_line : split_nonempty_parts(header, '\n')) {
    const std::string_view line = strip_whitespace(raw_line);
    constexpr std::string_view kPrefix = "//go:build ";
    constexpr std::string_view kLegacyPrefix = "// +build ";
    if (line.starts_with(kPrefix))
      return ConstraintEvaluator(line.substr(kPrefix.size()), tags).evaluate_or_expression();
    if (line.starts_with(kLegacyPrefix)) {
      const std::string expression = replace_all(
          join_strings(split_nonempty_parts(line.substr(kLegacyPrefix.size()), ' '), "||"), ",",
          "&&");
      matches_legacy_lines =
          matches_legacy_lines && ConstraintEvaluator(expression, tags).evaluate_or_expression();
    }
  }
  return matches_legacy_lines;
}

}  // namespace crdsmith::golang
