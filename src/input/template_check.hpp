#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "encoding/helm/template_renderer.hpp"
#include "value/value.hpp"

namespace crdsmith {

// An object of a template that is incomplete or absent in the rendered output.
struct UncheckedObject {
  enum class Cause : std::uint8_t { HiddenFields, PrintedByPartial, InvalidYaml };

  Cause cause;
  Value header;  // Has at least apiVersion and kind.
  Error error;
};

// Checks an edit of a Helm template by rendering it. In each scenario, the edited template must
// render the original's objects with the change applied. It is independent of the mask that the
// editor uses.
class TemplateCheck {
 public:
  // `text` is the original template in UTF-8. `file` is used in error messages. `templates` must
  // outlive the check.
  TemplateCheck(std::string text, std::string file, const NamedTemplates& templates);
  TemplateCheck(const TemplateCheck&) = delete;
  TemplateCheck& operator=(const TemplateCheck&) = delete;

  // Calls `change` with each object that the original renders, and records the results. Returns the
  // first error.
  Result<> apply_change(const std::function<Result<>(Value&)>& change);
  // Fails unless `edited`, in UTF-8, renders the recorded objects.
  Result<> check_edit(std::string_view edited);
  // Returns the objects that `check_edit` cannot verify. Must be called after `apply_change`.
  std::vector<UncheckedObject> list_unchecked_objects() const;

 private:
  struct Expectation {
    Scenario scenario;
    std::size_t rendering_index = 0;
  };
  struct Rendering {
    Value objects;               // Null if the text is not YAML.
    std::size_t null_count = 0;  // The number of null members before the change.
  };

  Error locate_error(Error error, const Scenario& scenario) const;

  void add_hidden_outputs(const Scenario& scenario, const Value& objects);

  std::string text_;
  std::string file_;
  const NamedTemplates& templates_;
  PlaceholderTable placeholders_;
  TemplateRenderer renderer_{text_, templates_, placeholders_};
  std::vector<Rendering> renderings_;
  std::vector<Expectation> expectations_;
  std::vector<UncheckedObject> hidden_objects_;
  // Whether each object, by apiVersion and kind, is in a rendering that is valid YAML.
  std::map<std::pair<std::string, std::string>, bool> is_parsed_;
};

}  // namespace crdsmith
