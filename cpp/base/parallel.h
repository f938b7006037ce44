// Splits a batch of independent jobs over threads.
#pragma once

#include <cstddef>
#include <functional>

namespace stringbp {

// Runs job(0), ..., job(count - 1) on up to `threads` threads, the caller's among them. If jobs
// throw, the error of the lowest-numbered one is rethrown, whatever the number of threads.
void ParallelFor(size_t count, int threads, const std::function<void(size_t)>& job);

// Throws if the user has asked to stop. Cheap enough to call every few microseconds of work.
void CheckInterrupt();

// Installs the function that CheckInterrupt polls, on the thread that entered the core and a few
// times a second. It throws to stop the work.
void SetInterruptPoll(void (*poll)());

}  // namespace stringbp
