#include "compat/diff/null_handling.hpp"

#include <fmt/format.h>

#include "compat/diff/messages.hpp"
#include "compat/solver/model.hpp"
#include "schema/coerce.hpp"

namespace crdsmith::compat {
namespace {

using schema::Schema;

enum class NullAction : std::uint8_t { Reject, Keep, Drop, Default };

NullAction get_null_action(const Schema& node, bool is_item) {
  if (node.nullable) return NullAction::Keep;
  if (!node.default_value.is_null()) return NullAction::Default;
  if (!is_item) return NullAction::Drop;
  return is_typeless(node) && node.enum_values.items().empty() ? NullAction::Keep
                                                               : NullAction::Reject;
}

std::string describe_action(NullAction action, const Schema& node) {
  if (action == NullAction::Default)
    return "replaced by " + format_truncated_json(node.default_value);
  return action == NullAction::Keep ? "kept" : action == NullAction::Drop ? "dropped" : "invalid";
}

}  // namespace

std::optional<NullChange> compare_null_handling(const Schema& old_node, const Schema& new_node,
                                                bool is_item) {
  const NullAction old_action = get_null_action(old_node, is_item);
  const NullAction new_action = get_null_action(new_node, is_item);
  if (old_node.nullable || old_action == NullAction::Reject) return std::nullopt;
  // A type or an enum was added, which has its own obligation.
  if (old_action == NullAction::Keep && new_action == NullAction::Reject) return std::nullopt;
  // Changes to the defaults of nested fields have their own obligations too.
  const auto expand_default = [&](const Schema& node) {
    Value value = node.default_value;
    schema::apply_defaults(value, old_node);
    return value;
  };
  if (old_action == new_action &&
      (old_action != NullAction::Default || expand_default(old_node) == expand_default(new_node)))
    return std::nullopt;
  return NullChange{
      fmt::format("a null was {}, and is now {}", describe_action(old_action, old_node),
                  describe_action(new_action, new_node)),
      old_action == NullAction::Drop && new_action == NullAction::Keep};
}

bool depends_on_null_entries(const Schema& node) {
  return !node.x_validations.items().empty() || node.enum_values.is_list() ||
         (node.member_count.max && node.find_additional_properties() != nullptr) ||
         node.list_type == Schema::ListType::Set || !node.all_of.empty() || !node.any_of.empty() ||
         !node.one_of.empty() || node.not_schema;
}

}  // namespace crdsmith::compat
