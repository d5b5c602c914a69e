#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "support/fixtures/go_module.hpp"
#include "support/printers.hpp"

namespace crdsmith::testing {

// A Go module with one kind, Widget, in whose directory crdsmith runs.
class Gen : public ::testing::Test {
 protected:
  std::string get_path(std::string_view name) const { return module_.get_files().get_path(name); }
  void write_file(std::string_view name, std::string_view content) const {
    module_.get_files().write_file(name, content);
  }
  std::string read_module_file(std::string_view name) const {
    return value_or_throw(read_file(get_path(name)));
  }

  // Writes v1/types.go, in which `fields` start on line 8.
  void write_kind(std::string_view fields, std::string_view declarations = "") const {
    module_.get_files().write_file(
        "v1/types.go", "// +groupName=example.com\n" + std::string(GoModule::kPreamble) +
                           GoModule::format_kind("Widget", fields) + std::string(declarations));
  }

  ProgramOutput run_crdsmith(std::vector<std::string> arguments,
                             EnvironmentVariables variables = {}) const {
    arguments.insert(arguments.begin(), {"env", "-C", module_.get_files().get_path(), kCrdsmith});
    return run_program(std::move(arguments), std::move(variables));
  }

  ProgramOutput run_gen(const std::vector<std::string>& extra_arguments = {}) const {
    std::vector<std::string> arguments = {"gen", "./...", "--output-dir", "out"};
    arguments.append_range(extra_arguments);
    return run_crdsmith(arguments);
  }

  Value generate_spec_schema() const {
    const ProgramOutput output = run_gen();
    EXPECT_EQ(output.code, 0) << output;
    return from_yaml(value_or_throw(read_file(crd_path_)))["spec"]["versions"]
        .items()[0]["schema"]["openAPIV3Schema"]["properties"]["spec"];
  }

  std::string get_generation_errors() const {
    const ProgramOutput output = run_gen();
    EXPECT_EQ(output.code, 2) << output;
    EXPECT_FALSE(std::filesystem::exists(module_.get_files().get_path("out")));
    return output.err;
  }

  GoModule module_;
  const std::string crd_path_ = module_.get_files().get_path("out/example.com_widgets.yaml");
};

}  // namespace crdsmith::testing
