#include "golang/modules/module_resolver.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "golang/modules/build_constraints.hpp"
#include "support/fixtures/go_module.hpp"

namespace crdsmith::testing {
namespace {

// Compares each result with that of the go command. A local directory is the module proxy.
class Modules : public ::testing::Test {
 protected:
  void publish_module(const std::string& name, const std::string& version,
                      const std::string& directives = "go 1.21") const {
    const std::string path = "a.test/" + name;
    const std::string mod = fmt::format("module {}\n{}\n", path, directives);
    const std::string archive_path = fmt::format("zip/{}@{}", path, version);
    const std::string proxy_path =
        fmt::format("proxy/{}/@v/{}", replace_all(path, "L", "!l"), version);
    files_.write_file(archive_path + "/go.mod", mod);
    files_.write_file(archive_path + "/p/p.go", "package p");
    files_.write_file(proxy_path + ".mod", mod);
    files_.write_file(proxy_path + ".info", fmt::format(R"({{"Version": "{}"}})", version));
    run_program_or_throw({"env", "-C", files_.get_path("zip"), "cmake", "-E", "tar", "cf",
                          files_.get_path(proxy_path + ".zip"), "--format=zip",
                          archive_path.substr(4) + "/go.mod", archive_path.substr(4) + "/p/p.go"});
  }

  std::string locate_package(const std::string& import_path,
                             const std::string& flags = "-mod=mod") const {
    const EnvironmentVariables variables = {{"GOPROXY", "file://" + files_.get_path("proxy")},
                                            {"GOMODCACHE", files_.get_path("cache")},
                                            {"GONOSUMDB", "a.test"},
                                            {"GOFLAGS", "-modcacherw " + flags}};
    std::map<std::string, std::string> saved;
    for (const auto& [name, value] : variables) {
      saved[name] = get_environment_variable(name.c_str());
      setenv(name.c_str(), value.c_str(), 1);
    }
    const auto go = golang::GoEnvironment::detect_settings({});
    const auto actual =
        value_or_throw(golang::ModuleResolver::load_modules(files_.get_path("main"), go))
            .locate_package(import_path);
    const std::string expected = run_program_or_throw(
        {"go", "-C", files_.get_path("main"), "list", "-f", "{{.Dir}}", import_path});
    for (const auto& [name, value] : saved) setenv(name.c_str(), value.c_str(), 1);
    EXPECT_EQ(std::filesystem::canonical(value_or_throw(actual)),
              std::filesystem::canonical(strip_whitespace(expected)));
    return replace_all(strip_whitespace(expected), files_.get_path(), "");
  }

