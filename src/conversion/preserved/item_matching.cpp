#include "conversion/preserved/item_matching.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/crc.hpp>
#include <charconv>
#include <cstdint>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include "base/byte_encoding.hpp"
#include "encoding/json/item_stream.hpp"

namespace crdsmith::conversion {
namespace {

constexpr std::size_t kHashLength = 4;  // Three bytes in base64.

std::set<std::string_view> split_hashes(const ItemSummary& item) {
  const std::string_view text = item.field_hashes;
  std::set<std::string_view> hashes;
  for (std::size_t offset = 0; offset < text.size(); offset += kHashLength)
    hashes.insert(text.substr(offset, kHashLength));
  return hashes;
}

std::size_t count_shared_fields(const ItemSummary& first, const ItemSummary& second) {
  const std::set<std::string_view> hashes = split_hashes(first);
  return std::ranges::count_if(split_hashes(second),
                               [&](std::string_view hash) { return hashes.contains(hash); });
}

// For each string, the indexes of the old and the new items that contain the string.
struct Occurrences {
  std::vector<std::size_t> old_indexes;
  std::vector<std::size_t> new_indexes;
};
using OccurrenceIndex = std::map<std::string_view, Occurrences>;

class ItemMatcher {
 public:
  ItemMatcher(std::span<const ItemSummary> old_items, std::span<const ItemSummary> new_items)
      : old_items_(old_items),
        new_items_(new_items),
        old_indexes_(new_items.size()),
        is_old_matched_(old_items.size()) {}

  // Equal items are matched in order. If their count decreased, only the index identifies the
  // remaining items.
  void match_by_identity() {
    const bool has_same_size = old_items_.size() == new_items_.size();
    const auto get_identity = [](const ItemSummary& item) { return std::array{item.identity}; };
    for (const auto& [identity, found] : find_occurrences(get_identity)) {
      const auto& [old_indexes, new_indexes] = found;
      if (has_same_size && old_indexes.size() != new_indexes.size()) {
        for (const std::size_t index : new_indexes) {
          if (old_items_[index].identity == identity) add_match(index, index);
        }
      }
      if (old_indexes.size() > std::max<std::size_t>(new_indexes.size(), 1)) continue;
      auto next_new = new_indexes.begin();
      for (const std::size_t old_index : old_indexes) {
        while (next_new != new_indexes.end() && old_indexes_[*next_new]) ++next_new;
        if (next_new != new_indexes.end()) add_match(old_index, *next_new);
      }
    }
  }

  // A field value that is unique to one old and one new item identifies an edited item. If that
  // item was reordered relative to an unchanged item, it must also share most of its fields.
  void match_items_by_unique_fields() {
    std::map<std::pair<std::size_t, std::size_t>, int> unique_counts;
    for (const auto& [hash, found] : find_occurrences(split_hashes)) {
      if (found.old_indexes.size() == 1 && found.new_indexes.size() == 1)
        ++unique_counts[{found.old_indexes.front(), found.new_indexes.front()}];
    }
    const auto [old_gaps, new_gaps] = find_gap_start_indexes();
    std::vector<std::tuple<int, bool, std::size_t, std::size_t>> candidates;
    for (const auto& [indexes, unique_count] : unique_counts) {
      const auto [old_index, new_index] = indexes;
      if (is_old_matched_[old_index] || old_indexes_[new_index]) continue;
      if (old_gaps[old_index] == new_gaps[new_index] || shares_most_fields(old_index, new_index))
        candidates.emplace_back(-unique_count, old_index != new_index, old_index, new_index);
    }
    std::ranges::sort(candidates);
    for (const auto& [rank, has_moved, old_index, new_index] : candidates)
      add_match(old_index, new_index);
  }

  // If the same number of old and new items are unmatched after a matched item, those items were
  // edited in place.
  void match_items_by_position(bool needs_shared_field) {
    const auto [old_gaps, new_gaps] = find_gap_start_indexes();
    std::map<std::size_t, Occurrences> gaps;
    for (std::size_t index = 0; index < old_items_.size(); ++index) {
      if (!is_old_matched_[index]) gaps[old_gaps[index]].old_indexes.push_back(index);
    }
    for (std::size_t index = 0; index < new_items_.size(); ++index) {
      if (!old_indexes_[index]) gaps[new_gaps[index]].new_indexes.push_back(index);
    }
    for (const auto& [old_indexes, new_indexes] : std::views::values(gaps)) {
      if (old_indexes.size() != new_indexes.size()) continue;
      for (const auto [old_index, new_index] : std::views::zip(old_indexes, new_indexes)) {
        if (!needs_shared_field ||
            count_shared_fields(old_items_[old_index], new_items_[new_index]) > 0)
          add_match(old_index, new_index);
      }
    }
  }

  std::vector<std::optional<std::size_t>> take_matches() && { return std::move(old_indexes_); }

 private:
  void add_match(std::size_t old_index, std::size_t new_index) {
    if (is_old_matched_[old_index] || old_indexes_[new_index]) return;
    is_old_matched_[old_index] = true;
    old_indexes_[new_index] = old_index;
  }

  template <class GetStrings>
  OccurrenceIndex find_occurrences(const GetStrings& get_strings) const {
    OccurrenceIndex occurrences;
    for (std::size_t index = 0; index < old_items_.size(); ++index) {
      for (const std::string_view text : get_strings(old_items_[index]))
        occurrences[text].old_indexes.push_back(index);
    }
    for (std::size_t index = 0; index < new_items_.size(); ++index) {
      for (const std::string_view text : get_strings(new_items_[index]))
        occurrences[text].new_indexes.push_back(index);
    }
    return occurrences;
  }

