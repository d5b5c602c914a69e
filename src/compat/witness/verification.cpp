#include "compat/witness/verification.hpp"

#include <algorithm>

#include "compat/witness/whole_floats.hpp"
#include "compat/witness/witness_builder.hpp"
#include "sampling/shrink.hpp"

namespace crdsmith::compat {
namespace {

using Purpose = Model::Purpose;

// Selects the values outside the declared types that a query includes. Each level includes the
// previous one.
enum class Leniency : std::uint8_t { None, Scalars, Lists };

// The number of solutions to validate for each query.
constexpr int kMaxAttemptCount = 300;

// Reverses every list in `value`, to find witnesses for CEL validation rules that now depend on
// item order.
Value reverse_lists(Value value) {
  std::ranges::reverse(value.items());
  for (Value& item : value.items()) item = reverse_lists(std::move(item));
  for (const Member& member : value.members())
    value.ensure(member.key) = reverse_lists(member.value);
  return value;
}

class WitnessSearch {
 public:
  WitnessSearch(const Obligation& obligation, SchemaPair& schemas,
                const DifferentialValidator& validator, Leniency leniency)
      : obligation_(obligation), schemas_(schemas), validator_(validator), leniency_(leniency) {}

  std::optional<Finding> find_witness(bool satisfies_new_schema) {
    for (const std::size_t width : {1, 2}) {
      Query query(schemas_, obligation_,
                  {.purpose = Purpose::Search,
                   .width = width,
                   .satisfies_new_schema = satisfies_new_schema,
                   .is_lenient = leniency_ != Leniency::None,
                   .includes_lists = leniency_ == Leniency::Lists});
      // NOLINTNEXTLINE(bugprone-random-generator-seed): the same input yields the same witness.
      std::mt19937 random_engine(1);
      for (int attempt = 0;
           attempt < (satisfies_new_schema ? kMaxAttemptCount / 10 : kMaxAttemptCount); ++attempt) {
        if (query.solve(attempt < 2 ? nullptr : &random_engine) != Solver::Outcome::Satisfiable)
          break;
        Finding finding{.witness = build_object(query.get_object(), attempt % 2 == 0)};
        if (query.get_previous_symbol() != nullptr) {
          finding.previous = build_object(*query.get_previous_symbol(), attempt % 2 == 0);
          if (attempt % 3 == 2) finding.previous = reverse_lists(finding.witness);
          finding.previous.ensure("metadata") = finding.witness["metadata"];
        }
        const std::optional<FindingClass> outcome = classify_witness(finding);
        if (!outcome || (satisfies_new_schema && outcome == FindingClass::Rejects)) continue;
        finding.kind = *outcome;
        if (attempt >= 2) shrink_witness(finding);
        return finding;
      }
    }
    return std::nullopt;
  }

 private:
  Value build_object(const SymbolicValue& root, bool are_distinct) const {
    Value object = build_witness(root, are_distinct, schemas_.kubernetes_version);
    validator_.set_object_identity(object);
    return object;
  }

  std::optional<FindingClass> classify_witness(const Finding& finding) const {
    const Value* previous = finding.previous.is_null() ? nullptr : &finding.previous;
    return validator_.violates_obligation(obligation_, finding.witness, previous)
               ? validator_.classify_outcome(finding.witness, previous)
               : std::nullopt;
  }

  void shrink_witness(Finding& finding) const {
    for (Value* object : {&finding.witness, &finding.previous}) {
      const Value metadata = (*object)["metadata"];
      sampling::shrink_value(*object, [&] {
        return (*object)["metadata"] == metadata && (*object)["kind"].is_string() &&
               (*object)["apiVersion"].is_string() && classify_witness(finding) == finding.kind;
      });
    }
  }

