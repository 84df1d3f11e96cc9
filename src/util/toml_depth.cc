#include "util/error.h"
#include "util/pattern.h"
#include "util/shallow_toml.h"

namespace gpuvet {

Document parse_toml(std::string_view text, const std::string& name, bool is_ours) {
  // toml++ limits the depth of brackets, but overflows the stack on a long dotted key.
  static const Pattern deep_key(R"((?:\.[ \t]*(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*){64})");
  if (deep_key.occurs_in(text)) throw Error(name + ": nested more than 64 levels deep");
  return parse_shallow_toml(text, name, is_ours);
}

}  // namespace gpuvet
