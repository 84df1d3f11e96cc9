#include "os/interruption.h"

#include <array>
#include <csignal>

namespace gpuvet {
namespace {

constexpr std::array ending_signals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};

volatile std::sig_atomic_t arrived_signal = 0;

}  // namespace

struct Interruption::Earlier {
  std::array<struct sigaction, ending_signals.size()> actions{};
};

Interruption::Interruption() : earlier_(std::make_unique<Earlier>()) {
  struct sigaction note {};
  note.sa_handler = [](int number) { arrived_signal = number; };
  note.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < ending_signals.size(); ++i) {
    sigaction(ending_signals.at(i), nullptr, &earlier_->actions.at(i));
    if (earlier_->actions.at(i).sa_handler != SIG_IGN) sigaction(ending_signals.at(i), &note, nullptr);
  }
}

Interruption::~Interruption() {
  for (std::size_t i = 0; i < ending_signals.size(); ++i)
    sigaction(ending_signals.at(i), &earlier_->actions.at(i), nullptr);
}

int Interruption::signal_number() { return arrived_signal; }

}  // namespace gpuvet
