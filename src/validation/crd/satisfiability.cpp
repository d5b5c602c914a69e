#include "validation/crd/satisfiability.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <set>

#include "schema/resource.hpp"
#include "validation/object/numbers.hpp"
#include "validation/object/stages.hpp"

namespace crdsmith::validation {
namespace {

// The reason that a schema node rejects every value.
struct Contradiction {
  std::string_view keyword;
  std::string detail;
  std::string hint;
};
using OptionalContradiction = std::optional<Contradiction>;

// Returns `node` and the schemas under its allOf, all of which a value must satisfy.
std::vector<const Value*> get_conjuncts(const Value& node) {
  std::vector<const Value*> conjuncts = {&node};
  for (const Value& subschema : node["allOf"].items())
    conjuncts.append_range(get_conjuncts(subschema));
  return conjuncts;
}

// Returns the conjunct of `node` with the strictest number at `keyword`, or nullptr if none has
// one.
const Value* find_strictest_conjunct(const Value& node, std::string_view keyword) {
  const double sign = keyword.starts_with("min") ? 1 : -1;
  const Value* strictest = node[keyword].is_number() ? &node : nullptr;
  for (const Value& subschema : node["allOf"].items()) {
    const Value* other = find_strictest_conjunct(subschema, keyword);
    if (other != nullptr && (strictest == nullptr ||
                             sign * (*other)[keyword].real() > sign * (*strictest)[keyword].real()))
      strictest = other;
  }
  return strictest;
}

const Value& get_strictest_limit(const Value& node, std::string_view keyword) {
  const Value* conjunct = find_strictest_conjunct(node, keyword);
  return (conjunct != nullptr ? *conjunct : node)[keyword];
}

bool accepts_any_candidate(const Value& node, std::span<const Value> candidates,
                           k8s::KubernetesVersion kubernetes_version) {
  schema::Schema parsed = schema::Schema::compile_root(node);
  parsed.is_resource = false;
  CompiledSchemaCache cache({kubernetes_version});
  const CompiledSchema& compiled = cache.get_compiled_schema(parsed);
  return std::ranges::any_of(
      candidates, [&](const Value& candidate) { return satisfies_keywords(candidate, compiled); });
}

OptionalContradiction find_unrepresentable_limit(const Value& node,
                                                 k8s::KubernetesVersion kubernetes_version) {
  const NumericRange range =
      get_numeric_range(node["type"].text(), node["format"].text(), kubernetes_version);
  for (const std::string_view keyword : {"maximum", "minimum", "multipleOf"}) {
    const Value& limit = node[keyword];
    if (!limit.is_number() || fits_numeric_range(limit.real(), range)) continue;
    const std::string subject = fmt::format("{} {}", keyword, to_go_json(limit));
    if (range == NumericRange::Float32)
      return {{keyword, subject + " does not fit the format float", "use the format double"}};
    if (limit.real() != std::trunc(limit.real()))
      return {{keyword, subject + " is not an integer", "use an integer, or the type number"}};
    if (range == NumericRange::Int32)
      return {{keyword, subject + " does not fit the format int32",
               fmt::format("use the format int64, or a {} that fits int32", keyword)}};
    return {{keyword, subject + " does not fit int64 once it is rounded to a 64-bit float",
             fmt::format("remove {}", keyword)}};
  }
  return std::nullopt;
}

// Returns the lowest integer that the minimum of `node` allows, or the highest that its maximum
// allows.
__int128 get_integer_limit(const Value& node, std::string_view keyword, NumericRange range) {
  const bool is_minimum = keyword == "minimum";
  const __int128 magnitude = __int128{1} << (range == NumericRange::Int32 ? 31U : 63U);
  __int128 result = is_minimum ? -magnitude : magnitude - 1;
  for (const Value* conjunct : get_conjuncts(node)) {
    if (!(*conjunct)[keyword].is_number()) continue;
    const __int128 limit = truncate_to_int64((*conjunct)[keyword].real());
    const int step =
        (*conjunct)[is_minimum ? "exclusiveMinimum" : "exclusiveMaximum"].is_true() ? 1 : 0;
    result = is_minimum ? std::max(result, limit + step) : std::min(result, limit - step);
  }
  return result;
}

// Returns whether the integers of the range of `node` include a multiple of its multipleOf.
bool has_integer_in_range(const Value& node, k8s::KubernetesVersion kubernetes_version) {
  const NumericRange range =
      get_numeric_range(node["type"].text(), node["format"].text(), kubernetes_version);
  const __int128 highest = get_integer_limit(node, "maximum", range);
  const __int128 factor =
      node["multipleOf"].is_number() ? truncate_to_int64(node["multipleOf"].real()) : 1;
  return factor > 0 && highest - (highest % factor + factor) % factor >=
                           get_integer_limit(node, "minimum", range);
}

bool has_float_in_range(const Value& node) {
  const Value* lower = find_strictest_conjunct(node, "minimum");
  const Value* upper = find_strictest_conjunct(node, "maximum");
  if (lower == nullptr || upper == nullptr) return true;
  const bool is_exclusive =
      (*lower)["exclusiveMinimum"].is_true() || (*upper)["exclusiveMaximum"].is_true();
  const double width = (*upper)["maximum"].real() - (*lower)["minimum"].real();
  return width > 0 || (width == 0 && !is_exclusive);
}

OptionalContradiction find_number_contradiction(const Value& node,
                                                k8s::KubernetesVersion kubernetes_version) {
  const Value& minimum = get_strictest_limit(node, "minimum");
  const Value& maximum = get_strictest_limit(node, "maximum");
  const Value& factor = node["multipleOf"];
  if (minimum.is_null() && maximum.is_null() && factor.is_null()) return std::nullopt;
  if (auto contradiction = find_unrepresentable_limit(node, kubernetes_version))
    return contradiction;
  const std::string& type = node["type"].text();
  if (factor.is_number() && (factor.real() <= 0 || (type == "integer" && factor.real() < 1))) {
    return {{"multipleOf",
             fmt::format("multipleOf {} is not a positive {}", to_go_json(factor), type),
             "remove multipleOf"}};
  }
  // The API server compares an integer with truncated limits, also in a field of type number.
  if (has_integer_in_range(node, kubernetes_version) ||
      (type == "number" && has_float_in_range(node)))
    return std::nullopt;
  if (maximum.is_number() && maximum.real() >= 0x1p63 && type == "integer") {
    return {{"maximum",
             fmt::format("maximum {} overflows int64 once it is rounded to a 64-bit float",
                         to_go_json(maximum)),
             "remove maximum"}};
  }
  std::vector<std::string> limits;
  if (minimum.is_number()) limits.push_back("minimum " + to_go_json(minimum));
  if (maximum.is_number()) limits.push_back("maximum " + to_go_json(maximum));
  if (factor.is_number()) limits.push_back("multipleOf " + to_go_json(factor));
  return {{minimum.is_number() ? "minimum" : "maximum",
           fmt::format("no {} satisfies {}", type, join_strings(limits, " and ")),
           "widen the range"}};
}

OptionalContradiction find_size_contradiction(const Value& node, std::string_view min_keyword,
                                              std::string_view max_keyword) {
  const Value& maximum = get_strictest_limit(node, max_keyword);
  if (!maximum.is_number()) return std::nullopt;
  if (maximum.real() < 0)
    return {{max_keyword, fmt::format("{} {} is negative", max_keyword, to_go_json(maximum)),
             fmt::format("remove {}", max_keyword)}};
  const Value& minimum = get_strictest_limit(node, min_keyword);
  if (!minimum.is_number() || minimum.real() <= maximum.real()) return std::nullopt;
  return {{min_keyword,
           fmt::format("{} {} is greater than {} {}", min_keyword, to_go_json(minimum), max_keyword,
                       to_go_json(maximum)),
           "widen the range"}};
}

// The properties of a schema node's location that affect pruning.
struct PruningContext {
  bool is_resource = false;
  bool preserves_fields = false;   // Applies to this node only.
  bool preserves_subtree = false;  // In metadata, or with spec.preserveUnknownFields.
};

OptionalContradiction find_object_contradiction(const Value& node, PruningContext context) {
  if (auto contradiction = find_size_contradiction(node, "minProperties", "maxProperties"))
    return contradiction;
  const bool is_pruned = !context.preserves_fields && !context.preserves_subtree &&
                         !node["additionalProperties"].is_map() &&
                         !node["additionalProperties"].is_true();
  std::set<std::string_view> required_names;
  for (const Value& name : node["required"].items()) {
    required_names.insert(name.text());
    if (!is_pruned || node["properties"].find(name.text()) != nullptr ||
        (context.is_resource && schema::is_resource_field(name.text())))
      continue;
    return {
        {"required",
         fmt::format(
             "the required field \"{}\" is not in properties, so it is pruned before validation",
             name.text()),
         "declare the field, or remove it from required"}};
  }
  const Value& maximum = get_strictest_limit(node, "maxProperties");
  if (maximum.is_number() && std::ssize(required_names) > maximum.integer()) {
    return {{"maxProperties",
             fmt::format("maxProperties {} is less than the {}", to_go_json(maximum),
                         format_count(required_names.size(), "required field")),
             "raise maxProperties"}};
  }
  const Value& minimum = get_strictest_limit(node, "minProperties");
  const auto properties = node["properties"].members();
  if (is_pruned && !context.is_resource && minimum.is_number() &&
      minimum.integer() > std::ssize(properties)) {
    return {{"minProperties",
             fmt::format("minProperties {} is greater than the {}", to_go_json(minimum),
                         format_count(properties.size(), "declared field")),
             "lower minProperties"}};
  }
  return std::nullopt;
}

class SatisfiabilityChecker {
 public:
  SatisfiabilityChecker(k8s::KubernetesVersion kubernetes_version, FieldErrorList& warnings)
      : kubernetes_version_(kubernetes_version), warnings_(warnings) {}

