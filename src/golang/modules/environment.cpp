#include "golang/modules/environment.hpp"

#include <sys/utsname.h>

#include <map>

#include "base/file.hpp"

namespace crdsmith::golang {
namespace {

namespace fs = std::filesystem;

// An environment variable overrides the value that `go env -w` stored.
class GoSettings {
 public:
  GoSettings() {
    std::string file = get_environment_variable("GOENV");
    if (file.empty()) {
      const std::string config = get_environment_variable("XDG_CONFIG_HOME");
      file = (config.empty() ? get_environment_variable("HOME") + "/.config" : config) + "/go/env";
    }
    for (const std::string& line : split_nonempty_parts(read_file(file).value_or(""), '\n')) {
      const std::size_t equals = line.find('=');
      if (equals != std::string::npos)
        stored_[line.substr(0, equals)] = strip_whitespace(line.substr(equals + 1));
    }
  }

  std::string get_value(const char* name, const std::string& fallback = {}) const {
    if (std::string value = get_environment_variable(name); !value.empty()) return value;
    const auto stored = stored_.find(name);
    return stored != stored_.end() && !stored->second.empty() ? stored->second : fallback;
  }

 private:
  std::map<std::string, std::string> stored_;
};

fs::path find_goroot(const std::string& configured) {
  if (!configured.empty()) return configured;
  std::vector<std::string> directories =
      split_nonempty_parts(get_environment_variable("PATH"), ':');
  directories.emplace_back("/usr/local/go/bin");
  for (const fs::path directory : directories) {
    std::error_code error;
    fs::path root = fs::canonical(directory / "go", error).parent_path().parent_path();
    if (!error && fs::exists(root / "src/runtime", error)) return root;
  }
  return {};
}

std::string get_host_architecture() {
  utsname system{};
  uname(&system);
  const std::string machine = system.machine;
  return machine == "x86_64" ? "amd64" : machine == "aarch64" ? "arm64" : machine;
}

}  // namespace

GoEnvironment GoEnvironment::detect_settings(const std::vector<std::string>& extra_tags) {
  const GoSettings settings;
  const std::string paths = settings.get_value("GOPATH", get_environment_variable("HOME") + "/go");
  const std::string system = settings.get_value("GOOS", "linux");
  GoEnvironment result{
      .root = find_goroot(settings.get_value("GOROOT")),
      .module_cache =
          settings.get_value("GOMODCACHE", paths.substr(0, paths.find(':')) + "/pkg/mod"),
      .workspace_file = settings.get_value("GOWORK") == "auto" ? "" : settings.get_value("GOWORK"),
      .ignores_vendor = settings.get_value("GOFLAGS").contains("-mod=mod") ||
                        settings.get_value("GOFLAGS").contains("-mod=readonly"),
      .tags = {system, settings.get_value("GOARCH", get_host_architecture()), "gc"},
  };
  result.tags.insert_range(extra_tags);
  if (system != "windows") result.tags.insert("unix");
  if (settings.get_value("CGO_ENABLED") != "0") result.tags.insert("cgo");

  constexpr int kAssumedRelease = 27;
  const std::vector<std::string> version =
      split_nonempty_parts(read_file(result.root / "VERSION").value_or(""), '.');
  const int release = version.size() > 1
                          ? parse_number<int>(version[1].substr(0, 2)).value_or(kAssumedRelease)
                          : kAssumedRelease;
  for (int minor = 1; minor <= release; ++minor) result.tags.insert("go1." + std::to_string(minor));

  // This experiment selects the JSON types of the standard library.
  constexpr int kFirstWithJsonV2 = 27;
  const std::string experiments = settings.get_value("GOEXPERIMENT");
  if ((release >= kFirstWithJsonV2 || experiments.contains("jsonv2")) &&
      !experiments.contains("nojsonv2"))
    result.tags.insert("goexperiment.jsonv2");
  return result;
}

}  // namespace crdsmith::golang
