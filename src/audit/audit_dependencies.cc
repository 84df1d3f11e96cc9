#include "audit/audit.h"
#include "audit/run_paths.h"
#include "catalog/placeholders.h"
#include "util/format.h"
#include "util/path.h"

namespace gpuvet {
namespace {

/// How one needed library gets to the user.
class SupplyCheck {
 public:
  SupplyCheck(const Distribution& distribution, const NeededLibrary& library, const Catalog& catalog,
              Findings& findings)
      : distribution_(&distribution),
        library_(&library),
        component_(library.component),
        catalog_(&catalog),
        findings_(&findings) {}

  Audit::LibraryRow run() {
    Audit::LibraryRow row = {component_->name,
                             library_->askers.empty() ? library_->soname : library_->askers.front().second};
    const Binary* bundled = find_first(distribution_->binaries, [&](const Binary& each) {
      const std::optional<Version> suffix = suffix_of(library_->soname);
      const bool is_for_its_processor =
          library_->askers.empty() || library_->askers.front().first->object.machine == each.object.machine;
      return is_for_its_processor && part_of(each.identity.soname) == part_of(library_->soname) &&
             !each.identity.is_stub && (!suffix || suffix_of(each.identity.soname) == suffix);
    });
    if (bundled != nullptr) {
      row.supply = Audit::Provision::bundled;
      row.by = bundled->path;
      check_bundled_version(*bundled);
      row.is_reached = is_reached([&](const std::string& folder, const std::string& name) {
        return distribution_->at(path_in(folder, name).substr(1)) != nullptr;
      });
    } else if (std::optional<Requirement> requirement = declaration()) {
      if (!requirement->extras.empty()) requirement->extras = {component_->id};
      row.supply = requirement->needs_extra() ? Audit::Provision::optional : Audit::Provision::declared;
      row.by = requirement->str();
      check_range(*requirement);
      const std::string its = distribution_->kind == Distribution::Kind::conda ? "/lib"
                              : library_->cuda ? "/" + wheel_folder(*component_, *library_->cuda)
                                               : "";
      if (!its.empty())
        row.is_reached =
            is_reached([&](const std::string& folder, const std::string& /*name*/) { return folder == its; });
    }
    return row;
  }

 private:
  // The CUDA major in a wheel's name, 13 or later for one without, and 0 if it is not this component's.
  [[nodiscard]] int major_in_name(const Requirement& requirement) const {
    for (const DriverFloor& family : catalog_->driver_floors) {
      if (requirement.name == wheel_name(*component_, family.cuda)) return family.cuda[0];
    }
    return 0;
  }

  [[nodiscard]] bool supplies_it(const Requirement& requirement) const {
    const std::string& name = requirement.name;

    const bool is_for_windows = !library_->askers.empty() && library_->askers.front().first->is_pe;
    if (!requirement.applies(marker_environment(is_for_windows ? "win32" : "linux", "")).value_or(true)) return false;
    if (distribution_->kind != Distribution::Kind::conda)
      return major_in_name(requirement) != 0 ||
             (name == "cuda-toolkit" && contains(requirement.extras, component_->id));
    return name == component_->conda || name == "lib" + component_->conda ||
           (component_->is_in_toolkit() && name == "cudatoolkit");
  }

  [[nodiscard]] std::optional<Requirement> declaration() const {
    const auto fitness = [&](const Requirement& each) {
      const bool is_for_its_cuda = !library_->cuda || major_in_name(each) == (*library_->cuda)[0];
      return std::tuple(supplies_it(each), !each.needs_extra(), is_for_its_cuda);
    };
    const auto best =
        std::max_element(distribution_->requirements.begin(), distribution_->requirements.end(),
                         [&](const Requirement& a, const Requirement& b) { return fitness(a) < fitness(b); });
    return best != distribution_->requirements.end() && supplies_it(*best) ? std::optional(*best) : std::nullopt;
  }

