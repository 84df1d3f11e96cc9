#include "os/terminal.h"

#include "os/this_process.h"
#include "os/win32.h"

namespace gpuvet {
namespace {

HANDLE standard_handle(Stream stream) {
  return GetStdHandle(stream == Stream::input    ? STD_INPUT_HANDLE
                      : stream == Stream::output ? STD_OUTPUT_HANDLE
                                                 : STD_ERROR_HANDLE);
}

}  // namespace

// A console shows escape sequences as text until it is asked to obey them, and a legacy one cannot.
bool is_terminal(Stream stream) {
  DWORD mode = 0;
  return GetConsoleMode(standard_handle(stream), &mode) &&
         (stream == Stream::input ||
          SetConsoleMode(standard_handle(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING));
}

bool wants_colour() { return value_of(own_variables(), "NO_COLOR").empty() && is_terminal(Stream::output); }

const char* end_of_input_keys() { return "Ctrl-Z and Enter"; }

// A console takes UTF-16, whatever its code page. A file or a pipe gets the bytes as they are.
bool write_to(Stream stream, std::string_view text) {
  constexpr std::size_t most_at_once = 8192;
  const HANDLE handle = standard_handle(stream);
  if (DWORD mode = 0; !GetConsoleMode(handle, &mode)) return win32::write_all(handle, text);
  const std::wstring whole = win32::wide(text);
  DWORD done = 0;
  for (std::wstring_view rest = whole; !rest.empty(); rest.remove_prefix(done)) {
    std::size_t count = std::min(rest.size(), most_at_once);
    if (count < rest.size() && IS_HIGH_SURROGATE(rest[count - 1])) --count;
    if (!WriteConsoleW(handle, rest.data(), static_cast<DWORD>(count), &done, nullptr)) return false;
  }
  return true;
}

}  // namespace gpuvet
