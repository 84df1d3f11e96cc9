#include "collect/binary_file.h"

#include "binary/constants.h"
#include "binary/fatbin.h"
#include "catalog/dll_names.h"
#include "collect/identify.h"
#include "collect/identify_dll.h"

namespace gpuvet {
namespace {

class ElfBinary final : public BinaryFile {
 public:
  explicit ElfBinary(File file) : elf_(std::make_shared<ElfFile>(std::move(file))), link_info_(elf_->object()) {}

  [[nodiscard]] LinkInfo link_info() const override { return link_info_; }
  std::shared_ptr<const Symbols> symbols() override { return table(); }

  [[nodiscard]] Identity identity_by_name(const std::string& name, const Catalog& catalog) const override {
    return identify_by_name(link_info_.soname.empty() ? name : link_info_.soname, catalog);
  }

  Identity identify(Identity by_name, const std::string& real_name, const Catalog& catalog) override {
    if (by_name.component.empty()) return by_name;
    Identity identity = identify_elf(std::move(by_name), *elf_, *table(), real_name, catalog);
    // The name of the driver's library holds the driver's release, which is not that library's version.
    if (identity.version || !catalog.component(identity.component)->stub_function.empty()) return identity;
    if (const std::optional<Version> version = version_in_name(real_name, identity, catalog))
      identity.version = {*version, Origin::read("its file name")};
    return identity;
  }

  [[nodiscard]] bool has_gpu_code() const override { return elf_->section(".nv_fatbin") != nullptr; }
  [[nodiscard]] GpuCode gpu_code(std::size_t most) const override { return read_gpu_code(*elf_, most); }
  [[nodiscard]] std::optional<Version> static_runtime() const override { return runtime_version(*elf_); }
  std::string function_bytes(const std::string& name) override { return table()->function_bytes(name); }

 private:
  const std::shared_ptr<const ElfSymbols>& table() {
    if (!symbols_) symbols_ = std::make_shared<ElfSymbols>(elf_);
    return symbols_;
  }

  std::shared_ptr<const ElfFile> elf_;
  LinkInfo link_info_;
  std::shared_ptr<const ElfSymbols> symbols_;
};

class PeBinary final : public BinaryFile {
 public:
  explicit PeBinary(File file) : pe_(std::make_shared<PeFile>(std::move(file))), link_info_(pe_->object()) {}

  [[nodiscard]] LinkInfo link_info() const override { return link_info_; }
  std::shared_ptr<const Symbols> symbols() override { return table(); }

  [[nodiscard]] Identity identity_by_name(const std::string& name, const Catalog& catalog) const override {
    Identity identity = identify_by_name(catalog_name_of(name, catalog), catalog);
    identity.soname = name;
    return identity;
  }

  Identity identify(Identity by_name, const std::string& /*real_name*/, const Catalog& catalog) override {
    return identify_dll(std::move(by_name), *pe_, *table(), catalog);
  }

  [[nodiscard]] bool has_gpu_code() const override { return pe_->section(".nv_fatbin") != nullptr; }
  [[nodiscard]] GpuCode gpu_code(std::size_t most) const override { return pe_->gpu_code(most); }
  [[nodiscard]] std::optional<Version> static_runtime() const override { return pe_->runtime_version(); }
  std::string function_bytes(const std::string& name) override { return table()->function_bytes(name); }

 private:
  const std::shared_ptr<const PeSymbols>& table() {
    if (!symbols_) symbols_ = std::make_shared<PeSymbols>(pe_);
    return symbols_;
  }

  std::shared_ptr<const PeFile> pe_;
  LinkInfo link_info_;
  std::shared_ptr<const PeSymbols> symbols_;
};

}  // namespace

std::unique_ptr<BinaryFile> read_binary(File file, Os os) {
  if (os == Os::windows) return std::make_unique<PeBinary>(std::move(file));
  return std::make_unique<ElfBinary>(std::move(file));
}

}  // namespace gpuvet
