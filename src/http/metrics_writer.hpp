#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace crdsmith::http {

// Builds a document in the Prometheus text exposition format.
class MetricsWriter {
 public:
  // Starts the metric family "crdsmith_" + `name`, to which the following samples belong.
  MetricsWriter& add_family(std::string_view name, std::string_view type, std::string_view help);

  // `labels` are results of `format_label`. `suffix` is appended to the name of the family.
  template <class Number>
  void add_sample(Number value, const std::vector<std::string>& labels = {},
                  std::string_view suffix = {}) {
    const std::string selector = labels.empty() ? "" : "{" + join_strings(labels, ",") + "}";
    text_ += fmt::format("{}{}{} {}\n", family_name_, suffix, selector, value);
  }

  std::string take_text() && { return std::move(text_); }

 private:
  std::string family_name_;
  std::string text_;
};

// Returns `name="value"`, with `value` escaped.
std::string format_label(std::string_view name, std::string_view value);

}  // namespace crdsmith::http
