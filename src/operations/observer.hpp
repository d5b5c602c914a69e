#pragma once

#include <string>

#include "base/error.hpp"

namespace crdsmith::operations {

// Receives the events that do not end an operation, so that one run reports all of them. `subject`
// is the result of `describe_object`, or empty if the message has its own location.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  virtual void on_error(const std::string& subject, const Error& error) = 0;
  virtual void on_note(const std::string& subject, const std::string& message) = 0;
};

}  // namespace crdsmith::operations
