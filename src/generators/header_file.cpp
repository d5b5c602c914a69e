#include "generators/header_file.hpp"

#include "base/option_name.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace crdsmith::generators {

Result<std::string> read_header_file(const std::string& header_file, const std::string& year) {
  if (header_file.empty()) return std::string();
  const std::string text = replace_all(TRY(read_text(header_file)), "\r\n", "\n");
  return replace_all(text, " YEAR", " " + year);
}

Result<std::string> read_manifest_header(const std::string& header_file, const std::string& year,
                                         bool matches_controller_gen) {
  std::string text = TRY(read_header_file(header_file, year));
  if (matches_controller_gen) return text;
  // A header may be a Helm template, so it is not parsed as YAML.
  if (const std::string_view start = strip_whitespace(text);
      start.starts_with("/*") || start.starts_with("//")) {
    return make_bad_input_error(
        header_file + ": a Go comment is not valid in a YAML file",
        "start each line with #, or pass the file to " + format_option("go_header_file"));
  }
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  return text;
}

}  // namespace crdsmith::generators
