#include "apply/carry_out.h"

#include "collect/packages.h"
#include "os/disk.h"
#include "os/foreground.h"
#include "os/this_process.h"
#include "os/writing.h"
#include "util/data_file.h"
#include "util/error.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

// A package may load its libraries from any of its modules: CuPy does so from cupy_backends.
void add_sibling_modules(Strings& modules, const Target& target) {
  FileSystem files(disk());
  Packages packages(files);
  for (const Consumer& consumer : target.consumers) {
    if (!consumer.build.package || modules.empty() || modules.front() != consumer.build.module) continue;
    for (const std::string& name : packages.modules_of(*consumer.build.package)) add_once(modules, name);
  }
}

}  // namespace

Strings reach_of(const Change& change, const Environment& environment, const InstallTools& tools) {
  const std::string module = path_in(environment.site, hook_module);
  if (change.packages.empty())
    return {module + ".py", module + ".pth", module + ".draft", path_in(tools.folder, "links")};
  if (environment.installer == Installer::conda && is_inside(environment.site, environment.prefix))
    return {environment.prefix};
  Strings roots = {environment.site, tools.folder};
  if (this_platform().os == Os::windows) {
    // PREFIX/Lib/site-packages, or the user's Python/Python311/site-packages with Scripts beside it.
    for (const char* name :
         {"../../Scripts", "../../Include", "../../Library", "../../bin", "../../etc", "../../share", "../Scripts"})
      roots.push_back(normalized(path_in(environment.site, name)));
    return roots;
  }
  // Outside a venv, share is large and mostly belongs to other programs.
  const bool is_venv = FileSystem(disk()).exists(path_in(environment.prefix, "pyvenv.cfg"));
  for (const char* name : {"bin", "etc", "include", is_venv ? "share" : "share/man"})
    roots.push_back(normalized(path_in(environment.site + "/../../..", name)));
  return roots;
}

void install(const Change& change, Authorship& authorship) {
  for (const PackageAction& action : change.packages) {
    const Strings command = action.words();
    authorship.add_command(command);
    if (!run_in_foreground(command)) throw Error("this command failed: " + shell_line(command));
  }
  for (const Link& link : change.links) {
    authorship.add_link(link.path, link.target);
    replace_link(link.path, link.target);
  }
}

void add_hook(Hook hook, const Target& target, Authorship& authorship) {
  if (hook.preloads.empty() && hook.edit.empty()) return;
  const Environment& environment = *target.environment;
  Hook all = environment.hook.value_or(Hook());
  // An environment that was moved has none of its old paths.
  std::erase_if(all.preloads, [](const Preloads& each) {
    return any(each.paths, [](const std::string& path) { return !FileSystem(disk()).exists(path); });
  });
  for (Preloads& preloads : hook.preloads) {
    add_sibling_modules(preloads.modules, target);
    add_once(all.preloads, preloads);
  }
  all.edit.then(hook.edit);
  if (!is_inside(environment.site, environment.prefix)) all.only_for = FileSystem(disk()).real_path(environment.prefix);
  const std::string module = path_in(environment.site, hook_module);
  const auto write = [&](const std::string& path, const std::string& text) {
    authorship.add_file(path, text);
    replace_file(path, text, {.draft = module + ".draft"});
  };
  write(module + ".py", hook_source(all, built_in_files("hook.py").front().text));
  // Without bytecode, taking these two files away leaves no trace.
  write(module + ".pth", formatted("import sys; old = sys.dont_write_bytecode; sys.dont_write_bytecode = True; "
                                   "import {}; sys.dont_write_bytecode = old\n",
                                   hook_module));
}

}  // namespace gpuvet
