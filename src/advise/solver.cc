#include "advise/solver.h"

#include "catalog/placeholders.h"
#include "rules/rules.h"

namespace gpuvet {
namespace {

// Pins that come with an extra can be left out; those of the package itself cannot.
bool always_pins(const Offer& offer) {
  return offer.recipe->brings == Recipe::Brings::pins && !mentions(offer.recipe->package, "[");
}

// Releases of one row differ in nothing that is judged, so the newest that is allowed stands for them.
std::vector<Offer> allowed_offers(const Catalog& catalog, const Framework& framework,
                                  const std::vector<Demand>& demands) {
  const Demand* exact =
      find_first(demands, [&](const Demand& each) { return each.framework == &framework && each.patch; });
  std::vector<Offer> allowed;
  for (const Offer& offer : offers_of(catalog, framework, false, exact != nullptr ? exact->patch : std::nullopt)) {
    if (offer.recipe != nullptr && !any(allowed, [&](const Offer& each) { return each.release == offer.release; }) &&
        !any(demands, [&](const Demand& each) { return each.allows && !each.allows(offer); }))
      allowed.push_back(offer);
  }
  return allowed;
}

}  // namespace

std::string Choice::str() const {
  Strings builds;
  for (const Offer& offer : offers) builds.push_back(offer.str());
  return listed(builds);
}

const Offer* Choice::pinner(int cuda_major) const {
  const auto pins = [&](const Offer& each) {
    return each.release->cuda[0] == cuda_major && each.recipe->brings == Recipe::Brings::pins;
  };
  const Offer* firm = find_first(offers, [&](const Offer& each) { return pins(each) && always_pins(each); });
  return firm != nullptr ? firm : find_first(offers, pins);
}

Solver::Solver(const Catalog& catalog, Stack stack, std::vector<Demand> demands)
    : catalog_(&catalog), stack_(std::move(stack)), demands_(std::move(demands)) {
  const auto counts = [&](Demand::Kind kind) {
    return any(demands_, [&](const Demand& each) { return each.kind == kind; });
  };
  if (!counts(Demand::Kind::gpu)) stack_.machine.gpus.clear();
  if (!counts(Demand::Kind::driver)) stack_.machine.driver = {};
  if (!counts(Demand::Kind::glibc)) stack_.toolbox.glibc.reset();
  std::vector<const Framework*> frameworks;
  for (const Demand& demand : demands_) {
    if (demand.framework != nullptr) add_once(frameworks, demand.framework);
  }
  for (const Framework* framework : frameworks) candidates_.push_back(allowed_offers(catalog, *framework, demands_));
}

std::vector<Finding> Solver::findings_on(const Offer& offer, const std::string& cudnn) const {
  const Workload workload = offer.workload(Version::parse_prefix(cudnn));
  return judge_workload({stack_, workload, *catalog_}).findings;
}

Grade Solver::grade_of(const Offer& offer, const std::string& cudnn) {
  const auto [known, is_new] = grades_.try_emplace({offer.release, cudnn}, Grade::clean);
  Grade& grade = known->second;
  if (!is_new) return grade;
  for (const Finding& finding : findings_on(offer, cudnn)) {
    // A fault on one of several GPUs is only a warning, but the set is to work on all of them.
    const bool stops_a_gpu = finding.rule == "no-kernel-image" || finding.code == Code::gpu_too_old;
    if (finding.severity != Severity::note)
      grade = std::max(grade, finding.severity == Severity::error || stops_a_gpu ? Grade::broken : Grade::degraded);
  }
  if (any(stack_.machine.gpus, [&](const Gpu& gpu) {
        return gpu.visible && gpu.capability && !offer.is_known_for(*catalog_, *gpu.capability);
      }))
    grade = std::max(grade, Grade::unknown);
  return grade;
}

bool Solver::share_a_folder(const Offer& a, const Offer& b) const {
  return any(a.uses(), [&](const std::string& id) {
    const Component& component = *catalog_->component(id);
    return contains(b.uses(), id) &&
           wheel_folder(component, a.release->cuda) == wheel_folder(component, b.release->cuda);
  });
}

bool Solver::go_together(const Offer& a, const Offer& b, bool mixes_cudas) const {
  const Release& one = *a.release;
  const Release& other = *b.release;
  if (one.cuda[0] != other.cuda[0]) return mixes_cudas && !share_a_folder(a, b);
  if (one.cudnn && other.cudnn && (*one.cudnn)[0] != (*other.cudnn)[0]) return false;
  // A build's pins hold the other to its toolkit, which must be no older than the other's own.
  const Choice pair = {{a, b}};
  const Offer* pinner = pair.pinner(one.cuda[0]);
  return pinner == nullptr || (pinner->release->cuda >= one.cuda && pinner->release->cuda >= other.cuda);
}

bool Solver::choose_cudnn(Choice& choice) {
  const Offer* user = find_first(choice.offers, [](const Offer& each) { return each.release->cudnn.has_value(); });
  choice.cudnn.clear();
  if (user == nullptr) return true;
  const Version& cuda = user->release->cuda;
  const Offer* pinner = choice.pinner(cuda[0]);
  const Strings published = published_versions(*catalog_, "cudnn", cuda, !has_wheels(cuda), stack_.toolbox.glibc);
  Strings versions = published;
  if (pinner != nullptr && pinner->release->cudnn) {
    // TensorFlow's rows state only the minor that it pins.
    const std::string* exact = find_first(
        published, [&](const std::string& each) { return Version::parse_prefix(each) == pinner->release->cudnn; });
    versions = {exact != nullptr ? *exact : pinner->release->cudnn->str()};
  } else {
    for (const Demand& demand : demands_) {
      if (demand.cudnn && demand.cudnn->pinned()) add_once(versions, *demand.cudnn->pinned());
    }
  }
  for (const std::string& version : versions) {
    const auto objects = [&](const Demand& each) {
      if (!each.cudnn || each.cudnn->allows(version)) return false;
      return pinner == nullptr || !each.cudnn->pinned() ||
             Version::parse_prefix(*each.cudnn->pinned()) != pinner->release->cudnn;
    };
    const auto suffers = [&](const Offer& each) {
      return each.release->cudnn && (Version::parse_prefix(version)->first(1) != *each.release->cudnn ||
                                     grade_of(each, version) > choice.grade);
    };
    if (any(demands_, objects) || any(choice.offers, suffers)) continue;
    choice.cudnn = version;
    return true;
  }
  return false;
}

bool Solver::extend(Choice& choice, bool mixes_cudas) {
  if (choice.offers.size() == candidates_.size()) return choose_cudnn(choice);
  for (const Offer& offer : candidates_[choice.offers.size()]) {
    if (grade_of(offer, "") > choice.grade ||
        any(choice.offers, [&](const Offer& other) { return !go_together(other, offer, mixes_cudas); }))
      continue;
    choice.offers.push_back(offer);
    if (extend(choice, mixes_cudas)) return true;
    choice.offers.pop_back();
  }
  return false;
}

std::optional<Choice> Solver::best() {
  Judgement of_machine;
  check_driver_suits_gpus(stack_, *catalog_, of_machine);
  if (any(of_machine.findings, [](const Finding& each) { return each.severity == Severity::error; }))
    return std::nullopt;
  for (const Grade grade : {Grade::clean, Grade::degraded, Grade::unknown}) {
    const auto has_none = [&](const std::vector<Offer>& offers) {
      return !any(offers, [&](const Offer& each) { return grade_of(each, "") <= grade; });
    };
    if (any(candidates_, has_none)) continue;
    for (const bool mixes_cudas : {false, true}) {
      Choice choice = {{}, "", grade};
      if (extend(choice, mixes_cudas)) return choice;
    }
  }
  return std::nullopt;
}

std::vector<Demand> clash_among(const Catalog& catalog, const Stack& stack, std::vector<Demand> demands) {
  for (std::size_t i = 0; i < demands.size();) {
    std::vector<Demand> fewer = demands;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(i));
    if (Solver(catalog, stack, fewer).best()) {
      ++i;
    } else {
      demands = std::move(fewer);
    }
  }
  return demands;
}

}  // namespace gpuvet
