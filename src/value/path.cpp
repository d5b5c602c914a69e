#include "value/path.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "value/json_string.hpp"

namespace crdsmith {
namespace {

bool is_simple_key(std::string_view key) {
  return !key.empty() && std::ranges::all_of(key, [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-';
  });
}

}  // namespace

Path::Path(const Path& other) = default;
Path& Path::operator=(const Path& other) = default;
Path& Path::operator=(Path&& other) noexcept = default;
Path::~Path() = default;
bool Path::operator==(const Path& other) const = default;
std::strong_ordering Path::operator<=>(const Path& other) const = default;

void Path::push_step(Step step) { steps_.push_back(std::move(step)); }

std::optional<Path> Path::parse(std::string_view text) {
  Path path;
  while (!text.empty()) {
    std::size_t length = 0;
    if (text.starts_with("[*]") && !path.empty()) {
      length = std::string_view("[*]").size();
      path.push_step(Wildcard());
    } else if (text.starts_with("[\"")) {
      std::size_t closing_quote = 2;
      while (closing_quote < text.size() && text[closing_quote] != '"')
        closing_quote += text[closing_quote] == '\\' ? 2 : 1;
      length = closing_quote + 2;
      auto key = parse_json_string(text.substr(1, closing_quote));
      if (length > text.size() || text[closing_quote + 1] != ']' || !key) return std::nullopt;
      path.push_step(*std::move(key));
    } else {
      if (text.starts_with('.') == path.empty()) return std::nullopt;
      text.remove_prefix(path.empty() ? 0 : 1);
      length = std::min(text.find_first_of(".["), text.size());
      if (!is_simple_key(text.substr(0, length))) return std::nullopt;
      path.push_step(std::string(text.substr(0, length)));
    }
    text.remove_prefix(length);
  }
  return path.empty() ? std::nullopt : std::optional(std::move(path));
}

Path Path::append_keys(std::span<const std::string> keys) const {
  Path extended = *this;
  extended.steps_.append_range(keys);
  return extended;
}

bool Path::starts_with(const Path& prefix) const {
  return std::ranges::mismatch(steps_, prefix.steps_).in2 == prefix.steps_.end();
}

bool Path::overlaps_pattern(const Path& pattern) const {
  const auto [own_step, pattern_step] =
      std::ranges::mismatch(steps_, pattern.steps_, [](const Step& step, const Step& expected) {
        return step == expected || std::holds_alternative<Wildcard>(expected);
      });
  return own_step == steps_.end() || pattern_step == pattern.steps_.end();
}

std::string Path::to_string() const {
  std::string text;
  for (const Step& step : steps_) {
    const auto* key = std::get_if<std::string>(&step);
    if (std::holds_alternative<Wildcard>(step)) {
      text += "[*]";
    } else if (key == nullptr) {
      text += fmt::format("[{}]", std::get<std::size_t>(step));
    } else if (is_simple_key(*key)) {
      text += text.empty() ? *key : "." + *key;
    } else {
      text += '[';
      append_json_string(text, *key);
      text += ']';
    }
  }
  return text;
}

}  // namespace crdsmith
