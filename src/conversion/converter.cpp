#include "conversion/converter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "conversion/graph/version_graph.hpp"
#include "conversion/preserved/annotation.hpp"
#include "k8s/group_version.hpp"
#include "k8s/object_meta.hpp"

namespace crdsmith::conversion {
namespace {

std::unexpected<Error> make_annotation_size_error(const DroppedField& field, const Value& object,
                                                  const schema::Crd& crd, std::string_view from,
                                                  std::string_view to) {
  const std::string& name_space = k8s::get_namespace(object);
  return make_refused_error(
      fmt::format("{} cannot represent {} of {}, which takes {} bytes in the annotation {}, so the "
                  "annotations would pass the API server's limit of 256 KiB",
                  to, field.path.to_string(), field.version, field.byte_count,
                  kPreservedDataAnnotation),
      fmt::format("shorten or remove that field (kubectl edit {}.{}.{} {}{}{}), or add it to {}",
                  crd.get_plural(), from, crd.get_group(), k8s::get_name(object),
                  name_space.empty() ? "" : " -n ", name_space, to));
}

// Decorates the last of `crds`. A field rule may name a version that only an earlier revision
// defines.
Result<schema::Crd> decorate_last_revision(const rules::RuleFile* rules,
                                           std::span<const schema::Crd> crds) {
  if (rules == nullptr) return crds.back();
  Value document = crds.back().get_document();
  const std::vector<std::string> last_versions = crds.back().get_version_names();
  Value& versions = document.ensure("spec").ensure("versions");
  for (const schema::Crd& crd : crds) {
    for (const std::string& name : crd.get_version_names()) {
      if (!crds.back().has_version(name)) versions.append(crd.get_version(name));
    }
  }
  TRY(rules->decorate(document, last_versions));
  Value& decorated = document.ensure("spec").ensure("versions");
  decorated = Value::list({std::from_range, decorated.items().first(last_versions.size())});
  return schema::Crd(std::move(document));
}

}  // namespace

struct RouteSegment {
  const VersionEdge* edge;
  Direction direction;
};
using Route = std::vector<RouteSegment>;

struct Converter::State {
  Result<std::size_t> find_version_index(std::string_view name) const {
    const auto found = std::ranges::find(names, name);
    if (found != names.end()) return found - names.begin();
    return make_bad_input_error(
        fmt::format("{} has no version {}", versions.front().crd.get_name(), name),
        "it has " + join_strings(names));
  }

  Result<const Route*> find_route(std::string_view from, std::string_view to) const {
    const std::size_t start = TRY(find_version_index(from));
    return &routes[(start * names.size()) + TRY(find_version_index(to))];
  }

  void find_routes(std::size_t start, const Version& current, Route& route) {
    routes[(start * names.size()) + (&current - versions.data())] = route;
    for (const VersionEdge& edge : edges) {
      for (const Direction direction : {Direction::Forward, Direction::Backward}) {
        if (&edge.get_source_version(direction) != &current ||
            (!route.empty() && route.back().edge == &edge))
          continue;
        route.emplace_back(&edge, direction);
        find_routes(start, edge.get_source_version(reverse_direction(direction)), route);
        route.pop_back();
      }
    }
  }

