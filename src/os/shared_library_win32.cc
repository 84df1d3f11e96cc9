#include "os/shared_library.h"

#include "os/win32.h"
#include "util/format.h"
#include "util/path.h"

// This needs windows.h first.
#include <psapi.h>

namespace gpuvet {

SharedLibrary SharedLibrary::load(const std::string& path, Binding /*binding*/) {
  const DWORD search = is_absolute(path) ? LOAD_WITH_ALTERED_SEARCH_PATH : LOAD_LIBRARY_SEARCH_SYSTEM32;
  if (const HMODULE module = LoadLibraryExW(win32::usual_path(path).c_str(), nullptr, search)) return {module};
  const DWORD error = GetLastError();
  return {nullptr, formatted("{}: {} (WinError {})", path, replaced(win32::message_for(error), "%1", "it"), error)};
}

void* SharedLibrary::symbol(const char* name) const {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle), name));
}

Strings mapped_libraries() {
  std::vector<HMODULE> modules(4096);
  DWORD size = 0;
  EnumProcessModules(GetCurrentProcess(), modules.data(), static_cast<DWORD>(modules.size() * sizeof(HMODULE)), &size);
  modules.resize(std::min(modules.size(), size / sizeof(HMODULE)));
  Strings paths;
  for (const HMODULE module : modules) {
    paths.push_back(win32::own_path(
        win32::text_from([&](wchar_t* to, DWORD room) { return GetModuleFileNameW(module, to, room); })));
  }
  return paths;
}

}  // namespace gpuvet
