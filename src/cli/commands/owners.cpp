#include <fmt/format.h>

#include "cli/commands/command.hpp"
#include "cli/output/object_stream.hpp"
#include "cli/output/ownership_tree.hpp"
#include "input/document_stream.hpp"
#include "k8s/object_meta.hpp"
#include "operations/live_objects.hpp"
#include "rollout/cluster/ownership_transfer.hpp"

namespace crdsmith::cli {
namespace {

struct OwnersCommand {
  using Visitor = std::function<Result<>(client::ApiClient&, const client::Resource&, Value)>;

  Result<> for_each_selected_object(const GlobalFlags& flags, const Visitor& visit) const {
    const std::vector<std::string> parts = split_nonempty_parts(target, '/');
    if (parts.empty() || parts.size() > 2 || target.ends_with('/')) {
      return make_bad_input_error("name the objects as TYPE/NAME, or TYPE for all",
                                  "see crdsmith owners --help");
    }
    if (parts.size() == 2 && (selects_all_namespaces || !label_selector.empty()))
      return make_bad_input_error("-A and -l require TYPE, not TYPE/NAME");
    const client::Connection connection = TRY(client::load_connection(flags.config));
    client::HttpApiClient client(connection, flags.client);
    operations::ObjectQuery query{.type = parts.front(), .label_selector = label_selector};
    if (parts.size() == 2) query.name = parts.back();
    if (!selects_all_namespaces)
      query.namespace_name = namespace_name.empty() ? connection.namespace_name : namespace_name;
    return operations::for_each_live_object(client, query,
                                            [&](const client::Resource& resource, Value object) {
                                              return visit(client, resource, std::move(object));
                                            });
  }

  Result<int> print_field_managers(const GlobalFlags& flags) const {
    Value reports = Value::list();
    const auto report_object = [&](const Value& object) -> Result<> {
      if (flags.format == Format::Text) return print_ownership_tree(object, manager);
      reports.append(TRY(build_ownership_report(object, manager)));
      return {};
    };
    OperationPrinter observer;
    if (inputs.empty()) {
      TRY(for_each_selected_object(
          flags, [&](auto&, auto&, const Value& object) { return report_object(object); }));
    } else {
      bool has_objects = false;
      TRY(for_each_document(inputs, [&](const Document& document) -> Result<> {
        has_objects = true;
        if (const Result<> result = report_object(document.root); !result)
          observer.on_error(operations::describe_object(document.file, document.root),
                            result.error());
        return {};
      }));
      if (!has_objects) return operations::make_empty_input_error(inputs);
    }
    if (flags.format == Format::Json) print_json(Value::map({{"objects", reports}}));
    return observer.get_exit_code();
  }

  Result<int> transfer_fields(const GlobalFlags& flags) const {
    if (transfer.from.empty() || transfer.to.empty() || transfer.from == transfer.to)
      return make_bad_input_error("--from and --to must name two different field managers");
    std::vector<std::string> transferred_names;
    std::size_t object_count = 0;
    OperationPrinter observer;
    TRY(for_each_selected_object(
        flags,
        [&](client::ApiClient& client, const client::Resource& resource, Value object) -> Result<> {
          ++object_count;
          const std::string name = k8s::format_object_name(object);
          const Result<bool> is_transferred = rollout::transfer_field_ownership(
              client, resource, std::move(object), transfer, is_dry_run);
          if (!is_transferred) observer.on_error(name, is_transferred.error());
          if (is_transferred.value_or(false)) transferred_names.push_back(name);
          return {};
        }));
    if (flags.format == Format::Json) {
      print_json(Value::map({{"objects", object_count},
                             {"transferred", Value::list_of(transferred_names)},
                             {"dryRun", is_dry_run}}));
    } else {
      print_line(Stream::Results,
                 escape_text(fmt::format("{} the fields of {} to {} on {} of {}.",
                                         is_dry_run ? "Would transfer" : "Transferred",
                                         transfer.from, transfer.to, transferred_names.size(),
                                         format_count(object_count, "object"))));
    }
    return observer.get_exit_code();
  }

  // Returns the positional argument, which is named `argument_name`.
  CLI::Option* add_selection_flags(CLI::App& app, const std::string& argument_name) {
    CLI::Option* namespace_option =
        app.add_option("-n,--namespace", namespace_name,
                       "The namespace of the objects (default: that of the kubeconfig context)")
            ->type_name("NAME");
    app.add_flag("-A,--all-namespaces", selects_all_namespaces, "Select objects in all namespaces")
        ->excludes(namespace_option);
    app.add_option("-l,--selector", label_selector, "Select objects by a label selector")
        ->type_name("SELECTOR");
    return app.add_option(argument_name, target, "TYPE/NAME, or TYPE for all objects of the type")
        ->type_name("");
  }

  std::vector<std::string> inputs;
  std::string target;
  std::string namespace_name;
  std::string label_selector;
  std::string manager;
  fieldpath::TransferRequest transfer;
  bool selects_all_namespaces = false;
  bool is_dry_run = false;
};

}  // namespace

Subcommand add_owners_command(CLI::App& program) {
  const auto command = std::make_shared<OwnersCommand>();
  CLI::App* app = program.add_subcommand(
      "owners", "Show the field managers of each field, or transfer ownership");
  app->footer("Example: crdsmith owners deployment/web -n shop");
  CLI::Option* target_option = command->add_selection_flags(*app, "object");
  app->add_option("-f,--filename", command->inputs,
                  "Objects with their managedFields: files, directories or -; repeats")
      ->type_name("PATH")
      ->excludes(target_option);
  app->add_option("--manager", command->manager, "Show only the fields of this field manager")
      ->type_name("NAME");

  CLI::App* transfer_app =
      app->add_subcommand("transfer", "Transfer the fields of one field manager to another");
  transfer_app->fallthrough();
  transfer_app->footer(
      "Example: crdsmith owners transfer deployments -n shop --from helm --to argocd");
  command->add_selection_flags(*transfer_app, "objects")->required();
  transfer_app->add_option("--from", command->transfer.from, "The field manager to replace")
      ->type_name("NAME")
      ->required();
  transfer_app->add_option("--to", command->transfer.to, "The new field manager")
      ->type_name("NAME")
      ->required();
  transfer_app
      ->add_option("--operation", command->transfer.operation,
                   "The operation of the new managedFields entry (default: that of the new "
                   "manager's existing entry, or else the old manager's)")
      ->type_name("OPERATION")
      ->check(CLI::IsMember({"Apply", "Update"}));
  transfer_app->add_flag("--dry-run", command->is_dry_run,
                         "Send the requests as a server-side dry run");
  return {app, [command, transfer_app](const GlobalFlags& flags) {
            return transfer_app->parsed() ? command->transfer_fields(flags)
                                          : command->print_field_managers(flags);
          }};
}

}  // namespace crdsmith::cli