  // Returns, for each old and each new item, the old index that follows the last matched item at or
  // before it.
  std::array<std::vector<std::size_t>, 2> find_gap_start_indexes() const {
    std::array<std::vector<std::size_t>, 2> gaps;
    for (std::size_t gap = 0, index = 0; index < old_items_.size(); ++index)
      gaps[0].push_back(gap = is_old_matched_[index] ? index + 1 : gap);
    for (std::size_t gap = 0; const std::optional<std::size_t>& old_index : old_indexes_)
      gaps[1].push_back(gap = old_index ? *old_index + 1 : gap);
    return gaps;
  }

  bool shares_most_fields(std::size_t old_index, std::size_t new_index) const {
    const ItemSummary& old_item = old_items_[old_index];
    const ItemSummary& new_item = new_items_[new_index];
    return 2 * kHashLength * count_shared_fields(old_item, new_item) >
           std::max(old_item.field_hashes.size(), new_item.field_hashes.size());
  }

  std::span<const ItemSummary> old_items_;
  std::span<const ItemSummary> new_items_;
  std::vector<std::optional<std::size_t>> old_indexes_;  // The old index of each new item.
  std::vector<bool> is_old_matched_;
};

// Returns the 64-bit FNV-1a hash of `identity`.
std::uint64_t hash_identity(std::string_view identity) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : identity) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return hash;
}

// Weights are pseudorandom, so that the checksum of several edits does not collide with the
// checksum of a single edit.
std::uint64_t get_index_weight(std::size_t index) {
  const std::uint64_t hash = hash_identity(std::to_string(index));
  return ((hash ^ (hash >> 32U)) * 0x9e3779b97f4a7c15) | 1U;
}

// If one item's hash changes by `delta`, `sum` changes by `delta`, and `weighted_sum` by `delta`
// times the weight of the item's index, modulo 2^64. The two differences determine the index and
// the old hash.
struct ListChecksum {
  std::uint64_t sum = 0;
  std::uint64_t weighted_sum = 0;
};

ListChecksum sum_identity_hashes(std::span<const std::string> identities) {
  ListChecksum checksum;
  for (std::size_t index = 0; index < identities.size(); ++index) {
    const std::uint64_t hash = hash_identity(identities[index]);
    checksum.sum += hash;
    checksum.weighted_sum += hash * get_index_weight(index);
  }
  return checksum;
}

std::optional<ListChecksum> parse_list_checksum(std::string_view text) {
  constexpr std::size_t kDigitCount = 16;
  const auto parse_word = [](std::string_view digits, std::uint64_t& word) {
    const char* end = std::to_address(digits.end());
    return std::from_chars(std::to_address(digits.begin()), end, word, 16).ptr == end;
  };
  ListChecksum checksum;
  if (text.size() != 2 * kDigitCount || !parse_word(text.substr(0, kDigitCount), checksum.sum) ||
      !parse_word(text.substr(kDigitCount), checksum.weighted_sum))
    return std::nullopt;
  return checksum;
}

}  // namespace

std::string hash_fields(const Value& item) {
  std::string bytes;
  std::string text;
  const auto append_hash = [&](std::string_view key, const Value& value) {
    append_json(text.assign(key).append(":"), value);
    boost::crc_32_type crc;
    crc.process_bytes(text.data(), text.size());
    for (const unsigned shift : {16U, 8U, 0U}) bytes += static_cast<char>(crc.checksum() >> shift);
  };
  for (const auto& [key, value] : item.members()) append_hash(key, value);
  for (const Value& value : item.items()) append_hash("", value);
  return encode_base64(bytes);
}

std::vector<std::optional<std::size_t>> match_items(std::span<const ItemSummary> old_items,
                                                    std::span<const ItemSummary> new_items,
                                                    bool are_named) {
  ItemMatcher matcher(old_items, new_items);
  matcher.match_by_identity();
  matcher.match_items_by_unique_fields();
  matcher.match_items_by_position(are_named);
  return std::move(matcher).take_matches();
}

std::string compute_list_checksum(std::span<const std::string> identities) {
  const auto [sum, weighted_sum] = sum_identity_hashes(identities);
  return fmt::format("{:016x}{:016x}", sum, weighted_sum);
}

std::optional<EditedItem> find_edited_item(std::string_view checksum,
                                           std::span<const std::string> identities,
                                           std::span<const std::string_view> candidates) {
  const std::optional<ListChecksum> old_checksum = parse_list_checksum(checksum);
  if (!old_checksum) return std::nullopt;
  const ListChecksum new_checksum = sum_identity_hashes(identities);
  const std::uint64_t delta = new_checksum.sum - old_checksum->sum;
  const std::uint64_t weighted_delta = new_checksum.weighted_sum - old_checksum->weighted_sum;
  for (std::size_t index = 0; delta != 0 && index < identities.size(); ++index) {
    if (delta * get_index_weight(index) != weighted_delta) continue;
    const auto old_identity =
        std::ranges::find(candidates, hash_identity(identities[index]) - delta, hash_identity);
    return EditedItem{index, old_identity != candidates.end() ? *old_identity : ""};
  }
  return std::nullopt;
}

}  // namespace crdsmith::conversion
