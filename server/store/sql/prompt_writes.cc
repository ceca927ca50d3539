#include "server/store/sql/prompt_writes.h"

#include <sched.h>

#include <condition_variable>
#include <future>
#include <mutex>
#include <queue>
#include <thread>
#include <utility>

namespace lowdim::server {
namespace {

class PromptWrites final : public Database {
 public:
  explicit PromptWrites(std::unique_ptr<Database> database) : database_(std::move(database)) {}
  ~PromptWrites() override {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    given_.notify_one();
    thread_.join();
  }

  const Dialect& dialect() const override { return database_->dialect(); }
  std::optional<uint64_t> QuietEpoch() const override { return database_->QuietEpoch(); }
  Status Scrub() override { return database_->Scrub(); }
  Status CheckIntegrity() override { return database_->CheckIntegrity(); }

 private:
  Status Run(Use use, absl::FunctionRef<Status(Sql&)> body) override {
    const auto transact = [&] { return database_->Transact(use, body); };
    if (use < Use::kRowWrite || sched_getscheduler(0) != SCHED_IDLE) return transact();
    std::packaged_task<Status()> errand(transact);
    std::future<Status> outcome = errand.get_future();
    {
      const std::lock_guard lock(mutex_);
      errands_.push(std::move(errand));
    }
    given_.notify_one();
    return outcome.get();
  }

  void RunErrands() {
    while (true) {
      std::unique_lock lock(mutex_);
      given_.wait(lock, [&] { return stopping_ || !errands_.empty(); });
      if (stopping_) return;
      std::packaged_task<Status()> errand = std::move(errands_.front());
      errands_.pop();
      lock.unlock();
      errand();
    }
  }

  const std::unique_ptr<Database> database_;
  std::mutex mutex_;  // Guards the next two.
  std::queue<std::packaged_task<Status()>> errands_;
  bool stopping_ = false;
  std::condition_variable given_;
  std::thread thread_{[this] { RunErrands(); }};
};

}  // namespace

std::unique_ptr<Database> WithPromptWrites(std::unique_ptr<Database> database) {
  return std::make_unique<PromptWrites>(std::move(database));
}

}  // namespace lowdim::server
