#include "cel/cost/call_cost.hpp"

#include <unordered_map>

#include "cel/library/function_table.hpp"
#include "k8s/release_changes.hpp"

namespace crdsmith::cel::cost {
namespace {

using k8s::Change;

constexpr std::uint64_t kBytesPerCostUnit = 10;
constexpr std::uint64_t kPatternBytesPerCostUnit = 4;
constexpr double kScanFactor = 1.0 / kBytesPerCostUnit;

// One overload of a call.
struct CallSite {
  Size get_size(std::size_t index) const { return resolver.get_size(arguments[index]); }
  std::uint64_t get_max_size(std::size_t index) const { return get_size(index).max; }
  Kind get_parameter_kind(std::size_t index) const { return overload.parameters[index].kind; }

  // Returns the argument `index` if it is an integer literal.
  std::optional<std::int64_t> get_literal(std::size_t index) const {
    if (index >= arguments.size()) return std::nullopt;
    const Expression& argument = *arguments[index].node;
    if (argument.form != Expression::Form::Constant || argument.constant.get_kind() != Kind::Int)
      return std::nullopt;
    return argument.constant.get_int();
  }
  std::uint64_t get_literal_count(std::size_t index, std::uint64_t fallback) const {
    const std::optional<std::int64_t> literal = get_literal(index);
    return literal ? static_cast<std::uint64_t>(std::max<std::int64_t>(*literal, 0)) : fallback;
  }

  // Returns `size / divisor`, rounded up as in the cost estimates of CEL's core functions.
  std::uint64_t divide_size(std::uint64_t size, std::uint64_t divisor) const {
    if (!resolver.has_change(Change::CostRounding))
      return scale_saturated(size, 1.0 / static_cast<double>(divisor));
    return size == kUnbounded ? size : size / divisor + (size % divisor != 0 ? 1 : 0);
  }
  std::uint64_t get_core_scan_cost(std::size_t index) const {
    return divide_size(get_max_size(index), kBytesPerCostUnit);
  }
  // The Kubernetes libraries compute this cost with floating-point multiplication in every release.
  std::uint64_t get_library_scan_cost(std::size_t index, double pass_count = 1) const {
    return scale_saturated(get_max_size(index), pass_count * kScanFactor);
  }
  // Returns `size * factor + addend`, which wraps around in older releases.
  std::uint64_t multiply_add_size(std::uint64_t size, std::uint64_t factor,
                                  std::uint64_t addend) const {
    return resolver.has_change(Change::CostRounding)
               ? add_saturated(multiply_saturated(size, factor), addend)
               : size * factor + addend;
  }

