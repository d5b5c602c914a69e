#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "generators/applyconfiguration/client_tags.hpp"
#include "golang/types/type_system.hpp"

// The resolved API types from which apply configurations are written.
namespace crdsmith::generators {

inline constexpr std::string_view kApplyMarkerPrefix = "kubebuilder:ac:";
inline constexpr std::string_view kApplyGenerateMarker = "kubebuilder:ac:generate";
inline constexpr std::string_view kApplyOutputMarker = "kubebuilder:ac:output:package";

// The packages and the API package's variable that the generated code refers to.
inline constexpr std::string_view kRuntimePackage = "k8s.io/apimachinery/pkg/runtime";
inline constexpr std::string_view kManagedFieldsPackage =
    "k8s.io/apimachinery/pkg/util/managedfields";
inline constexpr std::string_view kParserModulePrefix = "sigs.k8s.io/structured-merge-diff/v";
inline constexpr std::string_view kGroupVersionVariable = "SchemeGroupVersion";

// The type of a field, with aliases and type parameters substituted.
struct FieldType {
  enum class Kind : std::uint8_t { Name, Pointer, Slice, Array, Map };

  const FieldType& get_element() const { return operands.back(); }
  const FieldType& remove_pointers() const {
    return kind == Kind::Pointer ? get_element().remove_pointers() : *this;
  }
  bool is_slice_or_map() const { return kind == Kind::Slice || kind == Kind::Map; }
  bool has_apply_configuration() const { return !apply_package.empty(); }
  bool is_meta_type(std::string_view type_name) const {
    return name == type_name && package == golang::kMetaPackage;
  }

  Kind kind = Kind::Name;
  std::string_view package;  // Empty for a predeclared type and for a type literal.
  std::string name;          // The length of an Array.
  // The import path of the type's apply configuration; empty if it has none.
  std::string_view apply_package;
  // A Name's type arguments, a Map's key and value, or the one element type.
  std::vector<FieldType> operands;
};

// A field of an API struct that has a JSON name.
struct ApplyField {
  std::string_view name;
  std::string json_tag;  // The tag in the apply configuration.
  bool is_embedded = false;
  bool is_inline = false;
  FieldType type;
  CommentLines comments;
  std::vector<ApplyField> promoted_fields;  // The fields of an embedded struct.
  golang::SourceLocation location;
};

// A struct type for which an apply configuration is generated.
struct ApplyType {
  const golang::TypeDecl* decl = nullptr;
  CommentLines comments;
  ClientTags tags;
  std::vector<ApplyField> fields;
  bool has_type_meta = false;
  std::string schema_name;  // Empty if no Extract functions are generated for the type.
};

// A type that the embedded schema must define.
struct SchemaRoot {
  const golang::TypeDecl* decl = nullptr;
  bool is_untyped = false;  // The definition accepts any value, unless another root refers to it.
};

// One API package and the location of its generated code.
struct ApplyPackage {
  std::string get_parser_import_path() const {
    return std::string(kParserModulePrefix) + std::to_string(parser_version) + "/typed";
  }
  // controller-gen's code compiles only if its code-generator matches the project's apimachinery.
  // Its output changed in v0.38, which moved to version 7 of structured-merge-diff.
  bool has_old_code_generator() const { return parser_version < 7; }

  golang::Package* source = nullptr;
  golang::SourceLocation marker;  // The location of +kubebuilder:ac:generate.
  std::string group;
  std::string version;
  std::filesystem::path base_directory;  // The directory of utils.go.
  std::string base_import_path;
  std::string subdirectory;      // The directory of the types, relative to `base_directory`.
  std::string import_path;       // The import path of `subdirectory`.
  std::string name;              // The package name in `subdirectory`.
  int parser_version = 7;        // The major version of structured-merge-diff in the project.
  bool has_types = true;         // False with +k8s:applyconfiguration-gen=false.
  std::vector<ApplyType> types;  // Sorted by lowercase name.
  std::vector<SchemaRoot> schema_roots;
};

}  // namespace crdsmith::generators
