#include "node/store_thread.hpp"

#include "base/thread.hpp"

namespace posse::node {

StoreThread::StoreThread(net::Loop& loop, store::Store& store)
    : loop_(loop), store_(store), thread_(start_thread([this] { serve(); })) {}

StoreThread::~StoreThread() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void StoreThread::run(Errand errand, std::function<void(const Error&)> on_error) {
  {
    const std::lock_guard lock(mutex_);
    errands_.emplace_back(std::move(errand), std::move(on_error));
  }
  wake_.notify_one();
}

void StoreThread::serve() {
  for (;;) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return closing_ || !errands_.empty(); });
    if (errands_.empty()) return;
    const auto job = std::move(errands_.front());
    errands_.pop_front();
    lock.unlock();
    try {
      if (Sequel sequel = job.first(store_)) loop_.post(std::move(sequel));
    } catch (const Error& error) {
      loop_.post([on_error = job.second, error] { on_error(error); });
    }
  }
}

}  // namespace posse::node
