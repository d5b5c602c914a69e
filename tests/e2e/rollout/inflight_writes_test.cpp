#include <future>

#include "e2e/cluster_test.hpp"
#include "support/network/tcp_proxy.hpp"

namespace crdsmith::testing {
namespace {

using namespace std::chrono_literals;

// A create request that is still in an admission webhook when the storage version changes is stored
// in the old version, after discovery has changed and a list request has returned no objects.
class HeldCreate : public ClusterTest {
 protected:
  void delay_create_during_change(const std::function<void()>& change) {
    widgets_.install_crd(widgets_.build_crd(both_versions_, "v1alpha1"));
    std::promise<void> arrived;
    const AdmissionWebhook delaying_webhook(
        plane_, widgets_, "Validating",
        [&](const Value& request) {
          if (request["operation"].text() == "CREATE") {
            arrived.set_value();
            std::this_thread::sleep_for(7s);
          }
          return Value();
        },
        8);
    auto create =
        std::async(std::launch::async, [&] { widgets_.apply_object("v1", "held", "{size: 1}"); });
    arrived.get_future().wait();
    change();
    create.get();
    EXPECT_EQ(widgets_.count_stored_versions(), (Counts{{"v1", 1}}));
    EXPECT_THAT(widgets_.get_live_crd().get_stored_versions(), ElementsAre("v1"));
  }
};

TEST_F(HeldCreate, UpgradeWaitsForIt) {
  delay_create_during_change([&] {
    EXPECT_THAT(run_crdsmith({"upgrade", "-f", save_document(widgets_.build_crd({{"v1"}}, "v1"))}),
                ExitsWith(0));
  });
}

TEST_F(HeldCreate, MigrateWaitsForIt) {
  delay_create_during_change([&] {
    widgets_.install_crd(widgets_.build_crd(both_versions_, "v1"));
    EXPECT_THAT(run_crdsmith({"migrate", widgets_.get_crd_name()}),
                ExitsWithOutput(0, "for writes that began before"));
  });
}

TEST_F(HeldCreate, UpgradeWaitsForItAfterAnotherClientChangesTheStorageVersion) {
  delay_create_during_change([&] {
    widgets_.install_crd(widgets_.build_crd(both_versions_, "v1"));
    const Value reworded = widgets_.build_crd(
        {{"v1alpha1"}, {"v1", both_versions_[1].fields + ", added: {type: string}"}}, "v1");
    EXPECT_THAT(run_crdsmith({"upgrade", "-f", save_document(reworded)}), ExitsWith(0));
  });
}

TEST(TwoServers, WritesThroughALaggingServerAreNotMissed) {
  ControlPlane plane;
  TcpProxy slow_etcd({.target_port = plane.get_etcd_port()});
  client::HttpApiClient second(plane.make_connection(plane.add_server(slow_etcd.get_port())));
  const Widgets widgets(plane, "peers.example.com");
  const std::vector<Version> both = {{"v1alpha1"}, {"v1"}};
  widgets.install_crd(widgets.build_crd(both, "v1alpha1"));
  const auto create = [&](int number) {
    const Value object = widgets.build_object("v1", "w" + std::to_string(number), "{size: 1}");
    return value_or_throw(
               second.send_request({.method = "POST",
                                    .path = "/apis/peers.example.com/v1/namespaces/default/widgets",
                                    .body = to_json(object)}))
        .is_ok();
  };
  wait_until("the second server", [&] { return create(0); });
  slow_etcd.set_delay(1200ms);

  // The second API server observes the storage version change with a 1.2 s delay, and the writes
  // that it sends before then reach etcd with another 1.2 s delay.
  widgets.install_crd(widgets.build_crd(both, "v1"));
  auto late = std::async(std::launch::async, [&] {
    std::this_thread::sleep_for(700ms);
    return create(1);
  });
  EXPECT_THAT(run_program({kCrdsmith, "--kubeconfig", plane.write_kubeconfig(), "migrate",
                           widgets.get_crd_name()}),
              ExitsWith(0));
  EXPECT_TRUE(late.get());
  EXPECT_EQ(widgets.count_stored_versions(), (Counts{{"v1", 2}}));
}

TEST(Restart, AMigrationContinuesAfterAnApiServerRestart) {
  ControlPlane plane;
  const Widgets widgets(plane, "restart.example.com");
  const std::vector<Version> both = {{"v1alpha1"}, {"v1"}};
  widgets.install_crd(widgets.build_crd(both, "v1alpha1"));
  widgets.apply_widgets("v1alpha1", 100);
  widgets.install_crd(widgets.build_crd(both, "v1"));
  Program program({kCrdsmith, "--kubeconfig", plane.write_kubeconfig(), "migrate",
                   widgets.get_crd_name(), "--qps", "30"});
  wait_until("some writes", [&] { return widgets.count_stored_versions()["v1"] > 5; });
  plane.restart_server(plane.get_port());
  EXPECT_THAT(program.wait_for_exit(), ExitsWith(0));
  EXPECT_EQ(widgets.count_stored_versions(), (Counts{{"v1", 100}}));
}

}  // namespace
}  // namespace crdsmith::testing
