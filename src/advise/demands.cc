// Accounts for everything in a RequirementSet. Each entry becomes a constraint on the builds, or an option of the
// commands, or is named as not checked. That leaves the verdict `unknown` if the entry can change a GPU package.

#include "advise/demands.h"

#include <set>

#include "catalog/placeholders.h"
#include "util/format.h"

namespace gpuvet {
namespace {

class DemandReader {
 public:
  DemandReader(const RequirementSet& requirements, const Catalog& catalog, MarkerEnvironment markers)
      : requirements_(&requirements), catalog_(&catalog), markers_(std::move(markers)) {
    markers_.extras = Strings();
  }

  Demands read() {
    std::vector<const Requested*> limits;
    for (const Requested& requested : requirements_->packages) {
      if (requested.is_installed || !applies(requested.requirement, requested.text)) continue;
      requested.is_constraint ? limits.push_back(&requested) : take(requested);
    }
    for (const Requested* limit : limits) take_limit(*limit);
    note_unnamed_frameworks();
    forget_mixed_cudas();
    for (const Index& index : requirements_->indexes) take_index(index);
    if (!torch_indexes_.empty()) demands_.constraints.push_back(constraint_of_indexes(torch_indexes_));
    take_options();
    note_unread();
    return std::move(demands_);
  }

 private:
  void cannot_check(const std::string& what, const std::string& how = "install it, then run: gpuvet check") {
    if (said_.insert(what).second) demands_.not_checked.push_back({what, how, true});
  }

  bool applies(const Requirement& requirement, const std::string& text) {
    const std::optional<bool> answer = requirement.applies(markers_);
    if (!answer && is_gpu_package(*catalog_, requirement.name))
      cannot_check(text + ": whether its marker holds here", "name the Python with --python");
    return answer.value_or(true);
  }

  std::optional<Constraint> constraint_for(const Requested& requested) {
    std::optional<Constraint> constraint = constraint_of(*catalog_, requested);
    if (constraint && !is_within_catalog(*catalog_, *constraint, requested.requirement)) {
      cannot_check(requested.text + ": the catalog has no such build");
      return std::nullopt;
    }
    if (constraint) {
      demands_.constraints.push_back(*constraint);
      if (is_companion(*catalog_, requested.requirement.name)) demands_.companions.push_back(requested);
    } else if (is_gpu_package(*catalog_, requested.requirement.name)) {
      cannot_check(requested.text + ": the catalog does not list its builds");
    }
    return constraint;
  }

  [[nodiscard]] bool is_library_wheel(const std::string& name) const {
    return name.starts_with("nvidia-") && any(catalog_->components, [&](const Component& each) {
             return each.id != "cudnn" && !each.pip.empty() &&
                    without_cuda_suffix(name) == without_cuda_suffix(wheel_name(each, Version{12}));
           });
  }

  void note_unnamed_frameworks() {
    const Document runs_on = built_in_files("advise.toml").front().parse()["runs_on"];
    for (const std::string& name : runs_on.keys()) {
      const std::string& framework = runs_on[name].text();
      if (names_.contains(name) && !names_.contains(framework))
        cannot_check(formatted("{}: it runs on {}, which needs a CUDA of its own", name, framework),
                     formatted("add {} to the requirements", framework));
    }
  }

  // As spacy[cuda11x], cuml-cu12 and faiss-gpu do.
  static bool asks_for_cuda(const Requirement& requirement) {
    static const Pattern tag(R"([- ](?:cu(?:da)?\d+x?|cuda|gpu)(?: |$))");
    return tag.occurs_in(requirement.name + " " + join(requirement.extras, " "));
  }

  void note_upper_bound(const Requirement& requirement, const std::optional<Constraint>& constraint) {
    static const Pattern upper("<|==|~=");
    if ((!constraint || constraint->is_plain) && upper.occurs_in(requirement.specifier))
      demands_.upper_bounds.push_back(requirement);
  }

  void take(const Requested& requested) {
    const std::string& name = requested.requirement.name;
    names_.insert(name);
    const std::optional<Constraint> constraint = constraint_for(requested);
    if (is_library_wheel(name)) demands_.nvidia_wheels.push_back(requested);
    if (!constraint && !is_gpu_package(*catalog_, name) && asks_for_cuda(requested.requirement))
      cannot_check(requested.text + ": the catalog does not list its builds");
    note_upper_bound(requested.requirement, constraint);
    if (name != "python") demands_.requested.emplace_back(requested, constraint);
  }

