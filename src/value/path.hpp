#pragma once

#include <compare>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace crdsmith {

// The location of a value inside an object. A traversal pushes and pops steps on one Path.
class Path {
 public:
  // [*], which matches every item of a list or value of a map.
  struct Wildcard {
    auto operator<=>(const Wildcard&) const = default;
  };
  using Step = std::variant<std::string, std::size_t, Wildcard>;  // A map key, a list index or [*].

  // These members are defined out of line, because nearly every translation unit would instantiate
  // them.
  Path(const Path& other);
  Path& operator=(const Path& other);
  Path& operator=(Path&& other) noexcept;
  ~Path();

  Path() = default;
  Path(Path&& other) noexcept = default;

  // Parses keys and [*] in the syntax of `to_string`. Returns `std::nullopt` if `text` is invalid
  // or empty.
  static std::optional<Path> parse(std::string_view text);

  // Pops the last step of the path in its destructor.
  class [[nodiscard]] Scope {
   public:
    explicit Scope(Path& path) : path_(path) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { path_.steps_.pop_back(); }

   private:
    Path& path_;
  };

  Scope enter_step(Step step) {
    steps_.push_back(std::move(step));
    return Scope(*this);
  }

  void push_step(Step step);
  Path append_keys(std::span<const std::string> keys) const;

  std::span<const Step> get_steps() const { return steps_; }
  bool empty() const { return steps_.empty(); }
  bool starts_with(const Path& prefix) const;
  // Whether this path equals, is a descendant of, or is an ancestor of a path that matches
  // `pattern`. [*] in `pattern` matches any step.
  bool overlaps_pattern(const Path& pattern) const;

  // Returns text such as `spec.nics[0].ip`. A key with characters other than letters, digits, _ and
  // - is quoted, as in `metadata.labels["a.b/c"]`.
  std::string to_string() const;

  bool operator==(const Path& other) const;
  std::strong_ordering operator<=>(const Path& other) const;

 private:
  std::vector<Step> steps_;
};

}  // namespace crdsmith
