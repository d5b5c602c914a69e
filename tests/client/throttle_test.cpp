#include "client/transport/throttle.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace crdsmith::client {
namespace {

using namespace std::chrono_literals;

// Simulates a server that processes one request at a time, with the processing time `cost`.
void simulate_server(ConcurrencyWindow& window, Duration round_trip, Duration cost) {
  for (int response_index = 0; response_index < 5000; ++response_index) {
    window.record_latency(
        std::max<Duration>(round_trip + cost, cost * static_cast<int>(window.size())));
  }
}

TEST(ConcurrencyWindow, ConvergesToTheBandwidthDelayProduct) {
  ConcurrencyWindow window(1000);
  simulate_server(window, 200ms, 2ms);
  // The bandwidth-delay product is 101 requests.
  EXPECT_GE(window.size(), 101);
  EXPECT_LE(window.size(), 125);
}

TEST(ConcurrencyWindow, NeverExceedsItsMaximumSize) {
  ConcurrencyWindow window(4);
  EXPECT_EQ(window.size(), 4);
  simulate_server(window, 200ms, 2ms);
  EXPECT_EQ(window.size(), 4);
}

TEST(ConcurrencyWindow, ShrinksWhenTheServerSlowsAndRecoversAfterwards) {
  ConcurrencyWindow window(64);
  simulate_server(window, 100ms, 2ms);
  const std::size_t healthy = window.size();
  simulate_server(window, 100ms, 400ms);
  EXPECT_LE(window.size(), 2);
  simulate_server(window, 100ms, 2ms);
  EXPECT_GE(window.size(), healthy - 8);
}

TEST(ConcurrencyWindow, HalvesOncePerBurstOfOverloadResponses) {
  ConcurrencyWindow window(64);
  for (int i = 0; i < 16; ++i) window.record_overload();
  EXPECT_EQ(window.size(), 8);
  for (int i = 0; i < 100; ++i) window.record_overload();
  EXPECT_EQ(window.size(), 1);
}

}  // namespace
}  // namespace crdsmith::client
