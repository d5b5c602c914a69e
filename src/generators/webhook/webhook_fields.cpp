#include "generators/webhook/webhook_fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "base/byte_encoding.hpp"
#include "generators/webhook/strategic_merge.hpp"

namespace crdsmith::generators {
namespace {

struct WebhookField {
  enum class Type : std::uint8_t { String, Int32, Bytes, StringMap, Struct, Strings, Structs };
  // A Pointer field is omitted only if it is null. An OmitEmpty field is omitted if it is null or
  // empty.
  enum class Presence : std::uint8_t { OmitEmpty, Pointer, Always };

  std::string_view name;
  Type type = Type::String;
  Presence presence = Presence::OmitEmpty;
  std::vector<WebhookField> fields;  // The fields of a Struct, or of each item of Structs.

  bool is_list() const { return type == Type::Strings || type == Type::Structs; }
};

WebhookField make_webhook_descriptor(bool is_mutating) {
  using enum WebhookField::Type;
  using enum WebhookField::Presence;
  const std::vector<WebhookField> selector = {
      {"matchLabels", StringMap},
      {"matchExpressions",
       Structs,
       OmitEmpty,
       {{"key", String, Always}, {"operator", String, Always}, {"values", Strings}}}};
  const std::vector<WebhookField> service = {{"name", String, Always},
                                             {"namespace", String, Always},
                                             {"path", String, Pointer},
                                             {"port", Int32, Pointer}};
  const std::vector<WebhookField> client_config = {
      {"url", String, Pointer}, {"service", Struct, Pointer, service}, {"caBundle", Bytes}};
  const std::vector<WebhookField> rule = {{"apiGroups", Strings},
                                          {"apiVersions", Strings},
                                          {"operations", Strings},
                                          {"resources", Strings},
                                          {"scope", String, Pointer}};
  const std::vector<WebhookField> condition = {{"name", String, Always},
                                               {"expression", String, Always}};
  std::vector<WebhookField> fields = {{"admissionReviewVersions", Strings, Always},
                                      {"clientConfig", Struct, Always, client_config},
                                      {"failurePolicy", String, Pointer},
                                      {"matchConditions", Structs, OmitEmpty, condition},
                                      {"matchPolicy", String, Pointer},
                                      {"name", String, Always},
                                      {"namespaceSelector", Struct, Pointer, selector},
                                      {"objectSelector", Struct, Pointer, selector},
                                      {"rules", Structs, OmitEmpty, rule},
                                      {"sideEffects", String, Pointer},
                                      {"timeoutSeconds", Int32, Pointer}};
  if (is_mutating) fields.push_back({"reinvocationPolicy", String, Pointer});
  return {"", Struct, Always, std::move(fields)};
}

// Decodes a value according to its WebhookField descriptor. Null decodes to the zero value of the
// field's type.
class WebhookDecoder {
 public:
  explicit WebhookDecoder(bool allows_directives) : allows_directives_(allows_directives) {}

  Result<Value> decode_field(const WebhookField& field, const Value& value,
                             const std::string& path) const {
    switch (field.type) {
      case WebhookField::Type::String:
        return decode_string(value, path);
      case WebhookField::Type::Int32:
        return decode_int32(value, path);
      case WebhookField::Type::Bytes:
        return decode_bytes(value, path);
      case WebhookField::Type::StringMap:
        return decode_string_map(value, path);
      case WebhookField::Type::Struct:
        return decode_struct(field.fields, value, path);
      case WebhookField::Type::Strings:
      case WebhookField::Type::Structs:
        break;
    }
    if (!value.is_null() && !value.is_list()) return make_type_error(path, "a list", value);
    Value items = Value::list();
    for (const Value& item : value.items()) {
      const std::string item_path = fmt::format("{}[{}]", path, items.items().size());
      items.append(TRY(field.type == WebhookField::Type::Strings
                           ? decode_string(item, item_path)
                           : decode_struct(field.fields, item, item_path)));
    }
    return items;
  }

 private:
  static std::unexpected<Error> make_type_error(const std::string& path, std::string_view expected,
                                                const Value& value) {
    return make_bad_input_error(
        fmt::format("{} must be {}, but is {}", path, expected, to_json(value)));
  }

