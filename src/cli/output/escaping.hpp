#pragma once

#include <string>
#include <string_view>

// Escapes text from a manifest or a cluster for output to a terminal or a CI job log.
namespace crdsmith::cli {

// Replaces control characters, invisible characters, invalid UTF-8 and one character of each CI
// logging command with escape sequences.
std::string escape_text(std::string_view text);

// As `escape_text`, but with JSON escape sequences, so that `json` parses to the same value.
std::string escape_json_text(std::string json);

}  // namespace crdsmith::cli
