#include "collect/processor.h"

#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

Strings own_binaries(FileInventory& inventory, const Consumer& consumer) {
  const Build& build = consumer.build;
  if (build.kind == Build::Kind::program) return {consumer.program};
  Strings paths = build.own_files;
  for (const LoadStep& step : consumer.steps) {
    for (const std::string& candidate : step.candidates) {
      if (!build.path.empty() && is_inside(candidate, build.path)) paths.push_back(candidate);
    }
  }
  // A build for the CPU has no steps.
  for (const char* pattern : {"*.so", "*/*.so"}) {
    if (paths.empty() && !build.module.empty()) paths = inventory.files().glob(build.path, pattern);
  }
  return paths;
}

}  // namespace

std::optional<Cpu> other_processor_of(FileInventory& inventory, const Target& target) {
  std::optional<Cpu> other;
  const auto is_native = [&](const std::string& path) {
    const LinkInfo* object = inventory.look_up(path).object;
    if (object != nullptr && !other) other = cpu_of_machine(object->machine);
    return object != nullptr && object->machine == inventory.system().machine;
  };
  for (const Consumer& consumer : target.consumers) {
    if (any(own_binaries(inventory, consumer), is_native)) return std::nullopt;
  }
  for (const GpuPackage& package : target.gpu_packages) {
    if (any(package.files, is_native)) return std::nullopt;
  }
  return other == Cpu::other ? std::nullopt : other;
}

void describe_other_processor(FileInventory& inventory, Cpu here, Target& target) {
  const std::string_view name = name_in(cpu_names, target.platform.cpu);
  target.description += formatted(", for {}", name);
  target.lacks_its_system = true;
  target.unknowns.push_back({formatted("the C and C++ libraries of the {} system that it is for: this one is {}", name,
                                       name_in(cpu_names, here)),
                             "run gpuvet check there", false});
  // A venv that was copied here links to this machine's Python.
  for (Consumer& consumer : target.consumers) {
    const LinkInfo* program = consumer.program.empty() ? nullptr : inventory.look_up(consumer.program).object;
    if (program == nullptr || program->machine == inventory.system().machine) continue;
    target.interpreter_cpu = cpu_of_machine(program->machine);
    consumer.program.clear();
  }
  // This machine's installer would bring wheels for this machine.
  if (target.environment) target.environment->site.clear();
}

}  // namespace gpuvet
