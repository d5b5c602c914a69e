#include "k8s/formats/semver.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>

#include "base/text.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/numbers.hpp"

namespace crdsmith::formats {
namespace {

std::unexpected<Error> make_invalid_characters_error(std::string_view part, std::string_view text) {
  return make_bad_input_error(fmt::format("Invalid character(s) found in {} {}", to_lowercase(part),
                                          quote_go_string(text)));
}

Result<std::uint64_t> parse_version_number(std::string_view text, std::string_view part) {
  if (!std::ranges::all_of(text, is_digit)) return make_invalid_characters_error(part, text);
  if (text.size() > 1 && text.front() == '0') {
    return make_bad_input_error(
        fmt::format("{} must not contain leading zeroes {}", part, quote_go_string(text)));
  }
  if (const auto number = parse_number<std::uint64_t>(text)) return *number;
  return make_go_number_error("ParseUint", text);
}

Result<> check_identifier(std::string_view text, std::string_view part) {
  if (text.empty()) return make_bad_input_error(fmt::format("{} is empty", part));
  if (std::ranges::all_of(text, [](char c) { return is_alphanumeric(c) || c == '-'; })) return {};
  return make_invalid_characters_error(part, text);
}

// Splits `text` into at most three parts: major, minor and the remainder.
std::vector<std::string_view> split_version_core(std::string_view text) {
  std::vector<std::string_view> parts;
  for (; parts.size() < 2 && text.contains('.');
       text = split_text_at_first_separator(text, '.').second) {
    parts.push_back(split_text_at_first_separator(text, '.').first);
  }
  parts.push_back(text);
  return parts;
}

}  // namespace

std::strong_ordering Semver::operator<=>(const Semver& other) const {
  if (numbers != other.numbers) return numbers <=> other.numbers;
  if (prerelease.empty() != other.prerelease.empty()) {
    return prerelease.empty() <=> other.prerelease.empty();
  }
  return prerelease <=> other.prerelease;
}

Result<Semver> parse_semver(std::string_view text) {
  if (text.empty()) return make_bad_input_error("Version string empty");
  const auto parts = split_version_core(text);
  if (parts.size() < 3) return make_bad_input_error("No Major.Minor.Patch elements found");
  const auto [release, build] = split_text_at_first_separator(parts[2], '+');
  const auto [patch, prerelease] = split_text_at_first_separator(release, '-');
  Semver version;
  version.numbers[0] = TRY(parse_version_number(parts[0], "Major number"));
  version.numbers[1] = TRY(parse_version_number(parts[1], "Minor number"));
  version.numbers[2] = TRY(parse_version_number(patch, "Patch number"));
  if (patch != release) {
    for (const std::string_view identifier : split_text_with_empty_parts(prerelease, '.')) {
      TRY(check_identifier(identifier, "Prerelease"));
      if (is_digits(identifier)) {
        version.prerelease.emplace_back(
            TRY(parse_version_number(identifier, "Numeric PreRelease version")));
      } else {
        version.prerelease.emplace_back(std::string(identifier));
      }
    }
  }
  if (release != parts[2]) {
    for (const auto build_identifier : split_text_with_empty_parts(build, '.'))
      TRY(check_identifier(build_identifier, "Build meta data"));
  }
  return version;
}

Result<Semver> parse_loose_semver(std::string_view text) {
  consume_prefix(text, "v");
  std::vector<std::string> parts;
  for (std::string_view part : split_version_core(text)) {
    const bool is_long = part.size() > 1;
    if (is_long) consume_matching_prefix(part, [](char c) { return c == '0'; });
    const bool needs_zero = is_long && (part.empty() || !is_digit(part.front()));
    parts.push_back((needs_zero ? "0" : "") + std::string(part));
  }
  if (parts.size() < 3 && parts.back().find_first_of("+-") != std::string::npos) {
    return make_bad_input_error("short version cannot contain PreRelease/Build meta data");
  }
  parts.resize(3, "0");
  return parse_semver(join_strings(parts, "."));
}

}  // namespace crdsmith::formats
