#include <fmt/format.h>
#include "cel/library/string_format.hpp"
#include "cel/program.hpp"
#include "e2e/cluster_test.hpp"
#include "encoding/json/json.hpp"
#include "k8s/formats/openapi.hpp"
#include "k8s/formats/pattern.hpp"
#include "k8s/release_changes.hpp"
#include "support/random/text_mutation.hpp"
#include "validation/crd/crd_check.hpp"

namespace crdsmith::testing {
namespace {

constexpr const char* kCelLibraryFields = R"(
    s: {type: string, maxLength: 99}, t: {type: string, maxLength: 99}, i: {type: integer}, j: {type: integer},
    ints: {type: array, maxItems: 9, items: {type: integer}}, words: {type: array, maxItems: 9, items: {type: string, maxLength: 99}},
    date-time: {type: string, format: date-time}, date: {type: string, format: date},
    duration: {type: string, format: duration}, byte: {type: string, format: byte, maxLength: 99},
    coarse: {type: array, maxItems: 999, items: {type: integer}}, fine: {type: array, maxItems: 5000, items: {type: integer}})";

// In expressions, $s and $t are strings, $i and $j are small integers, and $ints and $words are
// short lists. CRDSMITH_SEED sets the seed of their values.
class CelLibraries : public ClusterTest {
 protected:
  Value make_crd_with_rules(const std::vector<std::string>& rules) const {
    Value crd = widgets_.build_crd({{"v1", kCelLibraryFields}}, "v1");
    Value& spec = get_root_schema(crd).ensure("properties").ensure("spec");
    for (const std::string& rule : rules) {
      Value& list = spec.ensure("x-kubernetes-validations");
      list.append(Value::map({{"rule", rule}, {"message", std::to_string(list.items().size())}}));
    }
    return crd;
  }

