#include <fmt/format.h>
#include <sys/socket.h>

#include <array>
#include <csignal>
#include <filesystem>

#include "e2e/cluster_test.hpp"
#include "encoding/json/json.hpp"
#include "support/cluster/webhook_process.hpp"

namespace crdsmith::testing {
namespace {

using ::testing::AllOf;
using ::testing::StartsWith;

Value make_colored_widget(const std::string& color) {
  Value object = from_yaml("{apiVersion: a.test/v1alpha1, kind: Widget, metadata: {name: w}}");
  object.ensure("spec").ensure("color") = color;
  return object;
}

std::string format_widget_review(const std::string& color = "red") {
  return format_conversion_review({make_colored_widget(color)}, "a.test/v1");
}

MATCHER(IsConverted, "") {
  return arg.code == 200 && arg.body.contains(R"("paint":{"color":)") &&
         arg.body.contains("Success");
}

MATCHER_P2(IsRefused, code, text, "") { return arg.code == code && arg.body.contains(text); }

bool is_closed_by_server(const FileDescriptor& socket) {
  std::array<char, 256> bytes{};
  ssize_t count = 0;
  while ((count = recv(socket.get_fd(), bytes.data(), bytes.size(), 0)) > 0) {
  }
  return count == 0 || errno == ECONNRESET;
}

// Tests `serve` with client behaviour that a real API server cannot be made to produce.
class ServeHttp : public ::testing::Test {
 protected:
  std::string fetch_metrics() const { return webhook_.connect_client().send_get("/metrics").body; }

