#include "collect/site_folders.h"

#include "util/path.h"
#include "util/pattern.h"

namespace gpuvet {
namespace {

void add_prefix(SearchPath& path, FileSystem& files, const std::string& prefix, const std::string& name) {
  // In most venvs lib64 is only a link to lib.
  if (!files.link_target(path_in(prefix, "lib64"))) path.add_site(path_in(prefix, "lib64/" + name + "/site-packages"));
  path.add_site(path_in(prefix, "lib/" + name + "/site-packages"));
}

// Debian and Fedora keep what pip installs apart from what they package themselves.
void add_system(SearchPath& path, FileSystem& files, const std::string& prefix, const std::string& name) {
  const std::string debian_packages = path_in(prefix, "lib/" + name.substr(0, name.find('.')) + "/dist-packages");
  const std::string debian_local = path_in(prefix, "local/lib/" + name + "/dist-packages");
  if (files.is_folder(debian_packages) || files.is_folder(debian_local)) {
    path.add_site(debian_local);
    path.add_site(debian_packages);
    path.add_site(path_in(prefix, "lib/" + name + "/dist-packages"));
    return;
  }
  if (prefix == "/usr") add_prefix(path, files, "/usr/local", name);
  add_prefix(path, files, prefix, name);
}

}  // namespace

bool SearchPath::add(const std::string& folder) {
  const std::string plain = normalized(folder);
  if (folder.empty() || !files_->is_folder(plain) || contains(seen_, files_->status(plain).id)) return false;
  seen_.push_back(files_->status(plain).id);
  folders_.push_back(plain);
  return true;
}

void SearchPath::add_site(const std::string& folder) {
  add(folder);
  Strings path_files = files_->glob(folder, "*.pth");
  std::sort(path_files.begin(), path_files.end());
  for (const std::string& path : path_files) add_lines(folder, files_->read_text(path).value_or(""));
}

void SearchPath::add_lines(const std::string& site, std::string_view text) {
  static const Pattern editable_finder(R"(^import (__editable___\w+_finder);)");
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  for (const std::string& line : lines(text)) {
    if (const std::optional<std::string> finder = editable_finder.capture(line)) {
      add_editable_packages(path_in(site, *finder + ".py"));
    } else if (!line.starts_with('#') && !line.starts_with("import ") && !line.starts_with("import\t")) {
      add(path_of_(line.substr(0, line.find_last_not_of(" \t") + 1), site));
    }
  }
}

// setuptools maps each package of an editable install to its folder in the checkout.
void SearchPath::add_editable_packages(const std::string& finder) {
  static const Pattern mapping(R"((?m)^MAPPING\b.*)");
  static const Pattern package(R"('\w+': '((?:/|\w:)[^']+)')");
  for (const Strings& line : mapping.all_in(files_->read_text(finder).value_or(""))) {
    for (const Strings& match : package.all_in(line[0])) {
      if (const std::string path = path_of_(match[1], "/"); !path.empty()) add(folder_of(path));
    }
  }
}

std::string user_site(const PythonLayout& layout, const Scenario& scenario) {
  const auto variable = [&](const char* name) { return value_of(scenario.variables, name); };
  std::string base = variable("PYTHONUSERBASE");
  if (base.empty() && !variable("HOME").empty()) base = path_in(variable("HOME"), ".local");
  if (base.empty() || (!variable("PYTHONNOUSERSITE").empty() && variable("PYTHONNOUSERSITE") != "0")) return "";
  return path_in(path_in(scenario.working_folder, base), "lib/" + layout.library_name + "/site-packages");
}

Strings site_folders(FileSystem& files, const PythonLayout& layout, const Scenario& scenario) {
  const auto variable = [&](const char* name) { return value_of(scenario.variables, name); };
  SearchPath path(files, [](const std::string& line, const std::string& site) { return path_in(site, line); });
  if (!variable("PYTHONPATH").empty()) {
    for (const std::string& folder : split(variable("PYTHONPATH"), ":"))
      path.add(path_in(scenario.working_folder, folder));
  }
  if (!layout.venv.empty()) add_prefix(path, files, layout.venv, layout.library_name);
  if (!layout.sees_system) return path.folders();

  if (const std::string own = user_site(layout, scenario); !own.empty()) path.add_site(own);
  add_system(path, files, layout.base_prefix, layout.library_name);
  return path.folders();
}

}  // namespace gpuvet
