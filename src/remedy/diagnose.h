#pragma once

#include "catalog/catalog.h"
#include "model/inventory.h"
#include "model/report.h"

namespace gpuvet {

/// The whole of `check`: resolve, judge, try what would mend it, conclude. `probed` is empty, or has an entry for
/// each consumer.
Report diagnose(Inventory& inventory, const Scenario& scenario, const Catalog& catalog,
                const std::vector<Probed>& probed = {});

/// The whole of `explain`, from a stack that was read from text.
Report diagnose(const Stack& from_text, const Catalog& catalog);

}  // namespace gpuvet
