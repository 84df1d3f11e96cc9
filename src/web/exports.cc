// The two functions that web/worker.js calls.
#include <utility>

#include "commands/inputs.h"
#include "files/memory_tree.h"
#include "privacy/secrets.h"
#include "render/terminal.h"
#include "web/views.h"

namespace gpuvet {
namespace {

std::vector<PageFile>& waiting_files() {
  static std::vector<PageFile> files;
  return files;
}

const Context& empty_machine() {
  static const MemoryTree files;
  static const Host host;
  static const Context context = with_catalog({&files, &host}, {});
  return context;
}

// "torch >= 2.4, <3 jax" has two requirements. A new one starts at a name, unless that is a part of the last.
Strings requirements_in(const std::string& text) {
  static const Pattern command(R"(^.*\b(?:pip3? install|uv add|poetry add)\s)");
  // In an address, the + of torch==2.5.1+cu121 stands for a space.
  static const Pattern tag(R"(^(?:cu\d+|cpu)$)");
  Strings found;
  for (std::string word : words(command.removed_from(text), " \t\"'")) {
    if (!found.empty() && mentions(found.back(), "==") && tag.occurs_in(word)) word.insert(0, "+");
    const bool continues = !found.empty() && (mentions("<>=!~,[+", word.substr(0, 1)) ||
                                              mentions("<>=~", found.back().substr(found.back().size() - 1)));
    (continues ? found.back() : found.emplace_back()) += word;
  }
  for (std::string& each : found) {
    if (each.ends_with(',')) each.pop_back();
  }
  return found;
}

// The question has all fields of its page's form. "Build arguments" is named build_arguments there.
std::string as_field(const Document& question, const OptionName& option, const std::string& value) {
  if (!question[replaced(lowered(option.field), " ", "_")]) return "";
  return formatted("{}the {} field", value.empty() ? "" : value + " in ", option.field);
}

Document view_for(const Document& question, const OptionSpelling& spell) {
  std::vector<PageFile> files = std::exchange(waiting_files(), {});
  CheckRequest machine = {.driver = std::string(trimmed(question["driver"].text())),
                          .python = question["python"].text(),
                          .platform = question["system"].text(),
                          .extras = words(question["extras"].text(), ", "),
                          .groups = words(question["groups"].text(), ", "),
                          .environment = std::string(trimmed(question["stage"].text())),
                          .build_arguments = words(question["build_arguments"].text())};
  note_input(question["build_arguments"].text());
  if (!trimmed(question["gpu"].text()).empty()) machine.gpus = {question["gpu"].text()};
  const std::string& view = question["view"].text();
  if (view == "report") return report_view(std::move(files), machine, empty_machine(), spell);
  if (view == "static") return static_parts(empty_machine());
  note_input(question["packages"].text());
  return advice_view({machine, requirements_in(question["packages"].text())}, empty_machine(), spell);
}

}  // namespace
}  // namespace gpuvet

/// Room for the bytes of a file of the next question. The caller fills it before any other call.
extern "C" char* new_file(const char* name, std::size_t size) {
  return gpuvet::waiting_files().emplace_back(gpuvet::PageFile{name, std::string(size, '\0')}).bytes.data();
}

/// From JSON to JSON, as web/types.d.ts describes them. The result is valid until the next call.
extern "C" const char* answer(const char* question) {
  using namespace gpuvet;
  static std::string result;
  Document asked;
  const OptionSpelling spell = std::bind_front(as_field, std::cref(asked));
  try {
    asked = parse_json(question, "the question");
    result = to_json(view_for(asked, spell), false);
  } catch (const std::exception& error) {
    std::string message = error.what();
    rename_options(message, spell);
    result = to_json(Document::table().set("error", printable(message)), false);
  }
  return result.c_str();
}
