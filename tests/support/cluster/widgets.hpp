#pragma once

#include <map>
#include <string>
#include <vector>

#include "schema/crd.hpp"
#include "support/cluster/control_plane.hpp"

namespace crdsmith::testing {

struct Version {
  std::string name;
  std::string fields =
      "size: {type: integer}, color: {type: string}";  // The properties of spec, as YAML.
  bool served = true;
};

// Returns a CRD manifest with a status subresource.
Value make_crd(const std::string& group, const std::string& kind,
               const std::vector<Version>& versions, const std::string& storage);

// A client for the Widget API of one group in a real cluster. It uses only ordinary API requests to
// write.
class Widgets {
 public:
  Widgets(const ControlPlane& plane, std::string group) : plane_(plane), group_(std::move(group)) {}

  const std::string& get_group() const { return group_; }
  std::string get_crd_name() const { return "widgets." + group_; }
  std::string get_crd_path() const;
  client::Resource get_resource(const std::string& version) const {
    return {group_ + "/" + version, "widgets"};
  }

  Value build_crd(const std::vector<Version>& versions, const std::string& storage) const {
    return make_crd(group_, "Widget", versions, storage);
  }
  // Creates or replaces `crd`, and waits until discovery reports its storage version.
  void install_crd(Value crd) const;
  schema::Crd get_live_crd() const;
  void set_stored_versions(const std::vector<std::string>& versions) const;

  // `id` is NAME in the default namespace, or NAMESPACE/NAME. `spec` is YAML.
  Value build_object(const std::string& version, const std::string& id,
                     std::string_view spec) const;
  client::ApiResponse try_apply_widget(const Value& object, const std::string& manager) const;
  Value apply_object(const std::string& version, const std::string& id, std::string_view spec,
                     const std::string& manager = "alice") const;
  // Applies `count` objects named w0, w1 and so on.
  void apply_widgets(const std::string& version, std::size_t count,
                     std::string_view spec = "{size: 1}") const;
  Value patch_object(const std::string& version, const std::string& id, std::string_view patch,
                     const std::string& manager, const std::string& subresource = "") const;
  Value get_object(const std::string& version, const std::string& id) const;
  void delete_object(const std::string& version, const std::string& id) const;

  // Returns the objects stored in etcd, by name.
  std::map<std::string, Value> get_stored_objects() const;
  // Returns the number of objects stored in etcd in each version.
  std::map<std::string, int> count_stored_versions() const;

 private:
  std::string get_object_path(const std::string& version, const std::string& id) const;

  const ControlPlane& plane_;
  std::string group_;
};

// Returns "MANAGER OPERATION VERSION" for each managedFields entry of `object`, sorted.
std::vector<std::string> describe_managed_fields(const Value& object);

}  // namespace crdsmith::testing
