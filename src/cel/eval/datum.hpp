#pragma once

#include <bit>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "cel/check/type.hpp"
#include "k8s/formats/openapi.hpp"
#include "k8s/kubernetes_version.hpp"
#include "value/value.hpp"

namespace crdsmith::cel {

class Datum;

// A value of a type that a library defines, such as a URL.
class Opaque {
 public:
  virtual ~Opaque() = default;
  // Returns the name that signatures use, such as "kubernetes.URL".
  virtual std::string_view get_type_name() const = 0;
  // `other` must have the same type as this value.
  virtual bool equals(const Opaque& other) const = 0;
  // Returns the size that is used to compute the cost of an operation.
  virtual std::size_t get_cost_size() const { return 1; }
};

// Owns the memory of the Datums that the current thread creates while this Arena is the innermost
// open Arena.
class Arena {
 public:
  explicit Arena(k8s::KubernetesVersion kubernetes_version = k8s::kNewestVersion);
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { close(); }

  static Arena& get_current_arena();
  // Restores the enclosing Arena as the current Arena. The memory of this Arena remains valid.
  void close();
  std::size_t get_byte_count() const { return bytes_; }
  // The release whose API server behavior the operations on these Datums reproduce.
  k8s::KubernetesVersion get_kubernetes_version() const { return kubernetes_version_; }
  void set_kubernetes_version(k8s::KubernetesVersion version) { kubernetes_version_ = version; }
  // Counts one comparison or iteration that the cost limit does not bound. Returns false once
  // kMaxSteps is reached.
  bool consume_step() { return ++steps_ < kMaxSteps; }
  bool is_exhausted() const { return steps_ >= kMaxSteps; }

 private:
  friend class Datum;
  static constexpr std::size_t kMaxSteps = 20'000'000;

  Arena* outer_;
  k8s::KubernetesVersion kubernetes_version_;
  std::size_t bytes_ = 0;
  std::size_t steps_ = 0;
  alignas(std::max_align_t) std::byte first_block_[2048];
  std::pmr::monotonic_buffer_resource memory_;
  std::vector<std::unique_ptr<const Opaque>> opaques_;
};

// A non-owning runtime value that points into an Arena, a Program or a Value. Each accessor is
// valid only for the kinds in its name or comment.
class Datum {
 public:
  Datum() = default;  // Constructs CEL's null.

  static Datum make_error(std::string_view message);
  // Returns an error for which the API server's Go code panics. No operator suppresses it.
  static Datum make_panic(std::string_view message);
  // Returns the error for arguments that match no overload of `function`, which may be empty.
  static Datum make_overload_error(std::string_view function);
  static Datum make_bool(bool value) { return {Kind::Bool, value ? 1 : 0}; }
  static Datum make_int(std::int64_t value) { return {Kind::Int, value}; }
  static Datum make_uint(std::uint64_t value) {
    return {Kind::Uint, static_cast<std::int64_t>(value)};
  }
  static Datum make_double(double value) {
    return {Kind::Double, std::bit_cast<std::int64_t>(value)};
  }
  static Datum make_duration(std::int64_t nanoseconds) { return {Kind::Duration, nanoseconds}; }
  static Datum make_timestamp(formats::Instant instant);
  // These functions copy their argument into the current Arena.
  static Datum make_string(std::string_view text);
  static Datum make_bytes(std::string_view bytes);
  static Datum make_list(std::span<const Datum> items, const schema::Schema* schema = nullptr);
  // `keys_and_values` alternates keys and values. The last duplicate key takes precedence.
  static Datum make_map(std::span<const Datum> keys_and_values);
  static Datum make_optional(std::optional<Datum> value);
  static Datum make_opaque(std::unique_ptr<const Opaque> value);
  // Does not copy: `text` must outlive the evaluation or be part of another Datum.
  static Datum make_view(std::string_view text, Kind kind = Kind::String);
  // Refers to `value`, typed by `schema`. Returns an error Datum on a type mismatch. With
  // `Schema::get_untyped_schema()`, the JSON type is used.
  static Datum wrap_value(const Value& value, const schema::Schema& schema);

  Kind get_kind() const { return kind_; }
  bool is_error() const { return kind_ == Kind::Error; }
  bool is_panic() const { return error_class_ == ErrorClass::Panic; }
  bool is_overload_error() const { return error_class_ == ErrorClass::NoOverload; }

  bool get_bool() const { return word_ != 0; }
  std::int64_t get_int() const { return word_; }  // For a duration, returns its nanoseconds.
  std::uint64_t get_uint() const { return static_cast<std::uint64_t>(word_); }
  double get_double() const { return std::bit_cast<double>(word_); }
  formats::Instant get_timestamp() const;
  // Returns the content of a string or bytes, the message of an error, or the name of a type.
  std::string_view get_text() const {
    return {static_cast<const char*>(pointer_), static_cast<std::size_t>(word_)};
  }
  // Returns nullptr for an empty optional.
  const Datum* get_optional() const { return static_cast<const Datum*>(pointer_); }
  template <class Derived = Opaque>
  const Derived& get_opaque() const {
    return static_cast<const Derived&>(*static_cast<const Opaque*>(pointer_));
  }

  // Valid for a list, map or object. `at` returns an item or a member's value, which may be an
  // error.
  std::size_t get_element_count() const;
  Datum at(std::size_t index) const;
  Datum get_key(std::size_t index) const;
  std::vector<Datum> get_items() const;
  // Valid for a map or object. Returns `std::nullopt` if `key` is absent.
  std::optional<Datum> find(const Datum& key) const;

  // Returns nullptr unless this is a list, map or object from `wrap_value`.
  const Value* get_wrapped_value() const {
    return schema_ != nullptr && word_ == kWrappedValue ? static_cast<const Value*>(pointer_)
                                                        : nullptr;
  }
  // Also set for a concatenation of lists, which has the list type of its left operand.
  const schema::Schema* get_schema() const { return schema_; }

  // Returns the name that CEL's type() reports.
  std::string_view get_type_name() const;
  // Returns the count of characters, bytes, items or members, or 1 for any other kind.
  std::uint64_t get_cost_size() const;

 private:
  enum class ErrorClass : std::uint8_t { Other, Panic, NoOverload };

  static constexpr std::int64_t kWrappedValue = -1;

  Datum(Kind kind, std::int64_t word, const void* pointer = nullptr)
      : kind_(kind), word_(word), pointer_(pointer) {}
  template <class Element>
  static const Element* copy_to_arena(std::span<const Element> elements);

  Kind kind_ = Kind::Null;
  ErrorClass error_class_ = ErrorClass::Other;
  std::int16_t utc_offset_minutes_ = 0;
  std::int32_t nanoseconds_ = 0;
  std::int64_t word_ = 0;
  const void* pointer_ = nullptr;
  const schema::Schema* schema_ = nullptr;
};

// Evaluates CEL's ==. Returns a bool, or an error from a nested wrapped value.
Datum evaluate_equality(const Datum& left, const Datum& right);
bool is_equal(const Datum& left, const Datum& right);

// Evaluates `left + right`, which is a union if `left` is a set or an associative list.
Datum concatenate_lists(const Datum& left, const Datum& right);

// Returns CEL's ordering: `std::nullopt` for kinds that are not comparable, and unordered for NaN.
std::optional<std::partial_ordering> compare_values(const Datum& left, const Datum& right);

}  // namespace crdsmith::cel
