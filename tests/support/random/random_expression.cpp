#include "support/random/random_expression.hpp"

#include <map>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace crdsmith::testing {
namespace {

using Choices = std::vector<std::string_view>;

// The productions of one type. `$x` is a placeholder for an expression of the type x.
struct ExpressionGrammar {
  Choices leaves;
  Choices branches;
};

const std::map<char, ExpressionGrammar>& get_grammars() {
  static const std::map<char, ExpressionGrammar> kGrammars = {
      {'b',
       {{"true", "false", "self.flag", "has(self.count)", "has(self.inner.name)",
         "has(self.labels.a)", "has(self.note)", "self.set == self.list", "self.list == self.set",
         "self.ports == self.ports", "self.inner == self.inner", "self.inner != null",
         "has(self.__if__)", "type(self.either) == int"},
        {"!($b)",
         "($b && $b)",
         "($b || $b || $b)",
         "($b ? $b : $b)",
         "($i < $i)",
         "($i >= $d)",
         "($u <= $i)",
         "($d > $d)",
         "($s < $s)",
         "($i == $i)",
         "($s != $s)",
         "($l == $l)",
         "($m == $m)",
         "($y == $y)",
         "($y < $y)",
         "($o == $o)",
         "($t < $t)",
         "($e <= $e)",
         "($i in $l)",
         "($s in $m)",
         "($s in ['a', 'b'])",
         "($y in $l)",
         "$l.all(x, x < $i)",
         "$l.exists(x, x == $i || $b)",
         "$l.exists_one(x, x > $i)",
         "$l.all(i, v, i <= v)",
         "$m.all(k, v, v > 0 && k != $s)",
         "$m.existsOne(k, v, v == 1)",
         "$o.hasValue()",
         "self.ports.exists(p, has(p.port) && p.port == $i)",
         "$s.matches('^a+b?$')",
         "$s.matches($s)",
         "(type($y) == string)"}}},
      {'i',
       {{"0", "1", "-2", "0x10", "9223372036854775807", "-9223372036854775808", "self.count",
         "self.a__dash__b", "self.namespace", "self.ports[0].port", "self.labels.a"},
        {"($i + $i)", "($i - $i)", "($i * $i)", "($i / $i)", "($i % $i)", "-($i)", "size($s)",
         "$l.size()", "size($m)", "$l[$i]", "$m[$s]", "$o.orValue($i)", "$o.value()",
         "($b ? $i : $i)", "size($s.findAll('a*'))", "int($y)"}}},
      {'u',
       {{"0u", "3u", "18446744073709551615u"},
        {"($u + $u)", "($u - $u)", "($u * $u)", "($u / $u)", "($u % $u)"}}},
      {'d',
       {{"0.0", "1.5", "-1e3", "self.ratio"},
        {"($d + $d)", "($d * $d)", "($d / $d)", "-($d)", "double($i)"}}},
      {'s',
       {{"''", "'a'", "\"\\u00e9\\n\"", "r'\\d'", "'''a'b'''", "self.text", "self.note",
         "self.inner.name"},
        {"($s + $s)", "($b ? $s : $s)", "$s.find('[ab]+')", "self.?inner.name.orValue($s)"}}},
      {'l',
       {{"[]", "[1, 2]", "self.list", "self.set"},
        {"[$i, $i]", "[?$o.or($o), 1]", "($l + $l)", "$l.map(x, x + $i)", "$l.map(x, x > 0, 1)",
         "$l.filter(x, x != $i)", "$l.transformList(i, v, i * v)", "optional.unwrap([$o, $o])"}}},
      {'m',
       {{"{}", "{'a': 1}", "self.labels"},
        {"{$s: $i}", "{?'a': $o.or($o), 'b': 2}", "$m.transformMap(k, v, v + 1)",
         "$l.transformMapEntry(i, v, {string(v): i})"}}},
      {'o',
       {{"optional.none()", "self.?count", "self.labels[?'a']", "self.?ports[0].port",
         "self.list[?1]"},
        {"optional.of($i)", "optional.ofNonZeroValue($i)", "$o.or($o)", "$o.optMap(x, x + 1)",
         "$o.optFlatMap(x, $o)", "$l.first()", "$l.last()", "$m[?$s]"}}},
      {'y',
       {{"self.either", "dyn(1)", "dyn(null)"},
        {"dyn($i)", "dyn($d)", "dyn($s)", "dyn($l)", "($y + $y)"}}},
      {'t', {{"self.at", "timestamp('9999-12-31T23:59:59Z')"}, {"($t + $e)", "($t - $e)"}}},
      {'e', {{"self.wait", "duration('90m')"}, {"($e + $e)", "($e - $e)", "($t - $t)"}}},
  };
  return kGrammars;
}

std::string_view pick_random_production(const Choices& choices, std::mt19937& engine) {
  return choices[engine() % choices.size()];
}

std::string expand_placeholder(char name, int depth, std::mt19937& engine) {
  if (engine() % 40 == 0)
    name = std::next(get_grammars().begin(), static_cast<int>(engine() % get_grammars().size()))
               ->first;
  const ExpressionGrammar& grammar = get_grammars().at(name);
  const bool is_leaf = depth == 0 || (depth < 3 && engine() % 3 == 0);
  const std::string_view pattern =
      pick_random_production(is_leaf ? grammar.leaves : grammar.branches, engine);
  std::string text;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_placeholder = pattern[i] == '$' && get_grammars().contains(pattern[i + 1]);
    text += is_placeholder ? expand_placeholder(pattern[++i], depth - 1, engine)
                           : std::string(1, pattern[i]);
  }
  return text;
}

}  // namespace