  const Expression& node;
  const Function& overload;
  std::span<Operand> arguments;
  SizeResolver& resolver;
};

bool is_text_kind(Kind kind) { return kind == Kind::String || kind == Kind::Bytes; }
bool is_text_list(const Type& type) {
  return !type.parameters.empty() && is_text_kind(type.parameters.front().kind);
}

// The core functions.

CallCost estimate_comparison(const CallSite& call) {
  return {scale_saturated(std::min(call.get_max_size(0), call.get_max_size(1)), kScanFactor)};
}

CallCost estimate_ordering(const CallSite& call) {
  return is_text_kind(call.get_parameter_kind(0)) ? estimate_comparison(call) : CallCost();
}

CallCost estimate_equality(const CallSite& call) {
  constexpr std::uint64_t kMaxFormatBytes = 64;
  const Type& type = call.arguments[0].node->type;
  if (type.kind != Kind::Opaque || type != call.arguments[1].node->type ||
      !call.resolver.has_change(Change::CostOfLibraryEquality))
    return estimate_comparison(call);
  if (type.name == "kubernetes.NamedFormat") return {scale_saturated(kMaxFormatBytes, kScanFactor)};
  if (type.name != "kubernetes.URL") return {};
  // The API server reads only the size of the right operand.
  return {scale_saturated(call.arguments[1].size.value_or(make_fixed_size(1)).max, kScanFactor)};
}

CallCost estimate_addition(const CallSite& call) {
  const Kind kind = call.get_parameter_kind(0);
  if (!is_text_kind(kind) && kind != Kind::List) return {};
  const Size first = call.get_size(0);
  const Size second = call.get_size(1);
  const Size sum{add_saturated(first.min, second.min), add_saturated(first.max, second.max)};
  return {kind == Kind::List ? 1 : call.divide_size(sum.max, kBytesPerCostUnit), sum};
}

CallCost estimate_membership(const CallSite& call) {
  if (call.get_parameter_kind(1) != Kind::List) return {};
  return {call.divide_size(call.get_max_size(1), 1)};
}

CallCost estimate_matches(const CallSite& call) {
  if (!call.node.is_method && !call.resolver.has_change(Change::CostOfGlobalMatches)) return {};
  return {multiply_saturated(
      call.divide_size(add_saturated(call.get_max_size(0), 1), kBytesPerCostUnit),
      call.divide_size(call.get_max_size(1), kPatternBytesPerCostUnit))};
}

CallCost estimate_contains(const CallSite& call) {
  return {multiply_saturated(call.get_core_scan_cost(0), call.get_core_scan_cost(1))};
}

CallCost estimate_affix_test(const CallSite& call) { return {call.get_core_scan_cost(1)}; }
CallCost estimate_format(const CallSite& call) { return {call.get_core_scan_cost(0)}; }

CallCost estimate_bytes_conversion(const CallSite& call) {
  if (call.get_parameter_kind(0) != Kind::String) return {};
  const Size size = call.get_size(0);
  return {call.get_core_scan_cost(0), Size{size.min, call.multiply_add_size(size.max, 4, 0)}};
}

CallCost estimate_string_conversion(const CallSite& call) {
  if (call.get_parameter_kind(0) != Kind::Bytes) return {};
  const Size size = call.get_size(0);
  const bool rounds_up = call.resolver.has_change(Change::CostRounding);
  return {call.get_core_scan_cost(0),
          Size{rounds_up ? call.divide_size(size.min, 4) : size.min / 4, size.max}};
}

CallCost estimate_quote(const CallSite& call) {
  const Size size = call.get_size(0);
  return {call.get_core_scan_cost(0),
          Size{call.multiply_add_size(size.min, 1, 2), call.multiply_add_size(size.max, 2, 2)}};
}

// The set and list extensions.

CallCost estimate_set_comparison(const CallSite& call) {
  const std::uint64_t pair_count = multiply_saturated(call.get_max_size(0), call.get_max_size(1));
  return {
      add_saturated(scale_saturated(pair_count, call.node.name == "sets.equivalent" ? 2 : 1), 1)};
}

CallCost make_list_result(std::uint64_t work, Size size) {
  return {add_saturated(work, 1 + kListCreationCost), size};
}

CallCost estimate_slice(const CallSite& call) {
  // This unsigned subtraction wraps around on underflow, as in the API server.
  const std::uint64_t length =
      call.get_literal_count(2, call.get_max_size(0)) - call.get_literal_count(1, 0);
  return make_list_result(scale_saturated(length, 1), make_fixed_size(length));
}

CallCost estimate_range(const CallSite& call) {
  const std::uint64_t length = call.get_literal_count(0, kUnbounded);
  return make_list_result(call.divide_size(length, 1), make_fixed_size(length));
}

CallCost estimate_reverse(const CallSite& call) {
  return make_list_result(call.divide_size(call.get_max_size(0), 1), call.get_size(0));
}

CallCost estimate_flatten(const CallSite& call) {
  std::uint64_t depth = call.arguments.size() > 1 ? call.get_literal_count(1, kUnbounded) : 1;
  if (call.get_literal(1).value_or(0) < 0 && call.resolver.has_change(Change::CostOfListItems))
    depth = kUnbounded;
  return make_list_result(scale_saturated(call.get_max_size(0), static_cast<double>(depth)),
                          call.get_size(0));
}

// The API server also uses the number of pairs as the size of the result.
CallCost estimate_pairwise_comparison(const CallSite& call) {
  const Size size = call.get_size(call.arguments.size() - 1);
  const Size pairs{multiply_saturated(size.min, size.min), multiply_saturated(size.max, size.max)};
  const double factor = is_text_list(call.overload.parameters.back()) ? 2 + kScanFactor : 2;
  return make_list_result(scale_saturated(pairs.max, factor), pairs);
}

// The Kubernetes libraries.

CallCost estimate_traversal(const CallSite& call) {
  const Type& type = call.arguments[0].node->type;
  if (type.parameters.empty() && call.node.name != "includes")
    return {call.get_library_scan_cost(0)};
  const std::uint64_t item_size =
      is_text_list(type) ? call.resolver.get_schema_item_size(call.arguments[0]).max : 0;
  return {multiply_saturated(call.get_max_size(0), 1 + scale_saturated(item_size, kScanFactor))};
}

CallCost estimate_parsing(const CallSite& call) {
  return call.node.is_method ? CallCost() : CallCost{call.get_library_scan_cost(0)};
}

CallCost estimate_canonical_test(const CallSite& call) {
  return {call.get_library_scan_cost(0, 2)};
}

CallCost estimate_text_transformation(const CallSite& call) {
  return {call.get_library_scan_cost(0), call.get_size(0)};
}

CallCost estimate_url(const CallSite& call) {
  return call.resolver.has_change(Change::CostOfLibraryEquality)
             ? estimate_text_transformation(call)
             : estimate_parsing(call);
}

CallCost estimate_url_accessor(const CallSite& call) {
  if (!call.resolver.has_change(Change::CostOfUrlAccessors)) return {};
  const Size size = call.get_size(0);
  const std::uint64_t expansion = call.node.name == "getEscapedPath" ? 3 : 1;
  return {1, Size{size.min, multiply_saturated(size.max, expansion)}};
}

// Returns the size of a string of `length` bytes after each match of `removed` bytes is replaced by
// `inserted` bytes. If `removed` is 0, there is a match before and after every byte.
std::uint64_t get_replaced_size(std::uint64_t length, std::uint64_t removed,
                                std::uint64_t inserted) {
  if (removed == 0)
    return add_saturated(multiply_saturated(add_saturated(length, 1), inserted), length);
  const double match_count = std::ceil(static_cast<double>(length) / static_cast<double>(removed));
  // On amd64, Go converts 2^64 to 2^63.
  return multiply_saturated(static_cast<std::uint64_t>(match_count < 0x1p64 ? match_count : 0x1p63),
                            inserted);
}

CallCost estimate_replace(const CallSite& call) {
  const Size text = call.get_size(0);
  const Size removed = call.get_size(1);
  const Size inserted = call.get_size(2);
  const bool can_shrink = removed.max == 0 || inserted.min < removed.max;
  const bool can_grow = removed.min == 0 || inserted.max > removed.min;
  return {call.get_library_scan_cost(0, 2),
          Size{can_shrink ? get_replaced_size(text.min, removed.max, inserted.min) : text.min,
               can_grow ? get_replaced_size(text.max, removed.min, inserted.max) : text.max}};
}

CallCost estimate_split(const CallSite& call) {
  const std::optional<std::int64_t> limit = call.get_literal(2);
  return {call.get_library_scan_cost(0, 2),
          Size{0, limit ? static_cast<std::uint64_t>(*limit) : call.get_max_size(0)}};
}

CallCost estimate_join(const CallSite& call) {
  const Size count = call.get_size(0);
  const Size item = call.arguments[0].node->type.parameters.empty()
                        ? make_fixed_size(0)
                        : call.resolver.get_schema_item_size(call.arguments[0]);
  const Size separator = call.arguments.size() > 1 ? call.get_size(1) : make_fixed_size(0);
  const auto get_joined_size = [&](std::uint64_t Size::* bound) {
    const std::uint64_t separator_count = std::max<std::uint64_t>(count.*bound, 1) - 1;
    return add_saturated(multiply_saturated(count.*bound, item.*bound),
                         multiply_saturated(separator_count, separator.*bound));
  };
  const Size size{get_joined_size(&Size::min), get_joined_size(&Size::max)};
  return {scale_saturated(size.max, kScanFactor), size};
}

CallCost estimate_find(const CallSite& call) {
  return {multiply_saturated(scale_saturated(add_saturated(call.get_max_size(0), 1), kScanFactor),
                             scale_saturated(call.get_max_size(1), 1.0 / kPatternBytesPerCostUnit)),
          Size{0, call.get_max_size(0)}};
}

CallCost estimate_network_containment(const CallSite& call) {
  const std::uint64_t comparison_cost = call.node.name == "containsIP" ? 4 : 7;
  const bool parses = call.get_parameter_kind(1) == Kind::String;
  return {comparison_cost + (parses ? call.get_library_scan_cost(1) : 0)};
}

CallCost estimate_format_validation(const CallSite& call) {
  constexpr double kMaxPatternBytes = 128;
  return {
      scale_saturated(call.get_library_scan_cost(1), kMaxPatternBytes / kPatternBytesPerCostUnit)};
}

using CallEstimator = CallCost (*)(const CallSite&);

// Returns nullptr for a function that costs 1 and whose result has no size.
CallEstimator find_call_estimator(std::string_view function_name) {
  static const auto kEstimators = [] {
    std::unordered_map<std::string_view, CallEstimator> estimators;
    const auto add_functions = [&](CallEstimator estimator,
                                   std::initializer_list<std::string_view> names) {
      for (const std::string_view name : names) estimators[name] = estimator;
    };
    add_functions(estimate_equality, {"_==_"});
    add_functions(estimate_comparison, {"_!=_"});
    add_functions(estimate_ordering, {"_<_", "_<=_", "_>_", "_>=_"});
    add_functions(estimate_addition, {"_+_"});
    add_functions(estimate_membership, {"@in"});
    add_functions(estimate_matches, {"matches"});
    add_functions(estimate_contains, {"contains"});
    add_functions(estimate_affix_test, {"startsWith", "endsWith"});
    add_functions(estimate_format, {"format"});
    add_functions(estimate_bytes_conversion, {"bytes"});
    add_functions(estimate_string_conversion, {"string"});
    add_functions(estimate_quote, {"strings.quote"});
    add_functions(estimate_set_comparison, {"sets.contains", "sets.intersects", "sets.equivalent"});
    add_functions(estimate_slice, {"slice"});
    add_functions(estimate_range, {"lists.range"});
    add_functions(estimate_reverse, {"reverse"});
    add_functions(estimate_flatten, {"flatten"});
    add_functions(estimate_pairwise_comparison, {"distinct", "sort", "sortBy"});
    add_functions(estimate_traversal,
                  {"isSorted", "sum", "min", "max", "indexOf", "lastIndexOf", "includes"});
    add_functions(estimate_parsing,
                  {"ip", "isIP", "cidr", "isCIDR", "quantity", "isQuantity", "semver", "isSemver"});
    add_functions(estimate_canonical_test, {"ip.isCanonical"});
    add_functions(estimate_text_transformation, {"lowerAscii", "upperAscii", "substring", "trim"});
    add_functions(estimate_url, {"url"});
    add_functions(estimate_url_accessor,
                  {"getScheme", "getHost", "getHostname", "getPort", "getEscapedPath", "getQuery"});
    add_functions(estimate_replace, {"replace"});
    add_functions(estimate_split, {"split"});
    add_functions(estimate_join, {"join"});
    add_functions(estimate_find, {"find", "findAll"});
    add_functions(estimate_network_containment, {"containsIP", "containsCIDR"});
    add_functions(estimate_format_validation, {"validate"});
    return estimators;
  }();
  const auto found = kEstimators.find(function_name);
  return found != kEstimators.end() ? found->second : nullptr;
}

}  // namespace

CallCost estimate_call_cost(const Expression& call, std::span<Operand> arguments,
                            SizeResolver& resolver) {
  const CallEstimator estimator = find_call_estimator(call.name);
  if (estimator == nullptr) return {};
  CallCost result{.cost = 0};
  for (const Function* overload : call.overloads) {
    const auto [cost, size] = estimator({call, *overload, arguments, resolver});
    result.cost = std::max(result.cost, cost);
    if (size) result.result_size = merge_sizes(*size, result.result_size.value_or(*size));
  }
  return result;
}

}  // namespace crdsmith::cel::cost
