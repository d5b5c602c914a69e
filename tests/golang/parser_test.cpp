#include "golang/syntax/parser.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "golang/modules/environment.hpp"
#include "support/programs.hpp"

namespace crdsmith::testing {
namespace {

// Prints the same outline as `format_outline`, for each file argument, with go/parser.
constexpr std::string_view kOutlineOracle = R"go(package main
import ("fmt"; "go/ast"; "go/parser"; "go/token"; "os"; "strings")
func outline(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident: return e.Name
	case *ast.SelectorExpr: return outline(e.X) + "." + e.Sel.Name
	case *ast.ParenExpr: return outline(e.X)
	case *ast.IndexExpr: return outline(e.X) + "<" + outline(e.Index) + ">"
	case *ast.IndexListExpr:
		text := outline(e.X)
		for _, argument := range e.Indices { text += "<" + outline(argument) + ">" }
		return text
	case *ast.StarExpr: return "pointer<" + outline(e.X) + ">"
	case *ast.ArrayType:
		if e.Len == nil { return "slice<" + outline(e.Elt) + ">" }
		return "array<" + outline(e.Elt) + ">"
	case *ast.MapType: return "map<" + outline(e.Key) + "><" + outline(e.Value) + ">"
	case *ast.InterfaceType: return fmt.Sprint("interface", len(e.Methods.List))
	case *ast.StructType:
		text := "struct"
		for _, field := range e.Fields.List {
			var names []string
			for _, name := range field.Names { names = append(names, name.Name) }
			if star, ok := field.Type.(*ast.StarExpr); ok && names == nil { names, field.Type = []string{"*"}, star.X }
			text += "{" + strings.Join(names, ", ") + ":" + outline(field.Type) + "}"
		}
		return text
	}
	return "other"
}
func main() {
	for _, path := range os.Args[1:] {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil { panic(err) }
		for _, declaration := range file.Decls {
			switch d := declaration.(type) {
			case *ast.FuncDecl:
				if d.Recv != nil { fmt.Println("method", d.Name, d.Type.Params.NumFields(), d.Type.Results.NumFields()) }
			case *ast.GenDecl:
				for index, spec := range d.Specs {
					switch s := spec.(type) {
					case *ast.ImportSpec: fmt.Println("import", strings.Trim(s.Path.Value, "\"`"))
					case *ast.TypeSpec: fmt.Println("type", s.Name, s.TypeParams.NumFields(), s.Assign.IsValid(), outline(s.Type))
					case *ast.ValueSpec:
						for _, name := range s.Names { if d.Tok == token.CONST { fmt.Println("const", name, index) } }
					}
				}
			}
		}
	}
}
)go";

constexpr std::string_view kUnusualSyntax = R"go(package p; import ("a"; . `b`; _ "c"); import
"d"
import ()
const ( A = iota; B ); const (); const
C, D float64 = 1.,
	0x1p-2
const E = 1.
const F, G = len([3]int{1, 2}), unsafe.Sizeof(x.y.z[1].(T)) &^ -+^'\''
const H = unsafe.Sizeof(func() int { return 1 })
type ( I int; J = I ); type (); type
K struct
{ A, b int; *E; p.F "tag"; G[int]; *p.H[a, b,] `tag`; I [2]int; J []int; K [n]G[int]; L (int); _ func(); }
type L map
[string]chan<- <-chan
int
type M p.
T /*
*/ type N[P any, Q, R interface{ ~int | ~[]P; m(a, b int, c ...string) (d error) },] = func(G[P], []Q) func()
type ( O [n]int; P [n * m]int; Q [len(x)]int; R [len([2]int{})]int; S [p.N]int; T [(n)]int; U [n - 1]int )
type ( V[P *C,] int; W[P *struct{}] int; X[P []int] int; Y[P ~int] int; Z[P ([]int)] int; Ä[P *C | ~D] int )
type ( a[P (C),] int; b[P <-chan int] int; c[P p.C] int; d[P *C, Q any] int; e [n * len(x)]int )
func (K) A() {}; func
(k *K) Generic[T any, U ~[]T](T, U) (a, b int) { _ = "}"; _ = '}' /* } */ }
func (n (*N[P, _, R])) B(f func(int), a [2]int, g G[int]) struct{ A int } { panic(`
}`) }
func (K) C(G[int], p.T, *K, ...int)
var x = map[string]struct{ A int }{"a": {1}}; func f[T any]() {}
)go";

