#include "loader/why.h"

#include "catalog/dll_names.h"
#include "loader/process_model.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

bool is_named(const std::string& file_name, const std::string& query, const Catalog& catalog) {
  const std::string wanted = lowered(query);
  const std::string part = lowered(part_of(file_name));
  if (is_dll_name(wanted)) return lowered(file_name) == wanted;
  if (is_dll_name(file_name) && lowered(file_name) == wanted + ".dll") return true;
  if (mentions(wanted, ".so")) return (lowered(file_name) + ".").starts_with(wanted + ".");
  const Component* component = catalog.component_of_file(file_name);
  return part == wanted || part == "lib" + wanted || (component != nullptr && component->id == wanted);
}

class SearchTracer {
 public:
  SearchTracer(Inventory& inventory, ProcessModel& process) : inventory_(&inventory), process_(&process) {}

  SearchTrace of(const Loaded& winner) {
    LinkMap& map = process_->link_map();
    SearchTrace trace;
    trace.name = winner.object->soname.empty() ? name_of(winner.path) : winner.object->soname;
    trace.winner = process_->copy_at(place_of(&winner));
    trace.winner->identity = process_->identity_of(winner);
    trace.time = process_->use_of(winner).time;
    if (winner.found_by == FoundBy::preload) trace.loaded_early = "LD_PRELOAD loads it before anything asks";
    if (winner.found_by == FoundBy::path)
      trace.loaded_early = formatted("it is opened by its full path, and the first file with a {} wins",
                                     inventory_->system().os == Os::windows ? "name" : "soname");
    for (const Request& request : map.requests()) {
      if (request.answer != &winner || mentions(request.name, "/")) continue;
      if (trace.places.empty()) add_stops(map.places(request.name, request.requester), &winner, trace);
      if (request.requester != nullptr) add_once(trace.requesters, inventory_->tidy(request.requester->path));
    }
    add_unsearched(trace);
    return trace;
  }

  SearchTrace of(const LinkError& error, const Use& use) {
    SearchTrace trace;
    trace.name = error.name;
    trace.time = use.time;
    if (!error.requester.path.empty()) trace.requesters.push_back(inventory_->tidy(error.requester.path));
    add_stops(error.searched, nullptr, trace);
    if (error.searched.empty() && error.provider) {
      trace.places.push_back(
          {process_->copy_at(*error.provider), SearchedPlace::Outcome::fatal, "it lacks " + error.missing.front()});
    }
    add_unsearched(trace);
    return trace;
  }

 private:
  SearchedPlace stop_at(const Place& place, const Loaded* winner, bool is_decided) {
    if (place.path.empty())
      return {process_->copy_at(place),
              winner != nullptr && winner->path.empty() ? SearchedPlace::Outcome::loads : SearchedPlace::Outcome::loses,
              ""};
    const Lookup lookup = process_->link_map().examine(place);
    SearchedPlace stop = {process_->copy_at(place), SearchedPlace::Outcome::skipped, lookup.reason};
    if (lookup.result == Lookup::Result::absent) stop.outcome = SearchedPlace::Outcome::absent;
    if (lookup.result == Lookup::Result::invalid && winner == nullptr) stop.outcome = SearchedPlace::Outcome::fatal;
    if (lookup.object == nullptr) return stop;
    stop.outcome = SearchedPlace::Outcome::loses;
    if (winner != nullptr && lookup.object == winner->object)
      stop.outcome = is_decided ? SearchedPlace::Outcome::same_file : SearchedPlace::Outcome::loads;
    return stop;
  }

  void add_stops(const std::vector<Place>& places, const Loaded* winner, SearchTrace& trace) {
    for (const Place& place : places) {
      const SearchedPlace stop = stop_at(place, winner, any(trace.places, [](const SearchedPlace& each) {
                                           return each.outcome == SearchedPlace::Outcome::loads;
                                         }));
      if (!any(trace.places, [&](const SearchedPlace& each) { return each.copy.path == stop.copy.path; }))
        trace.places.push_back(stop);
    }
  }

  void add_unsearched(SearchTrace& trace) {
    for (const Strings& folders : {inventory_->target().own_folders, inventory_->target().system_folders}) {
      for (const std::string& folder : folders) {
        const Place place = {process_->link_map().on_disk(path_in(folder, name_of(trace.name))), FoundBy::not_searched,
                             ""};
        const LinkInfo* object = process_->link_map().examine(place).object;
        const auto is_same = [&](const LibraryFile& copy) {
          return !copy.path.empty() && inventory_->look_up(copy.path).object == object;
        };
        if (object == nullptr || (trace.winner && is_same(*trace.winner))) continue;
        if (!any(trace.places, [&](const SearchedPlace& stop) { return is_same(stop.copy); }))
          trace.places.push_back({process_->copy_at(place), SearchedPlace::Outcome::not_searched, ""});
      }
    }
  }

  Inventory* inventory_;
  ProcessModel* process_;
};

}  // namespace

std::vector<SearchTrace> trace_searches(Inventory& inventory, const Scenario& scenario, const Catalog& catalog,
                                        const std::string& query) {
  std::vector<SearchTrace> traces;
  for (const Consumer& consumer : inventory.target().consumers) {
    ProcessModel process(inventory, scenario, catalog, consumer);
    SearchTracer tracer(inventory, process);
    const auto add = [&](SearchTrace trace) {
      trace.subject = consumer.build.label();
      const auto is_same = [&](const SearchTrace& other) {
        return other.subject == trace.subject && other.name == trace.name;
      };
      if (!any(traces, is_same)) traces.push_back(std::move(trace));
    };
    for (const Loaded& loaded : process.link_map().loaded()) {
      const auto matches = [&](const std::string& name) { return is_named(name_of(name), query, catalog); };
      if (matches(loaded.object->soname) || any(loaded.names, matches)) add(tracer.of(loaded));
    }
    for (const auto& [error, use] : process.failures()) {
      if (is_named(name_of(error.name), query, catalog)) add(tracer.of(error, use));
    }
  }
  return traces;
}

}  // namespace gpuvet
