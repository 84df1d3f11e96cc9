#pragma once

#include <map>
#include <optional>

#include "privacy/spans.h"
#include "util/shells.h"

// The one place that keeps passwords and tokens out of the output. Every renderer and error message passes through it.
//
// A secret is known by its shape (data/secrets.toml). But output often holds only a piece of an input, such as one
// entry of a path, where the shape is gone. So inputs are noted as they are read, and their secrets are then masked
// wherever they stand. That memory belongs to the process, and is safe to use from several threads.
namespace gpuvet {

/// For input that a shell command cannot refer to: arguments, pasted text, an image's variables.
void note_input(std::string_view text);
/// For the variables of the user's own shell, and for the user's files.
void note_variables(const std::map<std::string, std::string>& variables);
void note_file(const std::string& path, std::string_view text);

/// Merged, and each with the mask as its replacement.
std::vector<Span> secrets_in(std::string_view text);
std::string without_secrets(std::string_view text);

/// A command that still works: it reads each secret from the variable or file that holds it. Where there is none, it
/// stops and asks for a variable. For the shells of Windows it always names a variable that the user has to set.
std::string command_without_secrets(std::string_view command, Shell shell);

/// A shell expansion that gives `value`, or a longer start of `text`, from the noted variables. `text` starts
/// with `value`, and the span says how much of it is covered.
std::optional<Span> variable_expansion_for(std::string_view value, std::string_view text);

}  // namespace gpuvet
