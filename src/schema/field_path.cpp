#include "schema/field_path.hpp"

namespace crdsmith::schema {
namespace {

std::string format_field_path(const FieldPath& field_path, bool brackets_map_keys) {
  if (field_path.parent == nullptr) return std::string(field_path.key);
  std::string text = format_field_path(*field_path.parent, brackets_map_keys);
  if (field_path.step == FieldPath::Step::Index) {
    text.append("[").append(std::to_string(field_path.index)).append("]");
  } else if (field_path.step == FieldPath::Step::MapKey && brackets_map_keys) {
    text.append("[").append(field_path.key).append("]");
  } else {
    text.append(text.empty() ? "" : ".").append(field_path.key);
  }
  return text;
}

}  // namespace

Path FieldPath::to_path() const {
  if (parent == nullptr) return {};
  Path path = parent->to_path();
  path.push_step(step == Step::Index ? Path::Step(index) : Path::Step(std::string(key)));
  return path;
}

std::string FieldPath::to_dotted_string() const { return format_field_path(*this, false); }

std::string FieldPath::to_bracketed_string() const { return format_field_path(*this, true); }

}  // namespace crdsmith::schema
