#include "cli/output.h"
#include "remedy/diagnose.h"

namespace gpuvet {

int run_check(const Options& options) {
  Session session(options);
  session.read_target();
  session.read_machine();
  const Report report = diagnose(session.resolver(), session.scenario());
  print(report, options);
  return exit_status_of(report.verdict, options.strict);
}

}  // namespace gpuvet
