// A step of the build: embed_data OUTPUT FOLDER FILE... writes the source file that defines `built_in_files`.
// TOML goes in as JSON, which is read several times faster.
#include <iostream>

#include "base/document.h"
#include "base/file_system.h"
#include "base/format.h"
#include "base/writing.h"

namespace gpuvet {
namespace {

std::string source_for(const std::string& folder, const Strings& paths) {
  std::string entries;
  for (const std::string& path : paths) {
    const File file = FileSystem().open(path);
    const std::string name = path.substr(folder.size() + 1);
    std::string text = file.read(0, file.size());
    if (name.ends_with(".toml")) text = to_json(parse_toml(text, path), false);
    entries += formatted("  add(\"{}\", R\"gpuvet_data({})gpuvet_data\");\n", name, text);
  }
  return R"(#include "base/data_file.h"

std::vector<gpuvet::DataFile> gpuvet::built_in_files(std::string_view prefix) {
  std::vector<DataFile> files;
  const auto add = [&](std::string_view name, const char* text) {
    if (name.starts_with(prefix)) files.push_back({"data/" + std::string(name), text, true});
  };
)" + entries +
         "  return files;\n}\n";
}

}  // namespace
}  // namespace gpuvet

int main(int count, char** arguments) {
  try {
    gpuvet::replace_file(arguments[1], gpuvet::source_for(arguments[2], {arguments + 3, arguments + count}));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