  TemporaryDirectory files_;
};

TEST_F(Modules, AMissingModuleIsDownloaded) {
  publish_module("Lib", "v1.0.0");
  files_.write_file("main/go.mod",
                    "module main\ngo 1.21\nrequire (\n\t\"a.test/Lib\" v1.0.0 // indirect\n)\n");
  EXPECT_EQ(locate_package("a.test/Lib/p"), "cache/a.test/!lib@v1.0.0/p");
  EXPECT_THAT(locate_package("net/url"), ::testing::EndsWith("/src/net/url"));
}

TEST_F(Modules, AnUnprunedGraphSelectsTheHighestRequiredVersion) {
  for (const char* version : {"v1.9.0", "v1.10.0-rc.2", "v1.10.0-rc.10", "v1.11.0"})
    publish_module("lib", version);
  publish_module("far", "v1.0.0", "require a.test/lib v1.10.0-rc.10");
  publish_module("near", "v1.0.0", "require a.test/far v1.0.0\nrequire a.test/lib v1.10.0-rc.2");
  publish_module("other", "v1.0.0", "require a.test/lib v1.11.0");
  files_.write_file(
      "main/go.mod",
      "module main\ngo 1.16\nrequire a.test/near v1.0.0\nrequire a.test/other v1.0.0\n"
      "require a.test/lib v1.9.0\nexclude a.test/lib v1.11.0\n");
  EXPECT_EQ(locate_package("a.test/lib/p"), "cache/a.test/lib@v1.10.0-rc.10/p");
}

TEST_F(Modules, ReplacementsResolveToDirectoriesOrOtherModules) {
  publish_module("fork", "v1.2.0");
  files_.write_file("local/go.mod", "module a.test/one");
  files_.write_file("local/p/p.go", "package p");
  files_.write_file(
      "main/go.mod",
      "module main\ngo 1.21\nrequire a.test/one v1.0.0\nrequire a.test/two v1.0.0\n"
      "replace a.test/one => ../local\nreplace a.test/two v1.0.0 => a.test/fork v1.2.0\n"
      "replace a.test/two => ../local\n");
  EXPECT_EQ(locate_package("a.test/one/p"), "local/p");
  EXPECT_EQ(locate_package("a.test/two/p"), "cache/a.test/fork@v1.2.0/p");
}

TEST_F(Modules, AWorkspaceSharesModulesAndVersions) {
  publish_module("lib", "v1.0.0");
  publish_module("lib", "v1.1.0");
  files_.write_file("go.work", "go 1.21\nuse (\n\t./main\n\t./sibling\n)\n");
  files_.write_file("main/go.mod", "module a.test/main\ngo 1.21\nrequire a.test/lib v1.0.0\n");
  files_.write_file("sibling/go.mod",
                    "module a.test/sibling\ngo 1.21\nrequire a.test/lib v1.1.0\n");
  files_.write_file("sibling/p/p.go", "package p");
  EXPECT_EQ(locate_package("a.test/sibling/p", ""), "sibling/p");
  EXPECT_EQ(locate_package("a.test/lib/p", ""), "cache/a.test/lib@v1.1.0/p");
}

TEST_F(Modules, AWorkspaceReplacementTakesPrecedence) {
  for (const std::string directory : {"first", "second"}) {
    files_.write_file(directory + "/go.mod", "module a.test/lib");
    files_.write_file(directory + "/p/p.go", "package p");
  }
  files_.write_file("go.work", "go 1.21\nuse ./main\nreplace a.test/lib => ./second\n");
  files_.write_file(
      "main/go.mod",
      "module main\ngo 1.21\nrequire a.test/lib v1.0.0\nreplace a.test/lib v1.0.0 => ../first\n");
  EXPECT_EQ(locate_package("a.test/lib/p", ""), "second/p");
}

TEST_F(Modules, TheVendorDirectoryTakesPrecedenceUnlessDisabled) {
  publish_module("lib", "v1.0.0");
  files_.write_file("main/go.mod", "module main\ngo 1.21\nrequire a.test/lib v1.0.0\n");
  files_.write_file("main/vendor/modules.txt",
                    "# a.test/lib v1.0.0\n## explicit; go 1.21\na.test/lib/p\n");
  files_.write_file("main/vendor/a.test/lib/p/p.go", "package p");
  EXPECT_EQ(locate_package("a.test/lib/p", ""), "main/vendor/a.test/lib/p");
  EXPECT_EQ(locate_package("a.test/lib/p"), "cache/a.test/lib@v1.0.0/p");
}

TEST(BuildConstraints, MatchFileNamesAndExpressions) {
  const golang::BuildTags tags = {"linux", "amd64", "a"};
  for (const char* name : {"x.go", "windows.go", "x_linux.go", "x_linux_amd64.go", "x_other.go"}) {
    EXPECT_TRUE(golang::matches_file_name(name, tags)) << name;
  }
  for (const char* name :
       {"x_test.go", "_x.go", "x_windows.go", "x_windows_amd64.go", "x_arm64.pb.go", "x.c"}) {
    EXPECT_FALSE(golang::matches_file_name(name, tags)) << name;
  }
  EXPECT_TRUE(
      golang::matches_build_constraints("//go:build b || a && !(b || c)\n\npackage p", tags));
  EXPECT_TRUE(golang::matches_build_constraints("package p\n//go:build b", tags));
  EXPECT_FALSE(golang::matches_build_constraints(
      "/* c */\n//go:build !a\r\n// +build a\n\npackage p", tags));
  EXPECT_FALSE(
      golang::matches_build_constraints("// +build a\n// +build a,b c\n\npackage p", tags));
}

TEST(ModFile, ParsesAQuotedParenthesisAsAnArgument) {
  const TemporaryDirectory files;
  const auto mod = value_or_throw(golang::ModFile::parse_file(
      files.write_file("go.mod", "ignore (\n\t\")\"\n\ta\n)\nignore `(`\nmodule m\n")));
  EXPECT_EQ(mod.ignored_paths, (std::vector<std::string>{")", "a", "("}));
  EXPECT_EQ(mod.module_path, "m");
}

}  // namespace
}  // namespace crdsmith::testing
