#include <fmt/format.h>

#include <tuple>

#include "fuzz/targets.hpp"
#include "golang/modules/mod_file.hpp"
#include "k8s/formats/characters.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::fuzz {
namespace {

using formats::quote_go_string;
using golang::is_older_version;
using golang::ModFile;

Result<ModFile> parse_go_mod(std::string_view text) {
  static const testing::TemporaryDirectory kFiles;
  return ModFile::parse_file(recreate_file(kFiles, "go.mod", text));
}

bool has_same_directives(const Result<ModFile>& read, const ModFile& mod) {
  const auto directives = [](const ModFile& it) {
    return std::tie(it.module_path, it.go_version, it.requirements, it.exclusions, it.replacements,
                    it.use_directories, it.ignored_paths);
  };
  return read && directives(*read) == directives(mod);
}

// Formats `mod` with one directive on each line and every token quoted.
std::string format_go_mod(const ModFile& mod) {
  const auto words = [](const golang::ModuleVersion& module, bool needs_version) {
    return quote_go_string(module.path) +
           (needs_version || !module.version.empty() ? " " + quote_go_string(module.version) : "");
  };
  std::string text = fmt::format("module {}\ngo {}\n", quote_go_string(mod.module_path),
                                 quote_go_string(mod.go_version));
  for (const auto& module : mod.requirements) text += "require " + words(module, true) + "\n";
  for (const auto& module : mod.exclusions) text += "exclude " + words(module, true) + "\n";
  for (const auto& [from, to] : mod.replacements)
    text += fmt::format("replace {} => {}\n", words(from, false), words(to, false));
  for (const auto& directory : mod.use_directories)
    text += "use " + quote_go_string(directory.string()) + "\n";
  for (const std::string& directory : mod.ignored_paths)
    text += "ignore " + quote_go_string(directory) + "\n";
  return text;
}

void check_version_ordering(const std::string& a, const std::string& b, const std::string& c) {
  require_property(!is_older_version(a, b) || !is_older_version(b, a),
                   "of two versions, at most one is older");
  require_property(!is_older_version(a, c) || is_older_version(a, b) || is_older_version(b, c),
                   "versions have a strict weak order");
}

}  // namespace

// The input is a go.mod or go.work file.
void fuzz_go_mod(std::string_view input) {
  const Result<ModFile> mod = parse_go_mod(input);
  if (!mod)
    return require_property(mod.error().message.contains("go.mod:"), "an error names the file");
  if (formats::is_utf8(input)) {
    require_property(has_same_directives(parse_go_mod(format_go_mod(*mod)), *mod),
                     "a formatted go.mod round-trips");
    require_property(has_same_directives(parse_go_mod(replace_all(input, "\n", "\r\n")), *mod),
                     "CRLF changes nothing");
  }
  const auto& required = mod->requirements;
  for (std::size_t i = 1; i < required.size(); ++i)
    check_version_ordering(required[i - 1].version, required[i].version, mod->go_version);
}

}  // namespace crdsmith::fuzz
