#include "fix/search_fix.h"

#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

void drop(const LibraryFile& copy, EnvironmentEdit& edit) {
  if (copy.found_by == FoundBy::preload) add_once(edit.dropped_preloads, copy.entry);
  if (copy.found_by == FoundBy::library_path) add_once(edit.dropped_folders, copy.entry);
}

// From least to most intrusive: drop one entry, drop all that are involved, put another copy first.
std::vector<EnvironmentEdit> edits_for(const Finding& finding, const Stack& stack, const Workload& workload) {
  std::vector<EnvironmentEdit> edits;
  EnvironmentEdit drop_all;
  for (const LibraryFile& copy : blamed_by(finding, workload)) {
    const std::size_t known = drop_all.dropped_folders.size() + drop_all.dropped_preloads.size();
    drop(copy, drop_all);
    if (drop_all.dropped_folders.size() + drop_all.dropped_preloads.size() > known) drop(copy, edits.emplace_back());
  }
  if (edits.size() > 1) edits.push_back(drop_all);
  Strings folders;
  for (const Library& library : workload.libraries) {
    if (!contains(finding.files, library.path)) continue;
    for (const LibraryFile& loser : library.losers) add_once(folders, folder_of(loser.path));
  }
  for (const LoadFailure& failure : workload.failures) {
    if (contains(finding.files, failure.name) && !failure.elsewhere.empty()) {
      add_once(folders, folder_of(failure.elsewhere.front().path));
    }
  }
  for (const std::string& folder : folders) edits.push_back({{}, {}, {folder}});
  // Links for names without a version are added as the edit is tried.
  if (finding.rule == "unversioned-name") edits.push_back({{}, {}, {path_in(stack.tools.folder, "links")}});
  return edits;
}

// Every copy that the target has of its own, in the place of whatever was found elsewhere.
Change own_copies_first(const Stack& stack, const Workload& workload) {
  Change change;
  for (const Library& library : workload.libraries) {
    const LibraryFile* own =
        find_first(library.losers, [](const LibraryFile& copy) { return copy.found_by == FoundBy::not_searched; });
    if (own != nullptr) answer_with(library.plain_name, own->path, stack.tools, change);
  }
  return change;
}

}  // namespace

// A preloaded front library finds its parts through its own run path, so it shares their blame.
std::vector<LibraryFile> blamed_by(const Finding& finding, const Workload& workload) {
  std::vector<LibraryFile> copies(workload.libraries.begin(), workload.libraries.end());
  for (const LoadFailure& failure : workload.failures) {
    if (failure.provider) copies.push_back(*failure.provider);
    append(copies, failure.suspects);
    copies.push_back(failure.requester);
  }
  std::erase_if(copies, [&](const LibraryFile& copy) {
    return !any(finding.files, [&](const std::string& path) {
      return path == copy.path || (copy.found_by == FoundBy::preload && folder_of(path) == folder_of(copy.path));
    });
  });
  std::stable_partition(copies.begin(), copies.end(),
                        [](const LibraryFile& copy) { return is_from_variable(copy.found_by); });
  return copies;
}

std::optional<Outcome> better_search(const FixSimulator& simulator, const Finding& fault) {
  constexpr std::size_t most_tries = 8;
  const std::optional<std::size_t> workload = simulator.now().workload_of(fault);
  if (!workload || !simulator.stack().has_files()) return std::nullopt;
  std::vector<EnvironmentEdit> edits = edits_for(fault, simulator.stack(), simulator.stack().workloads[*workload]);
  edits.resize(std::min(edits.size(), most_tries));
  std::vector<Change> changes;
  for (const EnvironmentEdit& edit : edits) changes.push_back({.edit = edit});
  const Change own = own_copies_first(simulator.stack(), simulator.stack().workloads[*workload]);
  if (!own.edit.empty() && !fault.files.empty()) changes.push_back(own);
  for (const Change& change : changes) {
    Outcome outcome =
        change.edit.added_folders.empty() ? simulator.after(change) : simulator.after_reaching(change, *workload);
    if (simulator.improvement(fault, outcome) == Improvement::full) return outcome;
  }
  return std::nullopt;
}

Fix search_fix(const FixSimulator& simulator, const Outcome& fixed) {
  const EnvironmentEdit& edit = fixed.change.edit;
  Strings steps;
  if (!fixed.change.links.empty()) steps.emplace_back("link the plain names to the versioned files");
  if (!edit.dropped_preloads.empty())
    steps.push_back(formatted("take {} out of LD_PRELOAD", listed(edit.dropped_preloads)));
  if (!edit.dropped_folders.empty())
    steps.push_back(formatted("take {} out of LD_LIBRARY_PATH", listed(edit.dropped_folders)));
  if (edit.adds_dll_directories) {
    steps.push_back(formatted("have Python pass {} to os.add_dll_directory as it starts", listed(edit.added_folders)));
  } else if (!edit.added_folders.empty()) {
    steps.push_back(formatted("put the right folder{} first on {}", edit.added_folders.size() > 1 ? "s" : "",
                              edit.search_variable()));
  }
  Fix fix = fix_by(fixed.change, FixKind::search, listed(steps), simulator.stack().variables);
  fix.checked = Checked::files;
  return fix;
}

}  // namespace gpuvet
