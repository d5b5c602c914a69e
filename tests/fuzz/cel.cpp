#include "cel/eval/json.hpp"
#include "cel/program.hpp"
#include "encoding/json/json.hpp"
#include "fuzz/targets.hpp"
#include "k8s/formats/characters.hpp"
#include "k8s/formats/openapi.hpp"
#include "support/temporary_directory.hpp"

namespace crdsmith::fuzz {
namespace {

using cel::Datum;

constexpr std::string_view kSchema = R"(
type: object
properties:
  s: {type: string}
  i: {type: integer}
  r: {type: number}
  b: {type: boolean, nullable: true}
  a-b: {x-kubernetes-int-or-string: true}
  day: {type: string, format: date}
  time: {type: string, format: date-time}
  span: {type: string, format: duration}
  raw: {type: string, format: byte}
  ints: {type: array, items: {type: integer}}
  set: {type: array, items: {type: string}, x-kubernetes-list-type: set}
  keyed:
    type: array
    items: {type: object, properties: {k: {type: string}, v: {type: integer}}}
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [k]
  m: {type: object, additionalProperties: {type: string}}
  open: {type: object, x-kubernetes-preserve-unknown-fields: true})";

constexpr std::string_view kObject = R"(
{s: héllo wörld, i: 3, r: 1.5, b: true, a-b: 5%, day: "2024-02-29", time: "2024-02-29T12:00:00Z",
 span: 1h30m, raw: aGk=, ints: [3, 1, 2], set: [x, z], keyed: [{k: a, v: 1}, {k: b}], m: {a: b},
 open: {x: [1]}, metadata: {name: w}})";

void check_formats(std::string_view text) {
  for (const char* name :
       {"bsonobjectid", "cidr", "creditcard", "duration", "email", "hexcolor", "hostname", "ipv4",
        "ipv6", "isbn", "mac", "rgbcolor", "ssn", "uri", "uuid4"}) {
    formats::find_string_format(name)(text);
  }
  require_property(!formats::find_string_format("date")(text) || formats::parse_date(text),
                   "each valid date parses");
}

void check_result(const cel::Program& program, std::span<const Datum> values) {
  const cel::EvaluationResult evaluation = program.evaluate(values);
  require_property(evaluation.exceeds_limit || evaluation.cost <= cel::kCallCostLimit,
                   "the cost is bounded");
  require_property(!evaluation.exceeds_limit || evaluation.value.is_error(),
                   "a stopped rule is an error");
  const Result<Value> result = cel::to_value(evaluation.value);
  // Evaluating an expensive expression twice would slow the fuzzer.
  if (!result || evaluation.cost > 1000) return;
  require_property(is_json_round_trip_exact(*result), "a result is JSON");
  const cel::EvaluationResult second_evaluation = program.evaluate(values);
  require_property(second_evaluation.cost == evaluation.cost &&
                       cel::to_value(second_evaluation.value) == *result,
                   "evaluation is deterministic");
}

}  // namespace

// Input parts: an expression, members of `self` as JSON, and the value of its string fields.
void fuzz_cel(std::string_view input) {
  static const auto kNode = schema::Schema::compile_root(testing::from_yaml(kSchema));
  static const Value kOld = testing::from_yaml(kObject);
  static const cel::Type kType = cel::get_schema_type(kNode).value_or(cel::Type());
  static const std::array<cel::Variable, 2> kVariables = {{{"self", kType}, {"oldSelf", kType}}};
  // CEL validation rules and objects are parsed from YAML or JSON, which contain only UTF-8.
  if (!formats::is_utf8(input)) return;
  const auto [source, members, text] = split_input<3>(input);

  Value self = kOld;
  for (const auto& [key, value] : parse_json(members, "").value_or(Value()).members())
    self.ensure(key) = value;
  if (!text.empty()) {
    check_formats(text);
    for (const char* key : {"s", "day", "time", "span", "raw"}) self.ensure(key) = text;
  }

  const auto program = cel::Program::compile(source, kVariables);
  if (!program)
    return require_property(formats::is_utf8(program.error().message), "a message is UTF-8");
  const cel::Arena arena;
  check_result(*program,
               std::array{Datum::wrap_value(self, kNode), Datum::wrap_value(kOld, kNode)});
}

}  // namespace crdsmith::fuzz
