#include "client/transport/transport.hpp"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "client/transport/curl_request.hpp"

namespace crdsmith::client {

struct HttpTransfer::State {
  // kMaxBodyBytes is much larger than a list page of objects of etcd's maximum size.
  static constexpr std::size_t kMaxBodyBytes = std::size_t{1} << 30U;

  State(Transport::EventLoop& owner, const Connection& connection, const HttpRequest& http)
      : loop(owner), request(std::make_unique<CurlRequest>(connection, http)) {
    curl_easy_setopt(request->get_handle(), CURLOPT_HEADERFUNCTION, handle_header);
    curl_easy_setopt(request->get_handle(), CURLOPT_HEADERDATA, this);
    curl_easy_setopt(request->get_handle(), CURLOPT_WRITEFUNCTION, handle_body);
    curl_easy_setopt(request->get_handle(), CURLOPT_WRITEDATA, this);
  }

  static std::size_t handle_header(char* line, std::size_t, std::size_t size, State* state) {
    if (strip_whitespace({line, size}).empty()) {
      const std::scoped_lock lock(state->mutex);
      state->request->read_response_headers(state->response);
      state->progressed.notify_all();
    }
    return size;
  }

  static std::size_t handle_body(char* bytes, std::size_t, std::size_t size, State* state) {
    const std::scoped_lock lock(state->mutex);
    if (state->response.body.size() > kMaxBodyBytes) return CURL_WRITEFUNC_ERROR;
    state->response.body.append(bytes, size);
    state->progressed.notify_all();
    return size;
  }

  void finish_transfer(CURLcode code) {
    const std::scoped_lock lock(mutex);
    request->read_transport_error(code, response);
    request.reset();
    end_time = Clock::now();
    progressed.notify_all();
    finished.notify_all();
  }

  Transport::EventLoop& loop;
  // Accessed only by the event loop after the transfer starts.
  std::unique_ptr<CurlRequest> request;
  std::atomic<bool> cancelled = false;
  std::mutex mutex;
  std::condition_variable progressed;
  std::condition_variable finished;
  HttpResponse response;
  std::optional<Clock::time_point> end_time;
};

class Transport::EventLoop {
 public:
  EventLoop() : thread_([this](const std::stop_token& stop) { run_loop(stop); }) {}

  void add_transfer(std::shared_ptr<HttpTransfer::State> state) {
    {
      const std::scoped_lock lock(mutex_);
      pending_.push_back(std::move(state));
    }
    wake_event_loop();
  }

  void wake_event_loop() { curl_multi_wakeup(multi_.get()); }

 private:
  void run_loop(const std::stop_token& stop) {
    constexpr int kPollMilliseconds = 1000;
    const std::stop_callback wake_to_stop(stop, [this] { wake_event_loop(); });
    while (!stop.stop_requested()) {
      start_pending_transfers();
      int count = 0;
      curl_multi_perform(multi_.get(), &count);
      while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &count)) {
        remove_transfer(message->easy_handle, message->data.result);
      }
      for (auto next = running_.begin(); next != running_.end();) {
        const auto& [handle, state] = *next++;
        if (state->cancelled) remove_transfer(handle, CURLE_ABORTED_BY_CALLBACK);
      }
      curl_multi_poll(multi_.get(), nullptr, 0, kPollMilliseconds, nullptr);
    }
    while (!running_.empty()) remove_transfer(running_.begin()->first, CURLE_ABORTED_BY_CALLBACK);
  }

  void start_pending_transfers() {
    const std::scoped_lock lock(mutex_);
    for (auto& state : std::exchange(pending_, {})) {
      CURL* handle = state->request->get_handle();
      curl_multi_add_handle(multi_.get(), handle);
      running_.emplace(handle, std::move(state));
    }
  }

  void remove_transfer(CURL* handle, CURLcode code) {
    curl_multi_remove_handle(multi_.get(), handle);
    running_.extract(handle).mapped()->finish_transfer(code);
  }

  std::unique_ptr<CURLM, decltype(&curl_multi_cleanup)> multi_{curl_multi_init(),
                                                               curl_multi_cleanup};
  std::mutex mutex_;
  std::vector<std::shared_ptr<HttpTransfer::State>> pending_;
  std::map<CURL*, std::shared_ptr<HttpTransfer::State>> running_;
  std::jthread thread_;
};

HttpTransfer::~HttpTransfer() {
  if (state_ == nullptr || get_end_time()) return;
  state_->cancelled = true;
  state_->loop.wake_event_loop();
}

HttpResponse HttpTransfer::wait_for_response() {
  std::unique_lock lock(state_->mutex);
  state_->finished.wait(lock, [&] { return state_->end_time.has_value(); });
  return std::move(state_->response);
}

int HttpTransfer::wait_for_status(Clock::time_point deadline) {
  std::unique_lock lock(state_->mutex);
  state_->progressed.wait_until(
      lock, deadline, [&] { return state_->end_time || state_->response.status_code != 0; });
  return state_->response.status_code;
}

std::optional<std::string> HttpTransfer::read_line(Clock::time_point deadline) {
  std::unique_lock lock(state_->mutex);
  std::string& body = state_->response.body;
  state_->progressed.wait_until(lock, deadline,
                                [&] { return state_->end_time || body.contains('\n'); });
  const std::size_t end = body.find('\n');
  if (end == std::string::npos) return std::nullopt;
  std::string line = body.substr(0, end);
  body.erase(0, end + 1);
  return line;
}

std::optional<Clock::time_point> HttpTransfer::get_end_time() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->end_time;
}

Transport::Transport(Connection connection) : connection_(std::move(connection)) {
  [[maybe_unused]] static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  loop_ = std::make_unique<EventLoop>();
}

Transport::~Transport() = default;

HttpTransfer Transport::start_request(const HttpRequest& request) {
  auto state = std::make_shared<HttpTransfer::State>(*loop_, connection_, request);
  loop_->add_transfer(state);
  return HttpTransfer(std::move(state));
}

}  // namespace crdsmith::client
