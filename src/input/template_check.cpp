#include "input/template_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "encoding/duplicate_keys.hpp"
#include "encoding/line_index.hpp"
#include "input/document_parser.hpp"
#include "value/difference.hpp"

namespace crdsmith {
namespace {

// Returns the objects of `text` as a list, or null if `text` is not YAML. The last duplicate key
// takes precedence, as in Helm.
Value parse_objects(std::string_view text) {
  DuplicateKeyCollector duplicate_keys;
  auto objects = parse_documents(text, "", 0, &duplicate_keys);
  return objects ? Value::list(*std::move(objects)) : Value();
}

// Erases the null members of `value` and returns their count. A member is null if all its children
// are in template branches that are not taken.
std::size_t erase_null_members(Value& value) {
  std::size_t count = 0;
  std::vector<std::string> null_keys;
  for (Value& item : value.items()) count += erase_null_members(item);
  for (const auto& [key, member] : value.members()) {
    if (member.is_null()) null_keys.push_back(key);
    count += erase_null_members(const_cast<Value&>(member));
  }
  for (const std::string& key : null_keys) value.erase(key);
  return count + null_keys.size();
}

// Returns the path of a value that differs between `expected` and `actual`, without the index of
// its object.
std::string find_differing_path(const Value& expected, const Value& actual) {
  for (const auto& [first, second] : std::views::zip(expected.items(), actual.items())) {
    for (const auto& found :
         {compute_differences(first, second), compute_differences(second, first)}) {
      if (!found.empty() && !found.front().path.empty()) return found.front().path.to_string();
    }
  }
  return "an object";
}

Value make_header_object(const std::string& api_version, const std::string& kind) {
  return Value::map({{"apiVersion", api_version}, {"kind", kind}});
}

// The error message omits its subject: the caller prepends the template action that produces
// `output`.
std::unexpected<Error> make_hidden_output_error(const HiddenOutput& output) {
  if (output.cause == HiddenOutput::Cause::WholeObject) {
    return make_refused_error(
        fmt::format("prints a {} of {} from a named template, which is not edited",
                    output.object.kind, output.object.api_version),
        "change that named template by hand");
  }
  if (output.cause == HiddenOutput::Cause::UnknownTemplate) {
    return make_refused_error(
        "uses a named template that was not found, so the fields that it prints are unknown",
        "run helm dependency build, end the pipeline in quote or nindent, or make this change by "
        "hand");
  }
  return make_refused_error(
      "may print its own line breaks or indentation, so the fields that it prints are unknown",
      "indent its output only by a final nindent, or make this change by hand");
}

}  // namespace

TemplateCheck::TemplateCheck(std::string text, std::string file, const NamedTemplates& templates)
    : text_(std::move(text)), file_(std::move(file)), templates_(templates) {}

// `objects` is the parsed rendering of `scenario`.
void TemplateCheck::add_hidden_outputs(const Scenario& scenario, const Value& objects) {
  for (const HiddenOutput& output : renderer_.find_hidden_outputs(scenario)) {
    Error error = make_hidden_output_error(output).error();
    const auto offset = static_cast<std::size_t>(output.action.data() - text_.data());
    error.message = fmt::format("{}:{}: {} {}", file_,
                                LineIndex(text_, LineBreaks::Yaml).get_line_number(offset),
                                output.action, error.message);
    const bool is_whole = output.cause == HiddenOutput::Cause::WholeObject;
    Value headers =
        Value::list({make_header_object(output.object.api_version, output.object.kind)});
    // The headers of a List's items, and those in flow style, are known only after parsing.
    if (!is_whole && (output.object.kind.empty() || output.object.kind.ends_with("List")))
      headers = objects;
    for (const Value& object : headers.items()) {
      Value header = make_header_object(object["apiVersion"].text(), object["kind"].text());
      if (std::ranges::any_of(hidden_objects_, [&](const UncheckedObject& known) {
            return known.error.message == error.message && known.header == header;
          }))
        continue;
      using enum UncheckedObject::Cause;
      hidden_objects_.emplace_back(is_whole ? PrintedByPartial : HiddenFields, std::move(header),
                                   error);
    }
  }
}

std::vector<UncheckedObject> TemplateCheck::list_unchecked_objects() const {
  std::vector<UncheckedObject> objects = hidden_objects_;
  for (const auto& [type, is_parsed] : is_parsed_) {
    if (is_parsed) continue;
    objects.emplace_back(
        UncheckedObject::Cause::InvalidYaml, make_header_object(type.first, type.second),
        make_refused_error(
            fmt::format("{}: the {} cannot be checked, as the template renders no YAML without its "
                        "values",
                        file_, type.second),
            "make this change by hand, and remove the file from the inputs")
            .error());
  }
  return objects;
}

Error TemplateCheck::locate_error(Error error, const Scenario& scenario) const {
  const std::string condition = renderer_.describe_scenario(scenario);
  error.message = fmt::format("{}: {}{}{}", file_, condition, condition.empty() ? "" : ": ",
                              placeholders_.expand_placeholders(std::move(error.message)));
  return error;
}

Result<> TemplateCheck::apply_change(const std::function<Result<>(Value&)>& change) {
  std::map<std::string, std::size_t> rendering_indices;
  for (const Scenario& scenario : renderer_.list_scenarios()) {
    const auto [entry, is_new] =
        rendering_indices.emplace(renderer_.render(scenario), renderings_.size());
    if (is_new) {
      Rendering& rendering = renderings_.emplace_back(parse_objects(entry->first));
      for (const DocumentHeader& header : scan_document_headers(entry->first))
        is_parsed_[{header.api_version, header.kind}] |= !rendering.objects.is_null();
      add_hidden_outputs(scenario, rendering.objects);
      Value original = rendering.objects;
      rendering.null_count = erase_null_members(original);
      for (Value& object : rendering.objects.items()) {
        if (const Result<> result = change(object); !result)
          return std::unexpected(locate_error(result.error(), scenario));
      }
      erase_null_members(rendering.objects);
    }
    // Template conditions are interdependent, so some scenarios may render invalid YAML.
    if (!renderings_[entry->second].objects.is_null())
      expectations_.emplace_back(scenario, entry->second);
  }
  return {};
}

Result<> TemplateCheck::check_edit(std::string_view edited) {
  const std::string hint = "make this change by hand, and remove the file from the inputs";
  if (edited != text_ && std::ranges::all_of(expectations_, [&](const Expectation& expectation) {
        return renderings_[expectation.rendering_index].objects.items().empty();
      })) {
    return make_refused_error(
        file_ + ": the edit cannot be checked, as the template renders no YAML without its values",
        hint);
  }
  const TemplateRenderer edited_renderer(edited, templates_, placeholders_);
  std::set<std::pair<std::size_t, std::string>> checked;
  for (const auto& [scenario, index] : expectations_) {
    const auto [entry, is_new] = checked.emplace(index, edited_renderer.render(scenario));
    if (!is_new) continue;
    const Rendering& expected = renderings_[index];
    Value actual = parse_objects(entry->second);
    const std::size_t null_count = erase_null_members(actual);
    if (actual == expected.objects && null_count <= expected.null_count) continue;
    const std::string problem =
        actual.is_null() ? "the edited template would not render YAML"
        : actual == expected.objects
            ? "the edited template would render a key without a value"
            : fmt::format("the edited template would not render {} correctly",
                          find_differing_path(expected.objects, actual));
    return std::unexpected(locate_error(make_refused_error(problem, hint).error(), scenario));
  }
  return {};
}

}  // namespace crdsmith
