#pragma once

#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "value/value.hpp"

// Parses text into Kubernetes objects, as kubectl does.
namespace crdsmith {

class DuplicateKeyCollector;

// Returns the non-empty documents of a YAML or JSON text, with each List replaced by its items. It
// calls `parse_roots` and then `flatten_lists`. `duplicate_keys` may be null.
Result<std::vector<Value>> parse_documents(std::string_view text, std::string_view source,
                                           std::uint32_t lines_before = 0,
                                           DuplicateKeyCollector* duplicate_keys = nullptr);

// Returns the documents of a YAML or JSON text, empty ones and Lists included. `start` is the
// position of the first byte; YAML ignores its column. `duplicate_keys` may be null.
Result<std::vector<Value>> parse_roots(std::string_view text, std::string_view source,
                                       Position start, DuplicateKeyCollector* duplicate_keys);

// Replaces each List by its items, and removes empty documents.
Result<std::vector<Value>> flatten_lists(std::vector<Value> roots, std::string_view source);

// Whether `document` is a List or a typed list, such as a PodList.
bool is_list_document(const Value& document);

// Sets the apiVersion and kind of `item` from `list` if it has neither, as in a typed list from the
// API server. Returns whether it set them.
bool inherit_list_item_type(Value& item, const Value& list);

// Whether `document` has an apiVersion and items but no kind, as a truncated List has.
bool is_list_without_kind(const Value& document);

}  // namespace crdsmith