  // A constraint counts if its package is asked for, or comes with a framework that is.
  void take_limit(const Requested& limit) {
    const std::string& name = limit.requirement.name;
    // A file of constraints goes into the commands by its name.
    if (lowered(limit.place.file).ends_with(".toml")) {
      if (names_.contains(name)) {
        demands_.pip_options.push_back({limit.requirement.str()});
      } else {
        left_out_.push_back(limit.text);
      }
    }
    const Framework* framework = is_companion(*catalog_, name) ? nullptr : framework_of(*catalog_, limit.requirement);
    const bool is_brought = framework != nullptr && any(demands_.constraints, [&](const Constraint& each) {
                              return each.framework == framework;
                            });
    if (is_library_wheel(name)) {
      cannot_check(limit.text + ": whether the framework accepts it");
    } else if (names_.contains(name) || is_brought || !is_gpu_package(*catalog_, name)) {
      note_upper_bound(limit.requirement, constraint_for(limit));
    }
  }

  // A list of everything that is installed may have NVIDIA's wheels for two CUDAs, and then says nothing by them.
  void forget_mixed_cudas() {
    std::set<std::string> suffixes;
    for (const Requested& wheel : demands_.nvidia_wheels)
      suffixes.insert(wheel.requirement.name.substr(without_cuda_suffix(wheel.requirement.name).size()));
    if (suffixes.size() < 2) return;
    std::erase_if(demands_.constraints, [](const Constraint& each) { return each.is_nvidia_wheel && !each.cudnn; });
  }

  void take_index(const Index& index) {
    if (!index.package.empty() && !names_.contains(index.package)) return;
    if (!applies({.name = index.package, .marker = index.marker}, "the source of " + index.package)) return;
    const bool is_torchs = tag_of_index(index.url).has_value();
    // PyTorch's index goes beside PyPI, since pip 23.0 rejects some of its other packages.
    add_once(demands_.pip_options,
             {index.replaces_pypi && !is_torchs ? "--index-url" : "--extra-index-url", index.url});
    if (is_torchs) {
      demands_.has_torch_index = true;
      // The installer looks in every index, unless a package is tied to one.
      if (index.package.empty()) {
        add_once(torch_indexes_, index.url);
      } else if (said_.insert(index.url).second) {
        demands_.constraints.push_back(constraint_of_indexes({index.url}));
      }
    } else if (is_gpu_package(*catalog_, index.package) || mentions(index.url, "/whl/")) {
      cannot_check(formatted("which builds {} has", index.url));
    } else if (!mentions(index.url, "://pypi.org/")) {
      demands_.not_checked.push_back({formatted("whether {} has other builds of these than PyPI has", index.url),
                                      "afterwards, run: gpuvet check", false});
    }
  }

  void take_options() {
    for (const Strings& option : requirements_->options) add_once(demands_.pip_options, option);
    for (const std::string& channel : requirements_->conda_channels) demands_.conda_options.push_back({"-c", channel});
    if (!left_out_.empty())
      demands_.not_checked.push_back({"constraints that the commands leave out: " + listed(left_out_),
                                      "put them in a file, and add -c FILE to each command", false});
  }

  void note_unread() {
    Strings decisive;
    Strings others;
    for (const Unread& each : requirements_->unread) {
      const bool may_change_a_build =
          !each.is_harmless && (each.package.empty() || is_gpu_package(*catalog_, each.package));
      (may_change_a_build ? decisive : others).push_back(each.text);
    }
    if (!decisive.empty()) cannot_check(listed(decisive) + ": not read", "name the packages themselves");
    if (!others.empty())
      demands_.not_checked.push_back(
          {listed(others) + ": not read", "name the packages themselves, or use --extra or --group", false});
  }

  const RequirementSet* requirements_;
  const Catalog* catalog_;
  MarkerEnvironment markers_;
  std::set<std::string> names_;  ///< Of the packages that are asked for.
  std::set<std::string> said_;
  Strings torch_indexes_;
  Strings left_out_;  ///< Constraints, which pip takes only from a file.
  Demands demands_;
};

}  // namespace

Demands demands_of(const RequirementSet& requirements, const Catalog& catalog, const MarkerEnvironment& markers) {
  return DemandReader(requirements, catalog, markers).read();
}

}  // namespace gpuvet
