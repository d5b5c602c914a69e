#include "conversion/graph/version_edge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "conversion/graph/coverage.hpp"
#include "conversion/graph/literal_probe.hpp"
#include "conversion/preserved/record.hpp"

namespace crdsmith::conversion {

Result<VersionEdge> VersionEdge::create(const Version& from, const Version& to,
                                        std::vector<DirectedStep> steps,
                                        const std::string& location) {
  VersionEdge edge;
  std::vector<std::string> problems;
  std::set<std::string> reported;
  // Each probe, its pipeline, the index of the next action to apply, and the target version.
  std::vector<std::tuple<LiteralProbe, const Pipeline*, std::size_t, const Version*>> probes;
  for (const auto& [pipeline, start, end] :
       {std::tuple(&edge.pipelines_[0], &from, &to), std::tuple(&edge.pipelines_[1], &to, &from)}) {
    pipeline->start = start;
    pipeline->output_type = TypeNode::from_schema(start->schema);
    const TypeNode target = TypeNode::from_schema(end->schema);
    for (auto& [step, direction] : steps) {
      if (const Result<> bound = step->bind(pipeline->output_type, target, direction); !bound) {
        return make_bad_input_error(
            fmt::format("{} (from {} to {})", bound.error().message, start->name, end->name),
            bound.error().hint);
      }
      pipeline->actions.emplace_back(step.get(), direction);
      if (const auto* writer = dynamic_cast<const LiteralWriter*>(step.get())) {
        for (Literal& literal : writer->get_literals(direction)) {
          probes.emplace_back(LiteralProbe::from_literal(std::move(literal), pipeline->output_type),
                              pipeline, pipeline->actions.size(), end);
        }
      }
      direction = reverse_direction(direction);
    }
    std::ranges::reverse(steps);

    Coverage coverage = check_coverage(pipeline->output_type, target, end->name);
    for (const auto& [path, problem] : coverage.problems) {
      if (reported.insert(path).second)
        problems.push_back(fmt::format("{} of {} {}", path, start->name, problem));
    }
    for (auto& prune_step : coverage.prune_steps) {
      pipeline->actions.emplace_back(prune_step.get(), Direction::Forward);
      edge.steps_.push_back(std::move(prune_step));
    }
  }
  if (!problems.empty()) {
    return make_bad_input_error(
        fmt::format("{}: no step covers {} between {} and {}: {}", location,
                    format_count(problems.size(), "field"), from.name, to.name,
                    join_strings(problems, "; ")),
        "under versions: in the rules, give each a step, such as rename, add or remove");
  }
  for (auto& [probe, pipeline, next, end] : probes) {
    for (const Action& action : std::span(pipeline->actions).subspan(next))
      action.step->apply(probe.object, action.direction, nullptr);
    TRY(probe.validate_literal(end->schema, end->name));
  }
  for (DirectedStep& step : steps) edge.steps_.push_back(std::move(step.step));
  std::set<std::string> roots;
  for (const auto& step : edge.steps_) {
    for (const rules::FieldRef* field : step->get_fields())
      roots.insert(std::get<std::string>(field->path.get_steps().front()));
  }
  edge.roots_.assign_range(roots);
  return edge;
}

std::vector<FieldMove> VersionEdge::list_field_moves(Direction direction) const {
  return {std::from_range,
          get_pipeline(direction).actions | std::views::transform([](const Action& action) {
            return action.step->get_field_move(action.direction);
          })};
}

Value VersionEdge::copy_affected_fields(const Value& object) const {
  Value body = Value::map();
  for (const std::string& root : roots_) {
    if (const Value* member = object.find(root)) body.ensure(root) = *member;
  }
  return body;
}

// `record` is untrusted input, so it may change only the top-level fields that the conversion steps
// change.
void VersionEdge::restore_preserved_data(const Value& record, Value& object,
                                         Direction direction) const {
  const auto move_roots = [&](Value& source, Value& destination) {
    for (const std::string& root : roots_) {
      if (Value* member = source.find(root)) destination.ensure(root) = std::move(*member);
      source.erase(root);
    }
  };
  Value body = Value::map();
  move_roots(object, body);
  // A client may omit an empty spec or status. The omission does not remove the preserved values.
  std::vector<std::string> omitted_roots;
  for (const auto& [root, inner] : record["f"].members()) {
    if (inner.find("f") == nullptr || inner["new"].is_true() || body.find(root) != nullptr)
      continue;
    body.ensure(root) = Value::map();
    omitted_roots.push_back(root);
  }
  apply_record(record, body,
               {&get_source_version(reverse_direction(direction)).schema,
                &get_pipeline(direction).output_type});
  for (const std::string& root : omitted_roots) {
    if (body[root].members().empty()) body.erase(root);
  }
  move_roots(body, object);
}

void VersionEdge::convert(Value& object, Direction direction, Value& records,
                          std::vector<std::string>* failures) const {
  const Pipeline& outbound = get_pipeline(direction);
  const Pipeline& inbound = get_pipeline(reverse_direction(direction));
  const Value* record = records.find(inbound.start->name);

  // Most conversions are lossless, so `original` is reconstructed only when a conversion step would
  // lose data.
  std::optional<Value> original;
  if (record != nullptr) original = copy_affected_fields(object);
  for (std::size_t applied_count = 0; const auto& [step, step_direction] : outbound.actions) {
    if (!original && !step->is_lossless(object, step_direction)) {
      original = copy_affected_fields(object);
      for (const Action& action :
           std::span(outbound.actions).first(applied_count) | std::views::reverse)
        action.step->apply(*original, reverse_direction(action.direction), nullptr);
    }
    step->apply(object, step_direction, failures);
    ++applied_count;
  }
  if (record != nullptr) restore_preserved_data(*record, object, direction);
  records.erase(inbound.start->name);
  records.erase(outbound.start->name);
  if (!original) return;

  Value round_tripped = copy_affected_fields(object);
  for (const Action& action : inbound.actions)
    action.step->apply(round_tripped, action.direction, nullptr);
  Value new_record =
      build_record(*original, round_tripped, {&outbound.start->schema, &inbound.output_type});
  if (!new_record.is_null()) records.ensure(outbound.start->name) = std::move(new_record);
}

}  // namespace crdsmith::conversion
