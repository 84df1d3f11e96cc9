// Builds a Stack from what a text mentions. The hard part is the role of a version: "CUDA 11.8" may be the toolkit,
// what the driver offers, or what the framework was built with. What a tool printed outranks what a person typed, and
// the catalog fills in what a named release implies.
#include "explain/stated_stack.h"

#include "util/format.h"

namespace gpuvet {
namespace {

class StackReader {
 public:
  StackReader(Statements& statements, const Catalog& catalog) : said_(&statements), catalog_(&catalog) {}

  Stack read(const Strings& suspects, const std::optional<Machine>& here) {
    stack_.basis = Basis::text;
    stack_.environment = {"", "python"};
    if (const std::vector<Mention> pythons = said_->all("python"); !pythons.empty())
      stack_.environment->version = Version::parse(pythons.front().value);
    read_machine();
    if (here) add_machine(*here);
    read_workload(suspects);
    add_other_frameworks();
    append(stack_.unknowns, said_->conflicts());
    return stack_;
  }

 private:
  std::optional<Fact> state(const std::string& name, const std::optional<Mention>& mention) {
    if (!mention) return std::nullopt;
    stack_.text.stated.push_back({name, mention->value, said_->quote(mention->offset)});
    return said_->fact_of(*mention);
  }

  void read_gpus() {
    std::vector<Gpu>& gpus = stack_.machine.gpus;
    // A tool lists the GPUs of one machine; people may be talking about several.
    std::vector<Mention> listed_by_tool = said_->all("gpu");
    std::erase_if(listed_by_tool, [](const Mention& each) { return each.rank != 0; });
    const bool is_one_machine = !listed_by_tool.empty() && said_->pick("driver") && said_->conflicts().empty();
    const std::optional<Mention> first = is_one_machine ? listed_by_tool.front() : said_->pick("gpu");
    state("gpu", first);
    if (first && !is_one_machine) listed_by_tool = {*first};
    for (const Mention& mention : first ? listed_by_tool : std::vector<Mention>()) {
      if (mention.value == first->value && !gpus.empty()) continue;
      gpus.push_back(gpu_in_text(mention.value, *catalog_));
      gpus.back().origin = Origin::stated(said_->quote(mention.offset).label);
    }
    const std::optional<Mention> capability = gpus.size() < 2 ? said_->pick("capability") : std::nullopt;
    if (!capability || (!gpus.empty() && gpus.front().capability)) return;
    if (gpus.empty()) {
      gpus.push_back(gpu_in_text("GPU", *catalog_));
      gpus.back().origin = Origin::stated(said_->quote(capability->offset).label);
    }
    gpus.front().capability = Capability::parse(capability->value);
    if (gpus.front().name == "GPU") gpus.front().name = formatted("sm_{} GPU", gpus.front().capability->number);
  }

  void read_machine() {
    Machine& machine = stack_.machine;
    machine.driver.assumed = true;
    machine.has_devices = true;
    read_gpus();
    machine.driver.kernel = state("driver", said_->pick("driver"));
    machine.driver.cuda = state("driver_cuda", said_->pick("driver_cuda"));

    if (any(machine.gpus, [](const Gpu& gpu) { return gpu.kind == GpuKind::jetson; }))
      machine.kind = MachineKind::jetson;
    // A driver that prints a GPU's name runs it.
    for (Gpu& gpu : machine.gpus)
      gpu.driver_works = any(said_->all("gpu"), [](const Mention& each) { return each.rank == 0; });
  }

  void add_machine(const Machine& here) {
    Machine& machine = stack_.machine;
    const bool has_other_driver =
        machine.driver.kernel && here.driver.kernel && machine.driver.kernel->version != here.driver.kernel->version;
    const bool has_other_gpu =
        !machine.gpus.empty() && !here.gpus.empty() && machine.gpus.front().capability &&
        !any(here.gpus, [&](const Gpu& gpu) { return gpu.capability == machine.gpus.front().capability; });
    if (has_other_driver || has_other_gpu) {
      stack_.unknowns.push_back(
          {formatted("the text is about another {} than the one given or found here", has_other_gpu ? "GPU" : "driver"),
           "only the text's machine was judged", false});
      return;
    }
    if (!here.gpus.empty() && (machine.gpus.empty() || !machine.gpus.front().capability)) machine.gpus = here.gpus;
    if (!machine.driver.kernel) machine.driver.kernel = here.driver.kernel;
  }

