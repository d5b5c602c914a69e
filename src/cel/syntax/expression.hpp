#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cel/check/type.hpp"
#include "cel/eval/datum.hpp"

namespace crdsmith::cel {

struct Function;

// The operands of a comprehension are its range, an optional filter, and its body.
enum class Macro : std::uint8_t {
  All,
  Exists,
  ExistsOne,
  Filter,
  MapToList,     // map and transformList
  MapToValues,   // transformMap
  MapToEntries,  // transformMapEntry
  SortBy,
  OptionalMap,
  OptionalFlatMap,
};

// A node of the syntax tree. The parser sets the members declared before `type`, and the type
// checker sets the remaining members.
struct Expression {
  enum class Form : std::uint8_t {
    Constant,
    Variable,
    Select,  // Selects the field `name` of the operand.
    Has,
    Index,
    Call,  // Operators are named as in "_<_". A method's receiver is its first operand.
    And,
    Or,
    Conditional,
    Fallback,  // or() and orValue(), which need not evaluate their argument.
    List,
    Map,  // Keys and values alternate.
    Comprehension,
  };

  Form form = Form::Constant;
  std::size_t offset = 0;  // The byte offset in the source, for error messages.
  std::size_t height = 1;
  std::string name;
  Datum constant;
  std::vector<Expression> operands;
  bool is_method = false;
  bool is_optional = false;        // `a.?b` or `a[?b]`
  bool is_optional_entry = false;  // `[?a]` or the value in `{?a: b}`
  Macro macro = Macro::All;
  std::vector<std::string> variables;

  Type type;
  std::size_t slot = 0;  // The index of a variable, or of a comprehension's first variable.
  std::vector<const Function*> overloads;
  // The API server charges no cost for this call, or for this comprehension's unused variable.
  bool has_zero_cost = false;
  std::shared_ptr<const Expression> unfolded;  // The node that constant folding replaced, if any.
};

// An error at a byte offset in the source.
struct SourceError {
  std::size_t offset = 0;
  std::string message;
};

}  // namespace crdsmith::cel
