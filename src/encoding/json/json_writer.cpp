#include <array>
#include <charconv>
#include <cmath>

#include "encoding/json/item_stream.hpp"
#include "encoding/json/json.hpp"
#include "value/json_string.hpp"

namespace crdsmith {
namespace {

class JsonWriter {
 public:
  explicit JsonWriter(std::string_view indent, std::string start = {})
      : indent_(indent), out_(std::move(start)) {}

  std::string serialize_value(const Value& value) && {
    write_element(value, 0);
    return std::move(out_);
  }

 private:
  void write_element(const Value& value, std::size_t depth) {
    switch (value.type()) {
      case Value::Type::Null:
        out_ += "null";
        break;
      case Value::Type::Boolean:
        out_ += value.is_true() ? "true" : "false";
        break;
      case Value::Type::Integer:
        out_ += std::to_string(value.integer());
        break;
      case Value::Type::Real:
        // A negative zero would be read back as the integer 0.
        write_real(value.real() + 0.0);
        break;
      case Value::Type::String:
        append_json_string(out_, value.text());
        break;
      case Value::Type::List:
        write_collection(value.items(), '[', ']', depth);
        break;
      case Value::Type::Map:
        write_collection(value.members(), '{', '}', depth);
        break;
    }
  }

  void write_element(const Member& member, std::size_t depth) {
    append_json_string(out_, member.key);
    out_ += indent_.empty() ? ":" : ": ";
    write_element(member.value, depth);
  }

  template <class Element>
  void write_collection(std::span<const Element> elements, char open, char close,
                        std::size_t depth) {
    out_ += open;
    for (const Element& element : elements) {
      if (&element != elements.data()) out_ += ',';
      start_line(depth + 1);
      write_element(element, depth + 1);
    }
    if (!elements.empty()) start_line(depth);
    out_ += close;
  }

  void start_line(std::size_t depth) {
    if (indent_.empty()) return;
    out_ += '\n';
    for (; depth > 0; --depth) out_ += indent_;
  }

  // Uses Go's notation, so that 1e5 in a manifest is sent as an integer, as kubectl sends it.
  void write_real(double real) {
    const double size = std::abs(real);
    const bool is_fixed = size == 0 || (size >= 1e-6 && size < 1e21);
    std::array<char, 64> digits{};
    const auto format = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
    out_.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), real, format).ptr);
  }

  std::string_view indent_;
  std::string out_;
};

}  // namespace

std::string to_json(const Value& value) { return JsonWriter("").serialize_value(value); }

void append_json(std::string& text, const Value& value) {
  text = JsonWriter("", std::move(text)).serialize_value(value);
}

std::string to_indented_json(const Value& value, std::string_view indent) {
  return JsonWriter(indent).serialize_value(value);
}

}  // namespace crdsmith
