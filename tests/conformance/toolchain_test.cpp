#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "encoding/json/json.hpp"
#include "support/fixtures/go_module.hpp"
#include "support/printers.hpp"
#include "support/random/random.hpp"

// The oracle is the Go toolchain: its compiler for constants, and encoding/json for marshalers.
namespace crdsmith::testing {
namespace {

// The declarations are in a package without Kubernetes imports, so that the oracle compiles
// quickly.
class GoToolchain : public ::testing::Test {
 protected:
  void write_values(const std::string& source) const {
    module_.get_files().write_file("values/values.go", "package values\n" + source);
  }

  ProgramOutput run_in_module(std::vector<std::string> command) const {
    command.insert(command.begin(), {"env", "-C", module_.get_files().get_path()});
    return run_program(std::move(command));
  }

  // Returns, for each of `expressions`, its Go type as %T prints it and its encoding/json value.
  Value evaluate_go_expressions(const std::vector<std::string>& expressions) const {
    module_.get_files().write_file("oracle/main.go",
                                   fmt::format(R"(package main
import ("encoding/json"; "fmt"; "os"; . "{}")
func main() {{
	var results []map[string]any
	for _, value := range []any{{{}}} {{
		results = append(results, map[string]any{{"type": fmt.Sprintf("%T", value), "json": value}})
	}}
	if err := json.NewEncoder(os.Stdout).Encode(results); err != nil {{ panic(err) }}
}})",
                                               values_path_, join_strings(expressions)));
    const ProgramOutput output = run_in_module({"go", "run", "./oracle"});
    EXPECT_EQ(output.code, 0) << output;
    return output.parse_stdout();
  }

  ProgramOutput generate_crd(const std::string& fields) const {
    module_.get_files().write_file(
        "v1/types.go",
        fmt::format("// +groupName=example.com\n{}import \"{}\"\n{}", GoModule::kPreamble,
                    values_path_, GoModule::format_kind("Widget", fields)));
    return run_in_module({kCrdsmith, "gen", "./v1", "--output-dir=out", "--allow-dangerous-types"});
  }

  Value read_properties() const {
    const Value crd = from_yaml(
        value_or_throw(read_file(module_.get_files().get_path("out/example.com_widgets.yaml"))));
    return crd["spec"]["versions"].items()[0]["schema"]["openAPIV3Schema"]["properties"];
  }

