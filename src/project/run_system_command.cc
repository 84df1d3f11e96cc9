// The commands of a Dockerfile that bring CUDA or a driver into an image, or that compile.

#include "project/run_script.h"
#include "util/path.h"

namespace gpuvet {
namespace {

void install_system_packages(const Command& command, BuildStage& stage) {
  static const Pattern compiler(R"(^cuda(?:-(?:nvcc|compiler|toolkit|minimal-build))?-(\d+)[-.](\d+)$)");
  static const Pattern python(R"(^python(3\.\d+)(?:-|$))");
  const ProjectKnowledge& known = project_knowledge();
  for (const std::string& word : command.words) {
    const std::string name = word.substr(0, word.find('='));
    if (name.starts_with('-')) continue;
    if (matches_any(known.driver_packages, name) && command.is_certain)
      stage.drivers.push_back({name, command.place_of(word)});
    if (matches_any(known.toolkit_packages, name) || name.starts_with(unknown_value)) stage.may_have_toolkit = true;
    if (const std::optional<Strings> found = compiler.first_in(name))
      stage.nvcc = Version::parse(found->at(1) + "." + found->at(2));
    if (const std::optional<std::string> found = python.capture(name)) stage.lock.python = Version::parse(*found);
  }
}

// NVIDIA's installer of the toolkit brings the driver too, unless it is told which parts to install.
void run_nvidia_installer(const Command& command, const std::string& file, BuildStage& stage) {
  const bool is_driver = lowered(file).starts_with("nvidia-linux-");
  const bool installs_driver = is_driver ? !contains(command.words, "--extract-only") && !contains(command.words, "-x")
                                         : contains(command.words, "--driver");
  if (installs_driver && command.is_certain) stage.drivers.push_back({file, command.place});
  stage.may_have_toolkit = stage.may_have_toolkit || !is_driver;
}

void follow_stub(const Command& command, BuildStage& stage) {
  Strings paths;
  for (const std::string& word : command.words) {
    if (!word.starts_with('-') && &word != command.words.data()) paths.push_back(rooted(path_in(stage.folder, word)));
  }
  if (name_of(command.words.front()) == "rm" || name_of(command.words.front()) == "unlink") {
    std::erase_if(stage.stub_links, [&](const Added& link) {
      return any(paths,
                 [&](const std::string& path) { return glob_matches(path, link.name) || is_inside(link.name, path); });
    });
  } else if (paths.size() == 2 && name_of(paths[1]) == "libcuda.so.1" && mentions(paths[0] + paths[1], "/stubs/") &&
             command.is_certain) {
    stage.stub_links.push_back({paths[1], command.place});
  }
}

}  // namespace

void add_compilation(const Command& command, const std::string& what, const SourceBuild* package, bool needs_nvcc,
                     BuildStage& stage) {
  static const Pattern in_option(R"(-D(CMAKE_CUDA_ARCHITECTURES)=["']?([^\s"']+))");
  Compilation step = {what, command.place, package, needs_nvcc && command.is_certain};
  if (stage.nvcc || (!stage.may_have_toolkit && stage.base.row != nullptr && stage.base.row->unknown.empty()))
    step.has_nvcc = stage.nvcc.has_value();
  if (!stage.may_have_toolkit || !stage.base.has_nvcc()) step.nvcc = stage.nvcc;
  step.image = stage.base.name;
  step.is_suspect = contains(command.words, "--no-build-isolation");
  if (const LockedPackage* torch = stage.lock.find("torch")) step.torch = *torch;
  const bool is_for_torch = package != nullptr ? package->uses_torch
                                               : !mentions(command.words.front(), "make") &&
                                                     !mentions(command.words.front(), "nvcc") && step.torch;
  step.list_name = is_for_torch ? "TORCH_CUDA_ARCH_LIST" : "CUDAARCHS";
  step.list = value_of(command.variables, step.list_name);
  const bool is_set_earlier =
      stage.set_at.contains(step.list_name) && value_of(stage.all_variables(), step.list_name) == step.list;
  step.list_place = is_set_earlier ? stage.set_at.at(step.list_name) : command.place;
  if (const std::optional<Strings> option =
          in_option.first_in(join(command.words, " ") + " " + value_of(command.variables, "CMAKE_ARGS"));
      option && !is_for_torch) {
    step.list_name = option->at(1);
    step.list = option->at(2);
    step.list_place = command.place;
  }
  static const Pattern for_nvcc(R"( (-arch|--gpu-architecture)[= ]sm_(\w+))");
  if (const std::optional<Strings> option = for_nvcc.first_in(join(command.words, " "));
      option && !mentions(join(command.words, " "), "code")) {
    step.list_name = option->at(1);
    step.list = option->at(2);
    step.list_place = command.place;
  }
  stage.compilations.push_back(std::move(step));
}

void run_system_command(const Command& command, BuildStage& stage) {
  static const Pattern cuda_switch(R"(-D(?:GGML|LLAMA|WHISPER|WITH|USE|ENABLE)_(?:CUDA|CUBLAS)=(?i:on|1|true))");
  const Strings& words = command.words;
  const std::string program = name_of(words.front());
  const std::string* installer = find_first(words, [](const std::string& word) { return word.ends_with(".run"); });
  if (contains(Strings{"apt", "apt-get", "aptitude", "dnf", "yum", "microdnf", "zypper", "tdnf"}, program)) {
    if (contains(words, "install")) install_system_packages(command, stage);
  } else if (installer != nullptr && (installer == words.data() || program.ends_with("sh"))) {
    run_nvidia_installer(command, name_of(*installer), stage);
  } else if (contains(Strings{"ln", "cp", "rm", "unlink"}, program)) {
    follow_stub(command, stage);
  } else if (program == "nvcc") {
    if (!contains(words, "--version") && !contains(words, "-V"))
      add_compilation(command, command.shown(), nullptr, true, stage);
  } else if (contains(Strings{"cmake", "make", "ninja", "cargo", "bazel", "go"}, program)) {
    const bool only_goes_on = any(
        words, [](const std::string& word) { return word == "--build" || word == "--install" || word == "--version"; });
    if (!only_goes_on)
      add_compilation(command, command.shown(), nullptr, cuda_switch.occurs_in(join(words, " ")), stage);
  } else if (program == "dpkg" || program == "rpm" || program == "tar") {
    stage.may_have_toolkit = stage.may_have_toolkit || any(words, [](const std::string& word) {
                               return matches_any({"*cudnn*", "*cuda_*", "*cublas*"}, word);
                             });
  }
}

}  // namespace gpuvet
