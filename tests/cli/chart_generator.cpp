#include "chart_generator.hpp"

#include <fmt/format.h>

#include <functional>
#include <utility>
#include <vector>

#include "support/random/random.hpp"

namespace crdsmith::testing {
namespace {

class TemplateGenerator {
 public:
  explicit TemplateGenerator(std::uint32_t seed) : seed_(seed), random_(seed) {}

  RandomTemplate generate_template() && {
    const bool is_optional = random_.draw_boolean_with_odds(4);
    if (is_optional) add_line(0, "{{- if or .Values.a .Values.b }}");
    add_line(0, "apiVersion: example.com/v1" + make_trailing_comment());
    add_line(0, "kind: Gadget");
    add_line(0, "metadata:");
    add_line(step_, fmt::format("name: g{}", seed_));
    if (random_.draw_boolean_with_odds(3))
      add_line(step_,
               fmt::format(R"(labels: {{{{- include "labels" . | nindent {} }}}})", 2 * step_));
    add_line(0, "spec:" + make_trailing_comment());
    add_spec();
    if (is_optional) add_line(0, "{{- end }}");
    if (random_.draw_boolean_with_odds(6)) result_.text = replace_all(result_.text, "\n", "\r\n");
    return std::move(result_);
  }

 private:
  using Writer = std::function<void()>;

  void add_line(std::size_t indent, const std::string& text) {
    result_.text.append(indent, ' ').append(text).append("\n");
  }

  std::string make_comment(std::string_view open, std::string_view close) {
    return result_.comments.emplace_back(
        fmt::format("{}ticket-{}: - x.{}", open, result_.comments.size(), close));
  }

  std::string make_trailing_comment() {
    return random_.draw_boolean_with_odds(4) ? " " + make_comment("# ", "") : "";
  }

  void add_control_action(std::size_t indent, const std::string& action) {
    add_line(random_.draw_boolean_with_odds(5) ? 0 : indent,
             (random_.draw_boolean_with_odds(6) ? "{{ " : "{{- ") + action + " }}");
  }

  std::string make_condition() {
    return "if " + random_.pick_text({"$.Values.a", "$.Values.b", "$.Values.c", "not $.Values.a"});
  }

  // Calls `write` to emit a YAML entry unconditionally, in an `if` block, or in both branches of an
  // `if`/`else` block.
  void add_entry(std::size_t indent, const Writer& write) {
    if (random_.draw_boolean_with_odds(5)) add_line(indent, make_comment("# ", ""));
    if (random_.draw_boolean_with_odds(12)) add_line(indent, make_comment("{{- /* ", " */}}"));
    if (!random_.draw_boolean_with_odds(3)) return write();
    add_control_action(indent, make_condition());
    write();
    if (random_.draw_boolean_with_odds(4)) {
      add_control_action(indent, "else");
      write();
    }
    add_control_action(indent, "end");
  }

  std::string make_string() {
    return random_.pick_text(
        {"red", "'it''s'", "{{ $.Values.text }}", "{{ $.Values.text | quote }}",
         R"("hi {{ $.Release.Name }}")", R"({{ printf "%s}}" $.Values.text }})",
         "{{ if $.Values.b }}x{{ else }}z{{ end }}", R"({{ include "name" $ }})",
         R"({{ include "lines" $ | quote }})", "a^^^^b", R"('{{ "{{" }} $labels.job }}')"});
  }

  void add_string(std::size_t indent, const std::string& key) {
    add_entry(indent, [&] {
      if (random_.draw_boolean_with_odds(8)) {
        add_control_action(indent, "with $.Values.text");
        add_line(indent, key + ": {{ . }}" + make_trailing_comment());
        add_control_action(indent, "end");
      } else if (random_.draw_boolean_with_odds(8)) {
        add_line(indent, key + ": |-");
        add_line(indent + step_, "first # text");
        add_line(indent + step_, "{{ $.Values.text }} last");
      } else {
        add_line(indent, key + ": " + make_string() + make_trailing_comment());
      }
    });
  }

  // Writes `key` with the map or list `name` from the chart's values.
  void add_templated_collection(std::size_t indent, const std::string& key,
                                const std::string& name) {
    const std::size_t inner = indent + step_;
    const std::size_t form = random_.pick_random_index(3);
    if (form == 0)
      return add_line(
          indent, fmt::format("{}: {{{{- toYaml $.Values.{} | nindent {} }}}}", key, name, inner));
    add_line(indent, key + ":");
    add_line(form == 1 ? inner : 0,
             fmt::format("{{{{{} toYaml $.Values.{} | {} {} }}}}", form == 1 ? "-" : "", name,
                         form == 1 ? "nindent" : "indent", inner));
  }

  // Writes the string field `key` with a template action whose output contains line breaks or
  // indentation.
  void add_multiline_output_action(std::size_t indent, const std::string& key) {
    result_.has_hidden_output = true;
    const std::size_t inner = indent + step_;
    const std::string keys = fmt::format(R"(include "shade{}" $)", indent);
    const std::string text = fmt::format(R"(include "text{}" $)", inner);
    const std::string variable = fmt::format("{{{{- $v := $.Values.text | indent {} }}}}", inner);
    const std::vector<std::vector<std::string>> forms = {
        {variable, "@: |", "{{ $v }}"},
        {"@: | {{- " + text + " }}"},
        {"@: |", "{{ " + text + " }}"},
        {"@: x{{ " + keys + " }}"},
        {"@: x", "{{ " + keys + " }}"},
        {"@: x", "{{ " + keys + " | indent 0 }}"},
        {"{{- $v := " + keys + " }}", "@: x{{ $v }}"},
        {"{{- with " + keys + " }}", "@: x{{ . }}", "{{- end }}"},
        {"@: x", fmt::format(R"({{{{- include "shade0" $ | indent {} }}}})", indent)},
        {"@: x{{ include \"nested\" (" + keys + ") }}"}};
    for (const std::string& line : forms[random_.pick_random_index(forms.size())])
      add_line(line.starts_with('@') ? indent : 0, replace_all(line, "@", key));
  }