  GoModule module_;
  const std::string values_path_ =
      std::string(strip_whitespace(run_in_module({"go", "list", "-m"}).out)) + "/values";
};

std::string generate_integer(Random& random, int depth) {
  if (depth == 0) {
    return random.pick_text({"7", "0x1F", "0b101", "0o17", "017", "1_0", "'a'", "'\\n'", "'é'",
                             "'\\xff'", "iota", "len(prefix)", "int(^uint8(3))", "int(4.0)",
                             "two"});
  }
  const std::string left = generate_integer(random, depth - 1);
  const std::string right = generate_integer(random, depth - 1);
  switch (random.pick_random_index(5)) {
    case 0:
      return fmt::format("({}({}))", random.pick_text({"-", "^", "+"}), left);
    case 1:
      return fmt::format("({} {})", left, random.pick_text({"/ 3", "% 5", "/ -2", "<< 2", ">> 1"}));
    case 2:
      return fmt::format("{}({}, {})", random.pick_text({"min", "max"}), left, right);
    default:
      return fmt::format("{} {} {}", left, random.pick_text({"+", "-", "*", "&", "|", "^", "&^"}),
                         right);
  }
}

std::string generate_string(Random& random, int depth) {
  if (depth == 0)
    return random.pick_text(
        {R"("a")", "`b\\`", R"("\u00e9\t")", "prefix", "time.Kitchen", R"("")"});
  return fmt::format("{} + ({})", generate_string(random, 0),
                     generate_string(random, static_cast<int>(random.pick_random_index(depth))));
}

TEST_F(GoToolchain, DefaultsAndEnumsEqualTheCompilersConstants) {
  Random random(1);
  std::string source = R"(import "time"
// +enum
type Pace string
type Tempo = Pace
type Other string
const prefix, two = "x-", 2
const First Pace = "first"
const (
)";
  std::vector<std::string> names = {"First"};
  for (int index = 0; index < 300; ++index) {
    const std::string text = generate_string(random, 2);
    const std::string integer = generate_integer(random, 2);
    const std::vector<std::string> declarations = {
        "",  // Repeats the previous expression with the next iota.
        "= " + integer,
        "= " + generate_integer(random, 1),
        fmt::format("= time.Second * time.Duration({}) / 2.0", generate_integer(random, 1)),
        fmt::format("= {}({}) / {}", random.pick_text({"float32", "float64"}), integer,
                    random.pick_text({"3", "0x1p2", "1e1"})),
        fmt::format("= {} < 9 && !false", integer),
        "= " + text,
        fmt::format("{} = {}", random.pick_text({"Pace", "Tempo", "Other"}), text),
        fmt::format("= {}({})", random.pick_text({"Pace", "Tempo", "Other"}), text),
        fmt::format("= {} + {}", text, random.pick_text({"First", "string(First)"}))};
    names.push_back(fmt::format("C{}", index));
    source +=
        fmt::format("\t{} {}\n", names.back(),
                    declarations[index == 0 ? 1 : random.pick_random_index(declarations.size())]);
  }
  write_values(source + ")\n");
  const Value expected = evaluate_go_expressions(names);
  ASSERT_EQ(expected.items().size(), names.size());

  std::string fields = "Pace values.Pace `json:\"pace\"`\n";
  std::set<std::string> paces;
  for (std::size_t index = 0; const Value& constant : expected.items()) {
    const std::string& type = constant["type"].text();
    if (type == "values.Pace") paces.insert(constant["json"].text());
    fields += fmt::format("// +default=ref({0}.{1})\n{1} {2} `json:\"{1}\"`\n", values_path_,
                          names[index++], type == "time.Duration" ? "int64" : type);
  }
  const ProgramOutput output = generate_crd(fields);
  ASSERT_EQ(output.code, 0) << output;
  const Value properties = read_properties();
  for (std::size_t index = 0; index < names.size(); ++index)
    EXPECT_EQ(properties[names[index]]["default"], expected.items()[index]["json"]) << names[index];
  EXPECT_GT(paces.size(), 20);
  EXPECT_THAT(properties["pace"]["enum"].texts(), ::testing::UnorderedElementsAreArray(paces));
}

TEST_F(GoToolchain, ATypeIsReportedIfAndOnlyIfItsJsonDiffersFromItsSchema) {
  std::string source = "import \"encoding/json/jsontext\"\n";
  std::vector<std::string> names;
  std::vector<std::string> expressions;
  const auto add_type = [&](const std::string& body, const std::string& method) {
    names.push_back(fmt::format("T{}", names.size()));
    const std::string& name = names.back();
    source += fmt::format("type {} {}\n{}\n", name, body, replace_all(method, "$", name));
    expressions.push_back(body == "[]int" ? "&" + name + "{}" : "new(" + name + ")");
  };
  for (const std::string body : {"int64", "[]int", "struct{}"}) {
    for (
        const std::string method :
        {"", R"(func ($) MarshalJSON() ([]byte, error) { return []byte(`"a"`), nil })",
         R"(func (*$) MarshalJSON() (b []byte, e error) { return []byte(`"a"`), nil })",
         R"(func ($) MarshalText() ([]byte, error) { return nil, nil })",
         R"(func ($) AppendText(b []byte) ([]byte, error) { return b, nil })",
         R"(func ($) MarshalJSONTo(e *jsontext.Encoder) error { return e.WriteToken(jsontext.True) })",
         R"(func ($) MarshalJSON() string { return "" })"}) {
      add_type(body, method);
    }
  }
  // A defined type does not inherit the methods of its source type. A struct promotes the methods
  // of its embedded fields.
  add_type("T1", "");
  add_type("= T1", "");
  add_type("struct{ T15 `json:\",inline\"` }", "");
  add_type("struct{ T15 `json:\",inline\"`; T16 `json:\",inline\"` }", "");
  write_values(source);
  const Value encoded = evaluate_go_expressions(expressions);
  ASSERT_EQ(encoded.items().size(), names.size());

  for (std::size_t index = 0; index < names.size(); ++index) {
    const ProgramOutput output =
        generate_crd(fmt::format("Spec values.{} `json:\"spec\"`", names[index]));
    EXPECT_TRUE(output.code == 0 || output.err.contains("no type marker")) << output;
    // The controller-gen command writes the schema even without a type marker.
    const ProgramOutput lenient =
        run_in_module({kCrdsmith, "controller-gen", "crd", "paths=./v1", "output:dir=out"});
    ASSERT_EQ(lenient.code, 0) << lenient;
    const bool differs =
        read_properties()["spec"]["type"].text() != encoded.items()[index]["json"].type_name();
    EXPECT_EQ(output.err.contains("no type marker"), differs) << names[index] << output;
    EXPECT_EQ(lenient.err.contains("warning: "), differs) << names[index] << lenient;
  }
}

}  // namespace
}  // namespace crdsmith::testing
