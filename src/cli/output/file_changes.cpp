#include "cli/output/file_changes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text_diff.hpp"
#include "base/text_file.hpp"

namespace crdsmith::cli {
namespace {

std::string_view get_file_change_status(const FileChange& file) {
  if (!file.old_content) return "created";
  return file.has_changes() ? "updated" : "unchanged";
}

std::string decode_or_copy_bytes(const std::string& bytes) {
  return decode_text(bytes, "").value_or(bytes);
}

std::string format_file_diff(const FileChange& file) {
  const std::string before = file.old_content.value_or("");
  const std::string diff = format_unified_diff(file.path.string(), decode_or_copy_bytes(before),
                                               decode_or_copy_bytes(file.new_content));
  // If only the encoding changes, the diff of the decoded texts is empty.
  return diff.empty() ? format_unified_diff(file.path.string(), before, file.new_content) : diff;
}

void print_diff(const FileChange& file) {
  std::string text;
  for (const std::string& line : split_nonempty_parts(format_file_diff(file), '\n')) {
    const TextStyle text_style = line.starts_with('+')   ? TextStyle::Success
                                 : line.starts_with('-') ? TextStyle::Failure
                                                         : TextStyle::Plain;
    if (!text.empty()) text += '\n';
    text += apply_style(Stream::Results, text_style,
                        line.ends_with('\r') ? line.substr(0, line.size() - 1) : line);
  }
  print_line(Stream::Results, text);
}

}  // namespace

void add_check_flag(CLI::App& app, bool& is_check) {
  add_boolean_flag(app, "--check", is_check,
                   "Write no file; print a diff and exit with code 1 if a file would change");
}

Result<> require_file_inputs(const std::vector<std::string>& inputs) {
  if (!std::ranges::contains(inputs, "-")) return {};
  return make_bad_input_error("standard input cannot be changed in place",
                              "pass file paths instead of -");
}

Result<int> write_or_check_files(std::span<const FileChange> files, bool is_check, Format format,
                                 Value& results, FileListing listing) {
  if (!is_check) TRY(write_changes(files));
  results.ensure("files") = Value::list();
  for (const FileChange& file : files) {
    Value entry =
        Value::map({{"path", file.path.string()}, {"result", get_file_change_status(file)}});
    if (is_check && file.has_changes() && format == Format::Text) print_diff(file);
    if (is_check && file.has_changes() && format == Format::Json) {
      entry.ensure("diff") = format_file_diff(file);
    }
    if (!is_check && format == Format::Text && listing == FileListing::Listed)
      print_line(Stream::Results, fmt::format("{} {}", escape_text(file.path.string()),
                                              get_file_change_status(file)));
    results.ensure("files").append(std::move(entry));
  }
  if (format == Format::Json) print_json(results);
  const auto stale_count = is_check ? std::ranges::count_if(files, &FileChange::has_changes) : 0;
  if (stale_count == 0) return 0;
  print_line(Stream::Diagnostics,
             format_count(stale_count, "file") + " would change. Run the command without --check.");
  return std::to_underlying(Error::Kind::Refused);
}

void append_documents(std::string& stream, const std::string& bytes) {
  const std::string file = decode_or_copy_bytes(bytes);
  if (!stream.empty() && !stream.ends_with('\n')) stream += '\n';
  if (!stream.empty() && !file.starts_with("---")) stream += "---\n";
  stream += file;
}

}  // namespace crdsmith::cli
