#include "base/option_name.hpp"

namespace crdsmith {
namespace {

std::string (*option_formatter)(std::string_view) = nullptr;

}  // namespace

std::string format_option(std::string_view name) {
  if (option_formatter != nullptr) return option_formatter(name);
  if (name == "backup") return "backup_file";
  if (name == "feature") return "features";
  return std::string(name);
}

void set_option_formatter(std::string (*formatter)(std::string_view)) {
  option_formatter = formatter;
}

}  // namespace crdsmith
