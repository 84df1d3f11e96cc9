#include "loader/link_map.h"

#include "loader/glibc_link_map.h"
#include "loader/windows_link_map.h"

namespace gpuvet {

std::unique_ptr<LinkMap> link_map_for(Inventory& inventory, const Scenario& scenario, const Catalog& catalog,
                                      const Strings& own_folders) {
  if (inventory.system().os == Os::windows)
    return std::make_unique<WindowsLinkMap>(inventory, scenario, catalog, own_folders);
  return std::make_unique<GlibcLinkMap>(inventory, scenario, own_folders);
}

std::vector<const Loaded*> closure_of(const Loaded* root) {
  std::vector<const Loaded*> closure = {root};
  for (std::size_t i = 0; i < closure.size(); ++i) {
    for (const Loaded* dependency : closure[i]->dependencies) add_once(closure, dependency);
  }
  return closure;
}

Place place_of(const Loaded* loaded) {
  return loaded == nullptr ? Place() : Place{loaded->path, loaded->found_by, loaded->entry};
}

Loaded* LinkMap::find_loaded(const std::string& key) {
  const auto known = by_name_.find(key);
  return known == by_name_.end() ? nullptr : known->second;
}

Loaded* LinkMap::adopt(const std::string& name, const Place& place, const LinkInfo& object,
                       std::initializer_list<std::string_view> keys) {
  Loaded* same = find_first(loaded_, [&](const Loaded& each) { return each.object == &object; });
  Loaded& loaded =
      same != nullptr ? *same
                      : loaded_.emplace_back(Loaded{&object, place.path, {}, place.found_by, place.entry, nullptr, {}});
  loaded.names.push_back(name);
  for (const std::string_view key : keys) by_name_.try_emplace(std::string(key), &loaded);
  return &loaded;
}

void LinkMap::forget(std::size_t first_new) {
  while (loaded_.size() > first_new) {
    const Loaded* last = &loaded_.back();
    std::erase_if(requests_, [&](const Request& each) { return each.answer == last || each.requester == last; });
    std::erase_if(by_name_, [&](const auto& each) { return each.second == last; });
    loaded_.pop_back();
  }
}

}  // namespace gpuvet
