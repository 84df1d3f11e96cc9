#include "snapshot/record_symbols.h"

#include "catalog/dll_names.h"

namespace gpuvet {
namespace {

class SymbolRecorder {
 public:
  SymbolRecorder(std::vector<RecordedFile>& files, const std::vector<const Symbols*>& symbols,
                 const FilesByName& answering)
      : files_(&files), symbols_(&symbols), answering_(&answering) {}

  void add_version_needs(std::size_t index) {
    for (const VersionNeed& need : (*symbols_)[index]->version_needs()) {
      bool is_lacked = false;
      for (const std::size_t provider : candidates_for(need.library)) {
        if ((*symbols_)[provider]->satisfies_version(need.version)) continue;
        add_once((*files_)[provider].lacks_versions, std::string(need.version));
        is_lacked = true;
      }
      if (is_lacked)
        (*files_)[index].version_needs.push_back({"", std::string(need.version), std::string(need.library)});
    }
  }

  void add_imports(std::size_t index, const std::set<std::string, std::less<>>& kept) {
    RecordedFile& file = (*files_)[index];
    std::set<std::tuple<std::vector<std::size_t>, std::string_view, std::string_view, bool>> kinds;
    for (const Import& symbol : (*symbols_)[index]->imports()) {
      const bool is_kept = add_forwards(symbol) || kept.contains(symbol.name);
      const bool is_of_windows = file.object.linker && candidates_for(symbol.library()).empty();
      if (!is_kept && (is_of_windows || is_always_defined(symbol, file.object))) continue;
      const std::vector<std::size_t> definers = definers_of(symbol);
      const bool is_new =
          kinds.emplace(definers, symbol.library(), family_of(symbol, file.object), symbol.is_function).second;
      if (!is_new && !is_kept) continue;
      file.imports.push_back(
          {std::string(symbol.name), std::string(symbol.version()), std::string(symbol.library()), symbol.is_function});
      for (const std::size_t definer : definers)
        add_once((*files_)[definer].defines, symbol_key(symbol.name, symbol.version()));
    }
  }

 private:
  // Follows an export through the DLLs that pass it on, and returns whether any does.
  bool add_forwards(const Import& symbol) {
    Strings names = {std::string(symbol.name)};
    bool is_forwarded = false;
    for (std::size_t at = 0; at < names.size() && is_dll_name(symbol.library()); ++at) {
      const std::string name = names[at];
      for (const std::size_t index : at == 0 ? candidates_for(symbol.library()) : definers_of(Import(name))) {
        const std::string forward = (*symbols_)[index]->forward_of(name);
        if (at > 0) add_once((*files_)[index].defines, symbol_key(name, ""));
        if (forward.empty()) continue;
        is_forwarded = true;
        (*files_)[index].forwards[name] = forward;
        add_once(names, forward.substr(forward.rfind('.') + 1));
      }
    }
    return is_forwarded;
  }

  [[nodiscard]] const std::vector<std::size_t>& candidates_for(std::string_view name) const {
    static const std::vector<std::size_t> none;
    const auto found = answering_->find(is_dll_name(name) ? lowered(name) : std::string(name));
    return found == answering_->end() ? none : found->second;
  }

  [[nodiscard]] bool is_always_defined(const Import& symbol, const LinkInfo& importer) const {
    const auto all_define_it = [&](std::string_view library) {
      const std::vector<std::size_t>& candidates = candidates_for(library);
      return !candidates.empty() &&
             !any(candidates, [&](std::size_t each) { return !(*symbols_)[each]->defines(symbol); });
    };
    return symbol.library().empty() ? any(importer.needed, all_define_it) : all_define_it(symbol.library());
  }

  [[nodiscard]] std::vector<std::size_t> definers_of(const Import& symbol) const {
    std::vector<std::size_t> definers;
    for (std::size_t i = 0; i < symbols_->size(); ++i) {
      if ((*symbols_)[i] != nullptr && (*symbols_)[i]->defines(symbol)) definers.push_back(i);
    }
    return definers;
  }

  // "cudnn" for cudnnCreate: the loader model and the rules tell by it whose symbol is missing.
  static std::string_view family_of(const Import& symbol, const LinkInfo& importer) {
    const std::string_view start =
        symbol.name.starts_with("_Z")
            ? symbol.outer_namespace()
            : symbol.name.substr(0, symbol.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
    const bool names_a_library = start.starts_with("cu") || start.starts_with("nv") ||
                                 any(importer.needed, [&](const std::string& name) { return mentions(name, start); });
    return names_a_library ? start : "";
  }

  std::vector<RecordedFile>* files_;
  const std::vector<const Symbols*>* symbols_;
  const FilesByName* answering_;
};

}  // namespace

void record_symbols(std::vector<RecordedFile>& files, const std::vector<const Symbols*>& symbols,
                    const FilesByName& answering, const std::set<std::string, std::less<>>& kept) {
  SymbolRecorder recorder(files, symbols, answering);
  for (std::size_t i = 0; i < files.size(); ++i) {
    if (symbols[i] == nullptr) continue;
    recorder.add_version_needs(i);
    recorder.add_imports(i, kept);
  }
}

}  // namespace gpuvet
