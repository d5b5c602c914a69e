#include "cli/output/check_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "cli/output/reporters.hpp"
#include "encoding/json/json.hpp"
#include "operations/cluster_json.hpp"
#include "validation/version_errors.hpp"

namespace crdsmith::cli {
namespace {

constexpr std::size_t kMaxShownValueLength = 2000;

std::string format_finding_class(const compat::Finding& finding) {
  return std::string(get_class_name(finding.kind)) + (finding.is_harmless ? " (harmless)" : "");
}

std::string format_check_summary(const CheckReport& report) {
  const std::string accepted =
      report.accepted_count > 0
          ? fmt::format(", and {} that the baseline accepts", report.accepted_count)
          : "";
  const std::string crds = format_count(report.crd_count, "CRD");
  if (report.findings.empty()) return fmt::format("No findings in {}{}.", crds, accepted);
  std::map<std::pair<compat::FindingClass, std::string>, std::size_t> counts;
  for (const compat::Finding& finding : report.findings)
    ++counts[{finding.kind, format_finding_class(finding)}];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [kind, count] : counts)
    parts.push_back(fmt::format("{} {}", count, kind.second));
  return fmt::format("{} in {}: {}{}.", format_count(report.findings.size(), "finding"), crds,
                     join_strings(parts), accepted);
}

// Returns a label and single-line JSON for the previous object, the witness and the field rule of
// `finding`, and also the hint of `finding`.
std::vector<std::pair<std::string, std::string>> format_evidence(const compat::Finding& finding) {
  std::vector<std::pair<std::string, std::string>> lines;
  for (const auto& [label, value] : {std::pair("previous", &finding.previous),
                                     {"witness", &finding.witness},
                                     {"rule", &finding.suggested_rule}}) {
    if (value->is_null()) continue;
    const std::string json = to_json(*value);
    lines.emplace_back(label, json.size() <= kMaxShownValueLength
                                  ? json
                                  : fmt::format("({} bytes; see -o json)", json.size()));
  }
  if (!finding.hint.empty()) lines.emplace_back("hint", finding.hint);
  return lines;
}

auto group_findings_by_crd(const CheckReport& report) {
  return report.findings | std::views::chunk_by([](auto& a, auto& b) { return a.crd == b.crd; });
}

std::string format_check_text(const CheckReport& report) {
  std::string out;
  for (const auto findings : group_findings_by_crd(report)) {
    out += escape_text(findings.front().crd) + "\n";
    for (const compat::Finding& finding : findings) {
      out += fmt::format(
          "  {} {}\n",
          apply_style(Stream::Results,
                      report.is_failure(finding) ? TextStyle::Failure : TextStyle::Faint,
                      format_finding_class(finding)),
          escape_text(format_finding(finding)));
      for (const auto& [label, json] : format_evidence(finding))
        out += fmt::format("    {}: {}\n", label, escape_text(json));
    }
  }
  return out + format_check_summary(report) + "\n";
}

// Markdown interprets no markup, mention or link inside a code span.
std::string format_code_span(std::string_view raw) {
  const std::string escaped = escape_text(raw);
  std::size_t max_run_length = 0;
  for (std::size_t run_length = 0; const char c : escaped)
    max_run_length = std::max(max_run_length, run_length = c == '`' ? run_length + 1 : 0);
  const std::string fence(max_run_length + 1, '`');
  return fmt::format("{0} {1} {0}", fence, escaped);
}

std::string format_check_markdown(const CheckReport& report) {
  constexpr std::size_t kMaxCommentLength = 60'000;  // GitHub's limit is 65,536 characters.
  std::vector<const compat::Finding*> ordered;
  ordered.reserve(report.findings.size());
  for (const compat::Finding& finding : report.findings) ordered.push_back(&finding);
  std::ranges::stable_partition(ordered,
                                [&](auto* finding) { return report.is_failure(*finding); });
  std::string out = fmt::format("## crdsmith check\n\n{}\n", format_check_summary(report));
  for (std::size_t i = 0; i < ordered.size(); ++i) {
    const compat::Finding& finding = *ordered[i];
    std::string item = i == 0 || finding.crd != ordered[i - 1]->crd
                           ? fmt::format("\n### {}\n\n", format_code_span(finding.crd))
                           : "";
    item += fmt::format("- **{}** {}\n", format_finding_class(finding),
                        format_code_span(format_finding(finding)));
    for (const auto& [label, json] : format_evidence(finding))
      item += fmt::format("  - {}: {}\n", label, format_code_span(json));
    if (out.size() + item.size() > kMaxCommentLength)
      return out + fmt::format("\nAnd {} more, which `-o json` lists.\n", ordered.size() - i);
    out += item;
  }
  return out;
}

// Returns the position of the deepest schema node of `crd` on the path of `finding`.
Position find_schema_position(const schema::Crd& crd, const compat::Finding& finding) {
  const Value& version = crd.get_version(finding.version);
  if (version.is_null() || finding.path.empty())
    return (version.is_null() ? crd.get_document() : version).position();
  const Value* node = &version["schema"]["openAPIV3Schema"];
  for (const Path::Step& step : finding.path.get_steps()) {
    const auto* key = std::get_if<std::string>(&step);
    const Value& child =
        key != nullptr ? (*node)["properties"][*key]
                       : (*node)[node->find("items") != nullptr ? "items" : "additionalProperties"];
    if (!child.is_map()) break;
    node = &child;
  }
  return node->position();
}

ReportedDiagnostic build_check_diagnostic(const CheckReport& report,
                                          const compat::Finding& finding) {
  ReportedDiagnostic diagnostic{
      {.message = format_finding(finding),
       .severity = report.is_failure(finding) ? Diagnostic::Severity::Error
                                              : Diagnostic::Severity::Warning},
      std::string(get_class_name(finding.kind)),
      finding.crd,
      finding.path.to_string()};
  for (const auto& [label, json] : format_evidence(finding))
    diagnostic.message += fmt::format("; {}: {}", label, json);
  const auto manifest =
      std::ranges::find(report.new_crds, finding.crd,
                        [](auto& candidate) -> auto& { return candidate.crd.get_name(); });
  if (manifest != report.new_crds.end()) {
    const Position position = find_schema_position(manifest->crd, finding);
    diagnostic.file = manifest->file;
    diagnostic.line = position.line;
    diagnostic.column = position.column;
  }
  return diagnostic;
}

}  // namespace