  WebhookProcess webhook_{make_color_move_crd("a.test"), format_color_move_rules("a.test")};
};

TEST_F(ServeHttp, AnswersProbesAndReviewsOnOneLoopbackConnection) {
  webhook_.start_server();
  EXPECT_THAT(webhook_.get_url(), StartsWith("https://127.0.0.1:"));
  TlsClient client = webhook_.connect_client();
  EXPECT_EQ(client.send_get("/healthz").code, 200);
  EXPECT_EQ(client.send_get("/readyz").code, 200);
  EXPECT_EQ(client.send_get("/other").code, 404);
  EXPECT_EQ(client.send_get("/convert").code, 405);
  EXPECT_THAT(client.send_post("{"), IsRefused(400, "invalid JSON"));

  const std::string body = format_widget_review();
  client.send_bytes(format_post_header(body.size()) + body + format_post_header(body.size()) +
                    body);
  EXPECT_THAT(client.receive_response(), IsConverted());
  EXPECT_THAT(client.receive_response(), IsConverted());
  client.send_bytes(
      "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\nExpect: 100-continue\r\n\r\n");
  EXPECT_EQ(client.receive_response().code, 100);
  client.send_bytes(fmt::format("{:x}\r\n{}\r\n0\r\n\r\n", body.size(), body));
  EXPECT_THAT(client.receive_response(), IsConverted());

  EXPECT_THAT(client.send_get("/metrics").body,
              AllOf(HasSubstr(R"(objects_total{crd="widgets.a.test",from="v1alpha1",to="v1"} 3)"),
                    HasSubstr(R"(crdsmith_review_duration_seconds_bucket{le="+Inf"} 3)"),
                    HasSubstr("crdsmith_connections_total 1\n")));
}

TEST_F(ServeHttp, KeepsRequestContentOutOfLogsAndMetrics) {
  webhook_.start_server();
  TlsClient client = webhook_.connect_client();
  Value unknown = make_colored_widget("secret");
  unknown.ensure("kind") = "secret";
  EXPECT_THAT(client.send_post(format_conversion_review({unknown}, "a.test/v1")).body,
              HasSubstr("Failure"));
  EXPECT_THAT(
      client.send_post(format_conversion_review({make_colored_widget("secret")}, "a.test/secret"))
          .body,
      HasSubstr("does not know a.test/secret"));
  EXPECT_THAT(client.send_post(R"({"secret": 1, "secret": 2})"), IsRefused(400, "secret"));
  EXPECT_EQ(client.send_get("/secret").code, 404);

  EXPECT_THAT(fetch_metrics() + webhook_.read_log(), Not(HasSubstr("secret")));
  EXPECT_THAT(fetch_metrics(), HasSubstr(R"({crd="widgets.a.test",reason="unknown_version"} 1)"));
  std::vector<std::string> events;
  for (const std::string& line : split_nonempty_parts(webhook_.read_log(), '\n')) {
    events.push_back(value_or_throw(parse_json(line, "log"))["event"].text());
  }
  EXPECT_THAT(events, ElementsAre("certificate_loaded", "listening", "review_failed",
                                  "review_failed", "refused"));
}

TEST_F(ServeHttp, RefusesRequestsPastItsLimitsOfSizeAndNesting) {
  webhook_.start_server({"--max-request-bytes", "5000"});
  const std::string largest =
      format_widget_review(std::string(5000 - format_widget_review("").size(), 'x'));
  EXPECT_THAT(webhook_.connect_client().send_post(largest), IsConverted());
  EXPECT_THAT(webhook_.connect_client().send_post(largest + " "),
              IsRefused(413, "--max-request-bytes"));
  const auto get_response_code = [&](const std::string& bytes) {
    TlsClient client = webhook_.connect_client();
    client.send_bytes(bytes);
    return client.receive_response().code;
  };
  EXPECT_EQ(get_response_code(format_post_header(1'000'000'000'000)), 413);
  EXPECT_EQ(get_response_code("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1388\r\n" +
                              largest + "\r\n1\r\n \r\n"),
            413);
  EXPECT_EQ(
      get_response_code("GET /healthz HTTP/1.1\r\nX: " + std::string(20'000, 'x') + "\r\n\r\n"),
      431);
  EXPECT_EQ(get_response_code("not HTTP\r\n\r\n"), 400);
  EXPECT_THAT(webhook_.connect_client().send_post(std::string(2000, '[')),
              IsRefused(400, "nested deeper"));
  EXPECT_THAT(fetch_metrics(), HasSubstr(R"(crdsmith_refusals_total{reason="too_large"} 3)"));
}

TEST_F(ServeHttp, Returns429ForLargeReviewsWhileItsMemoryIsFull) {
  webhook_.start_server({"--max-request-bytes", "200000"});
  const std::string large = format_widget_review(std::string(190'000, 'x'));
  std::vector<TlsClient> slow;
  for (int i = 0; i < 3; ++i) {
    slow.push_back(webhook_.connect_client());
    slow.back().send_bytes(format_post_header(large.size()) + large.substr(0, large.size() - 1));
  }
  webhook_.wait_for_log("overloaded");
  EXPECT_THAT(webhook_.connect_client().send_post(format_widget_review()), IsConverted());
  int retries = 0;
  for (TlsClient& client : slow) {
    client.send_bytes("}");
    const RawResponse response = client.receive_response();
    const bool may_retry = response.code == 429 && response.head.contains("Retry-After: 1");
    EXPECT_TRUE(may_retry || response.code == 200) << response.head;
    retries += may_retry ? 1 : 0;
  }
  EXPECT_THAT(retries, ::testing::AnyOf(1, 2));
  EXPECT_THAT(webhook_.connect_client().send_post(large), IsConverted());
}

TEST_F(ServeHttp, DropsSlowClientsAndKeepsIdleOnes) {
  webhook_.start_server({"--timeout", "1s"});
  TlsClient idle = webhook_.connect_client();
  const FileDescriptor silent = connect_to_loopback(webhook_.get_port());
  TlsClient partial_header_client = webhook_.connect_client();
  partial_header_client.send_bytes("POST /convert HT");
  TlsClient slow_body_client = webhook_.connect_client();
  slow_body_client.send_bytes(format_post_header(1'000'000));
  wait_until("the trickle to be cut", [&] { return !slow_body_client.send_bytes(" "); });
  TlsClient endless = webhook_.connect_client();
  endless.send_bytes("POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n");
  std::string chunks;
  for (int i = 0; i < 1000; ++i) chunks += "1;" + std::string(1000, 'x') + "\r\n \r\n";
  for (const auto end = Clock::now() + std::chrono::seconds(30); endless.send_bytes(chunks);) {
    ASSERT_TRUE(Clock::now() < end);
  }
  EXPECT_THAT(partial_header_client.receive_response(), IsRefused(408, "--timeout"));
  EXPECT_TRUE(is_closed_by_server(silent));
  EXPECT_THAT(idle.send_post(format_widget_review()), IsConverted());
  EXPECT_THAT(fetch_metrics(), HasSubstr(R"({reason="timeout"} 4)"));
}

TEST_F(ServeHttp, DropsAClientThatDoesNotRead) {
  webhook_.start_server({"--timeout", "1s"});
  TlsClient non_reading_client = webhook_.connect_client();
  std::string requests;
  for (int i = 0; i < 1000; ++i) requests += "GET /metrics HTTP/1.1\r\n\r\n";
  for (int i = 0; i < 100 && non_reading_client.send_bytes(requests); ++i) {
  }
  webhook_.wait_for_log("timeout");
  EXPECT_THAT(webhook_.connect_client().send_post(format_widget_review()), IsConverted());
}

TEST_F(ServeHttp, ClosesAConnectionThatStaysIdle) {
  webhook_.start_server({"--idle-timeout", "100ms"});
  EXPECT_EQ(webhook_.connect_client().receive_response().code, 0);
}

TEST_F(ServeHttp, AtItsConnectionLimitAnswersProbesAndEvictsTheLongestIdleClient) {
  webhook_.start_server();
  std::vector<TlsClient> clients;
  for (int index = 0; index < 512; ++index) {
    clients.push_back(webhook_.connect_client());
    ASSERT_THAT(clients.back().send_post(format_widget_review()), IsConverted());
  }
  EXPECT_EQ(webhook_.connect_client().send_get("/healthz").code, 200);
  EXPECT_THAT(fetch_metrics(), HasSubstr(R"({reason="evicted"} 0)"));
  EXPECT_THAT(webhook_.connect_client().send_post(format_widget_review()), IsConverted());
  EXPECT_EQ(clients.front().receive_response().code, 0);
  EXPECT_THAT(clients[1].send_post(format_widget_review()), IsConverted());
}

TEST_F(ServeHttp, AnswersProbesWhileEveryConnectionIsBusyOrSilent) {
  webhook_.start_server({"--max-connections", "1", "--timeout", "1h"});
  TlsClient busy = webhook_.connect_client();
  ASSERT_THAT(busy.send_post(format_widget_review()), IsConverted());
  busy.send_bytes(format_post_header(format_widget_review().size()));
  std::vector<TlsClient> waiting;
  for (int index = 0; index < 40; ++index) {
    waiting.push_back(webhook_.connect_client());
    waiting.back().send_bytes(format_post_header(format_widget_review().size()) +
                              format_widget_review());
  }
  std::vector<FileDescriptor> silent(70);
  for (FileDescriptor& socket : silent) socket = connect_to_loopback(webhook_.get_port());
  EXPECT_EQ(webhook_.connect_client().send_get("/healthz").code, 200);
  EXPECT_TRUE(is_closed_by_server(silent.front()));
  const RawResponse refusal = waiting.front().receive_response();
  EXPECT_THAT(refusal, IsRefused(429, "--max-connections"));
  EXPECT_THAT(refusal.head, HasSubstr("Retry-After: 1"));
  busy.send_bytes(format_widget_review());
  EXPECT_THAT(busy.receive_response(), IsConverted());
}

TEST_F(ServeHttp, StaysWithinItsMemoryBudgetAndNamesAnObjectThatCannot) {
  constexpr std::size_t kBudgetBytes = 100'000'000;
  webhook_.start_server({"--max-memory-bytes", std::to_string(kBudgetBytes), "--max-connections",
                         "16", "--timeout", "10m"});
  const auto build_review = [](std::size_t value_count) {
    std::string values = "[0";
    for (std::size_t index = 1; index < value_count; ++index) values += ",0";
    return replace_all(format_widget_review(), R"("color")",
                       R"("values":)" + values + R"(],"color")");
  };
  // Parsing each of these ConversionReviews requires about 20 MB of memory.
  const std::string large = build_review(200'000);
  std::vector<TlsClient> clients;
  for (int index = 0; index < 12; ++index) {
    clients.push_back(webhook_.connect_client());
    clients.back().send_bytes(format_post_header(large.size()) + large);
  }
  EXPECT_EQ(webhook_.connect_client().send_get("/healthz").code, 200);
  EXPECT_THAT(webhook_.connect_client().send_post(format_widget_review()), IsConverted());
  for (TlsClient& client : clients) EXPECT_THAT(client.receive_response(), IsConverted());
  EXPECT_THAT(webhook_.connect_client().send_post(build_review(1'500'000)),
              AllOf(IsRefused(413, "Widget w: "), IsRefused(413, "--max-memory-bytes")));
  EXPECT_THAT(webhook_.connect_client().send_post(large), IsConverted());

// AddressSanitizer adds memory overhead to each allocation.
#if !__has_feature(address_sanitizer)
  const std::string status =
      value_or_throw(read_file(fmt::format("/proc/{}/status", webhook_.get_program().get_pid())));
  constexpr std::string_view kPeakField = "VmHWM:";
  EXPECT_LT(std::stoul(status.substr(status.find(kPeakField) + kPeakField.size())) * 1024,
            kBudgetBytes);
#endif
}

TEST_F(ServeHttp, ConvertsOnlyForTrustedClientsButAnswersAnyProbe) {
  const TemporaryDirectory& files = webhook_.get_files();
  issue_certificate(files, "clients", "/CN=clients");
  issue_certificate(files, "trusted", "/CN=trusted", "clients");
  issue_certificate(files, "stranger", "/CN=stranger", "ca");
  webhook_.start_server({"--client-ca", files.get_path("clients.crt")});
  EXPECT_THAT(webhook_.connect_client("trusted").send_post(format_widget_review()), IsConverted());
  EXPECT_THAT(webhook_.connect_client().send_post(format_widget_review()),
              IsRefused(403, "client certificate"));
  EXPECT_EQ(webhook_.connect_client("stranger").send_post(format_widget_review()).code, 0);
  webhook_.wait_for_log("certificate verify failed");
  EXPECT_EQ(webhook_.connect_client().send_get("/readyz").code, 200);

  files.write_file("clients.crt", value_or_throw(read_file(webhook_.get_ca_file())));
  wait_until("the new CA", [&] {
    return webhook_.connect_client("stranger").send_post(format_widget_review()).code == 200;
  });
}

TEST_F(ServeHttp, KeepsItsCertificateUntilTheNewKeyPairIsComplete) {
  webhook_.start_server();
  const TemporaryDirectory& files = webhook_.get_files();
  TlsClient old = webhook_.connect_client();
  issue_certificate(files, "next", "/CN=next", "ca", "IP:127.0.0.1");
  const std::string chain = value_or_throw(read_file(files.get_path("next.crt"))) +
                            value_or_throw(read_file(webhook_.get_ca_file()));

  files.write_file("tls.crt", chain.substr(0, chain.size() - 100));
  webhook_.wait_for_log("cannot use it as the certificate");
  EXPECT_EQ(webhook_.connect_client().get_server_common_name(), "first");
  files.write_file("tls.crt", chain);
  webhook_.wait_for_log("cannot use it as the key");
  EXPECT_EQ(webhook_.connect_client().get_server_common_name(), "first");
  files.write_file("tls.key", value_or_throw(read_file(files.get_path("next.key"))));
  wait_until("the new pair",
             [&] { return webhook_.connect_client().get_server_common_name() == "next"; });
  EXPECT_THAT(old.send_post(format_widget_review()), IsConverted());
}

TEST_F(ServeHttp, OnSigtermIsNotReadyButStillConverts) {
  webhook_.start_server({"--drain-delay", "1h"});
  webhook_.get_program().send_signal(SIGTERM);
  webhook_.wait_for_log("draining");
  EXPECT_EQ(webhook_.connect_client().send_get("/readyz").code, 503);
  EXPECT_EQ(webhook_.connect_client().send_get("/healthz").code, 200);
  const RawResponse response = webhook_.connect_client().send_post(format_widget_review());
  EXPECT_THAT(response, IsConverted());
  EXPECT_THAT(response.head, HasSubstr("Connection: close"));
  webhook_.get_program().send_signal(SIGTERM);
  EXPECT_THAT(webhook_.get_program().wait_for_exit(), ExitsWith(3));
}

TEST_F(ServeHttp, FinishesARequestThatHasBegunBeforeItExits) {
  webhook_.start_server({"--drain-delay", "0"});
  TlsClient idle = webhook_.connect_client();
  EXPECT_THAT(idle.send_post(format_widget_review()), IsConverted());
  TlsClient busy = webhook_.connect_client();
  EXPECT_THAT(busy.send_post(format_widget_review()), IsConverted());
  busy.send_bytes(format_post_header(format_widget_review().size()));
  webhook_.get_program().send_signal(SIGTERM);
  wait_until("the port to close", [&] { return !connect_to_loopback(webhook_.get_port()); });
  EXPECT_EQ(idle.receive_response().code, 0);
  busy.send_bytes(format_widget_review());
  EXPECT_THAT(busy.receive_response(), IsConverted());
  EXPECT_THAT(webhook_.get_program().wait_for_exit(), ExitsWith(0));
}

TEST_F(ServeHttp, ReportsStartupErrors) {
  const auto start_with = [&](const std::vector<std::string>& flags) {
    std::vector<std::string> command = webhook_.build_command();
    command.append_range(flags);
    return run_program(command);
  };
  webhook_.start_server();
  const std::string used_port = std::to_string(webhook_.get_port());
  EXPECT_THAT(start_with({"--port", used_port}), ExitsWithOutput(2, "Address already in use"));
  EXPECT_THAT(start_with({"--address", "not an address"}), ExitsWithOutput(2, "not an IP address"));
  EXPECT_THAT(start_with({"--port", used_port, "--client-ca", ""}), ExitsWithOutput(2, "empty"));
  EXPECT_THAT(start_with({"--port", used_port, "--timeout", "0"}), ExitsWithOutput(2, "from 1ms"));
  std::filesystem::remove(webhook_.get_files().get_path("tls.key"));
  EXPECT_THAT(start_with({"--port", used_port}),
              ExitsWithOutput(2, "tls.key: cannot use it as the key"));
}

}  // namespace
}  // namespace crdsmith::testing
