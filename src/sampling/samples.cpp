#include "sampling/samples.hpp"

#include <algorithm>

#include "cel/eval/datum.hpp"

namespace crdsmith::sampling {
namespace {

using schema::Schema;

void add_containers(const Value& empty, const std::set<std::int64_t>& limits, Samples& samples) {
  std::set<std::int64_t> sizes = {0, 1, 2};
  for (const std::int64_t limit : limits) sizes.insert({limit, limit + 1});
  for (const std::int64_t size : sizes) samples.values.push_back({empty, size});
}

}  // namespace

void Samples::add_value(Value value) {
  const auto size = static_cast<std::int64_t>(cel::Datum::make_view(value.text()).get_cost_size());
  values.push_back({std::move(value), size});
}

BoundaryValues get_boundary_values(const Schema& node) {
  BoundaryValues boundaries;
  if (node.minimum) boundaries.constants.emplace_back(node.minimum->limit);
  if (node.maximum) boundaries.constants.emplace_back(node.maximum->limit);
  if (node.multiple_of) boundaries.factors = {*node.multiple_of};
  if (node.length.min > 0) boundaries.sizes = {node.length.min.value_or(0) - 1};
  if (!node.pattern.empty()) boundaries.patterns = {node.pattern};
  return boundaries;
}

Samples generate_samples(const Schema& schema, const BoundaryValues& boundaries,
                         const BoundaryValues& hints) {
  Samples samples;
  const bool is_any = schema.type == Schema::Type::Any && !schema.is_int_or_string;
  const auto may_have_type = [&](Schema::Type type) { return is_any || schema.type == type; };
  const auto enum_values = schema.enum_values.items();
  const bool may_be_number = may_have_type(Schema::Type::Number) || schema.is_int_or_string;
  if (!enum_values.empty() &&
      std::ranges::none_of(enum_values, [](auto& it) { return it.is_list() || it.is_map(); })) {
    for (const Value& enum_value : enum_values) samples.add_value(enum_value);
    if (may_be_number && boundaries.is_lenient) add_lenient_numbers(schema, boundaries, samples);
    return samples;
  }
  if (may_have_type(Schema::Type::String) || schema.is_int_or_string) {
    samples.add_value("a");
    add_strings(boundaries, samples);
    add_strings(hints, samples);
  }
  if (may_be_number) {
    for (const BoundaryValues* from : {&boundaries, &hints})
      add_numbers(*from, schema.is_integer || schema.is_int_or_string, samples);
    if (boundaries.is_lenient) add_lenient_numbers(schema, boundaries, samples);
  }
  if (may_have_type(Schema::Type::Boolean))
    samples.values.insert(samples.values.end(), {{false}, {true}});
  std::set<std::int64_t> sizes = boundaries.sizes;
  sizes.insert_range(hints.sizes);
  if (may_have_type(Schema::Type::Map)) {
    if (schema.find_additional_properties() != nullptr) {
      add_containers(Value::map(), sizes, samples);
    } else {
      samples.add_value(Value::map());
    }
  }
  if (may_have_type(Schema::Type::List) || boundaries.includes_lists)
    add_containers(Value::list(), sizes, samples);
  if (schema.nullable) samples.add_value(Value());
  return samples;
}

}  // namespace crdsmith::sampling
