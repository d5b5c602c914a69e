#include "operations/resolve.hpp"

#include <fmt/format.h>

#include "cli/flags/kubernetes_version_flag.hpp"
#include "cli/flags/rules_flags.hpp"
#include "cli/output/object_printer.hpp"
#include "encoding/json/json.hpp"

namespace crdsmith::cli {
namespace {

std::string format_decision_reason(const fieldpath::Decision& decision) {
  using Reason = fieldpath::Decision::Reason;
  switch (decision.reason) {
    case Reason::Owned:
      return "a user owns it";
    case Reason::Pinned:
      return "a rule pins it";
    case Reason::WholeList:
      return "lists are atomic";
    case Reason::Untracked:
      return "the object has no managedFields";
    case Reason::New:
      return "the resource does not exist yet";
    case Reason::Unowned:
      return "no user sets it";
    case Reason::Conflict:
      break;
  }
  return "it conflicts with " + decision.conflicting_path.to_string();
}

Value to_decision_json(const fieldpath::Decision& decision, bool is_sensitive) {
  const bool is_from_live = decision.reason == fieldpath::Decision::Reason::Unowned;
  Value field = Value::map({{"path", decision.path.to_string()},
                            {"source", is_from_live ? "live" : "spec"},
                            {"reason", format_decision_reason(decision)}});
  if (is_sensitive) field.ensure("sensitive") = true;
  if (decision.desired) field.ensure("desired") = is_sensitive ? Value() : *decision.desired;
  if (decision.live) field.ensure("live") = is_sensitive ? Value() : *decision.live;
  return field;
}

// `field` is a result of `to_decision_json`, and `key` is "desired" or "live".
std::string format_decision_value(const Value& field, std::string_view key) {
  if (field.find(key) == nullptr) return "(absent)";
  return field["sensitive"].is_true() ? "(sensitive)" : to_json(field[key]);
}

struct ResolveCommand {
  Result<int> run_command(Format format) {
    request.options.lists_from_spec = list_mode == "atomic";
    request.options.records_decisions = prints_reasons || prints_drift;
    rules::Resolution result = TRY(operations::resolve_object(request));
    if (request.options.records_decisions) return print_decisions(result, format);
    ObjectPrinter printer(format);
    TRY(printer.add_object(std::move(result.object)));
    TRY(printer.finish_output());
    return 0;
  }

  // Returns the exit code.
  int print_decisions(const rules::Resolution& result, Format format) const {
    Value fields = Value::list();
    for (const fieldpath::Decision& decision : result.decisions) {
      if (!prints_drift || decision.is_drift())
        fields.append(to_decision_json(decision, result.is_sensitive(decision)));
    }
    if (format == Format::Json) {
      print_json(Value::map({{"fields", fields}}));
    } else {
      for (const Value& field : fields.items())
        print_line(Stream::Results, escape_text(format_decision_line(field)));
    }
    return prints_drift && !fields.items().empty() ? 1 : 0;
  }

  std::string format_decision_line(const Value& field) const {
    std::string line = field["path"].text() + ": ";
    if (prints_drift) line += format_decision_value(field, "live") + " -> ";
    line += format_decision_value(field, "desired");
    if (prints_reasons)
      line += fmt::format("  # from {}: {}", field["source"].text(), field["reason"].text());
    return line;
  }

  operations::ResolveRequest request;
  std::string list_mode;
  bool prints_reasons = false;
  bool prints_drift = false;
};

}  // namespace

Subcommand add_resolve_command(CLI::App& program) {
  const auto command = std::make_shared<ResolveCommand>();
  operations::ResolveRequest& request = command->request;
  CLI::App* app =
      program.add_subcommand("resolve", "Overlay the fields that users own on the live state");
  app->footer(
      "Example: crdsmith resolve -f bucket.yaml --live live.yaml --crds config/crd --controller "
      "my-operator");
  app->add_option("-f,--filename", request.object_file, "The object, with its managedFields")
      ->type_name("FILE")
      ->required();
  CLI::Option* live_option =
      app->add_option("--live", request.live_file,
                      "An object whose spec is the live state, or a Terraform state")
          ->type_name("FILE");
  app->add_option("--address", request.terraform_address,
                  "The address of the resource in the Terraform state")
      ->type_name("ADDRESS")
      ->needs(live_option);
  app->add_option("--terraform-schema", request.terraform_schema_inputs,
                  "A Terraform provider schema, or a dump of its SDK schema; repeats")
      ->type_name("FILE")
      ->needs(live_option);
  app->add_option("--crds", request.definitions.crds,
                  "The CRD of the object: files or directories; repeats")
      ->type_name("PATH")
      ->required();
  add_rules_flag(*app, request.definitions.rules,
                 "Field rules, conversion steps and the Terraform mapping of the CRD");
  app->add_option("--controller", request.options.controller,
                  "The controller's field manager, whose fields do not count as owned by users")
      ->type_name("NAME")
      ->required();
  app->add_option("--lists", command->list_mode,
                  "Merge lists by their listType, or treat every list as atomic (default schema)")
      ->type_name("MODE")
      ->check(CLI::IsMember({"schema", "atomic"}));
  add_kubernetes_version_flag(*app, request.options.kubernetes_versions);
  app->add_flag("--explain", command->prints_reasons,
                "Print the source of each value, and the reason");
  app->add_flag("--drift", command->prints_drift,
                "Print the fields that differ from the live state, and exit 1 if there are any");
  return {app, [command](const GlobalFlags& flags) { return command->run_command(flags.format); },
          ClusterScope::NoCluster};
}

}  // namespace crdsmith::cli
