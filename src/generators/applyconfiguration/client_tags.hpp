#pragma once

#include <set>
#include <string>
#include <vector>

#include "generators/applyconfiguration/source_comments.hpp"

namespace crdsmith::generators {

// The +genclient tags of a type, which applyconfiguration-gen shares with client-gen.
struct ClientTags {
  bool has_client = false;
  bool is_cluster_scoped = false;
  bool has_no_status = false;
  bool allows_apply = true;  // The verbs include apply or applyStatus.
  std::set<std::string> subresources;
  // The input types of methods with the verb apply, each TYPE or PACKAGE.TYPE.
  std::vector<std::string> apply_input_types;
};

// Reports unknown and malformed tags in `file`, which must contain `lines`.
ClientTags parse_client_tags(const CommentLines& lines, const golang::SourceFile& file);

}  // namespace crdsmith::generators