  void check_range(const Requirement& requirement) const {
    const bool is_toolkit = requirement.name.starts_with("cuda") && requirement.name.ends_with("toolkit");
    const std::optional<Version>& cuda = library_->cuda;
    const int major = !is_toolkit ? library_->major().value_or(0) : cuda ? (*cuda)[0] : 0;
    const auto allows_any = [&](const std::string& specifier) { return requirement.overlaps({"", {}, specifier}); };
    const int named = major_in_name(requirement);
    const std::string needed =
        formatted("it needs {}{}", library_->soname, cuda ? formatted(" for CUDA {}", (*cuda)[0]) : "");
    const Severity severity = requirement.needs_extra() ? Severity::warning : Severity::error;
    // A wheel with the CUDA in its name has only one major of the toolkit's libraries.
    const bool name_decides = component_->is_in_toolkit() && mentions(requirement.name, formatted("-cu{}", named));
    if ((named != 0 && cuda && std::min((*cuda)[0], 13) != named) ||
        (major != 0 && !allows_any(formatted(">={},<{}", major, major + 1)))) {
      add("declared-major", severity, formatted("{}, but requires {}", needed, requirement));
    } else if (major != 0 && !name_decides && allows_any(formatted(">={}", major + 1))) {
      add("declared-open-ended", Severity::warning, formatted("{}, but {} allows a later major", needed, requirement));
    } else if (library_->lowest && major != 0 && allows_any(formatted(">={},<{}", major, *library_->lowest))) {
      add("declared-too-old", Severity::warning,
          formatted("{} allows an older {} than the {} that it was built with", requirement, component_->name,
                    *library_->lowest));
    }
  }

  void check_bundled_version(const Binary& bundled) const {
    const std::optional<Fact>& version = bundled.identity.version;
    if (version && library_->lowest && is_older(version->version, *library_->lowest))
      add("bundled-too-old", Severity::warning,
          formatted("it bundles {} {}, older than the {} that it was built with", component_->name, version->version,
                    *library_->lowest));
  }

  // The Linux and the Windows files of one distribution may need the same library.
  void add(KnownRule rule, Severity severity, std::string summary) const {
    const std::string culprit = formatted("{} {}", component_->id, library_->major().value_or(0));
    if (findings_->find(rule, culprit) == nullptr)
      findings_->add(rule, severity, std::move(summary)).subject.culprit = culprit;
  }

  // Of libraries, one that finds it is enough: the others get it by its soname. Each program needs its own way.
  // Windows has no run paths.
  template <class Holds>
  [[nodiscard]] std::optional<bool> is_reached(Holds holds) const {
    if (library_->askers.empty() || library_->askers.front().first->is_pe) return std::nullopt;
    const auto reaches = [&](const std::pair<const Binary*, std::string>& asker) {
      Strings folders = run_path_folders(*asker.first, *catalog_);
      for (const Binary& loader : distribution_->binaries) {
        if (contains(loader.object.needed, name_of(asker.first->path)))
          append(folders, run_path_folders(*asker.first, *catalog_, &loader));
      }
      return any(folders, [&](const std::string& folder) { return holds(folder, asker.second); });
    };
    return any(library_->askers, reaches) &&
           !any(library_->askers, [&](const auto& asker) { return asker.first->is_program() && !reaches(asker); });
  }

  const Distribution* distribution_;
  const NeededLibrary* library_;
  const Component* component_;
  const Catalog* catalog_;
  Findings* findings_;
};

}  // namespace

void audit_dependencies(const Distribution& distribution, const PackageNeeds& needs, const Catalog& catalog,
                        Audit& audit, Findings& findings) {
  Strings left;
  Strings unreached;
  for (const NeededLibrary& library : needs.libraries) {
    const Audit::LibraryRow& row =
        audit.libraries.emplace_back(SupplyCheck(distribution, library, catalog, findings).run());
    if (row.supply == Audit::Provision::left_to_user) add_once(left, row.name);
    if (row.is_reached && !*row.is_reached) add_once(unreached, row.name);
  }
  const bool can_bundle = distribution.kind != Distribution::Kind::conda &&
                          !any(distribution.binaries, [](const Binary& each) { return each.is_pe; });
  const std::vector<Fix> bundle =
      can_bundle ? std::vector<Fix>{{"`gpuvet bundle` makes a distribution that has them in reach"}}
                 : std::vector<Fix>();
  if (!unreached.empty()) {
    Finding& finding = findings.add(
        "not-reached", Severity::warning,
        formatted(
            "once it is installed, no run path leads to {}, so the package's own code has to load that library first",
            listed(unreached)));
    finding.fixes = bundle;
  }
  if (!left.empty()) {
    Finding& finding =
        findings.add("left-to-user", Severity::note, formatted("it leaves {} to the user to install", listed(left)));
    finding.fixes = bundle;
  }
}

}  // namespace gpuvet
