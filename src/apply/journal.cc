#include "apply/journal.h"

#include <thread>

#include "apply/restore.h"
#include "files/file_system.h"
#include "os/disk.h"
#include "os/on_disk.h"
#include "util/error.h"
#include "util/path.h"

namespace gpuvet {
namespace {

void remove_whole(const std::string& record) {
  const std::string hidden = folder_of(record) + "/discarded";
  on_disk::remove_all(hidden);
  on_disk::rename(record, hidden);
  on_disk::remove_all(hidden);
}

}  // namespace

Journal::Journal(const std::string& folder) : folder_(normalized(folder)) { lock(); }

// After a gpuvet is killed, its lock lasts for the moment that it takes to end the installer.
void Journal::lock() {
  constexpr int tries = 50;
  for (int i = 0; i < tries; ++i) {
    on_disk::create_folders(folder_);
    std::optional<Descriptor> taken;
    if (!succeeds([&] { taken = on_disk::try_to_lock(folder_ + "/lock"); })) throw Error("cannot write to " + folder_);
    if (taken) {
      lock_ = std::move(*taken);
      return;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  throw Error("another gpuvet, or the installer that it started, is changing this environment");
}

Journal::~Journal() {
  for (const char* name : {"draft", "discarded", "lock"})
    succeeds([&] { on_disk::remove_all(path_in(folder_, name)); });
  lock_ = Descriptor();  // Windows may keep a deleted file's name for as long as it is open.
  succeeds([&] {
    on_disk::remove(folder_);
    on_disk::remove(folder_of(folder_));
  });
}

std::int64_t Journal::latest_number() const {
  std::int64_t number = 0;
  for (const std::string& name : on_disk::names_in(folder_)) number = std::max(number, parse_integer(name).value_or(0));
  return number;
}

void Journal::begin(const Strings& roots, const Strings& summaries) {
  on_disk::remove_all(folder_ + "/draft");
  UndoRecord::create(folder_ + "/draft", roots, summaries);
  on_disk::rename(folder_ + "/draft", path_in(folder_, std::to_string(latest_number() + 1)));
}

void Journal::finish(const Authorship& authorship) {
  UndoRecord record(latest());
  record.release_reserve();
  record.finish(record.changes_in(record.scan(), authorship));
}

Undone Journal::roll_back(const Authorship& authorship) { return take_back_latest(authorship); }

// If the fix never ended, anybody may have changed anything since, so no file is proven to be the fix's.
Undone Journal::undo() { return latest_number() == 0 ? Undone() : take_back_latest(Authorship()); }

Undone Journal::take_back_latest(const Authorship& authorship) {
  const UndoRecord record(latest());
  record.release_reserve();
  const Listing now = record.scan();
  Undone undone = {record.summaries()};
  restore(record, record.after() ? changes_still_in_place(record, now) : record.changes_in(now, authorship),
          kept_folder_of(folder_), undone);
  remove_whole(latest());
  return undone;
}

Strings kept_folders(const std::string& journal_folder) {
  Strings folders = FileSystem(disk()).glob(kept_folder_of(journal_folder), "*");
  std::sort(folders.begin(), folders.end());
  return folders;
}

}  // namespace gpuvet
