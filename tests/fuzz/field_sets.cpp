#include "encoding/json/json.hpp"
#include "fieldpath/field_set.hpp"

#include "fieldpath/moved_fields.hpp"
#include "fieldpath/overlay.hpp"
#include "fuzz/targets.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::fuzz {
namespace {

using fieldpath::FieldSet;

constexpr std::string_view kFieldSetSchema = R"(
type: object
properties:
  spec:
    type: object
    x-kubernetes-preserve-unknown-fields: true
    properties:
      set: {type: array, items: {type: string}, x-kubernetes-list-type: set}
      whole: {type: object, additionalProperties: {type: string}, x-kubernetes-map-type: atomic}
      keyed:
        type: array
        items: {type: object, properties: {k: {type: string}, p: {type: integer, default: 80}, v: {type: string}}}
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [k, p])";

Value wrap_fields_in_spec(Value fields) { return Value::map({{"f:spec", std::move(fields)}}); }

FieldSet make_union(FieldSet set, const FieldSet& other) {
  set.union_with_set(other);
  return set;
}

FieldSet make_difference(FieldSet set, const FieldSet& other) {
  set.subtract(other);
  return set;
}

void check_set_operations(const FieldSet& a, const FieldSet& b) {
  const FieldSet both = make_union(a, b);
  const FieldSet rest = make_difference(a, b);
  for (const FieldSet* set : {&a, &both, &rest}) {
    const Value printed = set->to_fields_v1();
    require_property(is_json_round_trip_exact(printed) && FieldSet::parse(printed) == *set,
                     "a serialized set round-trips");
  }
  require_property(both == make_union(b, a), "union is commutative");
  require_property(make_difference(both, b) == rest && make_union(rest, b) == both,
                   "difference is consistent with union");
  require_property(a.intersects(b) == (rest != a) && b.intersects(a) == (rest != a),
                   "sets overlap if removing one changes the other");
}

// Checks moving the subset at `f:spec`, which contains all fields of `set`, to another path.
void check_move(const FieldSet& set) {
  const std::vector<std::string> from = {"f:spec"};
  const std::vector<std::string> to = {"f:status", "f:was"};
  FieldSet edited = set;
  edited.insert_subset(to, edited.extract_subset(from));
  FieldSet inner;
  inner.set_field("was", set.get_field("spec"));
  FieldSet moved;
  moved.set_field("status", inner);
  require_property(edited == moved, "a moved subset keeps its members");
}

void check_field_set_against_spec(const Value& spec, const Value& live, const FieldSet& owned) {
  static const auto kRoot = schema::Schema::compile_root(testing::from_yaml(kFieldSetSchema));
  const Value object = Value::map({{"spec", spec}});
  require_property(fieldpath::find_moved_fields(owned, &object, object).empty(),
                   "no change moves no field");
  FieldSet refined = owned;
  refined.reconcile_with_schema(object, schema::Schema::get_untyped_schema(), kRoot);
  require_property(refined.empty() == owned.empty(),
                   "reconciling with a schema preserves emptiness");

  if (!spec.is_map()) return;
  const FieldSet all = FieldSet::from_value(object, kRoot);
  require_property(FieldSet::parse(all.to_fields_v1()) == all, "the set of an object round-trips");
  const auto unchanged =
      fieldpath::overlay_owned_fields(spec, all.get_field("spec"), spec, kRoot, {});
  require_property(!unchanged || *unchanged == spec, "overlaying a spec on itself changes nothing");
  const auto desired =
      fieldpath::overlay_owned_fields(spec, owned.get_field("spec"), live, kRoot, {});
  require_property(!desired || desired->is_map(), "a spec is a map");
}

}  // namespace

// Input parts, as JSON: the fieldsV1 of two field managers of a spec, the spec, and its live state.
void fuzz_field_sets(std::string_view input) {
  const auto parts = split_input<4>(input);
  const auto json = [&](std::size_t part) { return parse_json(parts[part], "").value_or(Value()); };
  const Value fields = wrap_fields_in_spec(json(0));
  const auto a = FieldSet::parse(fields);
  const auto b = FieldSet::parse(wrap_fields_in_spec(json(1)));
  if (!a || !b) return;
  check_set_operations(*a, *b);
  check_move(*a);
  check_field_set_against_spec(json(2), json(3), *a);
}

}  // namespace crdsmith::fuzz