  void visit_schema(const Value& node, const FieldPath& path, PruningContext context) {
    if (!node.is_map()) return;
    context.is_resource |= node["x-kubernetes-embedded-resource"].is_true();
    context.preserves_fields |= node["x-kubernetes-preserve-unknown-fields"].is_true();
    if (const auto contradiction = find_contradiction(node, context))
      add_warning(node, path, *contradiction);
    const FieldPath properties = path.make_field_path("properties");
    for (const auto& [name, property] : node["properties"].members()) {
      visit_schema(property, properties.make_map_key_path(name),
                   {.preserves_subtree =
                        context.preserves_subtree || (context.is_resource && name == "metadata")});
    }
    visit_schema(node["additionalProperties"], path.make_field_path("additionalProperties"),
                 {.preserves_subtree = context.preserves_subtree});
    context.is_resource = false;
    visit_schema(node["items"], path.make_field_path("items"), context);
  }

 private:
  OptionalContradiction find_contradiction(const Value& node, PruningContext context) const {
    const std::string_view type =
        node["x-kubernetes-int-or-string"].is_true() ? std::string_view() : node["type"].text();
    OptionalContradiction contradiction =
        type == "string"   ? find_size_contradiction(node, "minLength", "maxLength")
        : type == "array"  ? find_size_contradiction(node, "minItems", "maxItems")
        : type == "object" ? find_object_contradiction(node, context)
        : type == "integer" || type == "number"
            ? find_number_contradiction(node, kubernetes_version_)
            : std::nullopt;
    if (contradiction) return contradiction;
    const auto enum_values = node["enum"].items();
    if (enum_values.empty() || accepts_any_candidate(node, enum_values, kubernetes_version_))
      return std::nullopt;
    return {{"enum", "no value of enum satisfies the type and the other keywords",
             "correct the values of enum"}};
  }

