// Only the weights and the cache can make the verdict `broken`. The reserve is a guess, and so gives at most
// `degraded`.

#include "fit/fit.h"

#include "fit/formats.h"
#include "fit/kv_cache.h"
#include "fit/sizes.h"
#include "util/error.h"

namespace gpuvet {
namespace {

constexpr std::uint64_t usual_context = 4096;

std::uint64_t reserve_on(std::uint64_t memory) { return std::max<std::uint64_t>(1U << 30U, memory / 10); }

void add_gpu_memory(Fit& fit) {
  const Gpu* unsized = find_first(fit.gpus, [](const Gpu& gpu) { return gpu.total_memory.value_or(0) == 0; });
  if (fit.gpus.empty()) {
    fit.not_checked.push_back({"the memory: no GPU is visible", "use --machine, or --gpu with --gpu-memory", true});
  } else if (unsized != nullptr) {
    fit.not_checked.push_back({formatted("the memory: it is not known how much of {} can be used", unsized->name),
                               "name it, as in: --gpu-memory 24GiB", true});
  } else {
    fit.memory = fit.reserve = 0;
    for (const Gpu& gpu : fit.gpus) {
      fit.memory = std::min(*fit.memory + std::min(*gpu.total_memory, beyond_any_size), beyond_any_size);
      fit.reserve = std::min(*fit.reserve + reserve_on(*gpu.total_memory), beyond_any_size);
    }
  }
}

std::uint64_t longest_context_in(std::uint64_t room, const CacheShape& cache, std::uint64_t batch,
                                 std::uint64_t limit) {
  std::uint64_t fits = 0;
  while (fits < limit) {
    const std::uint64_t middle = limit - (limit - fits) / 2;
    if (cache.bytes(middle, batch) <= room) {
      fits = middle;
    } else {
      limit = middle - 1;
    }
  }
  return fits;
}

void add_cache(const ModelShape& shape, Fit& fit) {
  if (!shape.cache) {
    fit.not_checked.push_back({"the KV cache: " + shape.why_unknown, "", true});
    return;
  }
  const CacheShape& cache = *shape.cache;
  fit.cache = {cache.bytes(fit.context, fit.batch), cache.is_exact, cache.description};
  if (fit.cache->bytes >= beyond_any_size) throw Error("the KV cache would be larger than an exbibyte");
  if (cache.token_bytes == 0) {
    fit.not_checked.push_back({"the activations, which grow with the batch and may outgrow the reserve"});
    return;
  }
  if (fit.context > fit.model_context.value_or(fit.context))
    fit.warnings.push_back({formatted("the model is configured for at most {} tokens", *fit.model_context)});
  if (!fit.weights || !fit.memory) return;
  const std::uint64_t room = *fit.memory - std::min(*fit.memory, fit.weights->bytes + *fit.reserve);
  fit.longest_context = longest_context_in(room, cache, fit.batch, fit.model_context.value_or(1'000'000'000));
}

void check_headroom(std::uint64_t needed, Fit& fit) {
  std::uint64_t free = 0;
  bool fits_one = false;
  for (const Gpu& gpu : fit.gpus) {
    free += gpu.free_memory.value_or(*gpu.total_memory);
    fits_one = fits_one || needed + reserve_on(*gpu.total_memory) <= *gpu.total_memory;
  }
  if (needed + *fit.reserve > *fit.memory) {
    fit.warnings.push_back(
        {formatted("only {} is left for the runtime and the activations", memory_text(*fit.memory - needed))});
  } else if (needed + *fit.reserve / 2 > free) {
    // The driver's own share is never free, and belongs to the reserve.
    fit.warnings.push_back({formatted("only {} is free now", memory_text(free))});
  }
  if (fit.gpus.size() > 1 && !fits_one)
    fit.remarks.emplace_back("no single GPU holds it, so the engine has to split it in proportion to their memory");
}

void conclude_fit(bool is_halved, Fit& fit) {
  const std::uint64_t needed = (fit.weights ? fit.weights->bytes : 0) + (fit.cache ? fit.cache->bytes : 0);
  const bool is_over = fit.weights && fit.memory && needed > *fit.memory;
  if (is_halved) fit.remarks.emplace_back("config.json loads the F32 weights in 16 bits, about half the size shown");
  if (is_over && is_halved && needed - fit.weights->bytes / 2 <= *fit.memory) {
    fit.not_checked.push_back({"the size once loaded: it can fit only if the engine loads it in 16 bits", "", true});
  } else if (is_over) {
    const bool is_weights = fit.weights->bytes > *fit.memory;
    fit.verdict = Verdict::broken;
    fit.headline = formatted("it does not fit: {} need {} of {}",
                             is_weights ? "the weights alone" : "the weights and the KV cache",
                             memory_text(is_weights ? fit.weights->bytes : needed), memory_text(*fit.memory));
    return;
  }
  if (const NotChecked* gap = find_first(fit.not_checked, [](const NotChecked& each) { return each.decisive; })) {
    fit.verdict = Verdict::unknown;
    fit.headline = "could not check " + gap->what;
    return;
  }
  check_headroom(needed, fit);
  fit.verdict = fit.warnings.empty() ? Verdict::ok : Verdict::degraded;
  fit.headline = formatted("it fits, in {} of {}{}", memory_text(needed), memory_text(*fit.memory),
                           fit.warnings.empty() ? "" : ", but " + fit.warnings.front().summary);
}

}  // namespace

Fit judge_fit(const StoredModel& model, const FitQuestion& question) {
  const ModelShape shape = shape_of(model);
  Fit fit = {.path = model.path,
             .architecture = shape.architecture,
             .context = question.context != 0 ? question.context : shape.longest_context.value_or(usual_context),
             .batch = question.batch,
             .weights = model.weights,
             .gpus = question.gpus,
             .model_context = shape.longest_context,
             .not_checked = model.gaps};
  add_gpu_memory(fit);
  add_cache(shape, fit);
  judge_formats(model, fit);
  conclude_fit(is_halved_on_loading(model), fit);
  return fit;
}

}  // namespace gpuvet
