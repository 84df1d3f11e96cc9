// The C interface of gpuvet.h with owning types, for C++11 and later.
#ifndef GPUVET_GPUVET_HPP
#define GPUVET_GPUVET_HPP

#include <exception>
#include <memory>
#include <string>

#include "gpuvet.h"

namespace gpuvet {
inline namespace api {

class Result {
 public:
  explicit Result(gpuvet_result* result) : result_(result, gpuvet_result_free) {}

  gpuvet_verdict verdict() const { return gpuvet_result_verdict(result_.get()); }
  std::string message() const { return gpuvet_result_message(result_.get()); }
  std::string json() const { return gpuvet_result_json(result_.get()); }

 private:
  std::unique_ptr<gpuvet_result, void (*)(gpuvet_result*)> result_;
};

inline Result check_process(int built_with_cuda, int built_with_cudnn) {
  return Result(gpuvet_check_process(built_with_cuda, built_with_cudnn));
}
inline Result check_target(const std::string& target, const std::string& gpu = "", const std::string& driver = "") {
  return Result(gpuvet_check_target(target.c_str(), gpu.c_str(), driver.c_str()));
}
inline Result explain(const std::string& text) { return Result(gpuvet_explain(text.data(), text.size())); }

class Guard {
 public:
  explicit Guard(gpuvet_guard_options options = {}) : guard_(nullptr, gpuvet_guard_free) {
    options.size = sizeof options;
    guard_.reset(gpuvet_guard_create(&options));
  }

  bool allows(gpuvet_use use) const { return gpuvet_guard_allows(guard_.get(), use) != 0; }
  gpuvet_next report(gpuvet_use use, const char* status) { return gpuvet_guard_report(guard_.get(), use, status); }

  /// `call` takes nothing, and returns null or the name of a status. What it throws comes out of this function, and
  /// leaves the warm-up for next time.
  template <class Call>
  bool warm_up(gpuvet_use use, Call call) {
    struct Relay {
      Call& call;
      std::exception_ptr thrown;
    } relay = {call, nullptr};
    const gpuvet_call through = [](void* data) -> const char* {
      Relay& own = *static_cast<Relay*>(data);
      try {
        return own.call();
      } catch (...) {
        own.thrown = std::current_exception();
        return "out of memory";  // the one status that decides nothing
      }
    };
    const bool is_allowed = gpuvet_guard_warm_up(guard_.get(), use, through, &relay) != 0;
    if (relay.thrown) std::rethrow_exception(relay.thrown);
    return is_allowed;
  }

 private:
  std::unique_ptr<gpuvet_guard, void (*)(gpuvet_guard*)> guard_;
};

}  // namespace api
}  // namespace gpuvet

#endif
