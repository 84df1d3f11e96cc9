#include "cli/session.h"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "base/format.h"
#include "base/path.h"
#include "catalog/gpu_names.h"
#include "collect/machine.h"
#include "collect/nvml_child.h"
#include "collect/target.h"
#include "render/terminal.h"

namespace gpuvet {
namespace {

Scenario own_surroundings(const Strings& overrides) {
  Scenario scenario;
  scenario.variables = own_variables(overrides);
  std::array<char, PATH_MAX> folder{};
  if (getcwd(folder.data(), folder.size()) != nullptr) scenario.working_folder = folder.data();
  return scenario;
}

std::vector<DataFile> site_files(FileSystem& files, const Strings& folders, const Scenario& scenario) {
  std::vector<DataFile> found;
  for (const std::string& folder : folders) {
    Strings paths = files.glob(path_in(scenario.working_folder, folder), "*.toml");
    if (paths.empty()) throw Error(formatted("--catalog {}: no folder with .toml files can be read there", folder));
    std::sort(paths.begin(), paths.end());
    for (const std::string& path : paths) {
      try {
        const File file = files.open(path);
        found.push_back({path, file.read(0, file.size())});
      } catch (const Error& error) {
        throw Error(formatted("cannot read {}: {}", path, error.what()));
      }
    }
  }
  return found;
}

std::optional<Version> driver_named(const std::string& text, const Catalog& catalog) {
  if (text.empty()) return std::nullopt;
  const std::string plain = lowered(trimmed(text));
  std::optional<Version> version = Version::parse(plain.starts_with('r') ? plain.substr(1) : plain);
  if (version && (*version)[0] >= 100 && version->size() <= 3) return version;
  const Toolkit* toolkit = version ? catalog.toolkit(*version) : nullptr;
  throw Error(formatted("--driver takes a driver's version, such as 580 or 470.82.01, not '{}'{}", text,
                        toolkit != nullptr
                            ? formatted(". The driver that offers CUDA {} is {}", toolkit->version, toolkit->driver[0])
                            : ""));
}

}  // namespace

Variables own_variables(const Strings& overrides) {
  Variables variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  for (const std::string& text : overrides) {
    const std::size_t equals = text.find('=');
    variables.erase(text.substr(0, equals));
    if (equals != std::string::npos) variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

Session::Session(Options options)
    : options_(std::move(options)),
      scenario_(own_surroundings(options_.variables)),
      catalog_(load_catalog(site_files(files_, options_.catalogs, scenario_))),
      inventory_(files_, catalog_) {}

void Session::read_machine(bool looks_here) {
  std::vector<Gpu> gpus;
  for (const std::string& name : options_.gpus) gpus.push_back(gpu_named(catalog_, name));
  const std::optional<Version> driver = driver_named(options_.driver, catalog_);
  const auto ask_nvml = [&](const std::string& library) {
    const std::chrono::duration<double> limit(options_.driver_timeout);
    return run_child({"/proc/self/exe", nvml_child_argument, library},
                     std::chrono::ceil<std::chrono::milliseconds>(limit));
  };
  const bool is_all_assumed = !looks_here || (!gpus.empty() && driver);
  scenario_.machine = assume(
      is_all_assumed ? Machine() : gpuvet::read_machine(inventory_, scenario_.variables, ask_nvml), gpus, driver);
}

void Session::read_target() {
  inventory_.set_target(
      gpuvet::read_target(inventory_, {options_.target, options_.imports, options_.will_build}, scenario_));
  const std::optional<Environment>& environment = inventory_.target().environment;
  if (environment && environment->hook) scenario_ = environment->hook->applied_to(scenario_);
}

void allow_many_open_files(bool many) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  static const rlim_t at_start = limit.rlim_cur;
  limit.rlim_cur = many ? limit.rlim_max : at_start;
  setrlimit(RLIMIT_NOFILE, &limit);
}

bool wants_colour() {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  if (no_colour != nullptr && *no_colour != '\0') return false;
  return isatty(STDOUT_FILENO) == 1 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void print(const std::string& output) {
  if (std::fwrite(output.data(), 1, output.size(), stdout) != output.size() || std::fflush(stdout) != 0) {
    throw Error("cannot write the output");
  }
}

void print_error(const std::string& message) {
  static_cast<void>(std::fputs(formatted("gpuvet: {}\n", harmless(message)).c_str(), stderr));
}

int exit_status_of(Verdict verdict, bool strict) {
  if (verdict == Verdict::broken || (verdict == Verdict::degraded && strict)) return exit_broken;
  return verdict == Verdict::unknown ? exit_unknown : exit_ok;
}

}  // namespace gpuvet
