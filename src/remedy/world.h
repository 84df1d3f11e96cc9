#pragma once

#include "catalog/catalog.h"
#include "model/change.h"
#include "model/inventory.h"

namespace gpuvet {

/// Something that a change can be tried on without being made.
class World {
 public:
  World() = default;
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  virtual ~World() = default;

  /// Its workloads are always the same ones, in the same order.
  virtual Stack after(const Change& change) = 0;
  virtual const std::vector<Package>& installed() = 0;
  virtual const std::vector<Pin>& pins() = 0;
};

class PlannedInventory;

/// Real files, with the libraries that a change would install laid over them.
class FileWorld : public World {
 public:
  FileWorld(Inventory& inventory, const Scenario& scenario, const Catalog& catalog)
      : inventory_(&inventory), scenario_(&scenario), catalog_(&catalog) {}

  Stack after(const Change& change) override;
  const std::vector<Package>& installed() override { return inventory_->installed(); }
  const std::vector<Pin>& pins() override { return inventory_->pins(); }

 private:
  Inventory* inventory_;
  const Scenario* scenario_;
  const Catalog* catalog_;
  /// Kept, since real objects remember which others defined their symbols.
  std::vector<std::shared_ptr<PlannedInventory>> overlays_;
};

/// A stack that was read from text: a change can only replace its versions.
class TextWorld : public World {
 public:
  explicit TextWorld(Stack stack) : stack_(std::move(stack)) {}

  Stack after(const Change& change) override;
  const std::vector<Package>& installed() override { return packages_; }
  const std::vector<Pin>& pins() override { return pins_; }

 private:
  Stack stack_;
  std::vector<Package> packages_;
  std::vector<Pin> pins_;
};

}  // namespace gpuvet
