#include "rollout/preflight/failure_policy.hpp"

#include "base/option_name.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>

namespace crdsmith::rollout {
namespace {

using Kind = Finding::Kind;

std::string quote_for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("._-").contains(static_cast<char>(c));
  };
  return std::ranges::all_of(word, is_plain) ? word : "'" + replace_all(word, "'", "'\\''") + "'";
}

}  // namespace

bool is_blocking(Kind kind, const Path& path, const RunOptions& options) {
  if (is_data_loss(kind)) return !options.allowed_loss.allows(path);
  return kind == Kind::Failure || (kind == Kind::Invalid && !options.allow_invalid);
}

Result<> enforce_findings(const Findings& findings, const RunOptions& options) {
  std::map<Kind, std::size_t> counts;
  std::vector<std::string> loss_flags;
  for (const FindingGroup& group : findings.get_groups()) {
    if (!is_blocking(group.kind, group.path, options)) continue;
    counts[group.kind] += group.finding_count;
    if (!is_data_loss(group.kind)) continue;
    std::string flag = format_option("allow_loss") + " " + quote_for_shell(group.path.to_string());
    if (!std::ranges::contains(loss_flags, flag)) loss_flags.push_back(std::move(flag));
  }
  std::vector<std::string> problems;
  std::vector<std::string> hints;
  if (counts.contains(Kind::Failure)) {
    problems.push_back(format_count(findings.count_objects(Kind::Failure), "object") +
                       " cannot be written");
    hints.emplace_back(
        "fix or delete the objects that cannot be written, or fix the rules or the admission that "
        "rejects them");
  }
  if (counts.contains(Kind::Invalid)) {
    problems.push_back(format_count(findings.count_objects(Kind::Invalid), "object") +
                       " would be invalid in the remaining version");
    hints.push_back(fmt::format(
        "fix the invalid objects, or pass {} to keep those that the server still stores",
        format_option("allow_invalid")));
  }
  if (!loss_flags.empty()) {
    std::vector<std::string> losses;
    if (counts.contains(Kind::LostField))
      losses.push_back(format_count(counts[Kind::LostField], "field"));
    if (counts.contains(Kind::LostOwner)) {
      losses.push_back("the field managers of " + format_count(counts[Kind::LostOwner], "field"));
    }
    problems.push_back("live objects would lose " + join_strings(losses, " and "));
    hints.push_back(
        "change the schema or these objects, or back them up and accept the loss with " +
        join_strings(loss_flags, " "));
  }
  if (problems.empty()) return {};
  return make_refused_error(join_strings(problems, "; "), join_strings(hints, "; "));
}

}  // namespace crdsmith::rollout