  // A package on top of a framework, else the first of the suspects, else one whose version is given, else any; the
  // order of the phrases breaks ties.
  std::optional<Mention> main_framework(const Strings& suspects, bool must_be_known) {
    std::vector<Mention> named = said_->all("framework");
    std::erase_if(named,
                  [&](const Mention& each) { return must_be_known && catalog_->framework(each.value) == nullptr; });
    const std::vector<Mention> versions = said_->all("version");
    const auto rank = [&](const Mention& each) {
      const bool builds_on_others =
          catalog_->framework(each.value) == nullptr &&
          any(versions, [&](const Mention& version) { return version.framework == each.value && version.rank == 0; });
      return std::tuple(!builds_on_others, std::find(suspects.begin(), suspects.end(), each.value) - suspects.begin(),
                        !any(versions, [&](const Mention& version) { return version.framework == each.value; }));
    };
    const auto best = std::min_element(named.begin(), named.end(),
                                       [&](const Mention& a, const Mention& b) { return rank(a) < rank(b); });
    return best == named.end() ? std::nullopt : std::optional(*best);
  }

  void complete_from_release(Workload& workload, const std::string& id, const std::optional<Version>& version) {
    Build& build = workload.build;
    const Release* release =
        !version || version->size() < 2 ? nullptr : find_first(*catalog_->releases, [&](const Release& row) {
          if (row.framework != id || !row.conda.empty() || row.version.first(2) != *version) return false;
          return build.cuda ? row.cuda == build.cuda->version : row.is_default;
        });
    // A release with a tag such as +cu129 or +cpu is not the default build, even where the text has rival CUDAs.
    if (release == nullptr || (!build.cuda && mentions(build.release, "+"))) return;
    const auto is_another_build = [&](const Release& row) {
      return row.framework == id && row.conda.empty() && &row != release && row.version.first(2) == *version;
    };
    const bool is_guessed = (!release->source.firm() || any(*catalog_->releases, is_another_build));
    if (!build.cuda)
      build.cuda = {release->cuda,
                    {is_guessed ? Origin::Kind::guessed : Origin::Kind::catalog, release->source.citation}};
    if (!build.cudnn && release->cudnn) build.cudnn = {*release->cudnn, Origin::catalog(release->source.citation)};
    if (!release->code.empty()) workload.code.push_back({"", std::make_shared<GpuCode>(GpuCode{release->code, {}})});
  }

  [[nodiscard]] Library library_of(const std::string& soname, const Fact& version) const {
    Library library;
    library.identity.soname = soname;
    library.identity.part = part_of(soname);
    library.identity.component = catalog_->component_of_file(soname)->id;
    library.identity.version = version;
    return library;
  }

  // A library that is asked for in vain while another major of CUDA is installed.
  void add_unmet_need(Workload& workload, const std::optional<Fact>& installed, bool brings_own_cuda) {
    const std::optional<Mention> wanted = said_->pick("needs");
    const Component* component = wanted ? catalog_->component_of_file(wanted->value) : nullptr;
    std::optional<Version> cuda = component != nullptr ? cuda_of_soname(*component, wanted->value) : std::nullopt;
    if (!wanted && !brings_own_cuda && !workload.build.id.empty() && workload.build.cuda &&
        workload.build.cuda->origin.kind != Origin::Kind::guessed)
      cuda = workload.build.cuda->version;
    if (!cuda || !installed || ((*cuda)[0] >= 11 ? (*cuda)[0] == installed->version[0] : *cuda == installed->version))
      return;
    const auto runtime_of = [&](const Version& version) {
      return "libcudart.so." +
             suffix_for_cuda(*catalog_->component("cudart"), version).value_or(version.first(1).str());
    };
    LoadFailure& failure = workload.failures.emplace_back();
    failure.name = wanted ? wanted->value : runtime_of(*cuda);
    failure.is_nvidia = true;
    // Without the error it is only a risk: the right libraries may be there too.
    failure.impact = wanted ? FailureImpact::required : FailureImpact::feature;
    failure.other_majors.push_back(library_of(runtime_of(installed->version), *installed));
  }

