#include "compat/baseline.hpp"

#include <map>

#include "base/option_name.hpp"
#include "encoding/json/json.hpp"
#include "input/documents.hpp"

namespace crdsmith::compat {
namespace {

std::vector<std::string> make_entry_key(const Value& entry) {
  return {entry["crd"].text(), entry["version"].text(), entry["path"].text(), entry["class"].text(),
          entry["message"].text()};
}

}  // namespace

Value to_baseline_entry(const Finding& finding) {
  return Value::map({{"crd", finding.crd},
                     {"version", finding.version},
                     {"path", finding.path.to_string()},
                     {"class", get_class_name(finding.kind)},
                     {"message", finding.message}});
}

std::string format_baseline(std::span<const Finding> findings) {
  Value entries = Value::list();
  for (const Finding& finding : findings) entries.append(to_baseline_entry(finding));
  return to_indented_json(Value::map({{"findings", entries}})) + "\n";
}

Result<BaselineResult> apply_baseline(std::vector<Finding>& findings, const std::string& file) {
  const Document baseline = TRY(read_single_document(file));
  if (!baseline.root.is_null() && !baseline.root["findings"].is_list()) {
    return make_bad_input_error(
        baseline.get_location() + ": a baseline is a map with a list named findings",
        format_option("update_baseline") + " writes one to a new file");
  }
  std::map<std::vector<std::string>, bool> is_used;
  for (const Value& entry : baseline.root["findings"].items()) {
    if (!entry["crd"].is_string() || !entry["class"].is_string()) {
      return make_bad_input_error(format_location(file, entry.position()) +
                                  ": an entry needs a crd and a class");
    }
    is_used[make_entry_key(entry)] = false;
  }
  BaselineResult accepted;
  accepted.accepted_count = std::erase_if(findings, [&](const Finding& finding) {
    std::vector<std::string> key = make_entry_key(to_baseline_entry(finding));
    for (const std::string& message : finding.other_messages) {
      if (!is_used.contains(key)) key.back() = message;
    }
    if (!is_used.contains(key)) key.back().clear();
    const auto entry = is_used.find(key);
    if (entry != is_used.end()) entry->second = true;
    return entry != is_used.end();
  });
  for (const auto& [key, used] : is_used) accepted.unused_entry_count += used ? 0 : 1;
  return accepted;
}

}  // namespace crdsmith::compat
