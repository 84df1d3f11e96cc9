// The loader of Windows, as far as it decides which files load and whether their imports bind. It differs from glibc's:
// - A DLL is known by its file name, in any case. One that is loaded answers every later request for that name.
// - The search depends on the flags of the call that opened the first DLL, and never on the DLL that asks.
// - Each import names its DLL, and is bound at once. An export may be forwarded to another DLL, which then loads too.
// ProcessModel makes the delayed loads, since they happen at first use.
#include "loader/windows_link_map.h"

#include "util/path.h"

namespace gpuvet {
namespace {

// Deeper than any real chain of imports or forwards.
constexpr int deepest_chain = 200;

bool imports_symbol(const Loaded& importer, std::string_view name) {
  return any(importer.object->symbols->imports(), [&](const Import& each) { return each.name == name; });
}

}  // namespace

WindowsLinkMap::WindowsLinkMap(Inventory& inventory, const Scenario& scenario, const Catalog& catalog,
                               const Strings& own_folders)
    : inventory_(&inventory),
      search_(inventory, scenario, catalog, own_folders),
      machine_(inventory.system().machine) {}

Lookup WindowsLinkMap::examine(const Place& place) {
  if (!inventory_->is_folder(folder_of(place.path))) return {};
  const Lookup& lookup = inventory_->look_up(place.path);
  if (lookup.object == nullptr || lookup.object->machine == machine_) return lookup;
  constexpr int x86 = 3;
  return {Lookup::Result::foreign, nullptr,
          lookup.object->machine == x86 ? "it is a 32-bit file" : "it is for another processor"};
}

std::vector<Place> WindowsLinkMap::places(const std::string& name, const Loaded* /*requester*/) {
  const auto known = sought_.find(lowered(name));
  return known != sought_.end() ? known->second : search_.places(name, DllSearch::standard, "");
}

Loaded* WindowsLinkMap::find(const std::string& name, const Loaded* requester, Call& call) {
  const std::string key = lowered(name_of(name));
  if (Loaded* present = mentions(name, "/") ? nullptr : find_loaded(key)) return present;
  LinkError error = {.name = name, .requester = place_of(requester), .opened = call.opened};
  error.ignores_path = call.search == DllSearch::secure;
  error.searched = search_.places(name, call.search, call.beside);
  if (!mentions(name, "/")) sought_[key] = error.searched;
  for (const Place& place : error.searched) {
    if (place.path.empty())
      return adopt(name, place, assumed_.emplace_back(LinkInfo{.soname = name, .is_file = false}), {key});
    const Lookup lookup = examine(place);
    if (lookup.object != nullptr) return adopt(name, place, *lookup.object, {key});
    if (lookup.result == Lookup::Result::invalid) {
      error.kind = LoadFailure::Kind::invalid_file;
      error.provider = place;
      error.reason = lookup.reason;
      break;
    }
  }
  call.errors.push_back(std::move(error));
  return nullptr;
}

// NOLINTBEGIN(misc-no-recursion): imports form a tree, whose depth is limited.
Loaded* WindowsLinkMap::load_for(Loaded& importer, const std::string& name, Call& call, int depth) {
  const std::size_t count = loaded_.size();
  Loaded* dll = find(mentions(name, ".") ? name : name + ".dll", &importer, call);
  if (dll == nullptr) return nullptr;
  if (!contains(importer.dependencies, dll)) {
    importer.dependencies.push_back(dll);
    requests_.push_back({name, &importer, dll});
  }
  if (loaded_.size() > count) {
    dll->loader = &importer;
    if (depth < deepest_chain) load_imports(*dll, call, depth + 1);
  }
  return dll;
}

void WindowsLinkMap::load_imports(Loaded& importer, Call& call, int depth) {
  for (const std::string& name : importer.object->needed) {
    const Loaded* dll = load_for(importer, name, call, depth);
    if (dll == nullptr || !dll->object->symbols) continue;
    bind(importer, *dll, name, call, depth);
    if (equal_but_for_case(name, "msvcp140.dll")) check_runtime_age(importer, *dll, call);
  }
}

// A forward to a DLL that does not load is that DLL's fault, and has been reported as such.
bool WindowsLinkMap::is_exported(Loaded& importer, const Loaded* provider, std::string symbol, Call& call, int depth) {
  for (int step = 0; step < deepest_chain; ++step) {
    if (provider == nullptr || !provider->object->symbols) return true;
    const std::string forward = provider->object->symbols->forward_of(symbol);
    const std::size_t dot = forward.rfind('.');
    if (dot == std::string::npos) return provider->object->symbols->defines(Import(symbol));
    provider = load_for(importer, forward.substr(0, dot), call, depth);
    symbol = forward.substr(dot + 1);
  }
  return false;
}

void WindowsLinkMap::bind(Loaded& importer, const Loaded& provider, const std::string& name, Call& call, int depth) {
  if (!call.checks_symbols) return;
  Strings missing;
  for (const Import& symbol : importer.object->symbols->imports()) {
    if (symbol.library() == name && !is_exported(importer, &provider, std::string(symbol.name), call, depth))
      missing.emplace_back(symbol.name);
  }
  if (missing.empty()) return;
  call.errors.push_back({.kind = LoadFailure::Kind::missing_symbol,
                         .name = name,
                         .requester = place_of(&importer),
                         .provider = place_of(&provider),
                         .missing = std::move(missing),
                         .opened = call.opened});
}
// NOLINTEND(misc-no-recursion)

// From Visual C++ 14.40 a mutex is set up without a call, and an older runtime crashes when it locks one.
void WindowsLinkMap::check_runtime_age(const Loaded& importer, const Loaded& runtime, Call& call) {
  const Version first = {14, 40};
  const std::optional<Version>& linker = importer.object->linker;
  if (!linker || is_older(*linker, first) || !imports_symbol(importer, mutex_lock) ||
      imports_symbol(importer, mutex_set_up))
    return;
  const std::optional<Fact>& version = inventory_->identity(runtime.path).version;
  if (!version || is_at_least(version->version, first)) return;
  call.errors.push_back({.kind = LoadFailure::Kind::missing_version,
                         .name = name_of(runtime.path),
                         .requester = place_of(&importer),
                         .provider = place_of(&runtime),
                         .missing = {first.str()},
                         .only_when_called = true});
}

Opened WindowsLinkMap::start(const std::string& program) {
  const LinkInfo* object = program.empty() ? nullptr : inventory_->look_up(program).object;
  if (object == nullptr) return {};
  Loaded* root = adopt(program, {program, FoundBy::program, ""}, *object, {lowered(name_of(program))});
  program_ = root;
  machine_ = object->machine;
  search_.set_program(program);
  Call call;
  load_imports(*root, call, 0);
  return {root, std::move(call.errors)};
}

Opened WindowsLinkMap::open(const std::string& name, const Loaded* caller, OpenOptions options) {
  const bool is_path = mentions(name, "/");
  Call call = {options.search, is_path ? folder_of(name) : "", name_of(name), !options.skips_symbols};
  if (options.search == DllSearch::pathfinder) {
    call.search = is_path ? DllSearch::secure : DllSearch::standard;
    if (is_path) search_.change(SearchChange::add_dll_directory, call.beside);
    if (is_path) search_.change(SearchChange::append_to_path, call.beside);
  }
  if (caller == nullptr) caller = program_;
  const std::size_t first_new = loaded_.size();
  Loaded* root = find(name, caller, call);
  if (root == nullptr) return {nullptr, std::move(call.errors)};
  if (loaded_.size() > first_new) {
    if (options.found_by) root->found_by = *options.found_by;
    load_imports(*root, call, 0);
  }
  if (!options.keep_on_failure && any(call.errors, [](const LinkError& error) { return !error.only_when_called; })) {
    forget(first_new);
    return {nullptr, std::move(call.errors)};
  }
  requests_.push_back({name, caller, root});
  return {root, std::move(call.errors)};
}

}  // namespace gpuvet
