#include "k8s/formats/pattern.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <cstdint>
#include <map>

#include "base/text.hpp"

namespace crdsmith::formats {
namespace {

// RE2 limits its program size only after it expands each Unicode class and counted repetition.
Result<> check_pattern_size(std::string_view expression) {
  constexpr std::size_t kMaxBytes = 100'000;
  constexpr std::size_t kMaxClasses = 1000;
  constexpr std::size_t kMaxRepeats = 500'000;
  const auto make_limit_error = [](std::size_t limit, std::string_view unit) {
    return make_bad_input_error(fmt::format("error parsing regexp: more than {} {}", limit, unit));
  };
  if (expression.size() > kMaxBytes) return make_limit_error(kMaxBytes, "bytes");
  std::size_t class_count = 0;
  std::size_t repeat_count = 0;
  for (std::size_t offset = 0; offset + 1 < expression.size(); ++offset) {
    if (expression[offset] == '\\') {
      const char escaped = expression[++offset];
      if (escaped == 'p' || escaped == 'P') ++class_count;
      if (escaped == 'x') ++offset;  // The braces of \x{...} contain a code point.
    } else if (expression[offset] == '{') {
      constexpr std::size_t kMaxRepeatLength = std::string_view("1000,1000}").size();
      const std::string_view rest = expression.substr(offset + 1, kMaxRepeatLength);
      const std::vector<std::string> counts =
          split_nonempty_parts(rest.substr(0, rest.find('}')), ',');
      if (!counts.empty()) repeat_count += parse_number<std::uint16_t>(counts.back()).value_or(0);
    }
  }
  if (class_count > kMaxClasses) return make_limit_error(kMaxClasses, "Unicode classes");
  if (repeat_count > kMaxRepeats) return make_limit_error(kMaxRepeats, "counted repetitions");
  return {};
}

}  // namespace

Result<Pattern> Pattern::compile(std::string_view expression) {
  TRY(check_pattern_size(expression));
  Pattern pattern;
  pattern.compiled_ = std::make_shared<RE2>(expression, RE2::Quiet);
  if (!pattern.compiled_->ok()) {
    return make_bad_input_error("error parsing regexp: " + pattern.compiled_->error());
  }
  return pattern;
}

const Result<Pattern>& Pattern::get_or_compile_pattern(std::string_view expression) {
  constexpr std::size_t kMaxCached = 256;
  thread_local std::map<std::string, Result<Pattern>, std::less<>> cache;
  if (const auto known = cache.find(expression); known != cache.end()) return known->second;
  if (cache.size() == kMaxCached) cache.clear();
  return cache.emplace(expression, compile(expression)).first->second;
}

const std::string& Pattern::get_expression() const { return compiled_->pattern(); }

bool Pattern::has_match(std::string_view text) const {
  return compiled_->Match(text, 0, text.size(), RE2::UNANCHORED, nullptr, 0);
}

std::vector<std::string_view> Pattern::find_all_substrings(std::string_view text,
                                                           std::size_t limit) const {
  std::vector<std::string_view> found;
  std::size_t offset = 0;
  while (found.size() < limit && offset <= text.size()) {
    absl::string_view match;
    if (!compiled_->Match(text, offset, text.size(), RE2::UNANCHORED, &match, 1)) break;
    // As in Go, an empty match at the end of the previous match is skipped.
    const bool is_adjacent = match.empty() && !found.empty() && found.back().end() == match.data();
    if (!is_adjacent) found.emplace_back(match.data(), match.size());
    offset = static_cast<std::size_t>(match.data() - text.data()) + match.size();
    if (!match.empty()) continue;
    ++offset;
    while (offset < text.size() && (text[offset] & 0xC0) == 0x80) ++offset;
  }
  return found;
}

}  // namespace crdsmith::formats