  void read_workload(const Strings& suspects) {
    const std::optional<Mention> shown = main_framework(suspects, false);
    state("framework", shown);
    const std::optional<Mention> shown_version = shown ? said_->pick("version", shown->value) : std::nullopt;
    state("framework_version", shown_version);

    const std::optional<Mention> judged = main_framework(suspects, true);
    const Framework* framework = judged ? catalog_->framework(judged->value) : nullptr;
    Workload& workload = stack_.workloads.emplace_back();
    Build& build = workload.build;
    build.name = framework != nullptr ? framework->name : shown ? shown->value : Build::unnamed;
    if (framework != nullptr) build.id = framework->id;
    const std::optional<Mention> version = framework != nullptr ? said_->pick("version", build.id) : shown_version;
    if (version) build.release = version->value;
    build.cuda = state("cuda", said_->pick("cuda", build.id));
    if (const std::optional<Mention> built = said_->pick("built_cudnn", build.id)) build.cudnn = said_->fact_of(*built);
    const std::optional<Mention> matlab = said_->pick("matlab");
    complete_from_release(workload, matlab ? "matlab" : build.id,
                          Version::parse_prefix(matlab ? matlab->value : build.release));
    const bool brings_own_cuda = framework != nullptr && framework->brings_own_cuda;
    read_installed_cuda(workload, brings_own_cuda);
    read_cudnn(workload, brings_own_cuda);
  }

  // A bare "CUDA 11.8" is what somebody installed. That is the one that runs, unless the framework brings its own.
  void read_installed_cuda(Workload& workload, bool brings_own_cuda) {
    Build& build = workload.build;
    const std::optional<Mention> toolkit = said_->pick("toolkit");
    const std::optional<Mention> typed = said_->pick("said_cuda");
    const bool typed_is_own = typed && !build.cuda && !brings_own_cuda;
    if (typed_is_own) build.cuda = state("cuda", typed);
    std::optional<Fact> installed = state("toolkit", toolkit || typed_is_own ? toolkit : typed);
    const std::optional<Fact>& offered = stack_.machine.driver.cuda;
    if (!toolkit && installed && offered && offered->version == installed->version) installed.reset();
    const bool has_stated_cuda = build.cuda && build.cuda->origin.kind == Origin::Kind::stated;
    add_unmet_need(workload,
                   installed                                              ? installed
                   : typed_is_own || (brings_own_cuda && has_stated_cuda) ? build.cuda
                                                                          : std::nullopt,
                   brings_own_cuda);
    const bool takes_installed = !build.cuda && !brings_own_cuda && workload.failures.empty();
    if (takes_installed) build.cuda = installed;
    if (build.cuda && (typed_is_own || takes_installed)) build.cuda->origin.kind = Origin::Kind::inferred;
  }

  void read_cudnn(Workload& workload, bool brings_own_cuda) {
    const std::optional<Mention> cudnn = said_->pick("cudnn");
    const std::optional<Fact> loaded = state("cudnn", cudnn);
    // A framework that brings its own cuDNN does not load the one that a person installed beside it.
    const bool is_beside_it = brings_own_cuda && cudnn && cudnn->rank > 0 && workload.build.id != "matconvnet";
    if (loaded && !is_beside_it)
      workload.libraries.push_back(
          library_of(formatted("libcudnn.so.{}", loaded->version[0]), {loaded->version.first(3), loaded->origin}));
  }

  // They are judged by what the text says of each alone: a toolkit or cuDNN that it names need not be theirs.
  void add_other_frameworks() {
    const std::vector<Mention> cudas = said_->all("cuda");
    for (const Mention& version : said_->all("version")) {
      const Framework* framework = catalog_->framework(version.framework);
      if (framework == nullptr ||
          any(stack_.workloads, [&](const Workload& each) { return each.build.id == framework->id; }))
        continue;
      Workload& workload = stack_.workloads.emplace_back();
      workload.build = {.key = static_cast<int>(stack_.workloads.size()) - 1,
                        .id = framework->id,
                        .name = framework->name,
                        .release = version.value};
      if (const Mention* cuda = find_first(cudas, [&](const Mention& each) { return each.framework == framework->id; }))
        workload.build.cuda = said_->fact_of(*cuda);
      complete_from_release(workload, framework->id, Version::parse_prefix(version.value));
    }
  }

  Statements* said_;
  const Catalog* catalog_;
  Stack stack_;
};

}  // namespace

Stack stated_stack(Statements& said, const Strings& suspects, const Catalog& catalog,
                   const std::optional<Machine>& here) {
  return StackReader(said, catalog).read(suspects, here);
}

}  // namespace gpuvet
