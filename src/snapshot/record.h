#pragma once

#include "catalog/catalog.h"
#include "snapshot/snapshot.h"

namespace gpuvet {

/// The inventory's target with every file that its searches could find on any machine, also after a folder is taken
/// off the search or one of its own is added.
RecordedTarget record_target(Inventory& inventory, const Scenario& scenario, const Catalog& catalog);

}  // namespace gpuvet
