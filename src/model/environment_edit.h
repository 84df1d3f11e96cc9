#pragma once

#include "model/action.h"
#include "model/machine.h"
#include "model/platform.h"

namespace gpuvet {

/// A correction to a process's variables. Making it twice is the same as making it once.
struct EnvironmentEdit {
  Strings dropped_preloads;
  Strings dropped_folders;
  Strings added_folders;              ///< They go first on LD_LIBRARY_PATH.
  Variables settings;                 ///< An empty value unsets.
  Os os = Os::linux_os;               ///< On Windows the folders go on PATH, and none is dropped.
  bool adds_dll_directories = false;  ///< On Windows: PATH is not enough, so only a hook can make the edit.

  [[nodiscard]] bool changes_search() const {
    return !dropped_preloads.empty() || !dropped_folders.empty() || !added_folders.empty();
  }
  [[nodiscard]] bool empty() const { return !changes_search() && settings.empty(); }
  [[nodiscard]] const char* search_variable() const { return os == Os::windows ? "PATH" : "LD_LIBRARY_PATH"; }
  [[nodiscard]] Strings variable_names() const;
  /// Adds a later edit, which wins where they differ.
  void then(const EnvironmentEdit& later);
  [[nodiscard]] Variables applied_to(Variables variables) const;
  /// The actions that make it in a shell with these variables.
  [[nodiscard]] Actions actions_for(const Variables& before) const;
};

/// What `fix --apply` has every Python process of one environment do.
struct Hook {
  std::vector<Preloads> preloads;
  EnvironmentEdit edit;  ///< If it changes the search on Linux, the interpreter starts itself again.
  std::string only_for;  ///< In a folder that several Pythons share: the prefix of the one that it is for.

  [[nodiscard]] Scenario applied_to(Scenario scenario) const;
};

/// The hook is this module, which a .pth file of the same name imports.
constexpr const char* hook_module = "_gpuvet_fix";
/// `pattern` is data/hook.py.
std::string hook_source(const Hook& hook, std::string_view pattern);
/// Throws Error if the file is not as `hook_source` wrote it.
Hook parse_hook(std::string_view source);

}  // namespace gpuvet
