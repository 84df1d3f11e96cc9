#include "fix/image_fixes.h"

#include "model/change.h"

namespace gpuvet {
namespace {

bool changes_image(const Finding& fault, const Fix& fix) {
  if (fix.is_in_image) return true;
  if (fix.change) return fix.kind != FixKind::driver;
  // Other advice about a GPU or a driver is for the host, or for the command that starts the container.
  const CodeInfo& code = info_of(fault.code);
  return !fix.is_for_builder && fix.message.empty() &&
         (code.blame == Blame::libraries || (code.blame == Blame::build && !fault.subject.gpu));
}

// The build runs as root, whose home the image's user may not read.
void move_out_of_home(Action& action) {
  const auto move = [](Word& word) {
    if (word.form == Word::Form::in_home) word = "/opt/" + word.text;
  };
  if (auto* run = std::get_if<RunProgram>(&action)) std::for_each(run->words.begin(), run->words.end(), move);
  if (auto* variables = std::get_if<SetVariables>(&action)) {
    for (auto& [name, value] : variables->values) move(value);
  }
}

}  // namespace

void place_in_image(const Stack& stack, const Finding& fault, Fix& fix) {
  // A process may have a root of its own without any image.
  const bool is_changed = stack.is_image && !stack.process && changes_image(fault, fix);
  // Apptainer's images are built from definition files.
  fix.is_in_image = is_changed && stack.meets_container_toolkit && !fix.actions.empty();
  if (!is_changed) return;
  fix.needs_root = false;
  std::for_each(fix.actions.begin(), fix.actions.end(), move_out_of_home);
  fix.summary += fix.is_in_image ? "; add this to the image's Dockerfile, and rebuild it"
                                 : "; do this inside the image, and rebuild it";
}

void place_in_image(const Stack& stack, std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    for (Fix& fix : finding.fixes) place_in_image(stack, finding, fix);
  }
}

}  // namespace gpuvet