  // Installs one CEL validation rule for each of `expressions`. In `rule_template`, {1} is the
  // expression and {0} is its index. Removes the expressions that the server's release does not
  // accept, after confirming that the server rejects them.
  std::vector<cel::Program> install_rules(std::vector<std::string>& expressions,
                                          std::string_view rule_template) const {
    const cel::Variable self{"self", cel::get_schema_type(spec_).value_or(cel::Type())};
    std::vector<std::string> rules;
    std::vector<cel::Program> programs;
    for (const std::string& expression : std::exchange(expressions, {})) {
      const std::string rule = fmt::format(fmt::runtime(rule_template), rules.size(),
                                           replace_all(expression, "$", "self."));
      if (const Value crd = make_crd_with_rules({rule});
          !validation::check_crd(schema::Crd(crd), server_version_).empty()) {
        EXPECT_LT(server_version_, k8s::kNewestVersion) << expression;
        EXPECT_FALSE(
            get_server_errors("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd)
                .empty())
            << expression;
        continue;
      }
      expressions.push_back(expression);
      rules.push_back(rule);
      programs.push_back(
          value_or_throw(cel::Program::compile(rule, {&self, 1}, {server_version_})));
    }
    widgets_.install_crd(make_crd_with_rules(rules));
    return programs;
  }

  std::vector<std::string> get_server_errors(const std::string& path, const Value& object) const {
    const auto reply = value_or_throw(plane_.get_admin_client().send_request(
        {"POST", path, {{"dryRun", "All"}}, to_json(object)}));
    std::vector<std::string> messages;
    for (const Value& cause : reply.body["details"]["causes"].items()) {
      messages.push_back(cause["message"].text());
    }
    return messages;
  }

  std::vector<std::string> get_server_errors(const Value& spec) const {
    Value object = widgets_.build_object("v1", "w", "{}");
    object.ensure("spec") = spec;
    return get_server_errors(widgets_.get_resource("v1").format_path("default"), object);
  }

  cel::EvaluationResult evaluate_program(const cel::Program& program, const Value& spec) const {
    const cel::Datum self = cel::Datum::wrap_value(spec, spec_);
    return program.evaluate({&self, 1});
  }

  Value make_input(const std::string& s, const std::vector<std::string>& others) {
    const auto number = [&] { return static_cast<int>(engine_() % 9) - 2; };
    const auto other = [&] { return others[engine_() % others.size()]; };
    Value spec = Value::map({{"s", s},
                             {"t", other()},
                             {"i", number()},
                             {"j", number()},
                             {"ints", Value::list()},
                             {"words", Value::list()}});
    for (int remaining_count = number(); remaining_count > 0; --remaining_count) {
      spec.ensure("ints").append(number());
      spec.ensure("words").append(other());
    }
    return spec;
  }

  // Each CEL validation rule uses the value of its expression as a missing map key, so that the API
  // server's error contains the value.
  void expect_same_results_as_server(std::vector<std::string> expressions,
                                     const std::vector<Value>& inputs) const {
    const auto programs = install_rules(expressions, "{{'none': true}}['%s'.format([[{1}]])]");
    for (const Value& spec : inputs) {
      const std::vector<std::string> server_result = get_server_errors(spec);
      ASSERT_EQ(server_result.size(), programs.size()) << join_strings(server_result);
      for (std::size_t i = 0; i < programs.size(); ++i) {
        const cel::Arena arena;
        const std::string local_result(evaluate_program(programs[i], spec).value.get_text());
        // Before Kubernetes 1.33, the API server treats a percent sign in an error message as a
        // format verb.
        if (server_version_.minor < 33 && server_result[i].contains("%!")) continue;
        // Go's parsers return more detailed error messages for a stored value than crdsmith does.
        const std::string end = local_result.starts_with("Invalid ") ? "" : " evaluating rule";
        EXPECT_THAT(server_result[i], HasSubstr(local_result.starts_with("no such overload")
                                                    ? ": 'no such overload"
                                                    : fmt::format(": {}{}", local_result, end)))
            << expressions[i] << " on " << to_json(spec);
      }
    }
  }

  // $s is a mutation of one of `examples`. $t is one of `others`, or of `examples` if `others` is
  // empty.
  void expect_same_results_as_server(const std::vector<std::string>& expressions,
                                     const std::vector<std::string>& examples,
                                     const std::vector<std::string>& others = {}) {
    static const auto kHugeExponent =
        value_or_throw(formats::Pattern::compile(R"(^[-+.\d]*[eE][-+]?\d{4})"));
    std::vector<Value> inputs;
    for (const std::string& text : mutate_examples(examples, 250, engine_)) {
      // The API server takes minutes to expand a quantity such as 1e99999999.
      if (kHugeExponent.has_match(text)) continue;
      inputs.push_back(make_input(text, others.empty() ? examples : others));
    }
    expect_same_results_as_server(expressions, inputs);
  }

  const k8s::KubernetesVersion server_version_ = get_server_version();
  std::mt19937 engine_{
      parse_number<unsigned>(get_environment_variable("CRDSMITH_SEED")).value_or(1)};
  const schema::Schema spec_ =
      *schema::Crd(make_crd_with_rules({})).build_schema("v1").find_member("spec");
};

TEST_F(CelLibraries, Conversions) {
  expect_same_results_as_server(
      {"int($s)", "uint($s)", "string(double($s))", "bool($s)", "int(double($s))",
       "uint(double($s))", "uint(int($s))", "int(uint($s))", "double(uint($s))", "bytes($s)",
       "string(bytes($s) + b'\\xff')", "timestamp(int($s))", "string(dyn($i))",
       "'%f %.0f %.2f'.format([double($s), double($s), double($s)])",
       "'%e|%.20e'.format([double($s), double($s)])",
       "'%x %X %o %b %d'.format([int($s), uint($s), int($s), int($s), int($s)])"},
      {"0",
       "-1",
       "+17",
       "100000",
       "1000000",
       "1234567.125",
       "0.0001",
       "2.5e-5",
       "1e21",
       "1e309",
       "1e-400",
       "0x1.8p1",
       "1_0",
       "9223372036854775807",
       "-9223372036854775808",
       "18446744073709551615",
       "253402300799",
       "-62135596800",
       "true",
       "F",
       "NaN",
       "-inf",
       "Infinity",
       "-0",
       ".5",
       "-0.001"});
}

TEST_F(CelLibraries, Durations) {
  expect_same_results_as_server(
      {"int(duration($s))", "duration($s)", "duration($s).getHours()", "duration($s).getMinutes()",
       "duration($s).getSeconds()", "duration($s).getMilliseconds()",
       "[duration($s), duration($t)].sum()"},
      {"0", "1h30m", "-1.5h", "+.5s", "1.s", "1µs2μs3us4ns", "100ms", "2562047h47m16.854775807s",
       "-9223372036854775808ns", "0.3333333333333333333333h"});
}

TEST_F(CelLibraries, Timestamps) {
  std::vector<std::string> expressions = {"timestamp($s)", "int(timestamp($s))"};
  for (const char* part : {"FullYear", "Month", "Date", "DayOfMonth", "DayOfYear", "DayOfWeek",
                           "Hours", "Minutes", "Seconds", "Milliseconds"}) {
    expressions.push_back(fmt::format("[timestamp($s).get{0}(), timestamp($s).get{0}($t)]", part));
  }
  expect_same_results_as_server(
      expressions,
      {"2024-02-29T23:59:59Z", "2021-03-14T09:59:59.999999999999Z", "2021-11-07T1:30:00,5-08:00",
       "0001-01-01T00:00:00+00:01", "9999-12-31T23:59:59Z", "1969-12-31T23:59:59.12+24:60"},
      {"", "UTC", "America/Los_Angeles", "Asia/Kathmandu", "Australia/Lord_Howe", "Europe/Dublin",
       "+05:30", "-00:45", "1:2", "99:99", "a:1", "1:", "Mars/Base", "../UTC"});
}

TEST_F(CelLibraries, StoredFormats) {
  const std::map<std::string, std::vector<std::string>> examples = {
      {"byte", {"aGk=", "aA==", "aGVsbG8h", "a+/9"}},
      {"date", {"2024-02-29", "0001-01-01"}},
      {"date-time",
       {"2020-01-01T00:00:00.120+01:00", "2020-01-01t00:00:00z", "2020-01-01T10:00:00,5Z"}},
      {"duration", {"1h30m", "3 days 2 hrs", "-2wk", "1.5 Seconds", "5 µs", "99999999 weeks"}}};
  std::vector<Value> inputs;
  for (const auto& [format, samples] : examples) {
    for (const std::string& text : mutate_examples(samples, 100, engine_)) {
      if (formats::find_string_format(format)(text)) inputs.push_back(Value::map({{format, text}}));
    }
  }
  expect_same_results_as_server(
      {"'%x'.format([$byte])", "$date", "$date__dash__time", "int($duration)"}, inputs);
}

TEST_F(CelLibraries, Strings) {
  expect_same_results_as_server(
      {"$s.contains($t)",
       "$s.startsWith($t)",
       "$s.endsWith($t)",
       "$s.charAt($i)",
       "$s.indexOf($t)",
       "$s.indexOf($t, $i)",
       "$s.lastIndexOf($t)",
       "$s.lastIndexOf($t, $i)",
       "$s.lowerAscii()",
       "$s.upperAscii()",
       "$s.trim()",
       "$s.replace($t, '<>')",
       "$s.replace($t, '', $i)",
       "$s.replace($t, '.', $i)",
       "$s.split($t)",
       "$s.split($t, $i)",
       "$s.substring($i)",
       "$s.substring($i, $j)",
       "strings.quote($s)",
       "$words.join()",
       "$words.join($t)"},
      {"", "a", "aaa", "abéab", "É☃😀a", " \t\u00a0a b\u2003\u0085", "\"\\\a\v\x01\u200b\x7f"},
      {"", "a", "aa", "ab", "é", " "});
}

TEST_F(CelLibraries, Interpolation) {
  expect_same_results_as_server(
      {"$s.format([$i, $t])", "$s.format([$t, 1.5])", "$s.format([-1234.5678, $i > 0])",
       "$s.format([b'ab', 7u])", "$s.format([null, type($i)])",
       "$s.format([[$t, 1.0, b'a', null, duration('1s'), timestamp(0), [1u], double('NaN')]])",
       "$s.format([{$t: $ints, 2: {}, true: int}])", "$s.format([optional.of(1)])",
       "$s.format([[url('/')]])", "$s.format([b'\\xff'])", "$s.format([])"},
      {"%s", "%s and %s", "%d%%", "%f", "%.1f %b", "%e", "%x%X", "%o", "%b", "%.3s", "%"},
      {"a\"é", "NaN", "-Infinity", ""});
}

TEST_F(CelLibraries, ListsAndSets) {
  expect_same_results_as_server({"$ints.isSorted()",
                                 "$words.isSorted()",
                                 "$ints.sum()",
                                 "$ints.min()",
                                 "$ints.max()",
                                 "$words.min()",
                                 "$words.max()",
                                 "$ints.indexOf($i)",
                                 "$ints.lastIndexOf($i)",
                                 "$words.indexOf($s)",
                                 "[9223372036854775807, $i].sum()",
                                 "[18446744073709551615u, uint($i)].sum()",
                                 "$ints.map(x, double(x) / 2.0).sum()",
                                 "[1.0, 0.0 / double($i), 0.5].min()",
                                 "[1.0, 0.0 / double($i), 0.5].isSorted()",
                                 "[dyn($i), dyn(2.5), dyn(3u)].max()",
                                 "[dyn($i), dyn(2.5)].sum()",
                                 "[dyn(1.0), dyn(2u)].indexOf($i)",
                                 "[$i > 0, $j > 0].isSorted()",
                                 "sets.contains($ints, [$i, $j])",
                                 "sets.contains([$i], $ints)",
                                 "sets.intersects($words, [$s])",
                                 "sets.equivalent($ints, [$i, $j, $i])",
                                 "sets.contains([dyn(1.0), dyn(2u)], [dyn($i)])"},
                                {"", "a", "B", "é"});
}

TEST_F(CelLibraries, ListExtensions) {
  expect_same_results_as_server(
      {"$ints.sort()", "$words.sort()", "$ints.sortBy(x, x * x * 10 + x)", "$ints.distinct()",
       "$words.reverse()", "$ints.slice($i, $j)", "[$ints, [$i]].flatten()",
       "[[$ints], [[$j]]].flatten(2)", "$i < 0 ? lists.range(-1) : lists.range(3)",
       "[dyn($i), dyn($s)].sort()", "$ints.includes($i)", "$s.includes($t)",
       "$words.first().orValue('')", "[$ints[?0], $ints[?3]].unwrapOpt()"},
      {"", "a", "B", "é"});
}

TEST_F(CelLibraries, Urls) {
  expect_same_results_as_server(
      {"isURL($s)", "url($s).getScheme()", "url($s).getHost()", "url($s).getHostname()",
       "url($s).getPort()", "url($s).getEscapedPath()", "url($s).getQuery()", "url($s) == url($t)",
       "type(url($s))"},
      {"*", "/a b/%2f", "HTTPS://u:p%40@example.com:80/a%2Fb?x=1&x=2&y=a+b%20&z#frag",
       "http://[fe80::1%25en0]:1/", "http://[::1]", "mailto:a@b?s=;", "//a/b", "///a", "file:/a",
       "file:///a", "http://é%c3%a9:/é(", "/a?#%zz", "a:", "a://", "http://x[::1]"});
}

TEST_F(CelLibraries, Addresses) {
  expect_same_results_as_server(
      {"isIP($s)", "string(ip($s))", "ip.isCanonical($s)", "ip($s).family()", "ip($s) == ip('::1')",
       "[ip($s).isUnspecified(), ip($s).isLoopback(), ip($s).isGlobalUnicast()]",
       "[ip($s).isLinkLocalUnicast(), ip($s).isLinkLocalMulticast()]", "cidr($t).containsIP($s)",
       "cidr($t).containsIP(ip($s))"},
      {"0.0.0.0", "127.0.0.1", "169.254.1.1", "224.0.0.9", "255.255.255.255", "10.1.2.3",
       "::", "::1", "fe80::1%a", "febf::", "ff12::1", "2001:DB8:0:0:1:0:0:1", "1:0:2:3:4:5:6:7",
       "::ffff:1.2.3.4", "1:2:3:4:5:6:1.2.3.4", "1:2:3:4:5:6:7::"},
      {"0.0.0.0/0", "10.1.2.9/23", "::/0", "2001:db8::/33", "::1/128"});
}

TEST_F(CelLibraries, Networks) {
  expect_same_results_as_server(
      {"isCIDR($s)", "string(cidr($s))", "string(cidr($s).masked())", "string(cidr($s).ip())",
       "cidr($s).prefixLength()", "cidr($t).containsCIDR($s)", "cidr($s).containsCIDR(cidr($t))",
       "cidr($s) == cidr($s).masked()"},
      {"0.0.0.0/0", "10.1.2.3/8", "10.1.0.0/17", "10.1.2.3/32", "::/0", "2001:db8::1/64", "::1/128",
       "::ffff:1.2.3.4/120", "fe80::%a/10"});
}

TEST_F(CelLibraries, Quantities) {
  expect_same_results_as_server(
      {"isQuantity($s)", "sign(quantity($s))", "quantity($s).isInteger()",
       "quantity($s).asInteger()", "string(quantity($s).asApproximateFloat())",
       "quantity($s).compareTo(quantity($t))", "quantity($s) == quantity($t)",
       "quantity($s).isLessThan(quantity($t))", "quantity($s).isGreaterThan(quantity($t))",
       "quantity($s).add(quantity($t)).asInteger()", "quantity($s).sub($i).asInteger()",
       "string(quantity($s).sub(quantity($t)).asApproximateFloat())",
       "sets.contains([quantity($s).add(0)], [quantity($s)])",
       "quantity($s).add(0) == quantity($s)"},
      {"0", "1", "-1.5", "1000m", "1k", "+2Ki", "1.5Gi", "100Ti", "8Ei", "9E", "0.1n", "1e3",
       "1E-9", ".", "Pi", "007u", "999999999999999999", "9223372036854775807", "0.0000000001"});
}

TEST_F(CelLibraries, Versions) {
  expect_same_results_as_server(
      {"isSemver($s)", "isSemver($s, true)",
       "[semver($s).major(), semver($s).minor(), semver($s).patch()]",
       "semver($s, true).compareTo(semver($t, true))", "semver($s, false).isLessThan(semver($t))",
       "semver($s).isGreaterThan(semver($t))", "semver($s) == semver($t)"},
      {"1.0.0", "1.0.0-alpha", "1.0.0-alpha.1", "1.0.0-2.a-b", "1.0.0-10", "1.0.0+b.01",
       "1.10.0-rc+1", "v1", "01.02", "1.0.00-a", "18446744073709551615.0.0"});
}

TEST_F(CelLibraries, NamedFormats) {
  std::vector<std::string> expressions = {"format.named($s).hasValue()",
                                          "format.uri() == format.named($s).value()"};
  for (const char* name : {"dns1123Label", "dns1123Subdomain", "dns1035Label", "dns1123LabelPrefix",
                           "dns1123SubdomainPrefix", "dns1035LabelPrefix", "qualifiedName",
                           "labelValue", "uri", "uuid", "byte", "date", "datetime"}) {
    expressions.push_back(fmt::format("format.{}().validate($s).orValue([])", name));
  }
  expect_same_results_as_server(
      expressions,
      {"", "uri", "labelValue", "a-", "_-", "1.b-c", "a.b/C_d", "/a", "a/b/c", std::string(63, 'a'),
       "aGk=", "a8098c1a-f86e-31da-bd1a-00112444be1e", "2020-01-01", "2020-01-01T00:00:00Z"});
}

TEST_F(CelLibraries, RefusesTheFormatLiteralsThatTheServerRefuses) {
  for (const char* text :
       {"%s", "%d", "%.2f", "%e", "%b", "%x", "%o", "%s%s", "", "%", "%.", "%.f", "%z"}) {
    for (const std::string argument : {"1", "'a'", "1.5", "true", "null", "[1]", "dyn(1)",
                                       "duration('1s')", "optional.of(1)", "url('/')"}) {
      const cel::Type type = value_or_throw(cel::Program::compile(argument, {})).get_result_type();
      const auto error = k8s::has_change(server_version_, k8s::Change::CelFormatLiteralCheck)
                             ? cel::check_format_string(text, {&type, 1})
                             : std::nullopt;
      const std::string server_result = join_strings(get_server_errors(
          "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
          make_crd_with_rules({fmt::format("'{}'.format([{}]) == ''", text, argument)})));
      EXPECT_TRUE(error ? server_result.contains(": " + error->message + "\n")
                        : server_result.empty())
          << text << " " << argument << ": " << server_result << " / "
          << (error ? error->message : "");
    }
  }
}

// Padding raises the cost of each CEL validation rule, as crdsmith computes it, to exactly the
// limit and then to the limit plus one.
TEST_F(CelLibraries, ComputeTheSameCostAsTheServer) {
  std::vector<std::string> expressions = {"$s.contains($t)",
                                          "matches($s, $t)",
                                          "dyn(optional.of($s)) != $s",
                                          "dyn(ip($t)) != $s",
                                          "$words.sort()",
                                          "$words.sortBy(x, size(x))",
                                          "$ints.distinct()",
                                          "[$ints, $ints].flatten()",
                                          "$ints.slice(1, 3).reverse()",
                                          "lists.range(5)",
                                          "$words.includes($t)",
                                          "($s + $s + 'abcd').contains($s + $s + 'abcd')",
                                          "$s.startsWith($t)",
                                          "$s.endsWith($t)",
                                          "$s.charAt(1)",
                                          "$s.indexOf($t)",
                                          "$s.lastIndexOf($t, 1)",
                                          "$s.lowerAscii()",
                                          "$s.substring(1)",
                                          "$s.trim()",
                                          "$s.replace($t, 'a')",
                                          "$s.split('é')",
                                          "$words.join($t)",
                                          "strings.quote($s)",
                                          "$s.format([])",
                                          "string(bytes($s))",
                                          "$words.isSorted()",
                                          "$words.max()",
                                          "$ints.sum()",
                                          "[{$s: $ints}].indexOf({})",
                                          "sets.contains($ints, $ints)",
                                          "sets.equivalent($ints, $ints)",
                                          "isURL($s)",
                                          "url($s).getQuery()",
                                          "url($s) == url($s)",
                                          "isIP($s)",
                                          "isCIDR($s)",
                                          "ip($t).family()",
                                          "ip($t) == ip($t)",

                                          "ip.isCanonical($t)",
                                          "cidr($t + '/100').containsIP($t)",
                                          "cidr($t + '/100').containsIP(ip($t))",
                                          "cidr($t + '/100').containsCIDR($t + '/120')",
                                          "cidr($t + '/0') == cidr($t + '/0')",
                                          "string(cidr($t + '/9').ip())",
                                          "isQuantity($s)",
                                          "quantity('100000000000m').add(1)",
                                          "isSemver($s, true)",
                                          "semver('1.0.0-alpha.beta').major()",
                                          "format.uri().validate($s)",
                                          "format.uuid().validate($s)",
                                          "format.date().validate($s)",
                                          "format.named('labelValue').value().validate($s)",
                                          "timestamp($i).getHours('UTC')"};
  const auto programs =
      install_rules(expressions,
                    "self.i != {0} || size([{1}]) > 0 && sets.intersects(self.coarse, "
                    "self.coarse) && 0 in self.fine");
  const auto make_zeros = [](std::uint64_t count) {
    return Value::list(std::vector<Value>(count, 0));
  };
  Value spec = from_yaml(
      "{s: /éééééééééééééééééééééééééé?a=1&b=2, t: '2001:db8::1:2:3', ints: [1, 2, 3], words: [a, "
      "ééééééé, abcdefghijklmnopqrstu]}");
  spec.ensure("coarse") = make_zeros(998);
  for (std::size_t i = 0; i < programs.size(); ++i) {
    spec.ensure("i") = i;
    spec.ensure("fine") = make_zeros(1);
    const cel::Arena arena;
    const std::uint64_t remaining_cost =
        cel::kCallCostLimit - evaluate_program(programs[i], spec).cost;
    for (const std::uint64_t excess : {0, 1}) {
      spec.ensure("fine") = make_zeros(1 + remaining_cost + excess);
      const std::string server_result = join_strings(get_server_errors(spec));
      EXPECT_TRUE(excess == 0 ? server_result.empty()
                              : server_result.contains("cost limit exceeded"))
          << expressions[i] << ": " << server_result.substr(0, 200);
    }
  }
}

}  // namespace
}  // namespace crdsmith::testing
