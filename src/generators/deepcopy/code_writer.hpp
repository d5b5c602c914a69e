#pragma once

#include <fmt/format.h>

#include <iterator>
#include <string>
#include <string_view>
#include <utility>

namespace crdsmith::generators::deepcopy {

// Accumulates lines of Go, indented with one tab for each open block.
class CodeWriter {
 public:
  template <class... Arguments>
  void write_line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_.append(depth_, '\t');
    fmt::format_to(std::back_inserter(text_), format, std::forward<Arguments>(arguments)...);
    text_ += '\n';
  }

  // Writes `header {`, the output of `write_body`, and `}`. An empty `header` starts a standalone
  // block.
  template <class WriteBody>
  void write_block(std::string_view header, const WriteBody& write_body) {
    write_line("{}{}{{", header, header.empty() ? "" : " ");
    ++depth_;
    write_body();
    --depth_;
    write_line("}}");
  }

  // Starts the else branch, inside the body of an if statement.
  void write_else_clause() {
    --depth_;
    write_line("}} else {{");
    ++depth_;
  }

  std::size_t get_size() const { return text_.size(); }
  std::string release_text() { return std::exchange(text_, {}); }

 private:
  std::string text_;
  std::size_t depth_ = 0;
};

}  // namespace crdsmith::generators::deepcopy
