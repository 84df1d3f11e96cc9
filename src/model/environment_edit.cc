#include "model/environment_edit.h"

#include "util/document.h"
#include "util/error.h"
#include "util/format.h"

namespace gpuvet {
namespace {

constexpr std::string_view settings_start = "\nSETTINGS = ";
constexpr int hook_format = 2;

void remove_all(Strings& entries, const Strings& unwanted) {
  std::erase_if(entries, [&](const std::string& entry) { return contains(unwanted, entry); });
}

Strings put_first(Strings first, Strings rest) {
  remove_all(rest, first);
  append(first, rest);
  return first;
}

Strings entries_without(const std::string& list, const char* separators, const Strings& dropped) {
  Strings entries = list.empty() ? Strings() : split(list, separators);
  remove_all(entries, dropped);
  return entries;
}

// The variables that the edit touches, with their new values.
Variables new_values(const EnvironmentEdit& edit, const Variables& before) {
  Variables values = edit.settings;
  if (!edit.dropped_preloads.empty())
    values["LD_PRELOAD"] = join(entries_without(value_of(before, "LD_PRELOAD"), " :", edit.dropped_preloads), ":");
  if (edit.os == Os::windows && !edit.added_folders.empty()) {
    Strings folders = edit.added_folders;
    for (std::string& folder : folders) folder = folder.starts_with('/') ? folder : replaced(folder, "/", "\\");
    values["PATH"] = join(put_first(folders, entries_without(value_of(before, "PATH"), ";", {})), ";");
  } else if (!edit.dropped_folders.empty() || !edit.added_folders.empty()) {
    const Strings kept = entries_without(value_of(before, "LD_LIBRARY_PATH"), ":;", edit.dropped_folders);
    values["LD_LIBRARY_PATH"] = join(put_first(edit.added_folders, kept), ":");
  }
  return values;
}

}  // namespace

void EnvironmentEdit::then(const EnvironmentEdit& later) {
  dropped_preloads = put_first(dropped_preloads, later.dropped_preloads);
  dropped_folders = put_first(dropped_folders, later.dropped_folders);
  remove_all(added_folders, later.dropped_folders);
  added_folders = put_first(later.added_folders, added_folders);
  for (const auto& [name, value] : later.settings) settings[name] = value;
  if (later.os == Os::windows) os = later.os;
  adds_dll_directories = adds_dll_directories || later.adds_dll_directories;
}

Strings EnvironmentEdit::variable_names() const {
  Strings names;
  for (const auto& [name, value] : new_values(*this, {})) names.push_back(name);
  return names;
}

Variables EnvironmentEdit::applied_to(Variables variables) const {
  for (const auto& [name, value] : new_values(*this, variables)) {
    variables.erase(name);
    if (!value.empty()) variables.emplace(name, value);
  }
  return variables;
}

Actions EnvironmentEdit::actions_for(const Variables& before) const {
  Actions actions;
  for (const auto& [name, value] : os == Os::windows ? settings : new_values(*this, before))
    actions.emplace_back(value.empty() ? SetVariables{.unset = {name}} : SetVariables{{{name, value}}});
  if (os != Os::windows) return actions;
  // A whole PATH is long, and may be that of another system.
  if (adds_dll_directories) return run_program({"gpuvet", "fix", "--apply"});
  for (const std::string& folder : Strings(added_folders.rbegin(), added_folders.rend()))
    actions.emplace_back(PrependFolder{"PATH", folder});
  return actions;
}

Scenario Hook::applied_to(Scenario scenario) const {
  scenario.variables = edit.applied_to(std::move(scenario.variables));
  append(scenario.preloads, preloads);
  if (edit.adds_dll_directories) scenario.dll_folders = put_first(edit.added_folders, scenario.dll_folders);
  return scenario;
}

// JSON made of strings and lists is also a Python literal.
std::string hook_source(const Hook& hook, std::string_view pattern) {
  Document settings = Document::table();
  for (const auto& [name, value] : hook.edit.settings) settings.set(name, value);
  Document preloads = Document::array();
  for (const Preloads& each : hook.preloads)
    preloads.add(Document::table().set("modules", each.modules).set("paths", each.paths));
  const std::string literal =
      to_json(Document::table()
                  .set("format", Document::number(hook_format))
                  .set("only_for", hook.only_for)
                  .set("preloads", preloads)
                  .set("dropped_preloads", hook.edit.dropped_preloads)
                  .set("dropped_folders", hook.edit.dropped_folders)
                  .set("added_folders", hook.edit.added_folders)
                  .set("dll_directories", hook.edit.adds_dll_directories ? hook.edit.added_folders : Strings())
                  .set("settings", settings));
  return replaced(pattern, formatted("{}{{}}\n", settings_start), formatted("{}{}", settings_start, literal));
}

Hook parse_hook(std::string_view source) {
  constexpr std::string_view settings_end = "\n}";
  const std::size_t start = source.find(settings_start);
  const std::size_t end = source.find(settings_end, start);
  if (end == std::string_view::npos) throw Error("its SETTINGS are gone");
  const std::size_t first = start + settings_start.size();
  const Document json = parse_json(source.substr(first, end + settings_end.size() - first), "its SETTINGS");
  if (json["format"].integer() > hook_format) throw Error("a newer gpuvet wrote it");
  Hook hook = {{},
               {json["dropped_preloads"].texts(), json["dropped_folders"].texts(), json["added_folders"].texts()},
               json["only_for"].text()};
  hook.edit.adds_dll_directories = !json["dll_directories"].items().empty();
  if (json["format"].integer() > 1) {
    for (const Document& each : json["preloads"].items())
      hook.preloads.push_back({each["modules"].texts(), each["paths"].texts()});
  } else if (!json["preloads"].items().empty()) {
    hook.preloads.push_back({{}, json["preloads"].texts()});  // Format 1 opened them all as Python started.
  }
  for (const std::string& name : json["settings"].keys()) hook.edit.settings[name] = json["settings"][name].text();
  return hook;
}

}  // namespace gpuvet
