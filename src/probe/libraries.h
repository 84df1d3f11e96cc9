#pragma once

#include "catalog/catalog.h"
#include "model/inventory.h"

namespace gpuvet {

/// A file for the probe's child to open.
struct ProbeLibrary {
  std::string path;
  std::string component;  ///< Only of the four that the operations call.
  bool operator==(const ProbeLibrary&) const = default;
};

/// The driver, cuBLAS, cuDNN and cuTENSOR that a consumer would load, each after all that it needs.
std::vector<ProbeLibrary> libraries_to_probe(Inventory& inventory, const Scenario& scenario, const Catalog& catalog,
                                             const Consumer& consumer);

}  // namespace gpuvet
