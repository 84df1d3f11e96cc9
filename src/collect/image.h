#pragma once

#include "collect/disk_inventory.h"
#include "collect/python.h"

// What is particular to an unpacked container image, whose root is that of the FileSystem.
namespace gpuvet {

/// The Pythons in the usual places, for when the image's PATH is not known.
std::vector<Python> pythons_of_image(DiskInventory& inventory, const Scenario& scenario);

/// Marks the target as an image's, and adds what its files cannot tell.
void describe_image(DiskInventory& inventory, const Scenario& scenario, Target& target);

}  // namespace gpuvet
