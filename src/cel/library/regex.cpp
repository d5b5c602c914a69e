#include <string>

#include "cel/eval/release.hpp"
#include "cel/library/libraries.hpp"
#include "k8s/formats/pattern.hpp"

namespace crdsmith::cel {
namespace {

Datum match_regex(Arguments a) {
  const auto& pattern = formats::Pattern::get_or_compile_pattern(a[1].get_text());
  return pattern ? Datum::make_bool(pattern->has_match(a[0].get_text()))
                 : Datum::make_error(pattern.error().message);
}

Datum find_matches(Arguments a, std::size_t limit) {
  const auto& pattern = formats::Pattern::get_or_compile_pattern(a[1].get_text());
  if (!pattern) return Datum::make_error("Illegal regex: " + pattern.error().message);
  std::vector<Datum> found;
  for (const std::string_view match : pattern->find_all_substrings(a[0].get_text(), limit))
    found.push_back(Datum::make_view(match));
  return Datum::make_list(found);
}

Datum find_first_match(Arguments a) {
  const Datum found = find_matches(a, 1);
  return found.is_error()                 ? found
         : found.get_element_count() == 0 ? Datum::make_view("")
                                          : found.at(0);
}

// A negative limit means unlimited.
Datum find_all_matches(Arguments a) {
  return find_matches(a, a.size() == 3 ? a[2].get_uint() : SIZE_MAX);
}

template <std::uint64_t (*get_text_cost)(std::uint64_t) = get_traversal_cost>
std::uint64_t get_regex_cost(Arguments a, const Datum&) {
  return get_text_cost(a[0].get_cost_size() + 1) * ((a[1].get_cost_size() + 3) / 4);
}

std::uint64_t get_global_match_cost(Arguments a, const Datum& result) {
  return is_change_active(k8s::Change::CostOfGlobalMatches)
             ? get_regex_cost<get_core_traversal_cost>(a, result)
             : 1;
}

constexpr Overload kRegexOverloads[] = {
    {"<string>.matches(string) -> bool", match_regex, get_regex_cost<get_core_traversal_cost>},
    {"matches(string, string) -> bool", match_regex, get_global_match_cost},
    {"<string>.find(string) -> string", find_first_match, get_regex_cost<>},
    {"<string>.findAll(string) -> list(string)", find_all_matches, get_regex_cost<>},
    {"<string>.findAll(string, int) -> list(string)", find_all_matches, get_regex_cost<>},
};

}  // namespace

Library get_regex_library() { return kRegexOverloads; }

std::string get_pattern_error(std::string_view expression) {
  const auto& pattern = formats::Pattern::get_or_compile_pattern(expression);
  return pattern ? "" : pattern.error().message;
}

}  // namespace crdsmith::cel