  void add_warning(const Value& node, const FieldPath& path, const Contradiction& contradiction) {
    const Value* keyword = node.find(contradiction.keyword);
    const bool accepts_null = node["nullable"].is_true() && node["enum"].items().empty();
    // A keyword that is absent from `node` is under its allOf.
    warnings_.push_back(
        {.field = path.make_field_path(keyword != nullptr ? contradiction.keyword : "allOf")
                      .to_bracketed_string(),
         .message = fmt::format("every value{} is rejected: {}", accepts_null ? " except null" : "",
                                contradiction.detail),
         .position = (keyword != nullptr ? *keyword : node).position(),
         .is_warning = true,
         .code = FieldError::Code::UnsatisfiableSchema,
         .hint = contradiction.hint});
  }

  k8s::KubernetesVersion kubernetes_version_;
  FieldErrorList& warnings_;
};

}  // namespace

FieldErrorList find_unsatisfiable_schemas(const Value& crd,
                                          k8s::KubernetesVersion kubernetes_version) {
  FieldErrorList warnings;
  SatisfiabilityChecker checker(kubernetes_version, warnings);
  const Value& spec = crd["spec"];
  for (std::size_t index = 0; const Value& version : spec["versions"].items()) {
    const std::string field = fmt::format("spec.versions[{}].schema.openAPIV3Schema", index++);
    checker.visit_schema(
        version["schema"]["openAPIV3Schema"], {.key = field},
        {.is_resource = true, .preserves_subtree = spec["preserveUnknownFields"].is_true()});
  }
  return warnings;
}

}  // namespace crdsmith::validation