  const Obligation& obligation_;
  SchemaPair& schemas_;
  const DifferentialValidator& validator_;
  Leniency leniency_;
};

bool is_proven(const Obligation& obligation, SchemaPair& schemas, Leniency leniency) {
  return std::ranges::any_of(std::array{false, true}, [&](bool assumes_rules) {
    return Query(schemas, obligation,
                 {.assumes_rules = assumes_rules,
                  .is_lenient = leniency != Leniency::None,
                  .includes_lists = leniency == Leniency::Lists})
        .is_unsatisfiable();
  });
}

constexpr const char* kCompileErrorPrefix = "a rule does not compile: ";

// Returns the message for the compile error of the rule of `obligation` on each release.
std::vector<std::string> list_compile_error_messages(const Obligation& obligation) {
  const schema::Schema& node = *obligation.new_node;
  const cel::Type self = cel::get_schema_type(node).value_or(cel::Type());
  std::vector<std::string> messages;
  for (const k8s::KubernetesVersion version : k8s::kSupportedVersions.get_versions()) {
    const auto rule = validation::compile_rule(obligation.rule_entry, node, self, {version});
    if (!rule.error.empty()) messages.push_back(kCompileErrorPrefix + rule.error);
  }
  return messages;
}

// Returns `std::nullopt` if `obligation` is true for all values that `leniency` includes.
std::optional<Finding> verify_obligation_with_leniency(const Obligation& obligation,
                                                       SchemaPair& schemas,
                                                       const DifferentialValidator& validator,
                                                       Leniency leniency) {
  const bool is_about_storage = obligation.kind >= Obligation::Kind::IsNotNull;
  WitnessSearch search(obligation, schemas, validator, leniency);
  // For a storage change, prefers a witness that the new schema otherwise accepts.
  std::optional<Finding> finding = is_about_storage ? search.find_witness(true) : std::nullopt;
  if (!finding) {
    if (is_proven(obligation, schemas, leniency)) return std::nullopt;
    if (obligation.kind != Obligation::Kind::IsSpecified || obligation.old_node != nullptr)
      finding = search.find_witness(false);
  }
  const bool is_new_default =
      obligation.kind == Obligation::Kind::IsSpecified && obligation.old_node == nullptr;
  // Every object that the default would change is rejected, which other findings report.
  if (!finding && is_new_default && search.find_witness(false)) return std::nullopt;
  if (!finding) finding = Finding{.kind = FindingClass::Unknown};
  finding->path = obligation.path;
  const bool is_undecided = finding->kind == FindingClass::Unknown;
  finding->message =
      (is_undecided && !obligation.undecided_message.empty() ? obligation.undecided_message
                                                             : obligation.message) +
      obligation.message_suffix;
  if (leniency != Leniency::None)
    finding->message += ", given the server's lenient validation of numbers and formats";
  if (leniency != Leniency::None &&
      depends_on_integer_valued_floats(finding->witness, schemas.kubernetes_version))
    finding->hint =
        "this applies to a client that sends an integer of the witness as a float, such as 1.0";
  finding->is_harmless = obligation.is_harmless && finding->kind != FindingClass::Rejects;
  if (obligation.kind == Obligation::Kind::SatisfiesKeywords &&
      !obligation.keywords->required.empty())
    finding->path.push_step(obligation.keywords->required.front());
  finding->is_rejected_storage_change = finding->kind == FindingClass::Rejects &&
                                        is_about_storage &&
                                        obligation.kind != Obligation::Kind::IsNotNull;
  if (finding->is_rejected_storage_change) finding->message += ", and such an object is refused";
  if (is_undecided) {
    finding->message =
        !obligation.rule.error.empty()
            ? kCompileErrorPrefix + obligation.rule.error
            : finding->message +
                  "; there is neither a proof that this is safe nor an object that it breaks";
    if (!obligation.rule.error.empty())
      finding->other_messages = list_compile_error_messages(obligation);
  }
  return finding;
}

}  // namespace

std::optional<Finding> verify_obligation(const Obligation& obligation, SchemaPair& schemas,
                                         const DifferentialValidator& validator) {
  // Most obligations for CEL validation rules are true, and a lenient proof also covers the values
  // of the declared types.
  if (obligation.kind == Obligation::Kind::SatisfiesRule &&
      is_proven(obligation, schemas, Leniency::Scalars))
    return std::nullopt;
  // Prefers a witness of the declared type to a witness that is valid only under the API server's
  // lenient validation.
  std::optional<Finding> finding =
      verify_obligation_with_leniency(obligation, schemas, validator, Leniency::None);
  return finding
             ? finding
             : verify_obligation_with_leniency(obligation, schemas, validator, Leniency::Scalars);
}

std::optional<Finding> verify_obligation_for_list_values(const Obligation& obligation,
                                                         SchemaPair& schemas,
                                                         const DifferentialValidator& validator) {
  const auto accepts_lists = [&](const schema::Schema& node) {
    return is_list_accepted_as_string(node, schemas.kubernetes_version);
  };
  if (obligation.kind > Obligation::Kind::SatisfiesRule ||
      !contains_node(*obligation.old_node, accepts_lists))
    return std::nullopt;
  std::optional<Finding> finding =
      verify_obligation_with_leniency(obligation, schemas, validator, Leniency::Lists);
  if (finding) finding->is_harmless = true;
  return finding;
}

}  // namespace crdsmith::compat
