#include "rules/arguments.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace crdsmith::rules {

FieldRef FieldRef::from_path(const Path& path, std::string location) {
  FieldRef field{.path = path, .location = std::move(location)};
  for (const Path::Step& step : path.get_steps()) {
    if (const auto* key = std::get_if<std::string>(&step)) {
      field.keys.push_back(*key);
      continue;
    }
    field.scope = field.scope.append_keys(std::exchange(field.keys, {}));
    field.scope.push_step(step);
  }
  return field;
}

std::unexpected<Error> FieldRef::make_error(std::string_view problem, std::string hint) const {
  return make_bad_input_error(fmt::format("{}: {}", location, problem), std::move(hint));
}

std::unexpected<Error> Arguments::make_error(const Value& node, std::string_view problem,
                                             std::string hint) const {
  return make_bad_input_error(
      fmt::format("{}: {}", format_location(file_, node.position()), problem), std::move(hint));
}

Result<> Arguments::check_keys(const std::vector<std::string>& names) const {
  if (!value_.is_map())
    return make_error(value_, "expected a map", "its keys are " + join_strings(names));
  for (const auto& [key, value] : value_.members()) {
    if (!std::ranges::contains(names, key)) {
      return make_error(value, "unknown key " + key,
                        suggest_name(key, names, "the keys are " + join_strings(names)));
    }
  }
  return {};
}

Result<const Value*> Arguments::get_required_argument(std::string_view name) const {
  if (value_[name].is_null()) return make_error(value_, fmt::format("{} is missing", name));
  return &value_[name];
}

Result<FieldRef> Arguments::parse_path(const Value& text) const {
  const auto parsed = text.is_string() ? Path::parse(text.text()) : std::nullopt;
  if (!parsed)
    return make_error(text, "this is not a path",
                      R"(write it as in spec.nics[*].ip or spec["a.b"])");
  return FieldRef::from_path(*parsed, get_location(text));
}

Result<FieldRef> Arguments::read_field(std::string_view name) const {
  FieldRef field = TRY(parse_path(*TRY(get_required_argument(name))));
  if (field.keys.empty())
    return field.make_error(fmt::format("{} must end in a field's name", name),
                            "remove the last [*]");
  return field;
}

Result<std::string> Arguments::read_string(std::string_view name) const {
  const Value& value = value_[name];
  if (!value.is_null() && !value.is_string())
    return make_error(value, fmt::format("{} must be a string", name), "put it in quotes");
  return value.text();
}

Result<std::vector<std::string>> Arguments::read_strings(std::string_view name) const {
  const Value& value = value_[name];
  if (value.is_string()) return std::vector<std::string>{value.text()};
  if (!value.is_null() &&
      (value.items().empty() || !std::ranges::all_of(value.items(), &Value::is_string))) {
    return make_error(value, fmt::format("{} must be a list of strings", name));
  }
  return value.texts();
}

}  // namespace crdsmith::rules
