#include "cli/command_line.h"
#include "cli/output.h"
#include "host/nvml_child.h"
#include "privacy/secrets.h"
#include "probe/child.h"
#include "probe/protocol.h"

namespace gpuvet {
namespace {

int start(const Strings& arguments) {
  if (arguments.size() == 2 && arguments[0] == nvml_child_argument) return print_nvml_answers(arguments[1]);
  if (arguments.size() > 1 && arguments[0] == probe_child_argument)
    run_probe_child({arguments.begin() + 1, arguments.end()});
  note_input(join(arguments, " "));
  allow_many_open_files(true);
  return run_command_line(arguments);
}

}  // namespace
}  // namespace gpuvet

int main(int count, char** arguments) {
  try {
    return gpuvet::start(gpuvet::own_arguments(count, arguments));
  } catch (const std::exception& error) {
    gpuvet::print_error(error.what());
    return gpuvet::exit_bad_call;
  }
}
