#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <future>
#include <mutex>
#include <vector>

namespace stringbp {
namespace {

constexpr std::chrono::milliseconds kPollPeriod{100};

void (*interrupt_poll)() = nullptr;

// Set on worker threads only: whether the caller has given up on their batch.
thread_local const std::atomic<bool>* batch_abandoned = nullptr;
thread_local bool interrupted = false;

struct Abandoned {};

}  // namespace

void SetInterruptPoll(void (*poll)()) { interrupt_poll = poll; }

void CheckInterrupt() {
  if (batch_abandoned) {
    if (*batch_abandoned) throw Abandoned();
    return;
  }
  thread_local auto last_poll = std::chrono::steady_clock::now();
  const auto now = std::chrono::steady_clock::now();
  if (!interrupt_poll || now - last_poll < kPollPeriod) return;
  last_poll = now;
  interrupted = true;
  interrupt_poll();
  interrupted = false;
}

void ParallelFor(size_t count, int threads, const std::function<void(size_t)>& job) {
  std::atomic<size_t> next{0};
  std::atomic<bool> abandoned{false};
  std::mutex mutex;
  std::exception_ptr error;
  size_t failed_job = count;

  const auto work = [&] {
    for (size_t index = next++; index < count; index = next++) {
      try {
        CheckInterrupt();
        job(index);
      } catch (...) {
        if (interrupted) throw;
        next = count;
        const std::lock_guard lock(mutex);
        if (index < failed_job) failed_job = index, error = std::current_exception();
      }
    }
  };

  interrupted = false;
  std::vector<std::future<void>> workers;  // Their destructors wait for them.
  try {
    for (size_t i = 1; i < std::min<size_t>(std::max(threads, 1), count); ++i) {
      workers.push_back(std::async(std::launch::async, [&] {
        batch_abandoned = &abandoned;
        work();
      }));
    }
    work();
    for (const auto& worker : workers) {
      while (worker.wait_for(kPollPeriod) != std::future_status::ready) CheckInterrupt();
    }
  } catch (...) {
    abandoned = true;
    throw;
  }
  if (error) std::rethrow_exception(error);
}

}  // namespace stringbp
