#include "snapshot/replay.h"

#include <deque>
#include <set>

#include "util/error.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

class RecordedSymbols : public Symbols {
 public:
  explicit RecordedSymbols(const RecordedFile& file)
      : defined_(file.defines.begin(), file.defines.end()), lacked_(&file.lacks_versions), forwards_(&file.forwards) {
    for (const RecordedImport& each : file.imports) {
      Import& symbol = imports_.emplace_back(each.name);
      symbol.need = &needs_of_imports_.emplace_back(VersionNeed{each.library, each.version});
      symbol.is_function = each.is_function;
    }
    for (const RecordedImport& each : file.version_needs) version_needs_.push_back({each.library, each.version});
  }

  [[nodiscard]] const std::vector<Import>& imports() const override { return imports_; }
  [[nodiscard]] const std::vector<VersionNeed>& version_needs() const override { return version_needs_; }
  [[nodiscard]] bool defines(const Import& symbol) const override {
    return !defined_.empty() && defined_.contains(symbol_key(symbol.name, symbol.version()));
  }
  [[nodiscard]] bool satisfies_version(std::string_view version) const override { return !contains(*lacked_, version); }

  [[nodiscard]] std::string forward_of(std::string_view name) const override {
    return value_of(*forwards_, std::string(name));
  }

 private:
  std::deque<VersionNeed> needs_of_imports_;
  std::vector<Import> imports_;
  std::vector<VersionNeed> version_needs_;
  std::set<std::string> defined_;
  const Strings* lacked_;
  const Variables* forwards_;
};

}  // namespace

RecordedInventory::RecordedInventory(RecordedTarget record, const Catalog& catalog) : record_(std::move(record)) {
  for (const Link& link : record_.links) links_[link.path] = link.target;
  for (const RecordedFolder& folder : record_.folders) {
    folders_[folder.path] = folder.names;
    // The search asks for glibc-hwcaps before it asks for a folder in it.
    folders_.try_emplace(folder_of(folder.path));
  }
  for (RecordedFile& file : record_.files) {
    // Another catalog may have known more libraries than this one, or called them otherwise.
    const Component* component = catalog.component_of_file(file.identity.soname);
    if (component == nullptr || component->id != file.identity.component) {
      const std::string& soname = file.object.soname;
      file.identity = {.soname = soname.empty() && !file.paths.empty() ? name_of(file.paths.front()) : soname,
                       .version = file.identity.component.empty() ? file.identity.version : std::nullopt};
    }
    file.object.symbols = std::make_shared<RecordedSymbols>(file);
    Entry entry = {&file, {file.result, file.result == Lookup::Result::found ? &file.object : nullptr, file.reason}};
    if (!file.code.groups.empty() || !file.code.relocatable.empty()) entry.code = std::make_shared<GpuCode>(file.code);
    for (const std::string& path : file.paths) entries_.emplace(path, entry);
  }
  for (Consumer& consumer : record_.target.consumers) {
    if (consumer.build.id.empty() || catalog.framework(consumer.build.id) != nullptr) continue;
    record_.target.unknowns.push_back({formatted("the demands of {}, which this catalog lacks", consumer.build.name),
                                       "use the gpuvet or the --catalog that took the snapshot", true});
    consumer.build.id.clear();
  }
}

Scenario RecordedInventory::scenario_on(Machine machine) const {
  return {std::move(machine), record_.variables, path_in("/", record_.working_folder),
          record_.preloads,   record_.system.os, record_.dll_folders};
}

void RecordedInventory::set_aside_unrecorded(Variables& variables) {
  const Strings recorded_path = folders_on_windows_path(scenario_on({}));
  for (const std::string& folder :
       system().os == Os::windows ? folders_on_windows_path({.variables = variables}) : Strings()) {
    if (!contains(recorded_path, folder) && !is_folder(folder))
      record_.target.unknowns.push_back(
          {formatted("{}, which is not in the snapshot", folder), "take the snapshot again with that PATH", true});
  }
  for (const std::string name : {"LD_LIBRARY_PATH", "LD_PRELOAD"}) {
    const bool is_preload = name == "LD_PRELOAD";
    const char* separators = is_preload ? ": " : ":;";
    const Strings recorded = words(value_of(record_.variables, name), separators);
    Strings entries = words(value_of(variables, name), separators);
    const std::size_t removed = std::erase_if(entries, [&](const std::string& entry) {
      if (contains(recorded, entry) || is_folder(entry) || look_up(entry).result != Lookup::Result::absent)
        return false;
      record_.target.unknowns.push_back({formatted("{}, which is not in the snapshot", entry),
                                         formatted("take the snapshot again with that {}", name), true});
      return mentions(entry, "/");
    });
    // The loader model would call such a file missing.
    if (is_preload && removed > 0) variables[name] = join(entries, ":");
  }
}

std::string RecordedInventory::real_path(const std::string& path) {
  const auto [known, is_new] = real_paths_.try_emplace(path, "/");
  std::string& done = known->second;
  for (const std::string& part : is_new ? words(path, "/") : Strings()) {
    if (part != ".") done = part == ".." ? folder_of(done) : path_in(done, part);
    if (const auto link = links_.find(done); link != links_.end()) done = link->second;
  }
  return done;
}

std::string RecordedInventory::tidy(const std::string& path) {
  std::string plain = normalized(path);
  if (!mentions(path, "/../") || real_path(folder_of(plain)) == real_path(folder_of(path))) return plain;
  return path_in(real_path(folder_of(path)), name_of(path));
}

const Lookup& RecordedInventory::look_up(const std::string& path) {
  static const Lookup absent;
  const auto entry = entries_.find(real_path(path));
  return entry == entries_.end() ? absent : entry->second.lookup;
}

const RecordedInventory::Entry& RecordedInventory::entry_at(const std::string& path) {
  if (look_up(path).object == nullptr) throw Error("the snapshot is damaged: it lacks " + path);
  return entries_.at(real_path(path));
}

std::vector<std::pair<std::string, std::string>> RecordedInventory::cached(const std::string& prefix) {
  std::vector<std::pair<std::string, std::string>> found;
  for (const Link& entry : record_.cache) {
    if (entry.path.starts_with(prefix)) found.emplace_back(entry.path, entry.target);
  }
  return found;
}

const Strings& RecordedInventory::list(const std::string& folder) {
  static const Strings none;
  const auto found = folders_.find(real_path(folder));
  return found == folders_.end() ? none : found->second;
}

std::optional<Package> RecordedInventory::supplier(const std::string& file_name) {
  const Supplied* found =
      find_first(record_.supplied, [&](const Supplied& each) { return each.file_name == file_name; });
  return found != nullptr ? std::optional(found->package) : std::nullopt;
}

}  // namespace gpuvet
