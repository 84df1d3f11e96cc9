#include "catalog/jetson.h"

#include "catalog/row.h"

namespace gpuvet {
namespace {

struct JetsonRows {
  std::vector<JetPack> jetpacks;
  Variables products_by_chip;
  Capability first_for_server_builds;
};

JetPack read_jetpack(Row& row) {
  row.source();
  return {row.range("jetson_linux"), row.text("name"), row.version("cuda"), row.flag("server_builds")};
}

const JetsonRows& jetson_rows() {
  static const JetsonRows rows = [] {
    JetsonRows all;
    read_data_file(built_in_files("jetson.toml").at(0), [&](Row& top) {
      top.collect("jetpack", all.jetpacks, read_jetpack);
      top.each("chip", [&](Row& row) {
        all.products_by_chip[row.text("compatible")] = row.text("product");
        row.source();
      });
      all.first_for_server_builds = top.capability("first_for_server_builds");
    });
    return all;
  }();
  return rows;
}

}  // namespace

const JetPack* jetpack_of(const Machine& machine) {
  if (machine.kind != MachineKind::jetson || !machine.jetson_linux) return nullptr;
  return find_first(jetson_rows().jetpacks,
                    [&](const JetPack& row) { return row.jetson_linux.surely_holds(*machine.jetson_linux); });
}

std::optional<bool> runs_server_builds(const Machine& machine) {
  if (const JetPack* jetpack = jetpack_of(machine)) return jetpack->runs_server_builds;
  const auto is_too_old = [](const Gpu& gpu) {
    return gpu.capability && *gpu.capability < jetson_rows().first_for_server_builds;
  };
  if (any(machine.gpus, is_too_old)) return false;
  const std::optional<Fact>& cuda = machine.driver.cuda;
  if (!cuda) return std::nullopt;
  return any(jetson_rows().jetpacks,
             [&](const JetPack& row) { return row.runs_server_builds && is_at_least(cuda->version, row.cuda); });
}

std::string jetpack_in_words(const Machine& machine) {
  const JetPack* jetpack = jetpack_of(machine);
  return jetpack != nullptr ? jetpack->name : "your JetPack release";
}

std::string jetson_with_chip(const std::string& compatible) {
  return value_of(jetson_rows().products_by_chip, compatible);
}

}  // namespace gpuvet