  static Result<Value> decode_string(const Value& value, const std::string& path) {
    if (!value.is_null() && !value.is_string()) return make_type_error(path, "a string", value);
    return value.text();
  }

  static Result<Value> decode_int32(const Value& value, const std::string& path) {
    using Limits = std::numeric_limits<std::int32_t>;
    const double number = value.real();
    if (!value.is_number() || number != std::trunc(number) || number < Limits::min() ||
        number > Limits::max())
      return make_type_error(path, "a 32-bit integer", value);
    return static_cast<std::int32_t>(number);
  }

  static Result<Value> decode_bytes(const Value& value, const std::string& path) {
    const std::optional<std::string> bytes = decode_base64(TRY(decode_string(value, path)).text());
    if (!bytes) return make_type_error(path, "base64", value);
    return encode_base64(*bytes);
  }

  Result<Value> decode_string_map(const Value& value, const std::string& path) const {
    if (!value.is_null() && !value.is_map()) return make_type_error(path, "an object", value);
    Value members = Value::map();
    for (const auto& [key, member] : value.members()) {
      if (allows_directives_ && is_patch_directive(key)) {
        TRY(check_directive({}, key, member, path));
      } else {
        members.ensure(key) = TRY(decode_string(member, fmt::format("{}.{}", path, key)));
      }
    }
    return members;
  }

  static Result<> check_directive(std::span<const WebhookField> fields, const std::string& key,
                                  const Value& value, const std::string& parent_path) {
    const std::string path = fmt::format("{}.{}", parent_path, key);
    if (key == "$patch") {
      if (value == "replace" || value == "delete") return {};
      return make_type_error(path, R"("replace" or "delete")", value);
    }
    if (!value.is_list()) return make_type_error(path, "a list", value);
    const std::string_view name = get_directive_field(key);
    const auto field = std::ranges::find(fields, name, &WebhookField::name);
    if (name.empty() || (field != fields.end() && field->is_list())) return {};
    return make_bad_input_error(fmt::format("{} does not name a list field", path));
  }

  static std::unexpected<Error> make_unknown_field_error(std::span<const WebhookField> fields,
                                                         const std::string& key,
                                                         const std::string& path) {
    std::vector<std::string> names;
    for (const WebhookField& field : fields) names.emplace_back(field.name);
    return make_bad_input_error(fmt::format("{} has the unknown field \"{}\"", path, key),
                                suggest_name(key, names, "the fields are " + join_strings(names)));
  }

  Result<Value> decode_struct(std::span<const WebhookField> fields, const Value& value,
                              const std::string& path) const {
    if (!value.is_null() && !value.is_map()) return make_type_error(path, "an object", value);
    for (const auto& [key, member] : value.members()) {
      if (allows_directives_ && is_patch_directive(key)) {
        TRY(check_directive(fields, key, member, path));
      } else if (!std::ranges::contains(fields, key, &WebhookField::name)) {
        return make_unknown_field_error(fields, key, path);
      }
    }
    Value members = Value::map();
    for (const WebhookField& field : fields) {
      const Value& member = value[field.name];
      if (member.is_null() && field.presence != WebhookField::Presence::Always) continue;
      Value decoded = TRY(decode_field(field, member, fmt::format("{}.{}", path, field.name)));
      const bool is_empty =
          decoded.text().empty() && decoded.items().empty() && decoded.members().empty();
      if (!is_empty || field.presence != WebhookField::Presence::OmitEmpty)
        members.ensure(field.name) = std::move(decoded);
    }
    return members;
  }

  bool allows_directives_;
};

}  // namespace

Result<> check_webhook_patch(const Value& patch, bool is_mutating) {
  TRY(WebhookDecoder(true).decode_field(make_webhook_descriptor(is_mutating), patch, "patch"));
  return {};
}

Result<Value> normalize_webhook(const Value& webhook, bool is_mutating) {
  return WebhookDecoder(false).decode_field(make_webhook_descriptor(is_mutating), webhook,
                                            "webhook");
}

}  // namespace crdsmith::generators
