#pragma once

#include <optional>
#include <string_view>

#include "packages/marker.h"
#include "util/names.h"
#include "util/version.h"

namespace gpuvet {

enum class Os { linux_os, windows };  // Some compilers define `linux` as a macro.
inline constexpr Named<Os> os_names[] = {{Os::linux_os, "linux"}, {Os::windows, "windows"}};

enum class Cpu { x86_64, aarch64, powerpc64le, other };
/// As uname and the folders of libraries spell them.
inline constexpr Named<Cpu> cpu_names[] = {
    {Cpu::x86_64, "x86_64"}, {Cpu::aarch64, "aarch64"}, {Cpu::powerpc64le, "powerpc64le"}, {Cpu::other, "other"}};

/// The system that a target is for. It is read from the target or given by the host, and never compiled in, so any
/// gpuvet can judge any target.
struct Platform {
  Os os = Os::linux_os;
  Cpu cpu = Cpu::x86_64;
  std::optional<Version> glibc;
  Strings cpu_levels;  ///< The folders of glibc-hwcaps that the processor can use, best first, where that is known.

  /// What the markers of requirements see there. Without `python`, those on Python's version stay undecided.
  [[nodiscard]] MarkerEnvironment markers(const std::optional<Version>& python = std::nullopt) const;
};

/// Between a processor and its number in an ELF header.
Cpu cpu_of_machine(int machine);
int machine_of(Cpu cpu);

}  // namespace gpuvet
