#include "generators/applyconfiguration/type_selector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <utility>

#include "generators/applyconfiguration/merge_schema.hpp"
#include "k8s/formats/characters.hpp"

namespace crdsmith::generators {
namespace {

class ApplyTypeSelector {
 public:
  ApplyTypeSelector(GenerationContext& context, const ExternalApplyPackages& external_packages,
                    bool matches_controller_gen, ApplyPackage& package)
      : context_(context),
        package_(package),
        has_untyped_clients_(matches_controller_gen && package.has_old_code_generator()),
        field_reader_(context, comments_, package, external_packages, matches_controller_gen) {}

  void select_types() {
    read_declarations();
    for (auto& [name, candidate] : candidates_) add_roots(candidate);
    while (!unvisited_.empty()) {
      const golang::TypeDecl& decl = *unvisited_.back();
      unvisited_.pop_back();
      mark_underlying_types(decl);
    }
    for (auto& [name, candidate] : candidates_) {
      if (candidate.is_reachable) read_struct(candidate);
    }
    // A client type without ObjectMeta cannot be applied, so its apply configuration is generated
    // only if a field has that type.
    for (auto& [name, candidate] : candidates_) {
      ApplyType& type = candidate.type;
      if (!candidate.is_struct) continue;
      if (type.tags.has_client && !candidate.has_object_meta) {
        if (!candidate.is_field_type) continue;
        type.tags.has_client = false;
      }
      if (!type.tags.has_client) type.schema_name.clear();
      package_.types.push_back(std::move(type));
    }
    std::ranges::stable_sort(package_.types, {},
                             [](const ApplyType& type) { return to_lowercase(type.decl->name); });
  }

 private:
  struct Candidate {
    ApplyType type;
    CommentLines detached_comments;
    bool is_disabled = false;  // The type has +kubebuilder:ac:generate=false.
    bool is_enabled = false;   // A kubebuilder marker enables the type.
    bool is_reachable = false;
    bool is_expanded = false;  // Whether the types in its underlying type are marked reachable.
    bool is_struct = false;
    bool has_object_meta = false;
    bool is_field_type = false;  // A generated field has the type's apply configuration.
  };

  void read_declarations() {
    for (golang::SourceFile& file : package_.source->get_files()) {
      for (const golang::TypeDecl* decl : file.get_all_types()) {
        const golang::SourceLocation location{&file, decl->name};
        Candidate& candidate = candidates_[decl->name];
        candidate.type = {.decl = decl, .comments = comments_.get_adjacent_comment_lines(location)};
        candidate.detached_comments = comments_.get_detached_comment_lines(location);
      }
    }
    for (auto& [name, candidate] : candidates_) {
      CommentLines lines = candidate.detached_comments;
      lines.append_range(candidate.type.comments);
      candidate.type.tags = parse_client_tags(lines, *candidate.type.decl->file);
      apply_type_markers(candidate);
    }
    for (const auto& [name, candidate] : candidates_) copy_alias_comments(candidate);
  }

  void apply_type_markers(Candidate& candidate) {
    const markers::MarkerList markers = context_.get_marker_collector().get_type_markers(
        *candidate.type.decl, markers::kType | markers::kKind);
    const markers::Marker* generate = markers::find_marker(markers, kApplyGenerateMarker);
    const markers::Marker* resource = markers::find_marker(markers, "kubebuilder:resource");
    candidate.is_disabled = generate != nullptr && !generate->arguments.is_true();
    if (candidate.is_disabled || (generate == nullptr && resource == nullptr)) return;
    has_schema_ = true;
    candidate.is_enabled = true;
    candidate.type.tags.has_client = true;
    if (resource != nullptr && resource->arguments["scope"].text() == "Cluster")
      candidate.type.tags.is_cluster_scoped = true;
  }

  // A type without a comment inherits the comment of its first alias.
  void copy_alias_comments(const Candidate& alias) {
    const golang::TypeDecl& decl = *alias.type.decl;
    if (!decl.is_alias || !decl.type.qualifier.empty()) return;
    const auto target = candidates_.find(decl.type.name);
    if (target == candidates_.end()) return;
    if (target->second.type.comments.empty()) target->second.type.comments = alias.type.comments;
    if (target->second.detached_comments.empty())
      target->second.detached_comments = alias.detached_comments;
  }

