#pragma once

#include <map>
#include <string>
#include <string_view>

namespace crdsmith::generators {

// The imports of one generated file, named as applyconfiguration-gen names them and grouped as
// goimports groups them.
class AliasedImports {
 public:
  // `local_path` is the import path of the file's package.
  explicit AliasedImports(std::string local_path) : local_path_(std::move(local_path)) {}

  // Returns the qualified identifier for `name` in the package `path`, and imports the package. The
  // alias is the shortest unused suffix of `path`, so the alias depends on the call order.
  std::string qualify_name(std::string_view path, std::string_view name);

  // Returns the import declaration with a leading empty line, or an empty string.
  std::string format_declaration() const;

 private:
  std::string choose_alias(std::string_view path) const;

  std::string local_path_;
  std::map<std::string, std::string, std::less<>> aliases_;  // Keyed by import path.
};

// Returns the text after the last slash of `import_path`.
std::string_view get_last_path_element(std::string_view import_path);

}  // namespace crdsmith::generators
