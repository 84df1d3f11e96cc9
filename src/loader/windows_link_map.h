#pragma once

#include <map>

#include "loader/windows_search.h"

namespace gpuvet {

inline constexpr const char* mutex_lock = "_Mtx_lock";
inline constexpr const char* mutex_set_up = "_Mtx_init_in_situ";

/// The loader of Windows.
class WindowsLinkMap final : public LinkMap {
 public:
  WindowsLinkMap(Inventory& inventory, const Scenario& scenario, const Catalog& catalog, const Strings& own_folders);

  Opened start(const std::string& program) override;
  Opened open(const std::string& name, const Loaded* caller, OpenOptions options) override;
  void change_search(SearchChange change, const std::string& folder) override { search_.change(change, folder); }
  /// Where the name was last sought, since that depends on the call and not on who asks.
  std::vector<Place> places(const std::string& name, const Loaded* requester) override;
  [[nodiscard]] std::string on_disk(const std::string& path) const override { return search_.on_disk(path); }
  Lookup examine(const Place& place) override;

 private:
  /// One call of LoadLibrary, whose way of searching holds for every DLL that it brings in.
  struct Call {
    DllSearch search = DllSearch::standard;
    std::string beside;
    std::string opened;
    bool checks_symbols = true;
    std::vector<LinkError> errors;
  };

  Loaded* find(const std::string& name, const Loaded* requester, Call& call);
  Loaded* load_for(Loaded& importer, const std::string& name, Call& call, int depth);
  void load_imports(Loaded& importer, Call& call, int depth);
  void bind(Loaded& importer, const Loaded& provider, const std::string& name, Call& call, int depth);
  bool is_exported(Loaded& importer, const Loaded* provider, std::string symbol, Call& call, int depth);
  void check_runtime_age(const Loaded& importer, const Loaded& runtime, Call& call);

  Inventory* inventory_;
  WindowsSearch search_;
  int machine_;
  const Loaded* program_ = nullptr;
  std::map<std::string, std::vector<Place>> sought_;
};

}  // namespace gpuvet
