#include "os/writing.h"

#include <random>

#include "os/on_disk.h"
#include "util/path.h"

namespace gpuvet {
namespace {

template <class Write>
void put_in_place(const std::string& path, std::string draft, Write write) {
  // Jobs on many machines may share the folder.
  if (draft.empty()) draft = path + ".new-" + std::to_string(std::random_device()());
  try {
    on_disk::create_folders(folder_of(path));
    write(draft);
    on_disk::rename(draft, path);
  } catch (const FileError& error) {
    succeeds([&] { on_disk::remove(draft); });
    throw Error("cannot write " + path + ": " + error.reason);
  }
}

}  // namespace

void replace_file(const std::string& path, const std::string& text, const WriteOptions& options) {
  put_in_place(path, options.draft, [&](const std::string& draft) {
    on_disk::write(draft, text);
    if (options.permissions) on_disk::set_mode(draft, *options.permissions);
  });
}

void replace_link(const std::string& path, const std::string& target) {
  put_in_place(path, "", [&](const std::string& draft) { on_disk::create_link(target, draft); });
}

}  // namespace gpuvet
