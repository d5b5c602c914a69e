#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "cli/output/escaping.hpp"
#include "value/value.hpp"

namespace crdsmith::cli {

enum class Format : std::uint8_t { Text, Json };
enum class Stream : std::uint8_t { Results = 1, Diagnostics = 2 };
enum class TextStyle : std::uint8_t { Plain, Success, Failure, Faint };

bool is_terminal(Stream stream);

// Returns `text` escaped, and coloured if `stream` is a terminal and NO_COLOR is not set.
std::string apply_style(Stream stream, TextStyle text_style, std::string_view text);

// Writes `line` and a line feed, without escaping.
void print_line(Stream stream, std::string_view line);
void print_json(const Value& value);
// Writes `text` to standard output without escaping. Returns an error if the write fails.
Result<> print_raw_text(std::string_view text);
// Returns an error if `print_line` failed to write to standard output, except with EPIPE.
Result<> check_results_written();

// Prints "note: TEXT" to standard error.
void print_note(std::string_view text);
// Prints the message and the hint of `error` to standard error. `subject` may be empty.
void print_error(std::string_view subject, const Error& error);

// Prints the text of a Warning header from `server` to standard error.
void print_server_warning(std::string_view server, std::string_view text);

}  // namespace crdsmith::cli
