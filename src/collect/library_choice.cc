// A package often ships a library several times: once for each CUDA, each release of PyTorch or each FFmpeg. It loads
// one of them, and the others would only give false alarms. This file tells such sets apart by their names.

#include "collect/library_choice.h"

#include <map>

#include "util/format.h"
#include "util/path.h"
#include "util/pattern.h"

namespace gpuvet {
namespace {

// A library whose name or folder says which CUDA it is for.
struct Variant {
  const PackageLibrary* library;
  Version cuda;
};

// "128" is 12.8, and "12" is 12.
std::optional<Version> cuda_of_tag(const std::string& digits) {
  return digits.size() > 2 ? Version::parse(digits.substr(0, 2) + "." + digits.substr(2)) : Version::parse(digits);
}

bool is_for_other_python(const std::string& path, const Python& python) {
  const std::string name = name_of(path);
  if (name.ends_with("-win_amd64.pyd")) return !python.abi.empty() && !mentions(name, ".cp" + python.abi + "-");
  return !python.abi.empty() && mentions(name, ".cpython-") && !mentions(name, ".cpython-" + python.abi + "-") &&
         !mentions(name, ".cpython-" + python.abi + "m-");
}

// The same version, else the nearest older one of its major, else the nearest newer one, else another major's.
const Variant& nearest_to(const Version& wanted, const std::vector<Variant>& variants) {
  const auto distance = [&](const Variant& each) {
    return std::tuple(std::abs(each.cuda[0] - wanted[0]), is_newer(each.cuda, wanted),
                      std::abs(each.cuda[1] - wanted[1]));
  };
  return *std::min_element(variants.begin(), variants.end(),
                           [&](const Variant& a, const Variant& b) { return distance(a) < distance(b); });
}

// "torch-2.8/lib/libops.so" and "ops_torch28.so" are for PyTorch 2.8.
std::optional<Version> torch_named_by(const std::string& path) {
  static const Pattern tag(R"([/_-]torch[_-]?(2)[._]?(\d\d?)(?:\D|$))");
  const std::optional<Strings> found = mentions(path, "torch") ? tag.first_in(path) : std::nullopt;
  return found ? Version::parse(found->at(1) + "." + found->at(2)) : std::nullopt;
}

// Of libraries that come once for each release of PyTorch, keeps those for `torch`. Returns the releases if the package
// cannot do without one, and has none.
Strings keep_for_release(const Version& torch, const PackageFiles& files, Alternatives& libraries) {
  const auto top_of = [&](const PackageLibrary& each) { return split(files.relative(each.path), "/").front(); };
  std::vector<Version> releases;
  Strings tops;
  for (const PackageLibrary* each : libraries) {
    const std::optional<Version> release = torch_named_by(files.relative(each->path));
    if (!release) continue;
    add_once(releases, *release);
    add_once(tops, top_of(*each));
  }
  if (releases.size() < 2) return {};
  std::erase_if(libraries, [&](const PackageLibrary* each) {
    return torch_named_by(files.relative(each->path)).value_or(torch) != torch;
  });
  const bool has_other_module = any(files.libraries, [&](const PackageLibrary& each) {
    return is_python_module(each.path) && !contains(tops, top_of(each));
  });
  if (has_other_module || contains(releases, torch)) return {};
  sort_by(releases, [](const Version& each) { return each.sort_key(); });
  Strings names;
  for (const Version& release : releases) names.push_back(release.str());
  return names;
}

class LibraryChooser {
 public:
  LibraryChooser(FileInventory& inventory, const PackageFiles& files, std::optional<Version> cuda,
                 const Scenario& scenario)
      : inventory_(&inventory),
        files_(&files),
        rule_(&inventory.catalog().package(files.package.name).variants),
        cuda_(std::move(cuda)) {
    const std::optional<Version> chosen =
        *rule_ ? cuda_of_tag(value_of(scenario.variables, (*rule_)->variable)) : std::nullopt;
    is_overridden_ = chosen.has_value();
    if (chosen) cuda_ = chosen;
  }

  LibraryChoice among(const Alternatives& libraries) {
    static const Pattern tag(R"([/_-]cu(?:da)?_?(1\d\d?)(?:\D|$))");
    static const Pattern whole_tag(R"([/_-]cu(?:da)?_?\d+)");
    static const Pattern digits(R"(\d+)");
    std::map<std::string, std::vector<Variant>> by_cuda;
    std::map<std::string, Alternatives> by_name;
    for (const PackageLibrary* library : libraries) {
      if (const std::optional<std::string> number = tag.capture(below_top(*library)))
        by_cuda[whole_tag.removed_from(below_top(*library))].push_back({library, cuda_of_tag(*number).value()});
    }
    for (const PackageLibrary* library : libraries) {
      // Beside its variants, a library without a tag is a copy of one of them.
      if (!by_cuda.contains(whole_tag.removed_from(below_top(*library))))
        by_name[digits.removed_from(files_->relative(library->path))].push_back(library);
    }
    for (const auto& [name, variants] : by_cuda) pick(variants);
    for (const auto& [name, alike] : by_name) group(alike);
    return std::move(choice_);
  }

