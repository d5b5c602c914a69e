#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "generators/deepcopy/object_markers.hpp"
#include "generators/generator.hpp"

namespace crdsmith::generators::deepcopy {

// A Go type, with the resolved information that is required to copy a value.
struct CopyType {
  // The kind of the underlying type. Functions, channels and unsafe.Pointer are Uncopyable.
  enum class Kind : std::uint8_t {
    Basic,
    Pointer,
    Slice,
    Map,
    Array,
    Struct,
    Interface,
    Parameter,
    Uncopyable,
    Unresolved,
  };

  bool is_alias() const { return declared.decl != nullptr && declared.decl->is_alias; }
  bool is_reference() const { return kind == Kind::Pointer || is_collection(); }
  bool is_collection() const { return kind == Kind::Slice || kind == Kind::Map; }

  Kind kind = Kind::Unresolved;
  golang::ResolvedType declared;  // The type as the source names it, possibly an alias.
  golang::ResolvedType named;     // `declared` without aliases.
  golang::Type underlying;
};

// The DeepCopy and DeepCopyInto methods of a type, once all code is generated.
struct CopyMethods {
  bool has_manual_method() const { return has_manual_copy || has_manual_copy_into; }

  bool has_copy = false;
  bool has_copy_into = false;
  bool has_manual_copy = false;
  bool has_manual_copy_into = false;
  bool copy_returns_pointer = false;
};

// The method that copies the dynamic value of an interface, such as DeepCopyObject.
struct InterfaceCopyMethod {
  std::string name;
  bool is_inherited = false;  // Whether its result type is an embedded interface.
};

// Resolves and classifies Go types, and caches the results.
class TypeInspector {
 public:
  // `roots` are the packages whose generated file is being replaced.
  TypeInspector(GenerationContext& context, const std::vector<golang::Package*>& roots)
      : types_(context.get_type_system()),
        markers_(context.get_marker_collector()),
        roots_(std::from_range, roots) {}

  CopyType resolve_copy_type(const golang::Type& type);
  // Binds each type parameter of `decl` to a type of kind Parameter.
  CopyType resolve_declaration_type(const golang::TypeDecl& decl);
  CopyType resolve_field_copy_type(const CopyType& parent, const golang::Field& field);
  // Returns the value type of a map, or the element type of a pointer, slice or array.
  CopyType resolve_element_copy_type(const CopyType& type);
  // Returns the error of a type of kind Unresolved.
  Error get_resolution_error(const CopyType& type);

  const TypeSelection& get_selection(const golang::TypeDecl& decl);
  // Returns whether this generator adds methods to `decl` in a run on its package.
  bool is_generated(const golang::TypeDecl& decl);
  CopyMethods get_methods(const CopyType& type);
  std::optional<InterfaceCopyMethod> find_interface_copy_method(const CopyType& type);

  // Returns whether assignment is a deep copy of `type`.
  bool is_shallow_copyable(const CopyType& type) { return has_value_semantics(type, false); }
  // Like `is_shallow_copyable`, but returns false for an array, a time.Time or a field whose type
  // is an alias. controller-gen uses this predicate to select one of several correct statements.
  bool is_directly_shallow_copyable(const CopyType& type) {
    return has_value_semantics(type, true);
  }

 private:
  CopyType classify_type(golang::ResolvedType declared);
  CopyMethods get_manual_methods(const CopyType& type);
  void add_previously_generated_methods(const golang::TypeDecl& decl, CopyMethods& methods) const;
  bool has_value_semantics(const CopyType& type, bool is_flat);

  golang::TypeSystem& types_;
  markers::MarkerCollector& markers_;
  const std::set<const golang::Package*> roots_;
  std::map<const golang::TypeDecl*, TypeSelection> selections_;
  std::map<const golang::TypeDecl*, CopyMethods> methods_;
  std::map<std::pair<const golang::TypeExpr*, bool>, bool> value_types_;
  // The synthesized types, which have no source declaration, keyed by the address of the syntax
  // node from which each is derived.
  std::map<const void*, golang::TypeExpr> synthetic_types_;
  std::size_t depth_ = 0;
  std::size_t generic_instance_count_ = 0;
};

}  // namespace crdsmith::generators::deepcopy
