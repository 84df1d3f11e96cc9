#include "render/probe_table.h"

#include "util/format.h"

namespace gpuvet {
namespace {

std::string cell_of(const OperationResult& result) {
  if (result.gflops >= 1000) return formatted("{:.1f} TFLOP/s", static_cast<double>(result.gflops) / 1000);
  if (result.gflops > 0) return formatted("{} GFLOP/s", result.gflops);
  const std::string word = replaced(name_of(result.ending), "-", " ");
  return result.is_fault() ? uppered(word) : word;
}

// An operation that has a row for two precisions, and was run in neither.
bool is_never_run(const Probed& probed, const OperationResult& result) {
  const auto is_its_like = [&](const OperationResult& each) {
    return each.device == result.device && each.operation == result.operation;
  };
  return any(probed.results,
             [&](const OperationResult& each) { return is_its_like(each) && each.precision == "half"; }) &&
         !any(probed.results, [&](const OperationResult& each) {
           return is_its_like(each) && each.ending != OperationResult::Ending::not_run;
         });
}

std::vector<Strings> rows_of(const Probed& probed, int device) {
  std::vector<Strings> rows;
  Strings absent;
  for (const OperationResult& result : probed.results) {
    if (result.device != device || is_never_run(probed, result)) continue;
    if (result.ending == OperationResult::Ending::library_absent) {
      add_once(absent, result.component);
    } else if (result.precision == "half") {
      rows.back()[1] = formatted("{:20} half: {}", "float: " + rows.back()[1], cell_of(result));
    } else if (result.ending != OperationResult::Ending::not_run || !result.precision.empty()) {
      const bool is_timed = result.ending == OperationResult::Ending::passes && result.gflops == 0;
      rows.push_back(
          {result.operation, cell_of(result), is_timed ? formatted("first call {} ms", result.milliseconds) : ""});
    } else {
      rows.push_back({result.operation, cell_of(result), result.detail});
    }
  }

  if (const std::optional<std::int64_t> time = probed.time_to_first_result(device))
    rows.push_back({"first result", formatted("after {:.2f} s", static_cast<double>(*time) / 1000),
                    "from the start of the process"});
  if (!absent.empty()) rows.push_back({"skipped", listed(absent), "it loads none that the probe can call"});
  return rows;
}

}  // namespace

std::vector<ProbeTable> probe_tables(const Report& report) {
  std::vector<ProbeTable> tables;
  for (const Workload& workload : report.stack.workloads) {
    std::vector<int> devices;
    for (const OperationResult& result : workload.probed.results) add_once(devices, result.device);
    for (const int device : devices) {
      const std::string gpu =
          workload.probed.gpus.empty() ? "" : formatted(" on GPU {} ({})", device, workload.probed.gpu_name(device));
      tables.push_back({formatted("The libraries of {}{}", subject_of(report.stack, workload), gpu),
                        rows_of(workload.probed, device)});
    }
  }
  return tables;
}

}  // namespace gpuvet
