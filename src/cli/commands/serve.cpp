#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include <optional>

#include <thread>

#include "cli/flags/rules_flags.hpp"

#include "encoding/json/json.hpp"
#include "encoding/yaml/yaml_writer.hpp"
#include "operations/convert.hpp"
#include "webhook/server.hpp"

namespace crdsmith::cli {
namespace {

// Blocks SIGTERM and SIGINT in this thread and in the threads that it starts afterwards.
class StopSignals {
 public:
  StopSignals() {
    sigemptyset(&signals_);
    sigaddset(&signals_, SIGTERM);
    sigaddset(&signals_, SIGINT);
    pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
  }

  // Returns the first signal that arrives. A second signal terminates the process immediately.
  int wait_for_signal() const {
    int received_signal = 0;
    sigwait(&signals_, &received_signal);
    for (const int signal_number : {SIGTERM, SIGINT}) {
      std::signal(signal_number, [](int) { _exit(std::to_underlying(Error::Kind::Incomplete)); });
    }
    pthread_sigmask(SIG_UNBLOCK, &signals_, nullptr);
    return received_signal;
  }

 private:
  sigset_t signals_{};
};

struct ServeCommand {
  void add_flags(CLI::App& app);
  void add_limit_flags(CLI::App& app);
  Result<int> run_command(const GlobalFlags& flags) const;
  Result<int> print_policies(Format format) const;
  webhook::ServerOptions get_server_options() const;

