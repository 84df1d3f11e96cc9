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
  Strings found;
  for (const std::string& word : words(text)) {
    const bool continues = !found.empty() && (mentions("<>=!~,[", word.substr(0, 1)) ||
                                              mentions("<>=~", found.back().substr(found.back().size() - 1)));
    (continues ? found.back() : found.emplace_back()) += word;
  }
  for (std::string& each : found) {
    if (each.ends_with(',')) each.pop_back();
  }
  return found;
}

Document view_for(const Document& question) {
  std::vector<PageFile> files = std::exchange(waiting_files(), {});
  CheckRequest machine = {.driver = std::string(trimmed(question["driver"].text())),
                          .python = question["python"].text(),
                          .platform = question["system"].text()};
  if (!trimmed(question["gpu"].text()).empty()) machine.gpus = {question["gpu"].text()};
  const std::string& view = question["view"].text();
  if (view == "report") return report_view(std::move(files), machine, empty_machine());
  if (view == "static") return static_parts(empty_machine());
  note_input(question["packages"].text());
  return advice_view({machine, requirements_in(question["packages"].text())}, empty_machine());
}

// Messages name the program's options, where the page has fields.
std::string in_words_of_page(std::string message) {
  for (const auto& [option, field] : {std::pair("--gpu takes", "GPU takes"), {"--driver takes", "Driver takes"}})
    message = replaced(message, option, field);
  return printable(message);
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
  try {
    result = to_json(view_for(parse_json(question, "the question")), false);
  } catch (const std::exception& error) {
    result = to_json(Document::table().set("error", in_words_of_page(error.what())), false);
  }
  return result.c_str();
}
