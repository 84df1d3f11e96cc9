#include "apply/carry_out.h"

#include "base/data_file.h"
#include "base/error.h"
#include "base/format.h"
#include "base/path.h"
#include "base/process.h"
#include "base/writing.h"

namespace gpuvet {

Strings reach_of(const Change& change, const Environment& environment, const Toolbox& toolbox) {
  const std::string module = path_in(environment.site, hook_module);
  if (change.commands.empty()) return {module + ".py", module + ".pth", path_in(toolbox.folder, "links")};
  if (environment.installer == Installer::conda && is_inside(environment.site, environment.prefix))
    return {environment.prefix};
  Strings roots = {environment.site, toolbox.folder};
  for (const char* name : {"bin", "etc", "include", "share/man"})
    roots.push_back(normalized(path_in(environment.site + "/../../..", name)));
  return roots;
}

void install(const Change& change) {
  for (const Strings& command : change.commands) {
    if (!run_in_foreground(command)) throw Error("this command failed: " + shell_line(command));
  }
  for (const Link& link : change.links) replace_link(link.path, link.target);
}

void add_hook(const Hook& hook, const Environment& environment) {
  if (hook.preloads.empty() && hook.edit.empty()) return;
  Hook all = environment.hook.value_or(Hook());
  for (const std::string& path : hook.preloads) add_once(all.preloads, path);
  all.edit.then(hook.edit);
  if (!is_inside(environment.site, environment.prefix)) all.only_for = FileSystem().real_path(environment.prefix);
  const std::string module = path_in(environment.site, hook_module);
  replace_file(module + ".py", hook_source(all, built_in_files("hook.py").front().text));
  // Without bytecode, taking these two files away leaves no trace.
  replace_file(module + ".pth", formatted("import sys; old = sys.dont_write_bytecode; sys.dont_write_bytecode = True; "
                                          "import {}; sys.dont_write_bytecode = old\n",
                                          hook_module));
}

}  // namespace gpuvet
