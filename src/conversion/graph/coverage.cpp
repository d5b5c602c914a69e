#include "conversion/graph/coverage.hpp"

#include <fmt/format.h>

namespace crdsmith::conversion {
namespace {

struct CoverageChecker {
  void compare_field(const TypeNode& field, const TypeNode& parent, const TypeNode* target) {
    if (target == nullptr && parent.preserves_unknown) return;
    if (field.is_emptied_by_steps() && (target == nullptr || target->kind != field.kind)) {
      coverage.prune_steps.push_back(make_prune_step(path, false));
    } else if (target == nullptr) {
      report_missing_field(field);
    } else {
      if (field.nullable && !target->nullable)
        coverage.prune_steps.push_back(make_prune_step(path, true));
      compare_types(field, *target);
    }
  }

  // For an object that conversion steps created or moved fields out of, reports only the remaining
  // fields.
  void report_missing_field(const TypeNode& field) {
    if (field.is_emptied_by_steps()) return;
    if (!field.has_moved_fields || field.fields.empty()) {
      const std::string moved = path.to_string();
      add_problem(field, fmt::format("has no corresponding field in {}{}", target_version,
                                     moved != field.origin ? " as " + moved : ""));
      return;
    }
    for (const auto& [key, inner] : field.fields) {
      const auto step = path.enter_step(key);
      report_missing_field(inner);
    }
  }

  void compare_types(const TypeNode& type_node, const TypeNode& target) {
    if (type_node.kind == TypeNode::Kind::Unknown) return;
    if (type_node.kind != target.kind && target.kind != TypeNode::Kind::Any) {
      add_problem(type_node, fmt::format("is {}, but {} in {}", type_node.get_kind_name(),
                                         target.get_kind_name(), target_version));
      return;
    }
    if (type_node.preserves_unknown && !target.preserves_unknown)
      add_problem(type_node,
                  fmt::format("preserves unknown fields, but not in {}", target_version));
    for (const auto& [key, field] : type_node.fields) {
      const auto step = path.enter_step(key);
      compare_field(field, target, target.find_member(key));
    }
    if (type_node.get_item() == nullptr) return;
    const auto step = path.enter_step(Path::Wildcard());
    if (target.get_item() != nullptr) {
      compare_types(*type_node.get_item(), *target.get_item());
    } else if (!target.preserves_unknown) {
      add_problem(*type_node.get_item(), "has no corresponding field in " + target_version);
    }
  }

  void add_problem(const TypeNode& type_node, std::string problem) {
    coverage.problems.emplace(type_node.origin.empty() ? "the object" : type_node.origin,
                              std::move(problem));
  }

  const std::string& target_version;
  Path path;
  Coverage coverage;
};

}  // namespace

Coverage check_coverage(const TypeNode& converted, const TypeNode& target,
                        const std::string& target_version) {
  CoverageChecker checker{.target_version = target_version};
  checker.compare_types(converted, target);
  return std::move(checker.coverage);
}

}  // namespace crdsmith::conversion
