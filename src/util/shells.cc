#include "util/shells.h"

#include "util/format.h"

namespace gpuvet {

std::string escaped_for(Shell windows_shell, std::string_view text) {
  std::string escaped;
  if (windows_shell == Shell::powershell) {
    escaped = text;
    // PowerShell takes the three typographic double quotes for plain ones.
    for (const char* special : {"`", "$", "\"", "\xe2\x80\x9c", "\xe2\x80\x9d", "\xe2\x80\x9e"})
      escaped = replaced(escaped, special, std::string("`") + special);
    return escaped;
  }
  for (const char c : text) {
    // cmd expands variables before it reads carets, so a % cannot be escaped. A caret after it spoils the name instead.
    if (mentions("\"^&|<>()", std::string_view(&c, 1)) || escaped.ends_with('%')) escaped += '^';
    escaped += c;
  }
  return escaped;
}

std::string unescaped_for(Shell windows_shell, std::string_view text) {
  const char escape = windows_shell == Shell::powershell ? '`' : '^';
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) plain += text[text[i] == escape && i + 1 < text.size() ? ++i : i];
  return plain;
}

std::string variable_in(Shell windows_shell, std::string_view name) {
  return windows_shell == Shell::powershell ? formatted("${{env:{}}}", name) : formatted("%{}%", name);
}

std::string escaped_for_c_runtime(std::string_view word) {
  std::string escaped;
  std::size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') escaped.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    escaped += c;
  }
  return escaped.append(backslashes, '\\');
}

}  // namespace gpuvet