  void add_roots(Candidate& candidate) {
    const golang::TypeDecl& decl = *candidate.type.decl;
    const ClientTags& tags = candidate.type.tags;
    if (decl.is_alias || !decl.parameters.empty()) return;
    for (const std::string& input : tags.apply_input_types) {
      std::string_view name = input;
      formats::consume_prefix(name, package_.source->get_import_path() + ".");
      mark_reachable_name(name);
    }
    // +genclient overrides the kubebuilder marker, except where controller-gen fails on that
    // combination.
    const bool is_excluded = candidate.is_disabled && has_schema_ && !has_untyped_clients_;
    if (!tags.has_client || !tags.allows_apply || is_excluded) return;
    mark_reachable_name(decl.name);
    if (!has_schema_) return;
    package_.schema_roots.push_back({&decl, has_untyped_clients_ && !candidate.is_enabled});
    candidate.type.schema_name = format_schema_type_name(decl);
  }

  void mark_reachable_name(std::string_view name) {
    const auto found = candidates_.find(name);
    if (found != candidates_.end() && !std::exchange(found->second.is_reachable, true))
      unvisited_.push_back(found->second.type.decl);
  }

  // For `type A B`, marks the types in the underlying type of B as reachable, but not B itself.
  void mark_underlying_types(const golang::TypeDecl& decl) {
    if (decl.is_alias) return mark_reachable_types(decl.type);
    for (Candidate* candidate = &candidates_.at(decl.name);
         !std::exchange(candidate->is_expanded, true);) {
      const golang::TypeExpr& type = candidate->type.decl->type;
      const auto next = type.qualifier.empty() ? candidates_.find(type.name) : candidates_.end();
      if (next == candidates_.end()) return mark_reachable_types(type);
      for (const golang::TypeExpr& argument : type.operands) mark_reachable_types(argument);
      candidate = &next->second;
    }
  }

  // An imported type cannot refer back to this package, so no import is loaded.
  void mark_reachable_types(const golang::TypeExpr& type) {
    if (type.kind == golang::TypeExpr::Kind::Interface) return;
    if (type.qualifier.empty()) mark_reachable_name(type.name);
    for (const golang::TypeExpr& operand : type.operands) mark_reachable_types(operand);
    for (const golang::Field& field : type.fields) mark_reachable_types(field.type);
  }

  void read_struct(Candidate& candidate) {
    ApplyType& type = candidate.type;
    const std::optional<golang::Type> body = field_reader_.find_json_struct(*type.decl);
    if (!body) return;
    candidate.is_struct = true;
    type.comments.insert_range(type.comments.begin(), candidate.detached_comments);
    type.fields = field_reader_.read_fields(*body);
    if (!type.tags.has_no_status &&
        std::ranges::contains(body->expr->fields, "Status", [](const golang::Field& field) {
          return field.name.empty() ? field.type.name : field.name;
        }))
      type.tags.subresources.insert("status");
    for (const ApplyField& field : type.fields) {
      type.has_type_meta |= field.is_embedded && field.type.is_meta_type("TypeMeta");
      candidate.has_object_meta |= field.is_embedded && field.type.is_meta_type("ObjectMeta");
      const FieldType& outer = field.type.remove_pointers();
      const FieldType& inner = outer.is_slice_or_map() ? outer.get_element() : outer;
      if (inner.has_apply_configuration() && inner.package == package_.source->get_import_path())
        candidates_.at(inner.name).is_field_type = true;
    }
  }

  GenerationContext& context_;
  ApplyPackage& package_;
  // For a type with only +genclient, older controller-gen releases generate an empty schema, and
  // newer releases fail.
  const bool has_untyped_clients_;
  SourceComments comments_;
  FieldReader field_reader_;
  std::map<std::string_view, Candidate> candidates_;
  std::vector<const golang::TypeDecl*> unvisited_;
  bool has_schema_ = false;  // A kubebuilder marker enables a type.
};

}  // namespace

void select_apply_types(GenerationContext& context, const ExternalApplyPackages& external_packages,
                        bool matches_controller_gen, ApplyPackage& package) {
  ApplyTypeSelector(context, external_packages, matches_controller_gen, package).select_types();
}

}  // namespace crdsmith::generators