const char* const kExpressionFields = R"(
    flag: {type: boolean}, count: {type: integer}, a-b: {type: integer}, namespace: {type: integer},
    if: {type: integer}, ratio: {type: number}, text: {type: string, maxLength: 9},
    note: {type: string, maxLength: 9, nullable: true}, either: {x-kubernetes-int-or-string: true, maxLength: 9},
    at: {type: string, format: date-time}, wait: {type: string, format: duration},
    inner: {type: object, properties: {name: {type: string, maxLength: 9}}},
    list: {type: array, maxItems: 5, items: {type: integer}},
    set: {type: array, maxItems: 5, items: {type: integer}, x-kubernetes-list-type: set},
    labels: {type: object, maxProperties: 5, additionalProperties: {type: integer}},
    ports: {type: array, maxItems: 5, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
      items: {type: object, required: [name], properties: {name: {type: string}, port: {type: integer}}}})";

std::string make_random_expression(std::mt19937& engine) {
  return expand_placeholder('b', 3, engine);
}

std::string make_random_expression_input(std::mt19937& engine) {
  const std::map<std::string, Choices> values = {
      {"flag", {"true", "false"}},
      {"count", {"0", "1", "7"}},
      {"a-b", {"2"}},
      {"namespace", {"-1"}},
      {"if", {"1"}},
      {"ratio", {"2", "0.5"}},
      {"text", {"''", "aab", "é"}},
      {"note", {"null", "a"}},
      {"either", {"1", "a"}},
      {"at", {"'2020-02-29T12:00:00.5+01:00'"}},
      {"wait", {"1h", "0s"}},
      {"inner", {"{}", "{name: b}"}},
      {"list", {"[]", "[2, 1]", "[1, 1, 0]"}},
      {"set", {"[]", "[1, 2]"}},
      {"labels", {"{}", "{a: 1}", "{b: 0}"}},
      {"ports", {"[]", "[{name: a, port: 1}, {name: b}]"}}};
  std::vector<std::string> members;
  for (const auto& [key, choices] : values) {
    if (engine() % 8 != 0)
      members.push_back(key + ": " + std::string(pick_random_production(choices, engine)));
  }
  return "{" + join_strings(members) + "}";
}

}  // namespace crdsmith::testing
