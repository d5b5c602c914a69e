#include "fieldpath/overlay.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fieldpath/managed_fields.hpp"
#include "fieldpath/path_element.hpp"
#include "k8s/object_meta.hpp"
#include "schema/structural_check.hpp"

namespace crdsmith::fieldpath {
namespace {

using schema::Schema;
using Reason = Decision::Reason;
using Keys = std::span<const std::string>;

const Value& get_value_or_null(const Value* value) {
  static const Value kNull;
  return value != nullptr ? *value : kNull;
}

std::optional<Value> to_optional_copy(const Value* value) {
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

Result<> check_spec_structure(const Value& spec, const Schema& schema,
                              std::string_view source_name) {
  for (const schema::StructuralViolation& violation :
       schema::find_structural_violations(spec, schema)) {
    const Value* value = &spec;
    Path path;
    path.push_step("spec");
    for (const Path::Step& step : violation.path.get_steps()) {
      const auto* key = std::get_if<std::string>(&step);
      value = key != nullptr ? &(*value)[*key] : &value->items()[std::get<std::size_t>(step)];
      path.push_step(step);
    }
    if (value->is_null()) continue;
    constexpr std::array kProblems = {"is not in the CRD", "has the wrong type", "lacks its key"};
    return make_bad_input_error(fmt::format("{} of {} {}", path.to_string(), source_name,
                                            kProblems[std::to_underlying(violation.kind)]));
  }
  return {};
}

class Overlay {
 public:
  // If `whole_spec_reason` is set, the whole spec is enforced for that reason.
  Overlay(const OverlayOptions& options, std::optional<Reason> whole_spec_reason,
          std::vector<Decision>* log)
      : options_(options), whole_spec_reason_(whole_spec_reason), log_(log) {
    path_.push_step("spec");
  }

  // `spec` or `live` is null if the corresponding object lacks the field.
  std::optional<Value> merge_value(const Value* spec, const Value* live, const FieldSet& owned,
                                   const Schema& schema) {
    const std::optional<Reason> reason = find_enforcement_reason(spec, owned);
    if (reason == Reason::Pinned || reason == Reason::WholeList)
      return record_decision(*reason, spec, live);
    const bool may_contain_enforced =
        overlaps_pinned_path() || (options_.lists_from_spec && get_value_or_null(spec).is_map());
    if (!reason && !may_contain_enforced) return record_decision(Reason::Unowned, live, live);

    const Value& container = get_value_or_null(spec != nullptr ? spec : live);
    const bool have_same_type =
        get_value_or_null(live).is_null() || live->type() == container.type();
    if (have_same_type && container.is_map() && !schema.is_atomic_map) {
      return merge_maps(get_value_or_null(spec), live, owned, schema, reason);
    }
    if (have_same_type && container.is_list() && schema.list_type != Schema::ListType::Atomic &&
        !whole_spec_reason_) {
      return merge_lists(get_value_or_null(spec), live, owned, schema, reason);
    }
    if (!reason && spec != nullptr && overlaps_pinned_path())
      return record_decision(Reason::Pinned, spec, live);
    return reason ? record_decision(*reason, spec, live)
                  : record_decision(Reason::Unowned, live, live);
  }

 private:
  // Returns the reason that the spec is enforced at or below the current path, or `std::nullopt` if
  // it is not.
  std::optional<Reason> find_enforcement_reason(const Value* spec, const FieldSet& owned) const {
    if (whole_spec_reason_) return whole_spec_reason_;
    for (const Path& pin : options_.pinned) {
      if (pin.get_steps().size() <= path_.get_steps().size() && path_.overlaps_pattern(pin))
        return Reason::Pinned;
    }
    if (spec == nullptr) return std::nullopt;
    if (options_.lists_from_spec && spec->is_list()) return Reason::WholeList;
    return owned.empty() ? std::nullopt : std::optional(Reason::Owned);
  }

  bool overlaps_pinned_path() const {
    return std::ranges::any_of(options_.pinned,
                               [&](const Path& pin) { return path_.overlaps_pattern(pin); });
  }

  std::optional<Value> record_decision(Reason reason, const Value* desired, const Value* live) {
    if (log_ != nullptr)
      log_->emplace_back(path_, reason, to_optional_copy(desired), to_optional_copy(live));
    return to_optional_copy(desired);
  }

  // Keeps an empty container only if it is enforced or is also empty in `live`.
  std::optional<Value> prune_empty_container(Value merged, bool is_enforced, Reason reason,
                                             const Value* live) {
    if (!merged.members().empty() || !merged.items().empty()) return merged;
    if (is_enforced && get_value_or_null(live).is_null())
      return record_decision(reason, &merged, live);
    return is_enforced || get_value_or_null(live) == merged ? std::optional(std::move(merged))
                                                            : std::nullopt;
  }

  std::optional<Value> merge_maps(const Value& spec, const Value* live, const FieldSet& owned,
                                  const Schema& schema, std::optional<Reason> reason) {
    Value merged = Value::map();
    const auto spec_members = spec.members();
    const auto live_members = get_value_or_null(live).members();
    for (auto first = spec_members.begin(), second = live_members.begin();
         first != spec_members.end() || second != live_members.end();) {
      const bool is_in_spec = second == live_members.end() ||
                              (first != spec_members.end() && first->key <= second->key);
      const bool is_in_live = first == spec_members.end() ||
                              (second != live_members.end() && second->key <= first->key);
      const std::string& key = is_in_spec ? first->key : second->key;
      const Value* from_spec = is_in_spec ? &(first++)->value : nullptr;
      const Value* from_live = is_in_live ? &(second++)->value : nullptr;
      const Schema* nested = schema.find_member(key);
      const auto step = path_.enter_step(key);
      auto value = merge_value(from_spec, from_live, owned.get_field(key),
                               nested != nullptr ? *nested : Schema::get_untyped_schema());
      if (value) merged.ensure(key) = *std::move(value);
    }
    for (const auto& [first, second] : schema.exclusive_pairs) {
      const bool keeps_first = is_enforced(spec, owned, first);
      if (keeps_first == is_enforced(spec, owned, second)) continue;
      remove_conflicting_field(merged, spec, owned, keeps_first ? second : first,
                               path_.append_keys(keeps_first ? first : second));
    }
    return prune_empty_container(std::move(merged), reason && spec.is_map(),
                                 reason.value_or(Reason::Unowned), live);
  }

  // The items of `spec` keep their order, followed by those that are only in `live`.
  std::optional<Value> merge_lists(const Value& spec, const Value* live, const FieldSet& owned,
                                   const Schema& schema, std::optional<Reason> reason) {
    const auto live_items = get_value_or_null(live).items();
    const auto matches = match_items(spec.items(), live_items, schema);
    std::vector<bool> is_matched(live_items.size());
    Value merged = Value::list();
    const auto add_item = [&](const Value* spec_item, const Value* live_item,
                              const FieldSet& item_fields) {
      const auto step = path_.enter_step(merged.items().size());
      std::optional<Value> item =
          spec_item != nullptr && schema.list_keys.empty() && !item_fields.empty()
              ? record_decision(Reason::Owned, spec_item, live_item)
              : merge_value(spec_item, live_item, item_fields, schema.get_item_schema());
      if (!item) return;
      // A partially owned item must include its keys.
      for (const std::string& key : schema.list_keys) {
        if (item->find(key) == nullptr && !get_value_or_null(spec_item)[key].is_null())
          item->ensure(key) = (*spec_item)[key];
      }
      merged.append(*std::move(item));
    };
    for (std::size_t i = 0; i < matches.size(); ++i) {
      const auto& [element, match_index] = matches[i];
      if (match_index) is_matched[*match_index] = true;
      add_item(&spec.items()[i], match_index ? &live_items[*match_index] : nullptr,
               owned.get_child(element));
    }
    for (std::size_t i = 0; i < live_items.size(); ++i) {
      if (!is_matched[i]) add_item(nullptr, &live_items[i], FieldSet());
    }
    return prune_empty_container(std::move(merged), reason && spec.is_list(),
                                 reason.value_or(Reason::Unowned), live);
  }

  bool is_enforced(const Value& spec, const FieldSet& owned, Keys keys) {
    const Value& value = spec[keys.front()];
    if (value.is_null()) return false;
    const auto step = path_.enter_step(keys.front());
    const FieldSet& nested = owned.get_field(keys.front());
    if (keys.size() > 1) return is_enforced(value, nested, keys.subspan(1));
    return find_enforcement_reason(&value, nested).has_value();
  }

  // Removes the live field at `keys`, and the parents that become empty. Returns whether the field
  // existed.
  bool remove_conflicting_field(Value& merged, const Value& spec, const FieldSet& owned, Keys keys,
                                const Path& conflicting_path) {
    const std::string& key = keys.front();
    Value* value = merged.find(key);
    if (value == nullptr) return false;
    const auto step = path_.enter_step(key);
    if (keys.size() > 1) {
      if (!remove_conflicting_field(*value, spec[key], owned.get_field(key), keys.subspan(1),
                                    conflicting_path))
        return false;
      if (!value->members().empty() ||
          find_enforcement_reason(spec.find(key), owned.get_field(key)))
        return true;
    } else if (log_ != nullptr) {
      log_conflict(*value, conflicting_path);
    }
    merged.erase(key);
    return true;
  }

  // Replaces the logged decisions at and below the current path with one conflict decision. Those
  // decisions are at the end of the log, among the decisions for the map that is being merged.
  void log_conflict(const Value& live, const Path& conflicting_path) {
    Path parent_path;
    for (std::size_t i = 0; i + 1 < conflicting_path.get_steps().size() &&
                            path_.get_steps()[i] == conflicting_path.get_steps()[i];
         ++i) {
      parent_path.push_step(conflicting_path.get_steps()[i]);
    }
    const auto first = std::find_if(log_->rbegin(), log_->rend(), [&](const Decision& decision) {
                         return !decision.path.starts_with(parent_path);
                       }).base();
    log_->erase(
        std::remove_if(first, log_->end(),
                       [&](const Decision& decision) { return decision.path.starts_with(path_); }),
        log_->end());
    log_->emplace_back(path_, Reason::Conflict, std::nullopt, live, conflicting_path);
  }

  const OverlayOptions& options_;
  std::optional<Reason> whole_spec_reason_;
  std::vector<Decision>* log_;
  Path path_;
};

}  // namespace

Result<std::optional<FieldSet>> get_user_owned_fields(
    const Value& object, std::string_view controller,
    const std::function<Result<FieldSet>(const ManagedFieldsEntry&)>& translate) {
  const ManagedFields entries = TRY(parse_managed_fields(object));
  if (entries.empty()) return std::nullopt;
  FieldSet owned;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (k8s::get_managed_fields(object)[i]["fieldsV1"].is_null()) {
      return make_bad_input_error(fmt::format("metadata.managedFields[{}] has no fieldsV1", i));
    }
    const ManagedFieldsEntry& entry = entries[i];
    if (entry.manager == controller) continue;
    if (translate && entry.api_version != object["apiVersion"].text()) {
      const FieldSet translated = TRY(translate(entry));
      owned.union_with_set(translated.get_field("spec"));
    } else {
      owned.union_with_set(entry.fields.get_field("spec"));
    }
  }
  return owned;
}

Result<Value> overlay_owned_fields(const Value& spec, const std::optional<FieldSet>& owned,
                                   const Value& live, const Schema& schema,
                                   const OverlayOptions& options, std::vector<Decision>* log) {
  static const Schema kNoFields{.type = Schema::Type::Map};
  const Schema& spec_schema =
      schema.find_member("spec") != nullptr ? *schema.find_member("spec") : kNoFields;
  TRY(check_spec_structure(spec, spec_schema, "the object"));
  TRY(check_spec_structure(live, spec_schema, "the live state"));

  std::optional<Reason> whole_spec_reason;
  if (!owned) whole_spec_reason = Reason::Untracked;
  if (live.is_null()) whole_spec_reason = Reason::New;
  const Value empty = Value::map();
  const FieldSet empty_set;
  return Overlay(options, whole_spec_reason, log)
      .merge_value(spec.is_null() ? &empty : &spec, live.is_null() ? nullptr : &live,
                   owned ? *owned : empty_set, spec_schema)
      .value_or(empty);
}

}  // namespace crdsmith::fieldpath
