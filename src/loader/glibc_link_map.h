#pragma once

#include "loader/glibc_search.h"

namespace gpuvet {

/// glibc's dynamic loader.
class GlibcLinkMap final : public LinkMap {
 public:
  GlibcLinkMap(Inventory& inventory, const Scenario& scenario, const Strings& own_folders);

  Opened start(const std::string& program) override;
  Opened open(const std::string& name, const Loaded* caller, OpenOptions options) override;
  std::vector<Place> places(const std::string& name, const Loaded* requester) override {
    return search_.places(name, requester);
  }
  Lookup examine(const Place& place) override;

 private:
  Loaded* load(const std::string& name, const Loaded* requester, std::vector<LinkError>& errors);
  Loaded* load_from(const std::vector<Place>& places, const std::string& name, LinkError& error);
  Loaded* take(const std::string& name, const Place& place, const LinkInfo& object) {
    return adopt(name, place, object, {name, object.soname});
  }
  void load_dependencies(std::size_t first_new, std::vector<LinkError>& errors);
  void check_symbols(std::size_t first_new, const std::vector<const Loaded*>& scope, bool lazy,
                     std::vector<LinkError>& errors);

  Inventory* inventory_;
  const Scenario* scenario_;
  Search search_;
  int machine_;
  const Loaded* program_ = nullptr;
  std::vector<const Loaded*> global_scope_;
};

}  // namespace gpuvet
