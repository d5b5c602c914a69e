#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "value/value.hpp"

// The API that a schedule upgrades from v1alpha1 to v1.
namespace crdsmith::testing::soak {

inline constexpr const char* kOld = "v1alpha1";
inline constexpr const char* kNew = "v1";
inline constexpr const char* kLastApplied = "kubectl.kubernetes.io/last-applied-configuration";

enum class Scenario : std::uint8_t {
  SameShape,       // No rules file. v1 only adds a field and defaults.
  RulesOnly,       // Conversion steps move fields, without a webhook.
  WebhookAdded,    // The new release configures `serve` as the conversion webhook.
  WebhookRemoved,  // The old release uses the webhook, and the new one removes it.
};
inline constexpr std::array kScenarioNames = {"same shape", "rules alone", "webhook arrives",
                                              "webhook leaves"};

// A field, with its only field manager and the type of write that the field manager sends.
struct Field {
  enum class Write : std::uint8_t {
    Create,
    Apply,
    ClientSideApply,
    Replace,
    PatchStatus,
    PatchLabel
  };
  enum class List : std::uint8_t {
    None,
    Associative,
    Atomic
  };  // Each list contains one item: {name: TEXT}.

  const char* manager;
  Write write;
  List list;
  const char* path;
  const char* moved_path;  // The path in v1, in the scenarios that move fields.
};

// The first field is set if and only if the object exists.
inline constexpr std::array kFields = {
    Field{"creator", Field::Write::Create, Field::List::None, "spec.note", "spec.note"},
    Field{"alice", Field::Write::Apply, Field::List::None, "spec.color", "spec.paint.color"},
    Field{"bob", Field::Write::Apply, Field::List::Associative, "spec.ports", "spec.listeners"},
    Field{"carol", Field::Write::Apply, Field::List::Atomic, "spec.routes", "spec.routes"},
    Field{"dave", Field::Write::Replace, Field::List::None, "spec.size", "spec.capacity"},
    Field{"erin", Field::Write::ClientSideApply, Field::List::None, "spec.debug", "spec.verbosity"},
    Field{"operator", Field::Write::PatchStatus, Field::List::None, "status.phase", "status.state"},
    Field{"janitor", Field::Write::PatchLabel, Field::List::None, "metadata.labels.mark",
          "metadata.labels.mark"},
};

struct Api {
  std::string group;
  Scenario scenario;

  bool moves_fields() const { return scenario != Scenario::SameShape; }
  bool has_webhook() const { return scenario >= Scenario::WebhookAdded; }

  // Returns a CRD with `versions`, of which the first is the storage version.
  Value build_crd(const std::vector<std::string>& versions) const;
  std::string format_rules() const;
  std::vector<std::string> get_field_path(const Field& field, std::string_view version) const;
};

}  // namespace crdsmith::testing::soak
