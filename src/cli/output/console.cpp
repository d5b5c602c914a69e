#include "cli/output/console.hpp"

#include <fmt/color.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <system_error>

#include "base/file.hpp"
#include "encoding/json/json.hpp"

namespace crdsmith::cli {
namespace {

std::atomic<int> output_errno = 0;

std::unexpected<Error> make_output_error(int error) {
  return make_incomplete_error("cannot write to standard output: " +
                               std::generic_category().message(error));
}

}  // namespace

bool is_terminal(Stream stream) {
  return isatty(std::to_underlying(stream)) != 0 && get_environment_variable("TERM") != "dumb";
}

std::string apply_style(Stream stream, TextStyle text_style, std::string_view text) {
  if (text_style == TextStyle::Plain || !is_terminal(stream) ||
      !get_environment_variable("NO_COLOR").empty()) {
    return escape_text(text);
  }
  const fmt::text_style style = text_style == TextStyle::Faint
                                    ? fmt::text_style(fmt::emphasis::faint)
                                : text_style == TextStyle::Success ? fg(fmt::terminal_color::green)
                                                                   : fg(fmt::terminal_color::red);
  return fmt::format(style, "{}", escape_text(text));
}

void print_line(Stream stream, std::string_view line) {
  const bool is_written = write_all_bytes(std::to_underlying(stream), fmt::format("{}\n", line));
  if (!is_written && stream == Stream::Results && errno != EPIPE) output_errno = errno;
}

void print_json(const Value& value) {
  print_line(Stream::Results, escape_json_text(to_indented_json(value)));
}

Result<> print_raw_text(std::string_view text) {
  return write_all_bytes(STDOUT_FILENO, text) ? Result<>() : make_output_error(errno);
}

Result<> check_results_written() {
  return output_errno == 0 ? Result<>() : make_output_error(output_errno);
}

void print_note(std::string_view text) {
  print_line(Stream::Diagnostics, "note: " + escape_text(text));
}

void print_error(std::string_view subject, const Error& error) {
  constexpr Stream kStream = Stream::Diagnostics;
  const bool is_refusal = error.kind == Error::Kind::Refused;
  print_line(
      kStream,
      fmt::format("{} {}{}{}",
                  apply_style(kStream, TextStyle::Failure, is_refusal ? "refused:" : "error:"),
                  escape_text(subject), subject.empty() ? "" : ": ", escape_text(error.message)));
  if (!error.hint.empty()) print_line(kStream, "  " + escape_text(error.hint));
}

void print_server_warning(std::string_view server, std::string_view text) {
  print_line(Stream::Diagnostics, escape_text(fmt::format("warning from {}: {}", server, text)));
}

}  // namespace crdsmith::cli
