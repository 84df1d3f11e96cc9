#pragma once

#include "catalog/catalog.h"

namespace gpuvet {

struct GpuMatch {
  std::string name;
  const GpuModel* model = nullptr;
};

/// Finds products by name as people type it ("2080ti") or as the driver prints it ("NVIDIA A100-SXM4-80GB").
/// The best matches, one for each capability: more than one means that the name is ambiguous.
std::vector<GpuMatch> find_gpus(const Catalog& catalog, std::string_view name);

/// For `Catalog::gpu_spellings`.
GpuSpellings index_gpus(const std::vector<GpuModel>& models);

/// The GPU that `--gpu TEXT` stands for. Throws Error if it is unknown or ambiguous.
Gpu gpu_named(const Catalog& catalog, std::string_view text);

/// Whether a catalog row's `description` fits `gpu`. It is anything that `--gpu` takes, or one word of a name, such as
/// "RTX" or "SXM4".
bool describes_gpu(const Catalog& catalog, const std::string& description, const Gpu& gpu);
bool can_describe_a_gpu(const Catalog& catalog, const std::string& description);

/// The processor of the machine that has the GPUs: as it was seen or stated, or Arm for a GPU that comes only with one.
std::optional<Cpu> processor_of(const Catalog& catalog, const Machine& machine);

/// The product row of a GPU whose capability is known, or null.
const GpuModel* model_of(const Catalog& catalog, const Gpu& gpu);

}  // namespace gpuvet
