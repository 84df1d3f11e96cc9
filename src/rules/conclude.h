#pragma once

#include "model/report.h"
#include "rules/rule_input.h"

namespace gpuvet {

/// Weighs the findings into verdicts, and puts them root cause first.
Report conclude(Stack stack, Findings findings, const Catalog& catalog);

/// Sets `report.catalog` if the answer depends on how recent the catalog is. Call it again after adding fixes.
void note_catalog_age(const Catalog& catalog, Report& report);

}  // namespace gpuvet
