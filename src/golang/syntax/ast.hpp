#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "golang/syntax/comments.hpp"
#include "golang/syntax/scanner.hpp"

// The syntax tree of the Go declarations that generators need. Every string view points into its
// file's text, and thus also identifies a source location.
namespace crdsmith::golang {

// The nesting limit of types. Each name, pointer, list, map and struct is one level.
inline constexpr std::size_t kMaxTypeDepth = 400;

class SourceFile;
struct Field;
struct MethodDecl;

struct TypeExpr {
  enum class Kind : std::uint8_t { Name, Pointer, Slice, Array, Map, Struct, Interface, Other };

  Kind kind = Kind::Other;
  std::string_view source;
  std::string_view qualifier;  // For a Name: "metav1" in metav1.Time.
  std::string_view name;
  std::string_view length;  // The source text of an Array's length.
  // A Name's type arguments, a Map's key and value, or the one element type.
  std::vector<TypeExpr> operands;
  std::vector<Field> fields;        // A Struct's fields, or an Interface's embedded types.
  std::vector<MethodDecl> methods;  // The methods that an Interface declares itself.
  Comments unattached_comments;     // A Struct's comments that are attached to no field.
};

struct Field {
  bool is_unexported() const { return !name.empty() && !is_exported(name); }
  // For an embedded `*T`, `type` is T.
  bool is_embedded_pointer() const { return source.starts_with('*'); }

  std::string_view source;
  std::string_view name;  // The first exported name, or else the last. Empty if embedded.
  std::vector<std::string_view> names;  // All names of `A, B T`.
  TypeExpr type;
  std::string tag;
  Comments doc;
  Comments marker_comments;
};

// The signature of a method. A variadic parameter, and each parameter of `a, b T` except the last,
// has the kind Other.
struct MethodDecl {
  SourceFile* file = nullptr;  // Null for a method of an interface.
  std::string_view name;
  std::string_view receiver;  // The name of the receiver's base type.
  bool has_pointer_receiver = false;
  bool is_generic = false;  // Whether the method itself has type parameters.
  std::vector<TypeExpr> parameters;
  std::vector<TypeExpr> results;
};

struct TypeDecl {
  SourceFile* file = nullptr;
  std::string_view name;
  bool is_alias = false;
  std::vector<std::string_view> parameters;
  TypeExpr type;
  Comments doc;
  // The comment group before `doc`, which may also contain package markers.
  Comments preceding_comments;
};

struct Import {
  std::string_view alias;
  std::string path;
  std::string_view source;
};

// The nesting limit of constant expressions and the declarations that they refer to.
inline constexpr std::size_t kMaxConstantDepth = 200;

struct ConstantExpr {
  enum class Kind : std::uint8_t { Literal, Boolean, Iota, Name, Call, Unary, Binary, Unsupported };

  Kind kind = Kind::Unsupported;
  std::string_view text;  // A literal, or an operator.
  TypeExpr name;          // The constant of a Name; the type or function of a Call.
  std::vector<ConstantExpr> operands;
};

struct ConstantDecl {
  SourceFile* file = nullptr;
  std::string_view name;
  TypeExpr type;  // Has no name if the declaration has no type.
  ConstantExpr value;
  std::size_t iota = 0;
};

// In encoding/json's order of precedence. AppendText and MarshalText of one type must produce the
// same text, so their relative order is irrelevant.
inline constexpr std::array<std::string_view, 4> kMarshalMethods = {"MarshalJSONTo", "MarshalJSON",
                                                                    "MarshalText", "AppendText"};

}  // namespace crdsmith::golang
