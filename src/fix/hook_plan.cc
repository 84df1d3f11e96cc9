#include "fix/hook_plan.h"

#include <set>

#include "fix/simulator.h"
#include "loader/process_model.h"
#include "util/path.h"

namespace gpuvet {
namespace {

// A library goes after those that it needs, which it might not find by itself.
void add_in_order(const Loaded& loaded, const std::set<const LinkInfo*>& as_before, std::set<const Loaded*>& seen,
                  std::vector<const Loaded*>& order) {
  if (!seen.insert(&loaded).second) return;
  for (const Loaded* dependency : loaded.dependencies) add_in_order(*dependency, as_before, seen, order);
  if (!as_before.contains(loaded.object) && is_searched_for(loaded.found_by)) order.push_back(&loaded);
}

// For each consumer, the files that load only with the edit. Nothing if one is the driver's, which opens others beside
// it.
std::optional<std::vector<Preloads>> newly_loaded(Inventory& inventory, const Scenario& before, const Scenario& after,
                                                  const Catalog& catalog) {
  std::vector<Preloads> all;
  for (const Consumer& consumer : inventory.target().consumers) {
    Strings paths;
    ProcessModel old(inventory, before, catalog, consumer);
    ProcessModel fixed(inventory, after, catalog, consumer);
    std::set<const LinkInfo*> as_before;
    for (const Loaded& loaded : old.link_map().loaded()) as_before.insert(loaded.object);
    std::set<const Loaded*> seen;
    std::vector<const Loaded*> order;
    for (const Loaded& loaded : fixed.link_map().loaded()) add_in_order(loaded, as_before, seen, order);
    for (const Loaded* loaded : order) {
      if (loaded->path.empty()) continue;
      if (fixed.identity_of(*loaded).component == "driver") return std::nullopt;
      if (!is_inside(inventory.tidy(loaded->path), consumer.build.path)) add_once(paths, inventory.tidy(loaded->path));
    }
    if (!paths.empty()) add_once(all, {words(consumer.build.module), paths});
  }
  return all;
}

}  // namespace

Hook hook_for(Inventory& inventory, const Scenario& scenario, const Catalog& catalog, const EnvironmentEdit& edit) {
  Hook restart = {{}, edit};
  if (scenario.os == Os::windows) return restart;  // A process there can change its own search.
  const std::optional<std::vector<Preloads>> preloads =
      newly_loaded(inventory, scenario, restart.applied_to(scenario), catalog);
  if (!preloads) return restart;
  Hook preload = {*preloads, {.settings = edit.settings}};
  Resolver resolver(inventory, catalog);
  FileStackSource source(resolver, scenario);
  const FixSimulator with_edit(source, catalog, Change{.edit = edit});
  Outcome with_preloads =
      FixSimulator(source, catalog, Change{.edit = preload.edit, .preloads = preload.preloads}).now();
  const auto loads = [&](const std::string& path) {
    return any(with_preloads.stack.workloads,
               [&](const Workload& workload) {
                 return any(workload.libraries, [&](const Library& library) { return library.path == path; });
               }) ||
           inventory.identity(path).component.empty();
  };
  const bool all_load = std::all_of(preloads->begin(), preloads->end(), [&](const Preloads& each) {
    return std::all_of(each.paths.begin(), each.paths.end(), loads);
  });
  return with_edit.harm(with_preloads).empty() && all_load ? preload : restart;
}

}  // namespace gpuvet
