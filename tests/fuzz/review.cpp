#include "webhook/review.hpp"

#include <algorithm>

#include "encoding/json/json.hpp"
#include "fuzz/targets.hpp"
#include "http/http_connection.hpp"
#include "support/fixtures/versioned_gadgets.hpp"

namespace crdsmith::fuzz {
namespace {

using testing::value_or_throw;

const conversion::Converters& get_converters() {
  static const auto kConverters = [] {
    rules::RuleFiles files;
    value_or_throw(
        files.add({"rules.yaml", testing::from_yaml(testing::format_conversion_rules_file(
                                     testing::get_all_step_versions()))}));
    const schema::Manifest crd{
        schema::Crd(testing::make_versioned_crd(testing::get_all_step_specs()))};
    return value_or_throw(conversion::Converters::load(files, {&crd, 1}));
  }();
  return kConverters;
}

void check_converted_object(Value object, const Value& converted, const std::string& api_version) {
  require_property(converted["apiVersion"].text() == api_version,
                   "an object is in the desired version");
  const auto* converter = get_converters().find(object);
  require_property(converter != nullptr &&
                       converter->convert(object, api_version.substr(api_version.find('/') + 1)) &&
                       object == converted,
                   "batch conversion equals single conversion");
}

void check_review(std::string_view body) {
  const auto result = webhook::handle_conversion_review(get_converters(), body);
  if (!result) return;
  const auto request_review = parse_json(body, "");
  const auto response_review = parse_json(result->body, "");
  require_property(request_review && response_review, "the request and the response are JSON");
  const Value& request = (*request_review)["request"];
  const Value& response = (*response_review)["response"];
  require_property(response["uid"] == request["uid"], "a response has the request's uid");
  require_property(response["result"]["status"] == (result->failure ? "Failure" : "Success"),
                   "the response status matches the result");
  const auto objects = request["objects"].items();
  const auto converted = response["convertedObjects"].items();
  require_property(converted.size() == (result->failure ? 0 : objects.size()),
                   "all objects, or none");
  for (std::size_t i = 0; i < converted.size(); ++i)
    check_converted_object(objects[i], converted[i], request["desiredAPIVersion"].text());
}

// A client that sends its bytes in fixed-size chunks and then closes the connection.
class Client final : public http::ByteStream {
 public:
  Client(std::string_view bytes, std::size_t chunk_size)
      : unsent_(bytes), chunk_size_(chunk_size) {}

  std::size_t read(std::span<char> bytes) override {
    const std::size_t count = unsent_.copy(bytes.data(), std::min(bytes.size(), chunk_size_));
    unsent_.remove_prefix(count);
    return count;
  }
  bool write(std::string_view) override { return true; }

 private:
  std::string_view unsent_;
  std::size_t chunk_size_;
};

std::vector<std::string> read_request_bodies(std::string_view bytes, std::size_t chunk_size) {
  constexpr std::size_t kMaxBodyBytes = 1000;
  Client client(bytes, chunk_size);
  http::HttpConnection http(client, kMaxBodyBytes);
  std::vector<std::string> bodies;
  while (http.read_head()) {
    const auto body = http.read_body([](std::size_t) { return true; });
    if (!body) break;
    require_property(body->size() <= kMaxBodyBytes, "a body is within its limit");
    require_property(http.write_response({.body = *body}, http.is_reusable()),
                     "the response can be written");
    bodies.push_back(*body);
    if (!http.is_reusable()) break;
  }
  return bodies;
}

}  // namespace

// The input is a ConversionReview, or the HTTP requests of one connection.
void fuzz_review(std::string_view input) {
  if (input.starts_with('{')) return check_review(input);
  const std::vector<std::string> bodies = read_request_bodies(input, input.size());
  require_property(bodies == read_request_bodies(input, 1 + input.size() % 61),
                   "packet sizes change no request");
  std::ranges::for_each(bodies, check_review);
}

}  // namespace crdsmith::fuzz
