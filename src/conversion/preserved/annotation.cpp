#include "conversion/preserved/annotation.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "conversion/converter.hpp"
#include "conversion/preserved/record.hpp"
#include "encoding/json/json.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::conversion {
namespace {

constexpr int kRecordFormat = 1;
constexpr std::size_t kMaxAnnotationBytes = std::size_t{256} << 10U;

// Stores `data` in `object`. Returns the number of bytes by which the annotations then exceed the
// limit.
std::size_t set_preserved_data_annotation(const PreservedData& data, bool is_locked,
                                          Value& object) {
  Value& metadata = object.ensure("metadata");
  Value& annotations = metadata.ensure("annotations");
  if (data.records.members().empty()) {
    annotations.erase(kPreservedDataAnnotation);
    if (data.unreadable_text.is_string())
      annotations.ensure(kPreservedDataAnnotation) = data.unreadable_text;
    if (annotations.members().empty()) metadata.erase("annotations");
    return 0;
  }
  std::string json = R"({"for":)" + to_json(data.records);
  if (data.unreadable_text.is_string()) json += R"(,"foreign":)" + to_json(data.unreadable_text);
  json += is_locked ? kLockedSuffix : R"(,"v":1})";
  annotations.ensure(kPreservedDataAnnotation) = std::move(json);
  std::size_t byte_count = 0;
  for (const auto& [key, text] : annotations.members())
    byte_count += key.size() + text.text().size();
  return byte_count - std::min(byte_count, kMaxAnnotationBytes);
}

struct FieldRecord {
  DroppedField field;
  Value* record;
};

// A list counts as one field.
void collect_fields(Value& record, const std::string& version, Path& path,
                    std::vector<FieldRecord>& fields) {
  if (record["f"].members().empty()) {
    fields.push_back({{version, path, to_json(record).size()}, &record});
    return;
  }
  for (const auto& [key, inner] : record["f"].members()) {
    const auto step = path.enter_step(key);
    collect_fields(const_cast<Value&>(inner), version, path, fields);
  }
}

// Returns `records` without the null records, and without the object records that become empty.
Value remove_null_records(const Value& records) {
  Value remaining = Value::map();
  for (const Member& member : records.members()) {
    auto& record = const_cast<Value&>(member.value);
    if (Value* fields = record.find("f"); fields != nullptr && !fields->members().empty()) {
      *fields = remove_null_records(*fields);
      if (fields->members().empty()) continue;
    }
    if (!record.is_null()) remaining.ensure(member.key) = std::move(record);
  }
  return remaining;
}

std::vector<DroppedField> drop_largest_fields(Value& records, std::size_t excess_bytes) {
  std::vector<FieldRecord> fields;
  for (const auto& [version, record] : records.members()) {
    Path path;
    collect_fields(const_cast<Value&>(record), version, path, fields);
  }
  std::ranges::stable_sort(fields, std::greater(),
                           [](const FieldRecord& entry) { return entry.field.byte_count; });
  std::vector<DroppedField> dropped;
  for (auto& [field, record] : fields) {
    if (excess_bytes == 0) break;
    // The member's key, in quotes, and its colon are removed too.
    const std::size_t key_bytes =
        field.path.empty() ? 0 : std::get<std::string>(field.path.get_steps().back()).size() + 3;
    excess_bytes -= std::min(excess_bytes, field.byte_count + key_bytes);
    *record = Value();
    dropped.push_back(std::move(field));
  }
  records = remove_null_records(records);
  return dropped;
}

}  // namespace

PreservedData read_preserved_data(const Value& object) {
  const Value& text = k8s::get_annotations(object)[kPreservedDataAnnotation];
  if (text.text().empty()) return {};
  Result<Value> parsed = parse_json(text.text(), "");
  if (!parsed || (*parsed)["v"] != Value(kRecordFormat) || !(*parsed)["for"].is_map() ||
      !std::ranges::all_of((*parsed)["for"].members(), &Value::is_map, &Member::value))
    return {.unreadable_text = text};
  return {std::move(*parsed->find("for")), (*parsed)["foreign"]};
}

std::vector<DroppedField> write_preserved_data(PreservedData data, Value& object) {
  if (data.records.is_null()) return {};
  const auto has_checksum = [&] {
    return std::ranges::any_of(data.records.members(), has_list_checksum, &Member::value);
  };
  bool is_locked = has_checksum();
  std::size_t excess_bytes = set_preserved_data_annotation(data, is_locked, object);
  for (const Compaction compaction : {Compaction::KeepChecksums, Compaction::RemoveAll}) {
    if (excess_bytes == 0) break;
    for (const Member& member : data.records.members())
      compact_record(const_cast<Value&>(member.value), compaction);
    is_locked = is_locked || has_checksum();
    excess_bytes = set_preserved_data_annotation(data, is_locked, object);
  }
  if (excess_bytes == 0) return {};
  std::vector<DroppedField> dropped = drop_largest_fields(data.records, excess_bytes);
  set_preserved_data_annotation(data, is_locked, object);
  return dropped;
}

}  // namespace crdsmith::conversion
