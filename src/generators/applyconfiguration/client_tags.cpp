#include "generators/applyconfiguration/client_tags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>

#include "base/text.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::generators {
namespace {

// `value` has the form NAME,verb=VERB[,subresource=PATH][,input=TYPE][,result=TYPE].
Result<> add_client_method(std::string_view value, ClientTags& tags) {
  constexpr const char* kExample = "write +genclient:method=GetScale,verb=get,subresource=scale";
  const std::vector<std::string> known_keys = {"verb", "subresource", "input", "result"};
  std::map<std::string_view, std::string_view> arguments;
  for (const std::string_view argument :
       formats::split_text_with_empty_parts(value, ',') | std::views::drop(1)) {
    const auto [padded_key, text] = formats::split_text_at_first_separator(argument, '=');
    const std::string_view key = strip_whitespace(padded_key);
    if (!std::ranges::contains(known_keys, key)) {
      return make_bad_input_error(fmt::format("+genclient:method has no argument \"{}\"", key),
                                  suggest_name(key, known_keys, kExample));
    }
    arguments[key] = strip_whitespace(text);
  }
  if (arguments["verb"].empty())
    return make_bad_input_error("+genclient:method needs the argument verb", kExample);
  if (!arguments["subresource"].empty()) tags.subresources.emplace(arguments["subresource"]);
  if (arguments["verb"] == "apply" && !arguments["input"].empty())
    tags.apply_input_types.emplace_back(arguments["input"]);
  return {};
}

}  // namespace

ClientTags parse_client_tags(const CommentLines& lines, const golang::SourceFile& file) {
  ClientTags tags;
  std::optional<bool> lists_apply_verb;  // Set if the tags list the only allowed verbs.
  for (const std::string_view line : lines) {
    if (!line.starts_with("+genclient")) continue;
    const auto [name, value] = formats::split_text_at_first_separator(line, '=');
    const auto apply_verb_count = std::ranges::count_if(
        formats::split_text_with_empty_parts(value, ','),
        [](std::string_view verb) { return verb == "apply" || verb == "applyStatus"; });
    if (name == "+genclient") {
      tags.has_client = true;
      if (!value.empty()) {
        file.report_diagnostic(line, "+genclient takes no value",
                               "write +genclient, or remove the line");
      }
    } else if (name == "+genclient:nonNamespaced") {
      tags.is_cluster_scoped = true;
    } else if (name == "+genclient:noStatus") {
      tags.has_no_status = true;
    } else if (name == "+genclient:skipVerbs") {
      tags.allows_apply = apply_verb_count < 2;
    } else if (name == "+genclient:onlyVerbs" || name == "+genclient:readonly") {
      lists_apply_verb = lists_apply_verb.value_or(false) || apply_verb_count > 0;
    } else if (name == "+genclient:method") {
      if (const Result<> result = add_client_method(value, tags); !result)
        file.report_diagnostic(line, result.error().message, result.error().hint);
    } else if (name != "+genclient:noVerbs") {
      const std::vector<std::string> names = {
          "+genclient",           "+genclient:method",  "+genclient:nonNamespaced",
          "+genclient:noStatus",  "+genclient:noVerbs", "+genclient:onlyVerbs",
          "+genclient:skipVerbs", "+genclient:readonly"};
      file.report_diagnostic(line, fmt::format("unknown tag {}", name),
                             suggest_name(name, names, "the tags are " + join_strings(names)));
    }
  }
  tags.allows_apply = lists_apply_verb.value_or(tags.allows_apply);
  return tags;
}

}  // namespace crdsmith::generators
