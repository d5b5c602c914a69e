#include <string_view>
#include <vector>

#include "cel/eval/release.hpp"
#include "cel/library/libraries.hpp"
#include "k8s/formats/url.hpp"

namespace crdsmith::cel {
namespace {

struct Url final : OpaqueWrapper<Url, formats::Url> {
  std::string_view get_type_name() const override { return "kubernetes.URL"; }
};

// The API server validates the text as a request URI, then parses it again to split the fragment.
Datum convert_to_url(Arguments a) {
  const auto checked = formats::parse_request_uri(a[0].get_text(), get_current_version());
  return Url::wrap_result(
      checked ? formats::parse_url(a[0].get_text(), get_current_version()) : checked,
      "URL parse error during conversion from string: ");
}

Datum get_query(Arguments a) {
  std::vector<Datum> entries;
  for (const auto& [name, values] : Url::unwrap_value(a[0]).parse_query()) {
    entries.push_back(Datum::make_string(name));
    entries.push_back(make_string_list(values));
  }
  return Datum::make_map(entries);
}

constexpr Overload kUrlOverloads[] = {
    {"url(string) -> kubernetes.URL", convert_to_url, get_one_pass_cost},
    {"isURL(string) -> bool",
     [](Arguments a) {
       return Datum::make_bool(
           formats::parse_request_uri(a[0].get_text(), get_current_version()).has_value());
     }},
    {"<kubernetes.URL>.getScheme() -> string",
     [](Arguments a) { return Datum::make_view(Url::unwrap_value(a[0]).scheme); }},
    {"<kubernetes.URL>.getHost() -> string",
     [](Arguments a) { return Datum::make_view(Url::unwrap_value(a[0]).host); }},
    {"<kubernetes.URL>.getHostname() -> string",
     [](Arguments a) { return Datum::make_view(Url::unwrap_value(a[0]).get_hostname()); }},
    {"<kubernetes.URL>.getPort() -> string",
     [](Arguments a) { return Datum::make_view(Url::unwrap_value(a[0]).get_port()); }},
    {"<kubernetes.URL>.getEscapedPath() -> string",
     [](Arguments a) { return Datum::make_view(Url::unwrap_value(a[0]).path); }},
    {"<kubernetes.URL>.getQuery() -> map(string, list(string))", get_query},
};

}  // namespace

Library get_url_library() { return kUrlOverloads; }

}  // namespace crdsmith::cel
