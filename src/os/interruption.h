#pragma once

#include <memory>

namespace gpuvet {

/// While one exists, the signals that ask a program to end are only noted, so that a change to files can be taken
/// back first. A signal that was ignored, as nohup ignores SIGHUP, stays ignored.
class Interruption {
 public:
  Interruption();
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption();

  /// The signal that has arrived, or 0.
  static int signal_number();

 private:
  struct Earlier;
  std::unique_ptr<Earlier> earlier_;
};

}  // namespace gpuvet
