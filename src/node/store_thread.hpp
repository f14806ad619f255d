#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

#include "net/loop.hpp"
#include "store/store.hpp"

namespace posse::node {

/// Keeps the disk off the event loop. Errands run one at a time, in the order given.
class StoreThread {
 public:
  /// What to do back on the loop.
  using Sequel = std::function<void()>;
  using Errand = std::function<Sequel(store::Store&)>;

  StoreThread(net::Loop& loop, store::Store& store);
  StoreThread(const StoreThread&) = delete;
  StoreThread& operator=(const StoreThread&) = delete;
  /// Finishes the errands already given. The loop must not run their sequels afterwards.
  ~StoreThread();

  /// If `errand` throws, `on_error` is its sequel.
  void run(Errand errand, std::function<void(const Error&)> on_error);

 private:
  void serve();

  net::Loop& loop_;
  store::Store& store_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::pair<Errand, std::function<void(const Error&)>>> errands_;
  bool closing_ = false;
  std::thread thread_;
};

}  // namespace posse::node
