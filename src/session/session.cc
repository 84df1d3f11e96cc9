#include "session/session.h"

#include <unistd.h>

#include <array>
#include <climits>

#include "base/format.h"
#include "base/path.h"
#include "catalog/gpu_names.h"
#include "collect/machine.h"
#include "collect/nvml_child.h"
#include "collect/target.h"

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

}  // namespace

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

Session::Session(Survey survey)
    : survey_(std::move(survey)),
      scenario_(own_surroundings(survey_.variables)),
      catalog_(load_catalog(site_files(files_, survey_.catalogs, scenario_))),
      inventory_(files_, catalog_) {}

void Session::read_machine(bool looks_here) {
  std::vector<Gpu> gpus;
  for (const std::string& name : survey_.gpus) gpus.push_back(gpu_named(catalog_, name));
  const std::optional<Version> driver = driver_named(survey_.driver, catalog_);
  const auto ask_nvml = [&](const std::string& library) {
    const std::chrono::duration<double> limit(survey_.driver_timeout);
    return run_child({survey_.program, nvml_child_argument, library},
                     std::chrono::ceil<std::chrono::milliseconds>(limit));
  };
  const bool is_all_assumed = !looks_here || (!gpus.empty() && driver);
  scenario_.machine = assume(
      is_all_assumed ? Machine() : gpuvet::read_machine(inventory_, scenario_.variables, ask_nvml), gpus, driver);
}

void Session::read_target() {
  inventory_.set_target(
      gpuvet::read_target(inventory_, {survey_.target, survey_.imports, survey_.will_build}, scenario_));
  const std::optional<Environment>& environment = inventory_.target().environment;
  if (environment && environment->hook) scenario_ = environment->hook->applied_to(scenario_);
}

}  // namespace gpuvet
