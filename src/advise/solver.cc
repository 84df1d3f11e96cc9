// A small backtracking search over the catalog's builds, one for each framework, newest first. It runs first for builds
// without any warning, then with warnings, then with unknowns, and each time on one CUDA major before it mixes them.
// Each package on top then gets its newest build for those. The rules of `check` grade each build, so advice and check
// cannot disagree.
#include "advise/solver.h"

#include <bit>

#include "catalog/placeholders.h"
#include "rules/rules.h"
#include "util/format.h"

namespace gpuvet {
namespace {

// Pins that come with an extra can be left out; those of the package itself cannot.
bool always_pins(const BuildCandidate& candidate) {
  return candidate.recipe->brings == Recipe::Brings::pins && !mentions(candidate.recipe->package, "[");
}

// Releases of one row differ in nothing that is judged, so the newest that is allowed stands for them.
std::vector<BuildCandidate> allowed_candidates(const Catalog& catalog, const Framework& framework,
                                               const std::vector<Constraint>& constraints) {
  const Constraint* exact =
      find_first(constraints, [&](const Constraint& each) { return each.framework == &framework && each.patch; });
  std::vector<BuildCandidate> allowed;
  for (const BuildCandidate& candidate :
       build_candidates(catalog, framework, false, exact != nullptr ? exact->patch : std::nullopt)) {
    if (candidate.recipe != nullptr &&
        !any(allowed, [&](const BuildCandidate& each) { return each.release == candidate.release; }) &&
        !any(constraints, [&](const Constraint& each) { return each.allows && !each.allows(candidate); }))
      allowed.push_back(candidate);
  }
  return allowed;
}

// A fault on one of several GPUs is only a warning, but the set is to work on all of them.
Grade grade_by(const std::vector<Finding>& findings) {
  Grade grade = Grade::clean;
  for (const Finding& finding : findings) {
    const bool stops_a_gpu = finding.rule == "no-kernel-image" || finding.code == Code::gpu_too_old;
    if (finding.severity != Severity::note)
      grade = std::max(grade, finding.severity == Severity::error || stops_a_gpu ? Grade::broken : Grade::degraded);
  }
  return grade;
}

// One framework may need NumPy 2, and another NumPy 1.
bool share_their_bounds(const BuildCandidate& a, const BuildCandidate& b) {
  return !any(a.recipe->also,
              [&](const std::string& bound) { return !b.goes_with(Requirement::parse(bound).value()); });
}

}  // namespace

std::string Choice::str() const {
  Strings builds;
  for (const PackageCandidate& package : packages) builds.push_back(package.str());
  for (const BuildCandidate& candidate : candidates) builds.push_back(candidate.str());
  return listed(builds);
}

const BuildCandidate* Choice::pinner(int cuda_major) const {
  const auto pins = [&](const BuildCandidate& each) {
    return each.release->cuda[0] == cuda_major && each.recipe->brings == Recipe::Brings::pins;
  };
  const BuildCandidate* firm =
      find_first(candidates, [&](const BuildCandidate& each) { return pins(each) && always_pins(each); });
  return firm != nullptr ? firm : find_first(candidates, pins);
}

Strings Choice::wheels_for(const Catalog& catalog, const BuildCandidate& candidate, bool uses_its_extra) const {
  const Version& cuda = candidate.release->cuda;
  const Recipe::Brings brings = uses_its_extra ? candidate.recipe->brings : Recipe::Brings::nothing;
  Strings wheels;
  if (!has_wheels(cuda) || brings == Recipe::Brings::pins) return wheels;
  for (const std::string& id : candidate.uses()) {
    const Component& component = *catalog.component(id);
    const std::string name = wheel_name(component, cuda);
    const std::optional<std::string> suffix = suffix_for_cuda(component, cuda);
    if (id == "cudnn") {
      // A wheel's version has four fields.
      const Version version = *Version::parse_prefix(cudnn);
      const bool is_exact = pinner(cuda[0]) == nullptr && version.size() > 3;
      if (!cudnn_is_from_conda) wheels.push_back(name + "==" + (is_exact ? cudnn : version.first(3).str() + ".*"));
    } else if (brings == Recipe::Brings::nothing) {
      wheels.push_back(suffix && !mentions(name, formatted("-cu{}", cuda[0])) ? formatted("{}=={}.*", name, *suffix)
                                                                              : name);
    }
  }
  return wheels;
}

Solver::Solver(const Catalog& catalog, Stack stack, std::vector<Constraint> constraints)
    : catalog_(&catalog), stack_(std::move(stack)), constraints_(std::move(constraints)) {
  const auto counts = [&](Constraint::Kind kind) {
    return any(constraints_, [&](const Constraint& each) { return each.kind == kind; });
  };
  if (!counts(Constraint::Kind::gpu)) stack_.machine.gpus.clear();
  if (!counts(Constraint::Kind::driver)) stack_.machine.driver = {};
  if (!counts(Constraint::Kind::glibc)) stack_.platform.glibc.reset();
  std::vector<const Framework*> frameworks;
  for (const Constraint& constraint : constraints_) {
    if (constraint.framework != nullptr) add_once(frameworks, constraint.framework);
  }
  for (const Framework* framework : frameworks)
    candidates_.push_back(allowed_candidates(catalog, *framework, constraints_));
}

std::vector<Finding> Solver::findings_on(const BuildCandidate& candidate, const std::string& cudnn) const {
  const Workload workload = candidate.workload(Version::parse_prefix(cudnn));
  std::vector<Finding> findings = judge_workload({stack_, workload, *catalog_}).list;
  const Constraint* asker =
      find_first(constraints_, [&](const Constraint& each) { return each.framework == candidate.framework; });
  for (Finding& finding : findings) finding.place = asker != nullptr ? asker->place : std::nullopt;
  return findings;
}

Grade Solver::grade_of(const BuildCandidate& candidate, const std::string& cudnn) {
  const auto [known, is_new] = grades_.try_emplace({candidate.release, cudnn}, Grade::clean);
  Grade& grade = known->second;
  if (!is_new) return grade;
  grade = grade_by(findings_on(candidate, cudnn));
  if (!is_known_for_gpus(candidate)) grade = std::max(grade, Grade::unknown);
  return grade;
}

bool Solver::is_known_for_gpus(const BuildCandidate& candidate) const {
  return !any(stack_.machine.gpus, [&](const Gpu& gpu) {
    return gpu.visible && gpu.capability && !candidate.is_known_for(*catalog_, *gpu.capability);
  });
}

std::vector<Finding> Solver::findings_on(const PackageCandidate& candidate) const {
  const Workload workload = candidate.workload(*catalog_);
  return judge_workload({stack_, workload, *catalog_}).list;
}

Grade Solver::grade_of(const PackageCandidate& candidate) {
  const auto [known, is_new] = package_grades_.try_emplace(candidate.row);
  if (is_new) known->second = grade_by(findings_on(candidate));
  return known->second;
}

bool Solver::choose_packages(Choice& choice) {
  const bool counts_python =
      any(constraints_, [](const Constraint& each) { return each.kind == Constraint::Kind::python; });
  choice.packages.clear();
  for (const Constraint& asker : constraints_) {
    const auto is_chosen = [&](const PackageCandidate& each) { return each.row->package == asker.package; };
    if (asker.package.empty() || any(choice.packages, is_chosen)) continue;
    const PackageCandidate* best = find_first(asker.builds, [&](const PackageCandidate& build) {
      const auto objects = [&](const Constraint& other) {
        return other.package == asker.package &&
               !any(other.builds, [&](const PackageCandidate& each) { return each.row == build.row; });
      };
      const auto is_unfit = [&](const BuildCandidate& each) {
        return each.framework == asker.framework && !build.is_made_for(*catalog_, each);
      };
      return build.suits(counts_python ? stack_.environment->version : std::nullopt, stack_.platform.glibc) &&
             !any(choice.candidates, is_unfit) && !any(constraints_, objects) && grade_of(build) <= choice.grade;
    });
    if (best == nullptr) return false;
    choice.packages.push_back(*best);
  }
  return true;
}

bool Solver::share_a_folder(const BuildCandidate& a, const BuildCandidate& b) const {
  return any(a.uses(), [&](const std::string& id) {
    const Component& component = *catalog_->component(id);
    return contains(b.uses(), id) &&
           wheel_folder(component, a.release->cuda) == wheel_folder(component, b.release->cuda);
  });
}

bool Solver::go_together(const BuildCandidate& a, const BuildCandidate& b, bool mixes_cudas, Grade grade) const {
  const Release& one = *a.release;
  const Release& other = *b.release;
  if (!share_their_bounds(a, b)) return false;
  if (one.cuda[0] != other.cuda[0]) return mixes_cudas && !share_a_folder(a, b);
  if (one.cudnn && other.cudnn && (*one.cudnn)[0] != (*other.cudnn)[0]) return false;
  // A build's pins hold the other to its toolkit. An older one often serves, unless the other's extra rules it out.
  if (grade == Grade::unknown && !a.recipe->needs_extra && !b.recipe->needs_extra) return true;
  const Choice pair = {{a, b}};
  const BuildCandidate* pinner = pair.pinner(one.cuda[0]);
  return pinner == nullptr ||
         (is_at_least(pinner->release->cuda, one.cuda) && is_at_least(pinner->release->cuda, other.cuda));
}

Strings Solver::add_requested_cudnns(const Version& cuda, Strings& versions) const {
  Strings only_in_conda;
  for (const Constraint& constraint : constraints_) {
    if (!constraint.cudnn) continue;
    const bool is_conda = constraint.cudnn->name == "cudnn";
    if (is_conda) append(only_in_conda, published_versions(*catalog_, "cudnn", cuda, true, stack_.platform));
    if (constraint.cudnn->pinned()) add_once(is_conda ? only_in_conda : versions, *constraint.cudnn->pinned());
  }
  if (has_wheels(cuda)) std::erase_if(only_in_conda, [&](const std::string& each) { return contains(versions, each); });
  append(versions, only_in_conda);
  return only_in_conda;
}

bool Solver::choose_cudnn(Choice& choice) {
  const BuildCandidate* user =
      find_first(choice.candidates, [](const BuildCandidate& each) { return each.release->cudnn.has_value(); });
  choice.cudnn.clear();
  if (user == nullptr) return true;
  const Version& cuda = user->release->cuda;
  const BuildCandidate* pinner = choice.pinner(cuda[0]);
  const Strings published = published_versions(*catalog_, "cudnn", cuda, !has_wheels(cuda), stack_.platform);
  Strings versions = published;
  Strings only_in_conda;
  if (pinner != nullptr && pinner->release->cudnn) {
    // TensorFlow's rows state only the minor that it pins.
    const std::string* exact = find_first(
        published, [&](const std::string& each) { return Version::parse_prefix(each) == pinner->release->cudnn; });
    versions = {exact != nullptr ? *exact : pinner->release->cudnn->str()};
  } else {
    only_in_conda = add_requested_cudnns(cuda, versions);
  }
  for (const std::string& version : versions) {
    const auto objects = [&](const Constraint& each) {
      if (!each.cudnn || each.cudnn->allows(version)) return false;
      return pinner == nullptr || !each.cudnn->pinned() ||
             Version::parse_prefix(*each.cudnn->pinned()) != pinner->release->cudnn;
    };
    const auto suffers = [&](const BuildCandidate& each) {
      return each.release->cudnn && (Version::parse_prefix(version)->first(1) != *each.release->cudnn ||
                                     grade_of(each, version) > choice.grade);
    };
    if (any(constraints_, objects) || any(choice.candidates, suffers)) continue;
    choice.cudnn = version;
    choice.cudnn_is_from_conda = contains(only_in_conda, version);
    return true;
  }
  return false;
}

bool Solver::extend(Choice& choice, bool mixes_cudas) {
  if (choice.candidates.size() == candidates_.size()) return choose_packages(choice) && choose_cudnn(choice);
  for (const BuildCandidate& candidate : candidates_[choice.candidates.size()]) {
    if (grade_of(candidate, "") > choice.grade || any(choice.candidates, [&](const BuildCandidate& other) {
          return !go_together(other, candidate, mixes_cudas, choice.grade);
        }))
      continue;
    choice.candidates.push_back(candidate);
    if (extend(choice, mixes_cudas)) return true;
    choice.candidates.pop_back();
  }
  return false;
}

std::optional<Choice> Solver::best() {
  Findings of_machine;
  check_driver_suits_gpus(stack_, *catalog_, of_machine);
  if (any(of_machine.list, [](const Finding& each) { return each.severity == Severity::error; })) return std::nullopt;
  for (const Grade grade : {Grade::clean, Grade::degraded, Grade::unknown}) {
    const auto has_none = [&](const std::vector<BuildCandidate>& candidates) {
      return !any(candidates, [&](const BuildCandidate& each) { return grade_of(each, "") <= grade; });
    };
    if (any(candidates_, has_none)) continue;
    for (const bool mixes_cudas : {false, true}) {
      Choice choice = {{}, "", grade};
      if (extend(choice, mixes_cudas)) return choice;
    }
  }
  return std::nullopt;
}

std::vector<Constraint> clash_among(const Catalog& catalog, const Stack& stack, std::vector<Constraint> constraints) {
  // Long runs are dropped first, so that thousands of demands take few searches.
  for (std::size_t run = std::bit_floor(constraints.size()); run > 0; run /= 2) {
    for (std::size_t i = 0; i + run <= constraints.size();) {
      std::vector<Constraint> fewer = constraints;
      const auto first = fewer.begin() + static_cast<std::ptrdiff_t>(i);
      fewer.erase(first, first + static_cast<std::ptrdiff_t>(run));
      if (Solver(catalog, stack, fewer).best()) {
        i += run;
      } else {
        constraints = std::move(fewer);
      }
    }
  }
  return constraints;
}

}  // namespace gpuvet