std::string format_finding(const compat::Finding& finding) {
  constexpr std::size_t kMaxListedObjectCount = 5;
  const std::string location(strip_whitespace(finding.version + " " + finding.path.to_string()));
  std::string line = location.empty() ? finding.message : location + ": " + finding.message;
  line += validation::format_version_label(finding.kubernetes_versions);
  if (!finding.object_count) return line;
  const auto listed_objects =
      std::span(finding.objects).first(std::min(kMaxListedObjectCount, finding.objects.size()));
  return fmt::format("{} ({}{}{}{})", line, format_count(*finding.object_count, "object"),
                     listed_objects.empty() ? "" : ": ", join_strings(listed_objects),
                     listed_objects.size() < *finding.object_count ? ", ..." : "");
}

Result<> CheckReport::print_report(std::string_view format) const {
  if (format == "json") {
    Value items = Value::list();
    for (const compat::Finding& finding : findings)
      items.append(operations::serialize_breaking_change(finding));
    print_json(Value::map({{"findings", std::move(items)}, {"accepted", accepted_count}}));
    return {};
  }
  if (format == "text" || format == "markdown")
    return print_raw_text(format == "text" ? format_check_text(*this)
                                           : format_check_markdown(*this));
  const auto reporter = make_reporter(format);
  for (const compat::Finding& finding : findings)
    TRY(reporter->add_diagnostic(build_check_diagnostic(*this, finding)));
  return reporter->print_report(format == "sarif" ? "" : format_check_summary(*this) + "\n");
}

}  // namespace crdsmith::cli
