// Follows a Dockerfile from stage to stage. A stage passes everything on to one that starts FROM it. Through COPY it
// passes on what it has compiled, and its packages if the folder that is copied holds them.

#include "project/image_build.h"

#include "project/installer.h"
#include "project/run_script.h"
#include "util/error.h"
#include "util/path.h"
#include "util/shell_words.h"

namespace gpuvet {
namespace {

// Docker splits at spaces only, so the shell's operators are parts of words.
Strings docker_words(const std::string& text) {
  static const Pattern word(R"re(((?:"(?:[^"\\]|\\.)*"|'[^']*'|\$\{[^}]*\}|\\.|\S)+))re");
  const std::vector<std::string_view> found = word.groups_in(text);
  return {found.begin(), found.end()};
}

// COPY paths start at the context, which is often the top of a repository whose Dockerfile lies deeper.
std::string find_context(const std::vector<Instruction>& instructions, FileSystem& files) {
  constexpr int most_levels = 4;
  Strings sources;
  static const Pattern mounted(R"(\b(?:source|src)=([^,]+))");
  for (const Instruction& each : instructions) {
    for (const std::string& flag : each.flags)
      append(sources, words(mentions(flag, "from=") ? "" : mounted.capture(flag).value_or("")));
    const Strings paths = docker_words(each.text);
    if ((each.keyword == "copy" || each.keyword == "add") && each.flag("from").empty() && paths.size() > 1)
      sources.insert(sources.end(), paths.begin(), paths.end() - 1);
  }
  std::erase_if(sources, [](const std::string& path) { return path == "." || path == "./"; });
  if (sources.empty()) sources = {"requirements.txt", "pyproject.toml", "setup.py"};
  std::string folder = folder_of(instructions.front().place.file);
  std::pair<std::ptrdiff_t, std::string> best = {0, folder};
  for (int level = 0; level < most_levels; ++level, folder = folder_of(folder)) {
    const std::ptrdiff_t count = std::count_if(sources.begin(), sources.end(), [&](const std::string& path) {
      return !files.glob(folder, rooted("/" + path).substr(1)).empty();
    });
    if (count > best.first) best = {count, folder};
    if (files.exists(path_in(folder, ".git")) || (level == 0 && count == std::ssize(sources))) break;
  }
  return best.second;
}

class ImageBuild {
 public:
  ImageBuild(std::string context, const Selection& selection, const BuildInputs& inputs)
      : context_(std::move(context)), inputs_(&inputs) {
    const std::string processor = inputs.platform.cpu == Cpu::aarch64 ? "arm64" : "amd64";
    for (const std::string side : {"TARGET", "BUILD"}) {
      globals_[side + "PLATFORM"] = "linux/" + processor;
      globals_[side + "OS"] = "linux";
      globals_[side + "ARCH"] = processor;
    }
    for (const std::string& text : selection.build_arguments) {
      if (mentions(text, "=")) given_[text.substr(0, text.find('='))] = text.substr(text.find('=') + 1);
    }
  }

  void take(const Instruction& instruction) {
    const std::string& keyword = instruction.keyword;
    if (keyword == "from") return start_stage(instruction);
    if (keyword == "arg") return declare(instruction);
    BuildStage& stage = stages_.back();
    if (keyword == "env") set_variables(instruction, stage);
    if (keyword == "workdir")
      stage.folder =
          rooted(path_in(stage.folder, expanded(std::string(trimmed(instruction.text)), stage.all_variables())));
    if (keyword == "copy" || keyword == "add") copy(instruction, stage);
    if (keyword == "run") run(instruction, stage);
  }

  BuildStage result(const std::string& name, const std::string& path) {
    const BuildStage* stage = name.empty() ? &stages_.back() : stage_named(name);
    Strings names;
    for (const auto& each : stages_) {
      if (!each.name.empty()) names.push_back(each.name);
    }
    if (stage == nullptr)
      throw Error(
          formatted("{} has no stage named '{}'{}", path, name, names.empty() ? "" : ", only " + listed(names)));
    return *stage;
  }

 private:
  [[nodiscard]] const BuildStage* stage_named(const std::string& name) const {
    for (std::size_t i = 0; i < stages_.size(); ++i) {
      if (stages_[i].name == lowered(name) || std::to_string(i) == name) return &stages_[i];
    }
    return nullptr;
  }

  void start_stage(const Instruction& instruction) {
    constexpr std::size_t most_stages = 500;
    const Strings parts = docker_words(instruction.text);
    if (parts.empty() || stages_.size() == most_stages)
      throw Error(
          formatted("{}: {}", instruction.place, parts.empty() ? "FROM names no image" : "more than 500 stages"));
    const std::string image = expanded(parts.front(), globals_);
    const BuildStage* earlier = image.empty() ? nullptr : stage_named(image);
    BuildStage stage =
        earlier != nullptr
            ? *earlier
            : stage_from(is_known(image) && !image.empty() && !image.ends_with(':') ? image : parts.front(),
                         instruction.place, *inputs_->catalog);
    stage.name = parts.size() > 2 ? lowered(parts[2]) : "";
    stages_.push_back(std::move(stage));
  }

  void declare(const Instruction& instruction) {
    BuildStage* stage = stages_.empty() ? nullptr : &stages_.back();
    for (const std::string& word : docker_words(instruction.text)) {
      const std::size_t equals = word.find('=');
      const std::string name = word.substr(0, equals);
      Variables& into = stage != nullptr ? stage->arguments : globals_;
      if (given_.contains(name)) {
        into[name] = given_.at(name);
      } else if (equals != std::string::npos) {
        into[name] = expanded(word.substr(equals + 1), stage != nullptr ? stage->all_variables() : globals_);
      } else if (globals_.contains(name)) {
        into[name] = globals_.at(name);
      }
      if (stage != nullptr) stage->set_at[name] = instruction.place;
    }
  }

  static void set_variables(const Instruction& instruction, BuildStage& stage) {
    Variables before = stage.all_variables();
    // Dockerfiles add to the base image's value, which usually has `compute`.
    before.emplace("NVIDIA_DRIVER_CAPABILITIES", std::string(1, unknown_value));
    Strings assignments = docker_words(instruction.text);
    // The old form, ENV NAME VALUE, takes the rest of the line.
    if (!assignments.empty() && !mentions(assignments.front(), "="))
      assignments = {assignments.front() + "=" +
                     std::string(trimmed(instruction.text.substr(assignments.front().size())))};
    for (const std::string& word : assignments) {
      const std::string name = word.substr(0, word.find('='));
      stage.variables[name] = expanded(word.substr(std::min(name.size() + 1, word.size())), before);
      stage.set_at[name] = instruction.place_of(instruction.text.find(name));
    }
  }

  void copy_from_context(const std::string& source, const std::string& destination, bool is_into_folder,
                         BuildStage& stage) const {
    FileSystem& files = *inputs_->files;
    // Docker keeps every source inside the context.
    const std::string relative = rooted("/" + source).substr(1);
    for (const std::string& path : relative.empty() ? Strings{context_} : files.glob(context_, relative))
      stage.copies.emplace_back(
          is_into_folder && !files.is_folder(path) ? path_in(destination, name_of(path)) : destination, path);
  }

  static void copy_from_stage(const BuildStage& other, const std::string& source, const std::string& destination,
                              BuildStage& stage) {
    const std::string path = rooted("/" + source);
    const auto overlaps = [&](const std::string& folder) { return is_inside(folder, path) || is_inside(path, folder); };
    const bool holds_packages = any(other.environments, overlaps) ||
                                contains(Strings{"/", "/usr", "/usr/local", "/usr/local/lib", "/opt", "/root"}, path) ||
                                matches_any({"*-packages", "*/python3*", "*conda*", "*/.local", "*venv*"}, path);
    if (holds_packages && !mentions(path, "/bin/")) stage.add_packages_of(other.lock);
    if (holds_packages) stage.environments.push_back(destination);
    for (const Compilation& step : other.compilations) {
      if (!any(stage.compilations,
               [&](const Compilation& each) { return each.place == step.place && each.what == step.what; }))
        stage.compilations.push_back(step);
    }
    stage.may_have_toolkit =
        stage.may_have_toolkit ||
        ((other.base.cuda || other.may_have_toolkit || other.base.row == nullptr) &&
         matches_any({"*cu[dbfr]*", "/", "/usr", "/usr/l*l", "*/lib", "*/lib64", "*-gnu", "*conda*"}, path));
  }

  void copy(const Instruction& instruction, BuildStage& stage) const {
    const Variables variables = stage.all_variables();
    Strings paths;
    for (const std::string& word : docker_words(instruction.text)) paths.push_back(expanded(word, variables));
    if (paths.size() < 2) return;
    const std::string destination = rooted(path_in(stage.folder, paths.back()));
    const bool is_into_folder = paths.size() > 2 || matches_any({"*/", ".", "*/.", ".."}, paths.back()) ||
                                is_inside(stage.folder, destination) ||
                                (!mentions(name_of(destination), ".") && mentions(name_of(paths.front()), "."));
    paths.pop_back();
    const std::string from = expanded(instruction.flag("from"), variables);
    for (const std::string& source : paths) {
      if (from.empty()) {
        copy_from_context(source, destination, is_into_folder, stage);
      } else if (const BuildStage* other = stage_named(from); other != &stage) {
        copy_from_stage(other != nullptr ? *other : stage_from(from, instruction.place, *inputs_->catalog), source,
                        destination, stage);
      }
    }
  }

  void run(const Instruction& instruction, BuildStage& stage) const {
    const auto lasting = std::ssize(stage.copies);
    for (const std::string& flag : instruction.flags) {
      if (!flag.starts_with("--mount=")) continue;
      Variables fields = {{"type", "bind"}};
      for (const std::string& field : words(expanded(flag.substr(flag.find('=') + 1), stage.all_variables()), ","))
        fields[field.substr(0, field.find('='))] = field.substr(field.find('=') + 1);
      const std::string target =
          rooted(path_in(stage.folder, fields["target"] + fields["dst"] + fields["destination"]));
      const std::string source = fields["source"] + fields["src"];
      if (fields["type"] != "bind") continue;
      if (fields["from"].empty()) copy_from_context(source, target, false, stage);
      if (const BuildStage* other = fields["from"].empty() ? nullptr : stage_named(fields["from"]);
          other != nullptr && other != &stage)
        copy_from_stage(*other, source + "/mounted", target, stage);
    }
    const auto mounted = std::ssize(stage.copies);
    run_script(instruction, *inputs_, stage);
    stage.copies.erase(stage.copies.begin() + lasting, stage.copies.begin() + mounted);
  }

  std::string context_;
  const BuildInputs* inputs_;
  Variables globals_;
  Variables given_;
  std::vector<BuildStage> stages_;
};

}  // namespace

BuildStage stage_from(const std::string& image, const Location& place, const Catalog& catalog) {
  BuildStage stage = {base_image_named(image, place, catalog)};
  const BaseImage& base = stage.base;
  stage.lock = {.manager = Manager::docker,
                .path = place.file,
                .packages = base.packages,
                .python = base.python,
                .is_complete = false};
  if (base.has_nvcc()) stage.nvcc = base.cuda;
  if (base.row == nullptr) {
    stage.lock.not_checked.push_back(
        {formatted("the image {}: gpuvet does not know what it holds", image),
         mentions(image, "$") ? "name it with --build-arg" : "export it, then run: gpuvet check --root IMAGE.tar",
         true,
         {},
         place});
  } else if (!base.row->unknown.empty()) {
    stage.lock.not_checked.push_back({formatted("{} in the image {}", base.row->unknown, image),
                                      "export it, then run: gpuvet check --root IMAGE.tar",
                                      true,
                                      {},
                                      place});
  }
  return stage;
}

BuildStage follow_build(const std::vector<Instruction>& instructions, const std::string& context,
                        const Selection& selection, const BuildInputs& inputs) {
  ImageBuild build(context.empty() ? find_context(instructions, *inputs.files) : context, selection, inputs);
  for (const Instruction& instruction : instructions) build.take(instruction);
  return build.result(selection.environment, instructions.front().place.file);
}

}  // namespace gpuvet
