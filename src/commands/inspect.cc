#include "audit/distribution.h"
#include "commands/session.h"
#include "util/error.h"
#include "util/path.h"

namespace gpuvet {
namespace {

// Among its neighbours and its package, which may know a version that it does not state.
Inspection inspect_in_place(const std::string& argument, const std::string& path, const Context& context) {
  const Catalog& catalog = *context.catalog;
  // An inventory keeps its files open, so each gets its own.
  FileSystem files(*context.files);
  FileInventory inventory(files, catalog, {.cpu = context.host->platform().cpu});
  inventory.read_all_gpu_code();
  Inspection file;
  file.path = argument;

  const Lookup& lookup = inventory.look_up(path);
  if (lookup.object == nullptr) {
    file.error = lookup.result == Lookup::Result::absent ? "there is no such file" : lookup.reason;
    return file;
  }
  file.is_read = true;
  file.object = *lookup.object;
  file.object.symbols.reset();
  file.identity = inventory.identity(path);
  if (!file.identity.component.empty()) file.title = catalog.component_name(file.identity.component);
  if (const std::shared_ptr<const GpuCode> code = inventory.gpu_code(path)) file.code = *code;
  if (file.title.empty() && !file.code.groups.empty()) file.identity.cuda = inventory.static_runtime(path);
  for (const ReadProblem& problem : inventory.problems()) {
    if (problem.path == inventory.tidy(path)) file.error = problem.reason;
  }
  return file;
}

std::vector<Inspection> inspect_archive(const std::string& argument, const std::string& path, const Context& context) {
  std::vector<Inspection> found;
  for (const Binary& binary :
       read_distribution(*context.files, path, *context.catalog, [](const std::string& /*step*/) {}).binaries)
    found.emplace_back(binary).path = argument + "!/" + binary.path;
  if (found.empty()) throw Error("it holds no program or library");
  return found;
}

std::vector<Inspection> inspect_argument(const std::string& argument, const Context& context) {
  FileSystem files(*context.files);
  const std::string path = path_in(context.host->working_folder(), argument);
  const InputKind kind = files.input_kind(path);
  try {
    if (kind == InputKind::pe) return {describe_binary(argument, files.open(path), *context.catalog)};
    if (kind == InputKind::zip || kind == InputKind::tar || kind == InputKind::compressed)
      return inspect_archive(argument, path, context);
  } catch (const Error& error) {
    return {{argument, error.what()}};
  }
  return {inspect_in_place(argument, path, context)};
}

}  // namespace

std::vector<Inspection> inspect(const InspectRequest& request, const Context& context) {
  const Session session({.catalogs = request.catalogs}, context);
  std::vector<Inspection> files;
  for (const std::string& argument : request.files) append(files, inspect_argument(argument, session.context()));
  return files;
}

}  // namespace gpuvet