  registry::RegistryInputs definitions;
  webhook::ServerOptions options;
  Duration drain_delay = std::chrono::seconds(5);
  std::optional<std::size_t> max_memory_bytes;
  bool prints_policy = false;
};

void ServeCommand::add_flags(CLI::App& app) {
  add_rules_flag(app, definitions.rules, "Conversion steps between the versions")->required();
  app.add_option(
         "--crds", definitions.crds,
         "CRDs to serve conversions for; repeats, also to add the versions of another release")
      ->type_name("PATH")
      ->required();
  app.add_option("--tls-cert", options.tls.certificate,
                 "The serving certificate, followed by its chain")
      ->type_name("FILE")
      ->required();
  app.add_option("--tls-key", options.tls.key,
                 "The private key; it and the certificate are reloaded when they change")
      ->type_name("FILE")
      ->required();
  app.add_option("--client-ca", options.tls.client_ca,
                 "Require a client certificate from this CA; for a proxy, not for kube-apiserver")
      ->type_name("FILE")
      // An unset variable in a script must not disable client authentication.
      ->check([](const std::string& file) { return file.empty() ? "the file name is empty" : ""; });
  app.add_option("--address", options.address, "The address to listen on (default 127.0.0.1)")
      ->type_name("IP");
  app.add_option("--port", options.port,
                 "The port to listen on; 0 selects a free port (default 9443)")
      ->type_name("N");
  add_duration_option(app, "--drain-delay", "How long to keep serving after SIGTERM (default 5s)",
                      [this](Duration delay) { drain_delay = delay; });
  add_limit_flags(app);
  app.add_flag_callback(
         "--print-policy",
         [this, &app] {
           prints_policy = true;
           for (const char* name : {"--rules", "--tls-cert", "--tls-key"})
             app.get_option(name)->required(false);
         },
         "Print the admission policies that protect crdsmith/kept, and exit; needs only --crds")
      ->trigger_on_parse();
}

void ServeCommand::add_limit_flags(CLI::App& app) {
  const auto add_count_flag = [&](const char* name, const char* help, std::size_t& count,
                                  std::size_t max_count) {
    app.add_option(name, count, help)
        ->check(CLI::Range(std::size_t{1}, max_count).description(""))
        ->type_name("N");
  };
  const auto add_timeout_flag = [&](const char* name, const char* help, Duration& timeout) {
    add_duration_option(app, name, help, [name, &timeout](Duration value) {
      if (value <= Duration() || value > std::chrono::days(1)) {
        throw CLI::ValidationError(name, "it must be from 1ms to 24h");
      }
      timeout = value;
    });
  };
  add_count_flag("--max-request-bytes",
                 "The maximum size of a ConversionReview (default 134217728)",
                 options.max_request_bytes, std::size_t{4} << 30U);
  constexpr std::size_t kMinMemoryBytes = 64'000'000;
  app.add_option("--max-memory-bytes", max_memory_bytes,
                 "The memory budget of the process (default 512000000)")
      ->check(CLI::Range(kMinMemoryBytes, std::size_t{1} << 40U).description(""))
      ->type_name("N");
  add_count_flag("--max-connections",
                 "The maximum number of connections that send ConversionReviews (default 512)",
                 options.max_connections, 10'000);
  add_timeout_flag("--timeout",
                   "The timeout for a TLS handshake, a request or a response (default 30s)",
                   options.timeout);
  add_timeout_flag("--idle-timeout", "How long an idle connection stays open (default 2m)",
                   options.idle_timeout);
}

// The default of `max_memory_bytes` scales with `max_request_bytes` and `max_connections`.
webhook::ServerOptions ServeCommand::get_server_options() const {
  const webhook::ServerOptions defaults;
  const double scale = std::max({1.0,
                                 static_cast<double>(options.max_request_bytes) /
                                     static_cast<double>(defaults.max_request_bytes),
                                 static_cast<double>(options.max_connections) /
                                     static_cast<double>(defaults.max_connections)});
  webhook::ServerOptions result = options;
  result.max_memory_bytes = max_memory_bytes.value_or(
      static_cast<std::size_t>(scale * static_cast<double>(defaults.max_memory_bytes)));
  return result;
}

Result<int> ServeCommand::print_policies(Format format) const {
  const std::vector<Value> manifests = TRY(operations::build_webhook_policies(definitions.crds));
  if (format == Format::Json) {
    print_json(
        Value::map({{"apiVersion", "v1"}, {"kind", "List"}, {"items", Value::list(manifests)}}));
  } else {
    for (const Value& manifest : manifests) TRY(print_raw_text("---\n" + to_yaml(manifest)));
  }
  return 0;
}

Result<int> ServeCommand::run_command(const GlobalFlags& flags) const {
  if (prints_policy) return print_policies(flags.format);
  const auto converters = TRY(operations::load_converters(definitions));
  const StopSignals signals;
  webhook::configure_allocator();
  const auto server =
      TRY(webhook::Server::start(converters, get_server_options(), [](const Value& line) {
        print_line(Stream::Diagnostics, escape_json_text(to_json(line)));
      }));
  if (flags.format == Format::Json) {
    Value names = Value::list();
    for (const auto& converter : converters.get_all()) names.append(converter.get_crd_name());
    // Prints the JSON on one line, so that a script can read it while the server runs.
    print_line(Stream::Results,
               to_json(Value::map(
                   {{"url", server->get_url()}, {"port", server->get_port()}, {"crds", names}})));
  } else {
    print_line(Stream::Results,
               fmt::format("Converting {} at {}", format_count(converters.get_all().size(), "CRD"),
                           server->get_url()));
  }
  const int received_signal = signals.wait_for_signal();
  server->begin_drain();
  // A Service still routes requests to a pod for a short time after the pod receives SIGTERM.
  if (received_signal == SIGTERM) std::this_thread::sleep_for(drain_delay);
  return 0;
}

}  // namespace

Subcommand add_serve_command(CLI::App& program) {
  const auto command = std::make_shared<ServeCommand>();
  CLI::App* app = program.add_subcommand("serve", "Run the conversion webhook");
  app->footer(
      "Example: crdsmith serve --rules rules --crds config/crd --tls-cert tls.crt --tls-key "
      "tls.key");
  command->add_flags(*app);
  return {app, [command](const GlobalFlags& flags) { return command->run_command(flags); },
          ClusterScope::NoCluster};
}

}  // namespace crdsmith::cli