 private:
  // The top folder may be named after the package, as faiss_gpu_cu12.libs is.
  [[nodiscard]] std::string below_top(const PackageLibrary& library) const {
    const std::string path = files_->relative(library.path);
    return path.substr(mentions(path, "/") ? path.find('/') : 0);
  }

  [[nodiscard]] bool falls_back() const {
    const VariantRule& rule = **rule_;
    return !is_overridden_ && !rule.source_file.empty() &&
           rule.falls_back_if.occurs_in(inventory_->files().shared_text(path_in(files_->root, rule.source_file)));
  }

  void pick(std::vector<Variant> variants) {
    sort_by(variants, [](const Variant& each) { return each.cuda.sort_key(); });
    if (variants.size() > 1 || *rule_) {
      for (const Variant& each : variants) add_once(choice_.cuda_variants, each.cuda.str());
    }
    if (!cuda_ && *rule_) {
      choice_.lacks_its_framework = true;
      return;
    }
    if (!cuda_) {
      Alternatives& newest_first = choice_.loaded.emplace_back();
      for (const Variant& each : variants) newest_first.insert(newest_first.begin(), each.library);
      return;
    }
    const Variant& nearest = nearest_to(*cuda_, variants);
    if (*rule_ && nearest.cuda != *cuda_ && (nearest.cuda[0] != (*cuda_)[0] || !falls_back())) {
      const auto tag_of = [](const Version& cuda) { return replaced(cuda.str(), ".", ""); };
      choice_.absent_variant = replaced(name_of(nearest.library->path), tag_of(nearest.cuda), tag_of(*cuda_));
    } else {
      choice_.loaded.push_back({nearest.library});
    }
  }

  [[nodiscard]] std::vector<GpuTarget> targets_of(const PackageLibrary& library) const {
    const bool is_readable = library.has_gpu_code && inventory_->look_up(library.path).object != nullptr;
    const std::shared_ptr<const GpuCode> code = is_readable ? inventory_->gpu_code(library.path) : nullptr;
    return code ? sass_targets(code->groups) : std::vector<GpuTarget>();
  }

  // Names that differ only in a number are alternatives, unless the number stands for a generation of GPUs.
  void group(Alternatives alike) {
    const auto is_for_other_gpus = [&](const PackageLibrary* each) {
      return each != alike.front() && targets_of(*each) != targets_of(*alike.front());
    };
    if (any(alike, is_for_other_gpus)) {
      for (const PackageLibrary* each : alike) choice_.loaded.push_back({each});
      return;
    }
    sort_by(alike, [](const PackageLibrary* each) { return std::pair(each->path.size(), each->path); });
    choice_.loaded.emplace_back(alike.rbegin(), alike.rend());
  }

  FileInventory* inventory_;
  const PackageFiles* files_;
  const std::optional<VariantRule>* rule_;
  std::optional<Version> cuda_;
  bool is_overridden_ = false;
  LibraryChoice choice_;
};

}  // namespace

LibraryChoice choose_libraries(FileInventory& inventory, const PackageFiles& files, const Beside& beside,
                               const Python& python, const Scenario& scenario) {
  Alternatives libraries;
  bool has_foreign_module = false;
  for (const PackageLibrary& library : files.libraries) {
    const bool is_usable = library.is_gpu_file && library.object.machine == inventory.system().machine &&
                           !mentions(files.relative(library.path), "/stubs/");
    if (!is_usable && !library.is_lost) continue;
    if (is_for_other_python(library.path, python)) {
      has_foreign_module = true;
    } else {
      libraries.push_back(&library);
    }
  }
  const bool is_for_other_python = has_foreign_module && libraries.empty();
  // A row's rules on libraries say what the package does without them.
  const bool goes_by_release = beside.torch && inventory.catalog().package(files.package.name).libraries.empty();
  Strings releases = goes_by_release ? keep_for_release(beside.torch->first(2), files, libraries) : Strings();
  LibraryChoice choice = LibraryChooser(inventory, files, beside.cuda, scenario).among(libraries);
  choice.other_releases = std::move(releases);
  choice.is_for_other_python = is_for_other_python;
  return choice;
}

}  // namespace gpuvet
