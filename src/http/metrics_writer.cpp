#include "http/metrics_writer.hpp"

namespace crdsmith::http {

MetricsWriter& MetricsWriter::add_family(std::string_view name, std::string_view type,
                                         std::string_view help) {
  family_name_ = fmt::format("crdsmith_{}", name);
  text_ += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", family_name_, help, type);
  return *this;
}

std::string format_label(std::string_view name, std::string_view value) {
  const std::string escaped = replace_all(replace_all(value, "\\", "\\\\"), "\"", "\\\"");
  return fmt::format("{}=\"{}\"", name, replace_all(escaped, "\n", "\\n"));
}

}  // namespace crdsmith::http
