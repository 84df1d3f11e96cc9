#include "os/this_process.h"

#include <cstdlib>

#include "files/file_system.h"
#include "os/disk.h"
#include "os/win32.h"
#include "util/error.h"
#include "util/path.h"

namespace gpuvet {
namespace {

std::string read_piece(HANDLE input) {
  std::string piece(1U << 16U, '\0');
  std::size_t size = 0;
  for (DWORD got = 1; got > 0 && size < piece.size(); size += got) {
    if (!ReadFile(input, &piece[size], static_cast<DWORD>(piece.size() - size), &got, nullptr) &&
        GetLastError() != ERROR_BROKEN_PIPE)
      throw Error(win32::message_for());
  }
  piece.resize(size);
  return piece;
}

// All that is typed or pasted up to Ctrl-Z.
std::string read_console(HANDLE input) {
  std::wstring text;
  std::wstring line(4096, L'\0');
  for (DWORD got = 0; ReadConsoleW(input, line.data(), static_cast<DWORD>(line.size()), &got, nullptr) && got > 0;) {
    const std::size_t end = std::min<std::size_t>(line.find(L'\x1a'), got);
    text.append(line, 0, end);
    if (end < got) break;
  }
  return win32::narrow(text);
}

}  // namespace

// The narrow arguments are in a code page that lacks most letters.
Strings own_arguments(int /*count*/, char** /*arguments*/) {
  _configure_wide_argv(_crt_argv_unexpanded_arguments);
  Strings arguments;
  for (int i = 1; i < __argc; ++i) arguments.push_back(win32::narrow(__wargv[i]));
  return arguments;
}

std::string own_program() {
  return win32::own_path(
      win32::text_from([](wchar_t* to, DWORD room) { return GetModuleFileNameW(nullptr, to, room); }));
}

std::string path_from_argument(const std::string& argument) {
  std::string path = win32::own_path(win32::wide(argument));
  // PowerShell completes a folder to '.\my venv\', whose last backslash escapes the quote that it adds.
  if (path.ends_with('"')) path.pop_back();
  const std::string home = value_of(own_variables(), "USERPROFILE");
  if (!home.empty() && is_inside(path, "~")) return win32::own_path(win32::wide(home)) + path.substr(1);
  // \data and D:data depend on the current drive, and on that drive's current folder.
  const bool is_half_absolute = root_of(path) == "/" || (path.size() > 1 && path[1] == ':' && !is_absolute(path));
  return is_half_absolute ? win32::own_path(win32::long_path(path)) : path;
}

// Neither cmd nor PowerShell expands wildcards for a program.
Strings paths_from_argument(const std::string& argument) {
  const std::string path = path_from_argument(argument);
  if (path.find_first_of("*?") == std::string::npos) return {path};
  const std::string folder = own_working_folder();
  Strings paths = FileSystem(disk()).glob(folder, replaced(path, "[", "[[]"));
  for (std::string& each : paths) each.erase(0, is_absolute(path) ? 0 : path_in(folder, "x").size() - 1);
  std::sort(paths.begin(), paths.end());
  return paths.empty() ? Strings{path} : paths;
}

std::string variable_name(const std::string& name) {
  std::wstring upper = win32::wide(name);
  const int size = static_cast<int>(upper.size());
  LCMapStringEx(LOCALE_NAME_INVARIANT, LCMAP_UPPERCASE, upper.data(), size, upper.data(), size, nullptr, nullptr, 0);
  return win32::narrow(upper);
}

Platform this_platform() { return {Os::windows, Cpu::x86_64}; }

Variables own_variables() {
  Variables variables;
  wchar_t* const block = GetEnvironmentStringsW();
  for (const wchar_t* entry = block; entry != nullptr && *entry != L'\0'; entry += std::wcslen(entry) + 1) {
    const std::string text = win32::narrow(entry);
    // cmd keeps each drive's current folder under a name such as "=C:".
    if (const std::size_t equals = text.find('='); equals != 0 && equals != std::string::npos)
      variables.emplace(variable_name(text.substr(0, equals)), text.substr(equals + 1));
  }
  FreeEnvironmentStringsW(block);
  return variables;
}

std::string own_working_folder() {
  return win32::own_path(win32::text_from([](wchar_t* to, DWORD room) { return GetCurrentDirectoryW(room, to); }));
}

Owner this_owner() {
  const Variables variables = own_variables();
  const std::string host = value_of(variables, "COMPUTERNAME");
  Owner owner = {{value_of(variables, "USERNAME")}, {host, lowered(host), value_of(variables, "USERDNSDOMAIN")}};
  const std::string given = value_of(variables, "USERPROFILE");
  const std::string home = win32::own_path(win32::wide(given));
  // Variables keep their backslashes.
  if (is_absolute(home)) owner.homes = {normalized(home), FileSystem(disk()).real_path(home), given};
  return owner;
}

// Windows logs the driver's faults elsewhere, and has no limit on open files.
std::string read_kernel_log() { return ""; }
void allow_many_open_files(bool /*many*/) {}

// The job of its parent's Child ends it with that parent.
void become_helper() {
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  SetUnhandledExceptionFilter([](EXCEPTION_POINTERS* fault) -> LONG {
    return TerminateProcess(GetCurrentProcess(), fault->ExceptionRecord->ExceptionCode);
  });
}

void exit_at_once(int status) {
  TerminateProcess(GetCurrentProcess(), static_cast<UINT>(status));
  std::_Exit(status);
}

std::function<std::string()> open_stream(const std::string& path) {
  if (path == "-") {
    const HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    if (DWORD mode = 0; !GetConsoleMode(input, &mode)) return [input] { return read_piece(input); };
    return [text = read_console(input)]() mutable { return std::exchange(text, ""); };
  }
  if (disk().status(path).kind == FileKind::folder) throw Error("is a directory");
  const auto file = std::make_shared<Descriptor>(win32::open_path(path, GENERIC_READ));
  if (file->number() < 0) throw Error(win32::message_for());
  return [file] { return read_piece(win32::handle_of(*file)); };
}

}  // namespace gpuvet
