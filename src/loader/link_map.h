#pragma once

#include <deque>
#include <unordered_map>

#include "catalog/catalog.h"
#include "model/inventory.h"
#include "model/stack.h"

namespace gpuvet {

/// An object in the simulated process.
struct Loaded {
  const LinkInfo* object = nullptr;
  std::string path;  ///< As it was opened: $ORIGIN is the folder of a link, not of its target.
  Strings names;     ///< Those that it was asked for by.
  FoundBy found_by = FoundBy::path;
  std::string entry;
  const Loaded* loader = nullptr;  ///< The object whose list of needs brought it in.
  std::vector<const Loaded*> dependencies;
};

/// One place where the loader looks for a name.
struct Place {
  std::string path;  ///< Empty for a library that is assumed, such as the driver of another machine.
  FoundBy found_by = FoundBy::path;
  std::string entry;
  int list = 0;  ///< Places from the same run path or variable share this.
};

/// Why a load failed, in the loader's own terms.
struct LinkError {
  LoadFailure::Kind kind = LoadFailure::Kind::not_found;
  std::string name;
  Place requester;
  std::optional<Place> provider;
  std::vector<Place> suspects;
  Strings missing;
  std::string reason;
  bool only_when_called = false;
  std::vector<Place> searched;
  std::string opened;         ///< As in LoadFailure.
  bool ignores_path = false;  ///< The same.
};

struct OpenOptions {
  bool global = false;
  bool lazy = false;
  /// Keeps what was found even if the load fails. No process does that, but a report can then go on.
  bool keep_on_failure = false;
  bool skips_symbols = false;  ///< For loads whose symbols are checked in another process.
  std::optional<FoundBy> found_by;
  DllSearch search = DllSearch::standard;
};

struct Opened {
  const Loaded* root = nullptr;  ///< Null if nothing stayed loaded.
  std::vector<LinkError> errors;
};

/// A request for a library by name, and the object that answered it.
struct Request {
  std::string name;
  const Loaded* requester = nullptr;
  const Loaded* answer = nullptr;
};

/// Simulates a system's dynamic loader for one process.
class LinkMap {
 public:
  LinkMap() = default;
  LinkMap(const LinkMap&) = delete;
  LinkMap& operator=(const LinkMap&) = delete;
  virtual ~LinkMap() = default;

  /// Loads the program, if there is one, with its preloads and dependencies.
  virtual Opened start(const std::string& program) = 0;
  /// dlopen or LoadLibrary. A null `caller` is the program.
  virtual Opened open(const std::string& name, const Loaded* caller, OpenOptions options) = 0;
  /// glibc's search cannot be changed once the process runs.
  virtual void change_search(SearchChange /*change*/, const std::string& /*folder*/) {}

  virtual std::vector<Place> places(const std::string& name, const Loaded* requester) = 0;
  /// The spelling under which the loader would find the file at `path`.
  [[nodiscard]] virtual std::string on_disk(const std::string& path) const { return path; }
  /// What the loader makes of a place: a file for another processor counts as foreign.
  virtual Lookup examine(const Place& place) = 0;

  [[nodiscard]] const std::deque<Loaded>& loaded() const { return loaded_; }
  [[nodiscard]] const std::vector<Request>& requests() const { return requests_; }
  /// Preloads that failed, which glibc reports and then goes on without.
  [[nodiscard]] const std::vector<LinkError>& ignored_preloads() const { return ignored_preloads_; }

 protected:
  Loaded* find_loaded(const std::string& key);
  /// Adds the object unless it is there, and lets it answer to `keys` where no other does.
  Loaded* adopt(const std::string& name, const Place& place, const LinkInfo& object,
                std::initializer_list<std::string_view> keys);
  /// Takes out the objects from that one on, as after a failed load.
  void forget(std::size_t first_new);

  // NOLINTBEGIN(misc-non-private-member-variables-in-classes)
  std::deque<Loaded> loaded_;
  std::deque<LinkInfo> assumed_;
  std::vector<Request> requests_;
  std::vector<LinkError> ignored_preloads_;
  // NOLINTEND(misc-non-private-member-variables-in-classes)

 private:
  std::unordered_map<std::string, Loaded*> by_name_;
};

/// The loader of the inventory's system. `own_folders` are those of a Consumer.
std::unique_ptr<LinkMap> link_map_for(Inventory& inventory, const Scenario& scenario, const Catalog& catalog,
                                      const Strings& own_folders);

/// `root` and all that it depends on, breadth first.
std::vector<const Loaded*> closure_of(const Loaded* root);
Place place_of(const Loaded* loaded);

}  // namespace gpuvet
