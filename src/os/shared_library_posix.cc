#include "os/shared_library.h"

#include <dlfcn.h>
#include <link.h>

namespace gpuvet {

SharedLibrary SharedLibrary::load(const std::string& path, Binding binding) {
  void* handle = dlopen(path.c_str(), binding == Binding::now ? RTLD_NOW : RTLD_LAZY);
  return {handle, handle == nullptr ? dlerror() : ""};
}

void* SharedLibrary::symbol(const char* name) const { return dlsym(handle, name); }

Strings mapped_libraries() {
  Strings paths;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* into) {
        if (mentions(object->dlpi_name, "/")) static_cast<Strings*>(into)->emplace_back(object->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

}  // namespace gpuvet
