#pragma once

#include "collect/file_inventory.h"

// Files for another processor than this machine's, such as a folder of aarch64 wheels on an x86-64 laptop.
namespace gpuvet {

/// The processor of the target's GPU files, if none of them is for the inventory's system.
std::optional<Cpu> other_processor_of(FileInventory& inventory, const Target& target);

/// Takes out of a target what belongs to this machine, and says what is assumed of the other.
void describe_other_processor(FileInventory& inventory, Cpu here, Target& target);

}  // namespace gpuvet