  std::string group;
  std::vector<std::string> names;
  std::vector<Version> versions;
  std::vector<VersionEdge> edges;
  std::vector<Route> routes;  // One route for each pair of versions.
};

Result<Converter> Converter::load(const rules::RuleFile* rules, std::span<const schema::Crd> crds) {
  auto state = std::make_shared<State>();
  const schema::Crd last = TRY(decorate_last_revision(rules, crds));
  for (const schema::Crd& revision : crds) {
    const schema::Crd& crd = &revision == &crds.back() ? last : revision;
    for (const std::string& name : crd.get_version_names()) {
      const std::size_t index = std::ranges::find(state->names, name) - state->names.begin();
      if (index == state->names.size()) {
        state->names.push_back(name);
        state->versions.emplace_back();
      }
      state->versions[index] = {name, crd.get_api_version(name), crd, crd.build_schema(name)};
    }
  }
  if (state->names.empty()) return make_bad_input_error(last.get_name() + " has no versions");
  state->group = last.get_group();
  state->edges = TRY(build_version_graph(rules, state->versions));
  state->routes.resize(state->names.size() * state->names.size());
  for (std::size_t start = 0; start < state->names.size(); ++start) {
    Route route;
    state->find_routes(start, state->versions[start], route);
  }
  Converter converter;
  converter.state_ = std::move(state);
  return converter;
}

const std::string& Converter::get_crd_name() const {
  return state_->versions.front().crd.get_name();
}
const std::string& Converter::get_group() const { return state_->group; }
const std::vector<std::string>& Converter::get_versions() const { return state_->names; }

const schema::Crd& Converter::get_crd(std::string_view version) const {
  return state_->versions[state_->find_version_index(version).value_or(0)].crd;
}

const schema::Schema& Converter::get_schema(std::string_view version) const {
  const auto index = state_->find_version_index(version);
  return index ? state_->versions[*index].schema : schema::Schema::get_untyped_schema();
}

bool Converter::changes_only_api_version(std::string_view from, std::string_view to) const {
  const auto route = state_->find_route(from, to);
  return route && std::ranges::none_of(**route, [](const RouteSegment& segment) {
           return segment.edge->has_steps();
         });
}

std::vector<FieldMove> Converter::list_field_moves(std::string_view from,
                                                   std::string_view to) const {
  std::vector<FieldMove> moves;
  if (const auto route = state_->find_route(from, to)) {
    for (const auto& [edge, direction] : **route)
      moves.append_range(edge->list_field_moves(direction));
  }
  return moves;
}

Result<std::vector<DroppedField>> Converter::convert_and_drop_fields(
    Value& object, std::string_view to, std::vector<std::string>* failures) const {
  const Route& route = *TRY(state_->find_route(k8s::get_version(object), to));
  if (route.empty()) return {};
  PreservedData preserved = read_preserved_data(object);
  for (const auto& [edge, direction] : route) {
    if (edge->has_steps()) edge->convert(object, direction, preserved.records, failures);
  }
  const Version& end =
      route.back().edge->get_source_version(reverse_direction(route.back().direction));
  object.ensure("apiVersion") = end.api_version;
  return write_preserved_data(std::move(preserved), object);
}

Result<> Converter::convert(Value& object, std::string_view to,
                            std::vector<std::string>* failures) const {
  const std::string from = k8s::get_version(object);
  const std::vector<DroppedField> dropped = TRY(convert_and_drop_fields(object, to, failures));
  if (dropped.empty() || drops_oversized_fields_) return {};
  return make_annotation_size_error(dropped.front(), object, get_crd(from), from, to);
}

Converter Converter::make_lossy_copy() const {
  Converter converter = *this;
  converter.drops_oversized_fields_ = true;
  return converter;
}

Result<std::vector<DroppedField>> Converter::find_oversized_fields(Value object,
                                                                   std::string_view to) const {
  return convert_and_drop_fields(object, to, nullptr);
}

Result<Converters> Converters::load(const rules::RuleFiles& files,
                                    std::span<const schema::Manifest> crds) {
  std::vector<std::string> names;
  std::map<std::string, std::vector<schema::Crd>> documents;
  for (const schema::Manifest& manifest : crds) {
    if (!documents.contains(manifest.crd.get_name())) names.push_back(manifest.crd.get_name());
    documents[manifest.crd.get_name()].push_back(manifest.crd);
  }
  TRY(files.reject_unused_rules(names));
  Converters converters;
  for (const std::string& name : names) {
    converters.by_kind_.emplace(documents[name].back().get_kind(), converters.converters_.size());
    converters.converters_.push_back(TRY(Converter::load(files.find(name), documents[name])));
  }
  return converters;
}

const Converter* Converters::find(const Value& object) const {
  const std::string_view group = k8s::get_group(object);
  const auto [first, last] = by_kind_.equal_range(object["kind"].text());
  for (auto entry = first; entry != last; ++entry) {
    const Converter& converter = converters_[entry->second];
    if (converter.get_group() == group) return &converter;
  }
  return nullptr;
}

}  // namespace crdsmith::conversion