  void add_labels(std::size_t indent) {
    if (random_.draw_boolean_with_odds(4)) {
      return add_line(indent, fmt::format(R"(labels: {{{{- include "labels" $ | nindent {} }}}})",
                                          indent + step_));
    }
    if (random_.draw_boolean_with_odds(2))
      return add_templated_collection(indent, "labels", "labels");
    add_line(indent, "labels:" + make_trailing_comment());
    add_line(indent + step_, "app: " + make_string());
    if (random_.draw_boolean_with_odds(2)) {
      add_line(indent + step_,
               fmt::format("{{{{- toYaml $.Values.labels | nindent {} }}}}", indent + step_));
      return;
    }
    add_control_action(indent + step_, "range $key, $value := $.Values.labels");
    add_line(indent + step_, "{{ $key }}: {{ $value | quote }}");
    add_control_action(indent + step_, "end");
  }

  void add_ports(std::size_t indent) {
    if (random_.draw_boolean_with_odds(8)) {
      result_.has_unconvertible_values = true;
      return add_templated_collection(indent, "ports", "ports");
    }
    const std::size_t dash = indent + (random_.draw_boolean_with_odds(2) ? step_ : 0);
    add_line(indent, "ports:");
    add_line(dash, "- port: 80" + make_trailing_comment());
    add_control_action(dash, "range $.Values.ports");
    add_line(dash, "- name: {{ .name }}");
    add_line(dash + 2, "port: {{ .port }}" + make_trailing_comment());
    add_control_action(dash, "end");
  }

  void add_env(std::size_t indent) {
    add_line(indent, "env:");
    for (const std::string name : {"first", "second"}) {
      const bool is_optional = name == "second" && random_.draw_boolean_with_odds(2);
      if (is_optional) add_control_action(indent, make_condition());
      add_line(indent, "- name: " + name + make_trailing_comment());
      add_line(indent + 2, "text: " + make_string() + make_trailing_comment());
      if (is_optional) add_control_action(indent, "end");
    }
  }

  void add_spec() {
    const std::size_t indent = step_;
    const auto add_map = [&](const std::string& key, const std::vector<std::string>& members) {
      add_line(indent, key + ":" + make_trailing_comment());
      add_line(indent + step_, members[0] + ": " + make_string());
      add_string(indent + step_, members[1]);
    };
    std::vector<Writer> writers = {
        [&] { add_string(indent, "color"); },
        [&] { add_string(indent, "finish"); },
        [&] { add_string(indent, "tag"); },
        [&] { add_string(indent, "net"); },
        [&] { add_entry(indent, [&] { add_line(indent, "replicas: {{ $.Values.number }}"); }); },
        [&] { add_entry(indent, [&] { add_labels(indent); }); },
        [&] { add_entry(indent, [&] { add_templated_collection(indent, "hosts", "hosts"); }); },
        [&] { add_map("tls", {"cert", "key"}); },
        [&] { add_map("legacy", {"zone", "region"}); },
        [&] { add_ports(indent); },
        [&] { add_env(indent); },
        [&] {
          const bool is_computed = random_.draw_boolean_with_odds(6);
          result_.has_unconvertible_values |= is_computed;
          add_line(indent, is_computed ? "mode: {{ .Values.mode }}" : "mode: Old");
        }};
    for (std::size_t i = writers.size(); i > 1; --i)
      std::swap(writers[i - 1], writers[random_.pick_random_index(i)]);
    writers.resize(1 + random_.pick_random_index(5));
    writers.insert(writers.begin() +
                       static_cast<std::ptrdiff_t>(random_.pick_random_index(writers.size() + 1)),
                   [&] { add_line(indent, "note: " + make_string()); });
    for (const Writer& write : writers) write();
    if (has_hidden_output_) add_multiline_output_action(indent, "summary");
    if (!has_hidden_output_ && random_.draw_boolean_with_odds(15)) {
      result_.has_unconvertible_values = true;
      add_line(indent, fmt::format("{{{{- toYaml .Values.extra | nindent {} }}}}", indent));
    }
  }

  std::uint32_t seed_;
  Random random_;
  std::size_t step_ = random_.draw_boolean_with_odds(3) ? 4 : 2;
  bool has_hidden_output_ = seed_ % 3 == 0;
  RandomTemplate result_;
};

}  // namespace

std::string get_chart_helpers() {
  std::string text = R"({{- define "name" -}}
{{- if .Values.a }}
  {{- .Values.text | trunc 63 }}
{{- else }}
  {{- printf "%s-x" .Release.Name }}
{{- end }}
{{- end }}
{{- define "labels" -}}
chart: {{ include "name" . }}
{{- if .Values.b }}
tier: web
{{- end }}
{{- end }}
{{- define "lines" }}
  first
  second
{{- end }}
{{- define "nested" }}{{ . }}{{ end }}
)";
  for (const std::size_t width : {0, 2, 4, 8}) {
    text += fmt::format(
        "{{{{- define \"shade{0}\" }}}}\n{1}shade: dark\n{{{{- end }}}}\n"
        "{{{{- define \"text{0}\" }}}}{{{{ .Values.text | nindent {0} }}}}{{{{ end }}}}\n",
        width, std::string(width, ' '));
  }
  return text;
}

RandomTemplate make_random_template(std::uint32_t seed) {
  return TemplateGenerator(seed).generate_template();
}

}  // namespace crdsmith::testing
