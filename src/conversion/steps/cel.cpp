#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "cel/eval/json.hpp"
#include "cel/program.hpp"
#include "conversion/steps/literals.hpp"
#include "conversion/steps/move.hpp"
#include "conversion/steps/provenance.hpp"
#include "rules/fields/schema_edit.hpp"

namespace crdsmith::conversion {
namespace {

// Evaluates one CEL expression for each direction. If `from` or `to` has several fields, rename
// steps group them in one object, which is the input or result of the expression.
class CelStep : public MoveStep {
 public:
  static Result<> read_steps(const Arguments& arguments, Steps& steps) {
    const bool is_in_place = !arguments["path"].is_null();
    TRY(arguments.check_keys(
        is_in_place ? std::vector<std::string>{"path", "key", "forward", "backward"}
                    : std::vector<std::string>{"from", "to", "key", "forward", "backward"}));
    auto step = std::make_unique<CelStep>();
    TRY(step->compile_expression(arguments, "forward", Direction::Forward));
    TRY(step->compile_expression(arguments, "backward", Direction::Backward));
    Steps ungrouping_steps;
    FieldRef from = TRY(
        step->read_endpoint(arguments, is_in_place ? "path" : "from", Direction::Forward, steps));
    FieldRef to = TRY(step->read_endpoint(arguments, is_in_place ? "path" : "to",
                                          Direction::Backward, ungrouping_steps));
    TRY(step->set_paths(std::move(from), std::move(to), TRY(arguments.read_strings("key"))));
    steps.push_back(std::move(step));
    for (auto& rename : ungrouping_steps) steps.push_back(std::move(rename));
    return {};
  }

 private:
  Result<FieldRef> read_endpoint(const Arguments& arguments, const char* name,
                                 Direction grouping_direction, Steps& renames) {
    const Value& paths = *TRY(arguments.get_required_argument(name));
    if (paths.items().empty()) return read_path(arguments, paths);
    std::vector<FieldRef> fields;
    std::vector<std::string>& names = grouped_names_[std::to_underlying(grouping_direction)];
    for (const Value& path : paths.items()) {
      const FieldRef& field = fields.emplace_back(TRY(read_path(arguments, path)));
      if (field.keys.empty()) return field.make_error("each of several paths must end in a name");
      if (fields.size() > 1) TRY(rules::check_siblings(fields.front(), field));
      names.push_back(field.keys.back());
    }
    const FieldRef& first = fields.front();
    std::vector<std::string> keys = first.keys;
    keys.back() = fmt::format("({})", join_strings(names));
    FieldRef group = FieldRef::from_path(first.scope.append_keys(keys), first.location);
    for (const FieldRef& field : fields) {
      const FieldRef inside =
          FieldRef::from_path(group.path.append_keys({&field.keys.back(), 1}), field.location);
      auto rename = std::make_unique<MoveStep>();
      TRY(grouping_direction == Direction::Forward ? rename->set_paths(field, inside)
                                                   : rename->set_paths(inside, field));
      renames.push_back(std::move(rename));
    }
    return group;
  }

  Result<> compile_expression(const Arguments& arguments, const char* name, Direction direction) {
    const Value& source = *TRY(arguments.get_required_argument(name));
    const cel::Variable self{.name = "self"};
    auto program = cel::Program::compile(TRY(arguments.read_string(name)), {&self, 1});
    if (!program) {
      const std::string& message = program.error().message;
      return arguments.make_error(source, message.substr(0, message.find('\n')),
                                  "the value to convert is self");
    }
    programs_[std::to_underlying(direction)] = {*std::move(program),
                                                arguments.get_location(source)};
    return {};
  }

  Result<TypeNode> convert_type(TypeNode type_node, const FieldRef&, Direction direction) override {
    result_types_[std::to_underlying(reverse_direction(direction))] = type_node;
    TypeNode result{.origin = type_node.origin, .nullable = type_node.nullable};
    for (const std::string& name :
         grouped_names_[std::to_underlying(reverse_direction(direction))]) {
      result.kind = TypeNode::Kind::Map;
      result.fields[name] = {.origin = type_node.origin};
    }
    return result;
  }

  bool convert_value(Value& value, Direction direction,
                     std::vector<std::string>* failures) const override {
    const auto& [program, location] = programs_[std::to_underlying(direction)];
    const cel::Arena arena;
    const cel::Datum self = cel::Datum::wrap_value(value, schema::Schema::get_untyped_schema());
    const cel::EvaluationResult outcome = program.evaluate({&self, 1});
    Result<Value> result = outcome.exceeds_limit ? make_bad_input_error("it exceeds the cost limit")
                                                 : cel::to_value(outcome.value);
    if (result) {
      if (auto problem =
              find_literal_type_mismatch(*result, result_types_[std::to_underlying(direction)]))
        result = make_bad_input_error(*std::move(problem));
    }
    if (!result && failures != nullptr)
      failures->push_back(
          fmt::format("{}: the expression failed: {}", location, result.error().message));
    if (!result || result->is_null()) return false;
    inherit_position(value, *result);
    value = *std::move(result);
    return true;
  }

  bool is_reversible(const Value& value, Direction direction) const override {
    return test_round_trip(value, direction);
  }

  std::array<std::pair<cel::Program, std::string>, 2> programs_;
  std::array<TypeNode, 2> result_types_;  // The result type of each direction.
  std::array<std::vector<std::string>, 2>
      grouped_names_;  // The field names of `from` and `to`, if there are several.
};

}  // namespace

Result<> read_cel_step(const Arguments& arguments, Steps& steps) {
  return CelStep::read_steps(arguments, steps);
}

}  // namespace crdsmith::conversion
