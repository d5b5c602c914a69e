#pragma once

#include <fmt/format.h>

#include <functional>

#include "rollout/cluster/object_reader.hpp"

namespace crdsmith::rollout {

// Calls `check`, from several threads, with a snapshot of each object in all versions of `reader`.
// Returns an error if an object cannot be read.
inline Result<> check_each_snapshot(const ObjectReader& reader,
                                    const std::function<Result<>(const Snapshot&)>& check) {
  const auto attempt = [&](const Snapshot& snapshot) -> Result<ErrorResponse> {
    TRY(check(snapshot));
    return std::nullopt;
  };
  TRY(reader.for_each(client::ListDetail::Full, "checking", [&](Snapshot listed) -> Result<> {
    const auto failure = TRY(reader.retry_on_conflict(std::move(listed), attempt));
    if (!failure) return {};
    return make_incomplete_error(
        fmt::format("cannot check {}: {}", failure->object, failure->message));
  }));
  return {};
}

}  // namespace crdsmith::rollout
