#include <gpuvet/gpuvet.h>

#include <array>

#include "capi/host.h"
#include "fix/diagnose.h"
#include "render/render.h"
#include "render/shell.h"
#include "render/terminal.h"
#include "util/error.h"
#include "util/format.h"

struct gpuvet_result {
  gpuvet_verdict verdict;
  std::string message;
  std::string json;
};

namespace gpuvet {
namespace {

std::string message_of(const Report& report) {
  Strings all = {formatted("{}: {}", name_of(report.verdict), report.headline)};
  for (const Finding& finding : report.findings) {
    if (finding.is_effect) continue;
    all.push_back(formatted("{}[{}]: {}", name_of(finding.severity), name_of(finding.code), finding.summary));
    if (finding.fixes.empty()) continue;
    const Fix& fix = finding.fixes.front();
    const std::string command = printable_command(command_in(report.shell(), fix.actions), report.shell());
    all.push_back(formatted("  fix: {}{}", summary_of(fix, report.shell()), command.empty() ? "" : ": " + command));
  }
  for (const NotChecked& item : report.not_checked) {
    if (item.decisive) all.push_back("not checked: " + item.what);
  }
  for (std::string& line : all) line = printable(line);
  return join(all, "\n");
}

gpuvet_verdict verdict_for_c(Verdict verdict) {
  switch (verdict) {
    case Verdict::ok:
      return GPUVET_OK;
    case Verdict::degraded:
      return GPUVET_DEGRADED;
    case Verdict::broken:
      return GPUVET_BROKEN;
    case Verdict::unknown:
      break;
  }
  return GPUVET_UNKNOWN;
}

template <class Make>
gpuvet_result* result_of(Make make) noexcept {
  const Uncancellable meanwhile;
  try {
    try {
      const Report report = make(LocalHost(find_program()));
      return new gpuvet_result{verdict_for_c(report.verdict), message_of(report), as_json(report)};
    } catch (const std::exception& error) {
      return new gpuvet_result{GPUVET_BAD_CALL, printable(error.what()), "null"};
    }
  } catch (...) {
    return nullptr;
  }
}

}  // namespace
}  // namespace gpuvet

const char* gpuvet_version() { return GPUVET_VERSION; }

gpuvet_result* gpuvet_check_process(int built_with_cuda, int built_with_cudnn) {
  return gpuvet::result_of([&](const gpuvet::LocalHost& host) {
    const std::unique_ptr<gpuvet::Session> session = gpuvet::look_at_process(host, built_with_cuda, built_with_cudnn);
    return gpuvet::diagnose(session->resolver(), session->scenario());
  });
}

gpuvet_result* gpuvet_check_target(const char* target, const char* gpu, const char* driver) {
  return gpuvet::result_of([&](const gpuvet::LocalHost& host) {
    gpuvet::CheckRequest request;
    if (target != nullptr) request.target = target;
    if (gpu != nullptr && *gpu != '\0') request.gpus = {gpu};
    if (driver != nullptr) request.driver = driver;
    return gpuvet::check(request, host.context());
  });
}

gpuvet_result* gpuvet_explain(const char* text, size_t size) {
  return gpuvet::result_of([&](const gpuvet::LocalHost& host) {
    return gpuvet::explain({.text = std::string_view(text, text != nullptr ? size : 0)}, host.context());
  });
}

gpuvet_verdict gpuvet_result_verdict(const gpuvet_result* result) {
  return result != nullptr ? result->verdict : GPUVET_BAD_CALL;
}
const char* gpuvet_result_message(const gpuvet_result* result) {
  return result != nullptr ? result->message.c_str() : "out of memory";
}
const char* gpuvet_result_json(const gpuvet_result* result) {
  return result != nullptr ? result->json.c_str() : "null";
}
void gpuvet_result_free(gpuvet_result* result) { delete result; }
