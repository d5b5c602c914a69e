#include "cli/output/object_printer.hpp"

#include <utility>

#include "encoding/json/json.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "value/value_size.hpp"

namespace crdsmith::cli {
namespace {

// The size in memory of the objects that one job serializes.
constexpr std::size_t kJobBytes = std::size_t{256} << 10U;

std::string format_items(const std::vector<Value>& objects, Format format, bool starts_list) {
  std::string text;
  if (starts_list) {
    text = format == Format::Json ? "{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [\n"
                                  : "apiVersion: v1\nkind: List\nitems:\n";
  }
  for (const Value& object : objects) {
    if (format == Format::Json) {
      if (!std::exchange(starts_list, false)) text += ",\n";
      text += escape_json_text(to_json(object));
      continue;
    }
    YamlWriter writer({}, 1);
    writer.write_item_value(object, 0);
    text.append("-").append(std::move(writer).take_output()).append("\n");
  }
  return text;
}

}  // namespace

ObjectPrinter::ObjectPrinter(Format format)
    : format_(format),
      serializers_([this](const std::string& text) { return spool_.append_bytes(text); }) {}

Result<> ObjectPrinter::add_object(Value object) {
  object_bytes_ += compute_value_size(object).bytes;
  objects_.push_back(std::move(object));
  return ++object_count_ > 1 && object_bytes_ >= kJobBytes ? submit_objects() : Result<>();
}

Result<> ObjectPrinter::submit_objects() {
  const bool starts_list = objects_.size() == object_count_;
  object_bytes_ = 0;
  return serializers_.submit_job([objects = std::exchange(objects_, {}), format = format_,
                                  starts_list] mutable -> Result<std::string> {
    return format_items(std::exchange(objects, {}), format, starts_list);
  });
}

Result<> ObjectPrinter::finish_output() {
  if (object_count_ <= 1) {
    if (object_count_ == 0) {
      objects_.push_back(
          Value::map({{"apiVersion", "v1"}, {"kind", "List"}, {"items", Value::list()}}));
    }
    return print_raw_text(format_ == Format::Json
                              ? escape_json_text(to_indented_json(objects_.front())) + "\n"
                              : to_yaml(objects_.front()));
  }
  TRY(submit_objects());
  TRY(serializers_.wait_for_jobs());
  if (format_ == Format::Json) TRY(spool_.append_bytes("\n]}\n"));
  return spool_.for_each_chunk(print_raw_text);
}

}  // namespace crdsmith::cli
