#include "soak/write_history.hpp"

#include <ranges>

namespace crdsmith::testing::soak {

void WriteHistory::begin_write(std::size_t object, const Write& write) {
  const std::scoped_lock lock(mutex_);
  for (auto [history, text] : std::views::zip(histories_.at(object), write)) {
    if (text) history.texts.push_back(*text);
  }
}

void WriteHistory::end_write(std::size_t object, const Write& write, Outcome outcome) {
  const std::scoped_lock lock(mutex_);
  for (auto [history, text] : std::views::zip(histories_.at(object), write)) {
    if (!text) continue;
    if (outcome == Outcome::Acknowledged) history.acknowledged_index = history.texts.size() - 1;
    if (outcome == Outcome::Refused) history.texts.pop_back();
  }
}

WriteHistory::Checkpoint WriteHistory::get_checkpoint() const {
  const std::scoped_lock lock(mutex_);
  Checkpoint checkpoint{};
  for (std::size_t object = 0; object < kObjectCount; ++object) {
    for (std::size_t field = 0; field < kFields.size(); ++field) {
      checkpoint.at(object).at(field) = histories_.at(object).at(field).acknowledged_index;
    }
  }
  return checkpoint;
}

std::vector<std::string> WriteHistory::get_possible_values(const Checkpoint& checkpoint,
                                                           std::size_t object,
                                                           std::size_t field) const {
  const std::scoped_lock lock(mutex_);
  const auto first_index = static_cast<std::ptrdiff_t>(checkpoint.at(object).at(field));
  const std::vector<std::string>& texts = histories_.at(object).at(field).texts;
  return {texts.begin() + first_index, texts.end()};
}

}  // namespace crdsmith::testing::soak
