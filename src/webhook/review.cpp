#include "webhook/review.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/option_name.hpp"
#include "conversion/converter.hpp"
#include "encoding/json/item_stream.hpp"
#include "encoding/json/json.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"
#include "webhook/object_identity.hpp"

namespace crdsmith::webhook {
namespace {

constexpr std::array<std::string_view, 2> kObjectsPath = {"request", "objects"};
constexpr std::array<std::string_view, 2> kReviewVersions = {"apiextensions.k8s.io/v1",
                                                             "apiextensions.k8s.io/v1beta1"};
constexpr std::string_view kResponsePrefix = R"({"kind":"ConversionReview","response":{)";

// Returns a view of the converter's copy of the version name, or an empty view if the CRD lacks
// `api_version`.
std::string_view find_known_version(const conversion::Converter& converter,
                                    std::string_view api_version) {
  const auto [group, version] = k8s::parse_api_version(api_version);
  if (group != converter.get_group()) return {};
  const auto found = std::ranges::find(converter.get_versions(), version);
  return found != converter.get_versions().end() ? *found : std::string_view();
}

// Converts objects one at a time and appends them to the response body.
class ResponseBuilder {
 public:
  ResponseBuilder(const conversion::Converters& converters, std::size_t request_bytes)
      : converters_(converters) {
    constexpr std::size_t kEnvelopeBytes = 256;
    // Unwritten pages are not resident, whereas reallocation copies the whole body.
    result_.body.reserve(request_bytes + (request_bytes / 2) + kEnvelopeBytes);
    result_.body.append(kResponsePrefix).append(R"("convertedObjects":[)");
  }

  void add_object(Value& object, std::string_view desired) {
    if (result_.failure) return;
    const conversion::Converter* converter = converters_.find(object);
    if (converter == nullptr) {
      return record_failure(
          {"unknown_kind"}, object,
          {Error::Kind::BadInput,
           "the webhook has no CRD for this kind of " + object["apiVersion"].text(),
           fmt::format("add it to {} of crdsmith serve", format_option("crds"))});
    }
    const std::string& crd = converter->get_crd_name();
    const std::string_view from = find_known_version(*converter, object["apiVersion"].text());
    const std::string_view to = find_known_version(*converter, desired);
    if (from.empty() || to.empty()) {
      return record_failure({"unknown_version", crd}, object,
                            {Error::Kind::BadInput,
                             fmt::format("the webhook does not know {}",
                                         to.empty() ? desired : object["apiVersion"].text()),
                             "start crdsmith serve with a CRD that has this version"});
    }
    std::vector<std::string> failed_expressions;
    if (const Result<> converted = converter->convert(object, to, &failed_expressions);
        !converted) {
      return record_failure({"conversion", crd}, object, converted.error());
    }
    if (!result_.converted.empty()) result_.body += ',';
    append_json(result_.body, object);
    ConversionStats& stats = get_stats(crd, from, to);
    ++stats.object_count;
    stats.failed_expression_count += failed_expressions.size();
  }

  ReviewResult build_result(const Value& uid, const Value& api_version) && {
    if (result_.failure) {
      result_.converted.clear();
      result_.body = fmt::format(R"({}"result":{{"message":{},"status":"Failure"}})",
                                 kResponsePrefix, to_json(message_));
    } else {
      result_.body += R"(],"result":{"status":"Success"})";
    }
    result_.body += R"(,"uid":)";
    append_json(result_.body, uid);
    result_.body += R"(},"apiVersion":)";
    append_json(result_.body, api_version);
    result_.body += '}';
    result_.uid = uid.text();
    return std::move(result_);
  }

 private:
  void record_failure(ReviewFailure failure, const Value& object, const Error& error) {
    failure.object = k8s::format_object_name(object);
    message_ = fmt::format("{} {}: {}{}{}", object["kind"].text(), failure.object, error.message,
                           error.hint.empty() ? "" : "; ", error.hint);
    result_.failure = std::move(failure);
  }

  ConversionStats& get_stats(std::string_view crd, std::string_view from, std::string_view to) {
    for (ConversionStats& stats : result_.converted) {
      if (stats.crd == crd && stats.source_version == from) return stats;
    }
    return result_.converted.emplace_back(crd, from, to);
  }

  const conversion::Converters& converters_;
  ReviewResult result_;
  std::string message_;
};

Result<> check_review_envelope(const Value& review) {
  if (!std::ranges::contains(kReviewVersions, review["apiVersion"].text()) ||
      review["kind"].text() != "ConversionReview") {
    return make_bad_input_error(
        "request: not a ConversionReview of apiextensions.k8s.io/v1 or v1beta1",
        "set conversionReviewVersions to [v1]");
  }
  const Value& request = review["request"];
  const Value& objects = request["objects"];
  if (!request["uid"].is_string() || !request["desiredAPIVersion"].is_string() ||
      !(objects.is_list() || objects.is_null())) {
    return make_bad_input_error(
        "request: the review is incomplete",
        "set request.uid, request.desiredAPIVersion and a list in request.objects");
  }
  return {};
}

}  // namespace

Result<ReviewResult> handle_conversion_review(const conversion::Converters& converters,
                                              std::string_view request,
                                              std::size_t* finished_count) {
  std::size_t local_count = 0;
  std::size_t& object_index = finished_count != nullptr ? *finished_count : local_count;
  object_index = 0;
  ResponseBuilder response(converters, request.size());
  std::optional<std::string> desired;
  const JsonItemHandler items{
      .keys = kObjectsPath,
      .on_sibling =
          [&](std::string_view key, const Value& value) {
            if (key == "desiredAPIVersion") desired = value.text();
          },
      .consume_item =
          [&](Value& object) {
            if (desired) response.add_object(object, *desired);
            ++object_index;
            return desired.has_value();
          },
      .max_value_count = kMaxObjectValues,
  };
  Value review = TRY(parse_json(request, "request", items).transform_error([&](const Error& error) {
    return add_object_context(error, request, object_index);
  }));
  TRY(check_review_envelope(review));
  // Unconverted objects remain only if `desiredAPIVersion` follows `objects` in the request, a key
  // order that the API server never uses.
  Value& review_request = review.ensure("request");
  for (Value& object : review_request.ensure("objects").items()) {
    response.add_object(object, review_request["desiredAPIVersion"].text());
  }
  return std::move(response).build_result(review_request["uid"], review["apiVersion"]);
}

Error add_object_context(Error error, std::string_view request, std::size_t index) {
  const ObjectIdentity object = find_object_identity(request, index);
  if (object.name.empty()) return error;
  error.message = fmt::format("{} {}{}{}: {}", object.kind, object.name_space,
                              object.name_space.empty() ? "" : "/", object.name, error.message);
  error.hint += fmt::format("{}make that object smaller, or delete it, through {}",
                            error.hint.empty() ? "" : ", or ", object.api_version);
  return error;
}

}  // namespace crdsmith::webhook
