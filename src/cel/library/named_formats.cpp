#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "cel/eval/release.hpp"
#include "cel/library/libraries.hpp"
#include "k8s/formats/names.hpp"
#include "k8s/formats/openapi.hpp"
#include "k8s/formats/url.hpp"

namespace crdsmith::cel {
namespace {

struct NamedFormat {
  std::string_view name;
  std::vector<std::string> (*validate)(std::string_view);
  // Validation has the same cost as matching a regular expression of `pattern_length` characters.
  std::uint64_t pattern_length;
};

template <std::vector<std::string> (*errors)(std::string_view)>
std::vector<std::string> validate_prefix(std::string_view prefix) {
  return errors(formats::mask_trailing_dash(prefix));
}

std::vector<std::string> validate_uri(std::string_view text) {
  const auto url = formats::parse_request_uri(text, get_current_version());
  return url ? std::vector<std::string>{} : std::vector<std::string>{url.error().message};
}

std::vector<std::string> validate_openapi_format(std::string_view format, std::string_view text,
                                                 const char* error_message) {
  return formats::find_string_format(format)(text) ? std::vector<std::string>{}
                                                   : std::vector<std::string>{error_message};
}

using Text = std::string_view;

constexpr NamedFormat kFormats[] = {
    {"dns1123Label", formats::validate_dns1123_label, 30},
    {"dns1123Subdomain", formats::validate_dns1123_subdomain, 60},
    {"dns1035Label", formats::validate_dns1035_label, 30},
    {"dns1123LabelPrefix", validate_prefix<formats::validate_dns1123_label>, 30},
    {"dns1123SubdomainPrefix", validate_prefix<formats::validate_dns1123_subdomain>, 60},
    {"dns1035LabelPrefix", validate_prefix<formats::validate_dns1035_label>, 30},
    {"qualifiedName",
     [](Text text) { return formats::validate_qualified_name(text, get_current_version()); }, 60},
    {"labelValue",
     [](Text text) { return formats::validate_label_value(text, get_current_version()); }, 40},
    {"uri", validate_uri, 1103},
    {"uuid",
     [](Text text) {
       return validate_openapi_format("uuid", text, "does not match the UUID format");
     },
     70},
    {"byte", [](Text text) { return validate_openapi_format("byte", text, "invalid base64"); }, 84},
    {"date", [](Text text) { return validate_openapi_format("date", text, "invalid date"); }, 71},
    {"datetime",
     [](Text text) { return validate_openapi_format("datetime", text, "invalid datetime"); }, 71},
};

struct Format final : OpaqueWrapper<Format, const NamedFormat*> {
  std::string_view get_type_name() const override { return "kubernetes.NamedFormat"; }
};

Datum find_named_format(std::string_view name) {
  for (const NamedFormat& format : kFormats) {
    if (format.name == name) return Datum::make_optional(Format::wrap_value(&format));
  }
  return Datum::make_optional(std::nullopt);
}

Datum get_named_format(std::string_view name) { return *find_named_format(name).get_optional(); }

Datum validate_named_format(Arguments a) {
  const std::vector<std::string> errors = Format::unwrap_value(a[0])->validate(a[1].get_text());
  return Datum::make_optional(errors.empty() ? std::nullopt
                                             : std::optional(make_string_list(errors)));
}

std::uint64_t get_format_validation_cost(Arguments a, const Datum&) {
  return get_traversal_cost(1 + a[1].get_cost_size()) *
         ((Format::unwrap_value(a[0])->pattern_length + 3) / 4);
}

constexpr Overload kNamedFormatOverloads[] = {
    {"<kubernetes.NamedFormat>.validate(string) -> optional(list(string))", validate_named_format,
     get_format_validation_cost},
    {"format.named(string) -> optional(kubernetes.NamedFormat)",
     [](Arguments a) { return find_named_format(a[0].get_text()); }},
    {"format.dns1123Label() -> kubernetes.NamedFormat",
     [](Arguments) { return get_named_format("dns1123Label"); }},
    {"format.dns1123Subdomain() -> kubernetes.NamedFormat",
     [](Arguments) { return get_named_format("dns1123Subdomain"); }},
    {"format.dns1035Label() -> kubernetes.NamedFormat",
     [](Arguments) { return get_named_format("dns1035Label"); }},
    {"format.dns1123LabelPrefix() -> kubernetes.NamedFormat",
     [](Arguments) { return get_named_format("dns1123LabelPrefix"); }},
    {"format.dns1123SubdomainPrefix() -> kubernetes.NamedFormat",
     [](Arguments) { return get_named_format("dns1123SubdomainPrefix"); }},
    {"format.dns1035LabelPrefix() -> kubernetes.NamedFormat",
     [](Arguments) { return get_named_format("dns1035LabelPrefix"); }},
    {"format.qualifiedName() -> kubernetes.NamedFormat",
     [](Arguments) { return get_named_format("qualifiedName"); }},
    {"format.labelValue() -> kubernetes.NamedFormat",
     [](Arguments) { return get_named_format("labelValue"); }},
    {"format.uri() -> kubernetes.NamedFormat", [](Arguments) { return get_named_format("uri"); }},
    {"format.uuid() -> kubernetes.NamedFormat", [](Arguments) { return get_named_format("uuid"); }},
    {"format.byte() -> kubernetes.NamedFormat", [](Arguments) { return get_named_format("byte"); }},
    {"format.date() -> kubernetes.NamedFormat", [](Arguments) { return get_named_format("date"); }},
    {"format.datetime() -> kubernetes.NamedFormat",
     [](Arguments) { return get_named_format("datetime"); }},
};

}  // namespace

Library get_named_format_library() { return kNamedFormatOverloads; }

}  // namespace crdsmith::cel
