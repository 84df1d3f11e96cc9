#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "files/file_system.h"
#include "model/identity.h"
#include "model/target.h"

namespace gpuvet {

struct LinkInfo;

/// A symbol version, such as GLIBCXX_3.4.30, that an object demands of a library.
struct VersionNeed {
  std::string_view library;
  std::string_view version;
};

/// A symbol that an object needs from another. The names belong to that object's Symbols.
struct Import {
  explicit Import(std::string_view symbol) { set_name(symbol); }
  void set_name(std::string_view symbol);
  /// "c10" for a symbol in the C++ namespace c10. Empty for any other kind of name.
  [[nodiscard]] std::string_view outer_namespace() const;
  /// Both are empty for a plain symbol. The library is the one that it was linked against.
  [[nodiscard]] std::string_view version() const { return need != nullptr ? need->version : std::string_view(); }
  [[nodiscard]] std::string_view library() const { return need != nullptr ? need->library : std::string_view(); }
  /// An object that is known to define it, or null. Another thread may be finding that out.
  [[nodiscard]] const LinkInfo* definer() const { return std::atomic_ref(definer_).load(std::memory_order_relaxed); }
  void set_definer(const LinkInfo& object) const {
    std::atomic_ref(definer_).store(&object, std::memory_order_relaxed);
  }

  std::string_view name;
  const VersionNeed* need = nullptr;  ///< A plain symbol may have none.
  std::uint32_t hash = 0;
  bool is_function = false;

 private:
  mutable const LinkInfo* definer_ = nullptr;
};

class Symbols {
 public:
  Symbols() = default;
  Symbols(const Symbols&) = delete;
  Symbols& operator=(const Symbols&) = delete;
  virtual ~Symbols() = default;

  /// Without the weak ones, which may stay unresolved.
  [[nodiscard]] virtual const std::vector<Import>& imports() const = 0;
  [[nodiscard]] virtual const std::vector<VersionNeed>& version_needs() const = 0;
  [[nodiscard]] virtual bool defines(const Import& symbol) const = 0;
  /// Keeps, in their order, those that it does not define.
  virtual void remove_defined(std::vector<const Import*>& symbols) const;
  [[nodiscard]] virtual bool satisfies_version(std::string_view version) const = 0;
  /// "other.function" for an export that a DLL passes on to another; empty for any other.
  [[nodiscard]] virtual std::string forward_of(std::string_view /*name*/) const { return ""; }
  /// Notes `self`, whose symbols these are, as the definer of those that it defines. It may leave some or all out.
  /// Unlike the other functions, it may be called on any thread.
  virtual void mark_defined(const std::vector<const Import*>& /*symbols*/, const LinkInfo& /*self*/) const {}
};

/// What the loader reads from a program or shared library.
struct LinkInfo {
  std::string soname;
  Strings needed;
  std::optional<std::string> rpath;
  std::optional<std::string> runpath;
  std::string interpreter;
  int machine = 0;  ///< ELF's e_machine
  bool is_program = false;
  bool binds_now = false;
  bool skips_default_folders = false;
  Strings delayed;                ///< The DLLs that it loads when it first calls them.
  std::optional<Version> linker;  ///< Of a PE file: the release of Visual C++.
  std::shared_ptr<const Symbols> symbols;
  bool is_file = true;  ///< False for a library that is only planned or assumed, and lasts for less long.
  /// Objects that together were found to define all its imports: the next resolve need only see that they are there.
  mutable std::vector<const LinkInfo*> known_providers;
};

/// What lies at one path.
struct Lookup {
  enum class Result {
    absent,
    denied,
    link_loop,
    foreign,  ///< 32-bit or big-endian
    invalid,  ///< No ELF file, or a damaged one
    found
  };
  Result result = Result::absent;
  const LinkInfo* object = nullptr;
  std::string reason;
};

/// The system's side of the library search.
struct SystemSearch {
  Os os = Os::linux_os;
  Strings default_folders;    ///< On Windows System32 and those after it, or none if that system is not at hand.
  Strings subfolders;         ///< Tried in each folder before the folder itself, such as glibc-hwcaps/x86-64-v3.
  Strings preloads;           ///< /etc/ld.so.preload
  std::string lib;            ///< What $LIB stands for.
  std::string platform_name;  ///< What $PLATFORM stands for.
  int machine = 0;
  std::optional<Version> glibc;
  bool is_image = false;      ///< Its own ld.so.cache competes with the driver that the host passes in.
  bool is_apptainer = false;  ///< An image into which Apptainer passes the driver, by way of LD_LIBRARY_PATH.
  std::string compat_folder;  ///< What the image's runtime puts first if the libcuda there is the newer.
  /// For files of another processor than this machine's: patterns for the libraries that their own system would have.
  Strings assumed_libraries;

  [[nodiscard]] Platform platform() const { return {os, cpu_of_machine(machine), glibc}; }
};

/// A folder that the loader searches, and the entry of a run path or variable that leads to it.
struct SearchFolder {
  std::string path;
  std::string entry;
};

/// The files of one target and of the system around it. Answers are read on demand and never change.
class Inventory {
 public:
  Inventory() = default;
  Inventory(const Inventory&) = delete;
  Inventory& operator=(const Inventory&) = delete;
  virtual ~Inventory() = default;

  [[nodiscard]] virtual const Target& target() const = 0;
  [[nodiscard]] virtual const SystemSearch& system() const = 0;
  [[nodiscard]] virtual const std::vector<ReadProblem>& problems() const = 0;

  /// Says that these paths are about to be looked at, which on a slow disk is quicker for all at once.
  virtual void expect(const std::function<Strings()>& /*paths*/) {}
  virtual const Lookup& look_up(const std::string& path) = 0;
  /// ld.so.cache's paths for the names that start with `prefix`, best first.
  virtual std::vector<std::pair<std::string, std::string>> cached(const std::string& prefix) = 0;
  virtual bool is_folder(const std::string& path) = 0;
  virtual const Strings& list(const std::string& folder) = 0;
  virtual std::string real_path(const std::string& path) = 0;
  virtual std::string tidy(const std::string& path) = 0;

  /// These take a path at which an object was found.
  virtual const Identity& identity(const std::string& path) = 0;
  /// Null if the file has none.
  virtual std::shared_ptr<const GpuCode> gpu_code(const std::string& path) = 0;
  /// The version of a CUDA runtime that is linked into the file.
  virtual std::optional<Version> static_runtime(const std::string& path) = 0;

  /// The target's package of NVIDIA libraries that lists a file of this name, whether or not the file is still there.
  virtual std::optional<Package> supplier(const std::string& file_name) = 0;
  /// The packages of the target's environment, and what they demand of each other.
  virtual const std::vector<Package>& installed() = 0;
  virtual const std::vector<Pin>& pins() = 0;

  /// What the loader's search has made of each list of folders, kept here since every process meets the same lists.
  std::unordered_map<std::string, std::vector<SearchFolder>> known_search_lists;
};

}  // namespace gpuvet
