#pragma once

#include <string_view>

namespace gpuvet {

enum class Stream { input, output, errors };

bool is_terminal(Stream stream);
/// Whether standard output should get colours: it is a capable terminal, and NO_COLOR is not set.
bool wants_colour();
/// What a person presses to end what they type, such as "Ctrl-D".
const char* end_of_input_keys();

/// Writes UTF-8 at once, and returns whether that worked.
bool write_to(Stream stream, std::string_view text);

}  // namespace gpuvet