std::string format_type_outline(const golang::TypeExpr& type) {
  constexpr std::array kKindNames = {"",    "pointer", "slice",     "array",
                                     "map", "struct",  "interface", "other"};
  std::string text = fmt::format("{}{}{}{}", kKindNames.at(std::to_underlying(type.kind)),
                                 type.qualifier, type.qualifier.empty() ? "" : ".", type.name);
  if (type.kind == golang::TypeExpr::Kind::Interface)
    return text + std::to_string(type.fields.size() + type.methods.size());
  for (const golang::TypeExpr& operand : type.operands)
    text += "<" + format_type_outline(operand) + ">";
  for (const golang::Field& field : type.fields) {
    const std::vector<std::string> names(field.names.begin(), field.names.end());
    text += fmt::format("{{{}:{}}}", field.is_embedded_pointer() ? "*" : join_strings(names),
                        format_type_outline(field.type));
  }
  return text;
}

// Returns one line for each import, type, constant, method and syntax error of `source`.
std::string format_outline(std::string_view source) {
  std::string outline;
  const auto append_lines = [&](const auto& parsed, const auto& format_line) {
    if (!parsed) {
      outline += fmt::format("error at {}\n", parsed.error().data() - source.data());
      return;
    }
    for (const auto& element : *parsed) outline += format_line(element) + "\n";
  };
  for (const golang::Declaration& declaration : golang::split_declarations(source)) {
    if (declaration.keyword == "import") {
      append_lines(parse_imports(declaration),
                   [](const golang::Import& import) { return "import " + import.path; });
    } else if (declaration.keyword == "type") {
      append_lines(parse_types(declaration, {}), [](const golang::TypeDecl& type) {
        return fmt::format("type {} {} {} {}", type.name, type.parameters.size(), type.is_alias,
                           format_type_outline(type.type));
      });
    } else if (declaration.keyword == "const") {
      append_lines(parse_constants(declaration), [](const golang::ConstantDecl& constant) {
        return fmt::format("const {} {}", constant.name, constant.iota);
      });
    } else if (!declaration.method_name.empty()) {
      append_lines(parse_method(declaration), [](const golang::MethodDecl& method) {
        return fmt::format("method {} {} {}", method.name, method.parameters.size(),
                           method.results.size());
      });
    }
  }
  return outline;
}

// CRDSMITH_GO_DIRECTORY selects other Go files, such as all of GOROOT/src.
TEST(GoParser, AgreesWithGoParser) {
  const TemporaryDirectory files;
  std::vector<std::string> paths = {
      files.write_file("unusual.txt", kUnusualSyntax),
      files.write_file("crlf.txt", replace_all(kUnusualSyntax, "\n", "\r\n"))};
  std::filesystem::path directory = get_environment_variable("CRDSMITH_GO_DIRECTORY");
  if (directory.empty()) directory = golang::GoEnvironment::detect_settings({}).root / "src/go";
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    if (entry.is_regular_file() && entry.path().extension() == ".go" &&
        !entry.path().string().contains("/testdata/"))
      paths.push_back(entry.path());
  }
  ASSERT_GT(paths.size(), 100);
  std::vector<std::string> command = {files.get_path("oracle")};
  run_program_or_throw(
      {"go", "build", "-o", command[0], files.write_file("oracle.go", kOutlineOracle)},
      {{"CGO_ENABLED", "0"}});
  command.append_range(paths);
  const std::string expected = run_program_or_throw(command);
  std::size_t offset = 0;
  for (const std::string& path : paths) {
    const std::string actual = format_outline(value_or_throw(read_file(path)));
    ASSERT_EQ(actual, expected.substr(offset, actual.size())) << path;
    offset += actual.size();
  }
  EXPECT_EQ(offset, expected.size());
}

TEST(GoParser, ReportsTheFirstUnexpectedToken) {
  for (const std::string marked :
       {"type T struct { A int @B int }", "type T map[int]@", "type T struct { A, @*B }",
        "type T int @int", "type @1 int", "const A = (1 + @)", "const A int@", "import (a @b)",
        "import @\"a", "func (a, b T) @M()", "type T [len@(x int"}) {
    EXPECT_EQ(format_outline(replace_all(marked, "@", "")),
              fmt::format("error at {}\n", marked.find('@')))
        << marked;
  }
}

TEST(GoParser, AcceptsDeepNestingWithoutStackOverflow) {
  constexpr std::size_t kDepth = 100'000;
  std::string sum = "const B = 1";
  for (std::size_t index = 0; index < kDepth; ++index) sum += "+1";
  const std::string opening(kDepth, '(');
  const std::string closing(kDepth, ')');
  EXPECT_EQ(format_outline(fmt::format("type T {0}int{1}\nconst A = {0}1{1}\n{2}\nconst C = {3}1",
                                       opening, closing, sum, std::string(kDepth, '^'))),
            "type T 0 false other\nconst A 0\nconst B 0\nconst C 0\n");
}

}  // namespace
}  // namespace crdsmith::testing
