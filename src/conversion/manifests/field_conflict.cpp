#include "conversion/manifests/field_conflict.hpp"

#include <algorithm>
#include <ranges>

#include "rules/lookup.hpp"
#include "value/difference.hpp"

namespace crdsmith::conversion {
namespace {

using schema::Schema;

bool is_item_element(const std::string& element) {
  return element == "-" || element == "*" || parse_number<std::size_t>(element);
}

// Returns `elements` as a path with [*] for each list, or `std::nullopt` if `root` lacks the field.
// A field spec of Kustomize has no element for a list's items.
std::optional<Path> resolve_access_path(const Schema& root, std::span<const std::string> elements) {
  Path path;
  const Schema* schema = &root;
  while (!elements.empty()) {
    const bool is_item = is_item_element(elements.front());
    if (schema->type == Schema::Type::List || (schema->type == Schema::Type::Any && is_item)) {
      path.push_step(Path::Wildcard());
      schema = &schema->get_item_schema();
      if (!is_item) continue;
    } else {
      path.push_step(elements.front());
      schema = schema->find_member(elements.front());
      if (schema == nullptr) return std::nullopt;
    }
    elements = elements.subspan(1);
  }
  return path;
}

// Returns whether `path` equals `ancestor` or is below it. False if either is empty.
bool is_within_path(const Path& path, const Path& ancestor) {
  return !path.empty() && !ancestor.empty() &&
         path.get_steps().size() >= ancestor.get_steps().size() &&
         (path.overlaps_pattern(ancestor) || ancestor.overlaps_pattern(path));
}

bool is_below_path(const Path& path, const Path& ancestor) {
  return is_within_path(path, ancestor) && !is_within_path(ancestor, path);
}

// Returns whether `move` moves a value into or out of the object at `path`.
bool moves_into_or_out_of_path(const FieldMove& move, const Path& path) {
  return !move.to.empty() && is_below_path(move.from, path) != is_below_path(move.to, path);
}

// Returns the minimal value that contains `leaf` at the path `steps`.
Value build_nested_value(std::span<const Path::Step> steps, Value leaf) {
  for (const Path::Step& step : steps | std::views::reverse) {
    const auto* key = std::get_if<std::string>(&step);
    leaf = key != nullptr ? Value::map({{*key, std::move(leaf)}}) : Value::list({std::move(leaf)});
  }
  return leaf;
}

// `pattern` can match at any depth. Returns the path of a field in `moves` that ends in a prefix of
// `pattern`, or `std::nullopt`.
std::optional<Path> find_moved_suffix(std::span<const std::string> pattern,
                                      std::span<const FieldMove> moves) {
  const auto get_suffix = [&](const Path& path) {
    const auto steps = path.get_steps();
    return std::vector(std::ranges::find(steps, Path::Step(pattern.front())), steps.end());
  };
  for (const FieldMove& move : moves) {
    const std::vector<Path::Step> suffix = get_suffix(move.from);
    const bool is_prefix =
        suffix.size() <= pattern.size() &&
        std::ranges::all_of(std::views::zip(suffix, pattern), [](const auto& pair) {
          return std::get<1>(pair) == "*" || std::get<0>(pair) == Path::Step(std::get<1>(pair));
        });
    if (!suffix.empty() && is_prefix && (move.from == move.to || suffix != get_suffix(move.to)))
      return move.from;
  }
  return std::nullopt;
}

void add_merge_patch_writes(const Value& value, std::vector<std::string>& path,
                            std::vector<FieldAccess>& writes) {
  if (!value.is_map() || (value.find("$patch") != nullptr && !path.empty())) {
    Value written = value;
    written.erase("$patch");
    writes.emplace_back(path, std::move(written));
    return;
  }
  for (const auto& [key, member] : value.members()) {
    path.push_back(key);
    add_merge_patch_writes(member, path, writes);
    path.pop_back();
  }
}

// Merges as Kustomize does without a schema: a list is replaced, and a null deletes its key.
void merge_patch_value(Value& value, const Value& patch) {
  if (!patch.is_map()) {
    value = patch;
    return;
  }
  if (!value.is_map() || patch["$patch"].text() == "replace") value = Value::map();
  for (const auto& [key, member] : patch.members()) {
    if (member.is_null() || member["$patch"].text() == "delete") {
      value.erase(key);
    } else if (key != "$patch") {
      merge_patch_value(value.ensure(key), member);
    }
  }
}

Value remove_header_fields(Value object) {
  for (const char* key : {"apiVersion", "kind", "metadata"}) object.erase(key);
  return object;
}

// Returns `object` after `patch`, with its own apiVersion, kind and metadata.
Value patch_object_body(Value object, const Value& patch) {
  Value body = remove_header_fields(patch);
  body.erase("$patch");
  merge_patch_value(object, body);
  return object;
}

}  // namespace

Result<std::optional<Path>> find_conflicting_field(const FieldAccess& access,
                                                   const TypeChange& change) {
  if (access.is_at_any_depth) return find_moved_suffix(access.path, change.moves);
  // A path that is not in the old version's schema was already rewritten.
  const std::optional<Path> path = resolve_access_path(*change.old_schema, access.path);
  if (!path) return std::nullopt;
  Value body = build_nested_value(path->get_steps(), access.value.value_or(Value()));
  bool changes_inner_value = false;
  for (const FieldMove& move : change.moves) {
    const bool is_rewritten_in_place = move.from == move.to && is_within_path(move.from, *path);
    const bool has_source = is_rewritten_in_place || is_below_path(move.from, *path);
    changes_inner_value |= has_source;
    if (!has_source && is_within_path(*path, move.from)) return move.from;
    if (has_source && !access.value) return move.from;
    if (moves_into_or_out_of_path(move, *path) &&
        (has_source || rules::find_value(body, move.to.get_steps()) == nullptr))
      return move.from.empty() ? move.to : move.from;
  }
  if (!changes_inner_value) return std::nullopt;
  Value transformed = body;
  TRY(change.transform_object(transformed));
  const std::vector<Difference> differences = compute_differences(body, transformed);
  return differences.empty() ? std::nullopt : std::optional(differences.front().path);
}

std::optional<Path> find_reparented_field(const FieldAccess& access, const TypeChange& change) {
  std::optional<Path> path = resolve_access_path(*change.old_schema, access.path);
  for (const FieldMove& move : change.moves) {
    if (!path) break;
    if (!is_within_path(*path, move.from)) {
      if (!move.from.empty() && moves_into_or_out_of_path(move, *path)) return move.from;
      continue;
    }
    Path moved = move.to;
    for (const Path::Step& step : path->get_steps().subspan(move.from.get_steps().size()))
      moved.push_step(step);
    path = move.to.empty() ? std::nullopt : std::optional(std::move(moved));
  }
  return std::nullopt;
}

std::optional<Path> find_differently_merged_field(const Value& object, const Value& old_patch,
                                                  const Value& new_patch,
                                                  const TypeChange& change) {
  Value expected = patch_object_body(object, old_patch);
  Value actual = object;
  // Another patch of the build may complete an object that cannot be edited alone.
  if (!change.transform_object(expected) || !change.transform_object(actual)) return std::nullopt;
  expected = remove_header_fields(std::move(expected));
  actual = remove_header_fields(patch_object_body(std::move(actual), new_patch));
  for (const auto& differences :
       {compute_differences(expected, actual), compute_differences(actual, expected)}) {
    if (!differences.empty()) return differences.front().path;
  }
  return std::nullopt;
}

std::optional<Path> find_removed_parent(const FieldAccess& access, const Value& object,
                                        const Value& edited_object) {
  if (access.path.empty()) return std::nullopt;
  Path path;
  const Value* old_parent = &object;
  const Value* new_parent = &edited_object;
  for (const std::string& element : std::span(access.path).first(access.path.size() - 1)) {
    const std::optional<std::size_t> index = parse_number<std::size_t>(element);
    if (index && *index < std::min(old_parent->items().size(), new_parent->items().size())) {
      path.push_step(*index);
      old_parent = &old_parent->items()[*index];
      new_parent = &new_parent->items()[*index];
    } else {
      path.push_step(element);
      old_parent = &(*old_parent)[element];
      new_parent = &(*new_parent)[element];
    }
  }
  return old_parent->is_map() && new_parent->is_null() ? std::optional(path) : std::nullopt;
}

std::vector<FieldAccess> list_merge_patch_writes(const Value& document) {
  std::vector<FieldAccess> writes;
  std::vector<std::string> path;
  if (document.is_map()) add_merge_patch_writes(document, path, writes);
  return writes;
}

}  // namespace crdsmith::conversion
