#include "os/spawn_win32.h"

#include "os/disk.h"
#include "os/this_process.h"
#include "util/path.h"

namespace gpuvet::win32 {
namespace {

bool is_batch_file(const std::string& path) { return matches_any({"*.bat", "*.cmd"}, lowered(path)); }

std::optional<std::string> find_program(const std::string& word, const Variables& variables) {
  const bool has_folder = word.find_first_of("/\\:") != std::string::npos;
  Strings endings = {".com", ".exe", ".bat", ".cmd"};
  if (any(endings, [&](const std::string& ending) { return lowered(word).ends_with(ending); })) endings = {""};
  for (const std::string& folder : has_folder ? Strings{""} : words(value_of(variables, "PATH"), ";")) {
    const std::string stem = has_folder ? word : replaced(folder, "\"", "") + "/" + word;
    for (const std::string& ending : endings) {
      const std::string path = own_path(long_path(stem + ending));
      if (const FileStatus status = disk().status(path); status.exists() && status.kind != FileKind::folder)
        return path;
    }
  }
  return std::nullopt;
}

// Backslashes are doubled only before a quote. That is how the C runtime of the child splits its command line.
std::string quoted(const std::string& word, const char* escaped_quote) {
  std::string text = "\"";
  std::size_t backslashes = 0;
  for (const char c : word) {
    c == '"' ? text.append(backslashes, '\\').append(escaped_quote) : text.append(1, c);
    backslashes = c == '\\' ? backslashes + 1 : 0;
  }
  return text.append(backslashes, '\\') + '"';
}

std::string program_word(const std::string& word) {
  return word.empty() || word.find_first_of(" \t\n\v\"") != std::string::npos ? quoted(word, "\\\"") : word;
}

// conda is a batch file, and cmd would take the > of "cudnn>=9" for a redirection. Quotes do not keep it from
// expanding %NAME%, but an expansion to nothing after each % does.
std::string batch_word(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\"%&|<>^()!,;=") == std::string::npos) return word;
  return replaced(quoted(word, "\"\""), "%", "%%cd:~,%");
}

std::wstring command_line(const std::string& program, const Strings& command) {
  const bool is_batch = is_batch_file(program);
  const auto spell = is_batch ? batch_word : program_word;
  std::string line = spell(narrow(usual_path(program)));
  for (std::size_t i = 1; i < command.size(); ++i) line += " " + spell(command[i]);
  return wide(is_batch ? "cmd.exe /d /e:on /v:off /s /c \"" + line + "\"" : line);
}

std::wstring environment_block(Variables variables) {
  // Many of Windows' own DLLs, and NVML, do not start without these.
  const Variables own = own_variables();
  for (const char* name : {"SYSTEMROOT", "PROGRAMFILES", "PROGRAMW6432"}) {
    if (own.contains(name)) variables.emplace(name, own.at(name));
  }
  return wide(join(assignments_of(variables), std::string_view("\0", 1))) + std::wstring(2, L'\0');
}

void set_limits(const Descriptor& job, DWORD flags) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  SetInformationJobObject(handle_of(job), JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

Descriptor inheritable(HANDLE handle) {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
  return owned(copy);
}

}  // namespace

bool Spawned::ends_within(DWORD milliseconds) const {
  return WaitForSingleObject(handle_of(process), milliseconds) == WAIT_OBJECT_0;
}

DWORD Spawned::exit_status() const {
  DWORD status = 1;
  GetExitCodeProcess(handle_of(process), &status);
  return status;
}

// Not for ever: a process that is stuck inside the driver outlives even this.
void Spawned::kill() const {
  constexpr int most_rounds = 200;
  TerminateJobObject(handle_of(job), 1);
  TerminateProcess(handle_of(process), 1);
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION count{};
  for (int round = 0; round < most_rounds; ++round) {
    QueryInformationJobObject(handle_of(job), JobObjectBasicAccountingInformation, &count, sizeof count, nullptr);
    if (count.ActiveProcesses == 0 && ends_within(0)) return;
    Sleep(10);
  }
}

void Spawned::release() const { set_limits(job, 0); }

Spawned spawn(const Strings& command, const Variables& variables, const StandardHandles& handles) {
  const std::optional<std::string> program = find_program(command.front(), variables);
  if (!program) return {.error = ERROR_FILE_NOT_FOUND};
  const bool is_batch = is_batch_file(*program);
  // cmd would drop all that follows a line break.
  if (is_batch && join(command, "").find_first_of("\r\n") != std::string::npos) return {.error = ERROR_BAD_ARGUMENTS};
  const std::wstring file = is_batch ? text_from(GetSystemDirectoryW) + L"\\cmd.exe" : usual_path(*program);

  const std::array copies = {inheritable(handles.input), inheritable(handles.output), inheritable(handles.errors)};
  std::vector<HANDLE> inherited;
  for (const Descriptor& each : copies) {
    if (each.number() >= 0) inherited.push_back(handle_of(each));
  }
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<std::byte> attributes(size);
  STARTUPINFOEXW startup = {{.cb = sizeof startup,
                             .dwFlags = STARTF_USESTDHANDLES,
                             .hStdInput = handle_of(copies[0]),
                             .hStdOutput = handle_of(copies[1]),
                             .hStdError = handle_of(copies[2])},
                            reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(attributes.data())};
  InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
  UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited.data(),
                            inherited.size() * sizeof(HANDLE), nullptr, nullptr);

  Spawned spawned = {owned(CreateJobObjectW(nullptr, nullptr))};
  set_limits(spawned.job, JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
  PROCESS_INFORMATION started{};
  // Suspended, so that it starts nothing before it is in the job.
  if (CreateProcessW(file.c_str(), command_line(*program, command).data(), nullptr, nullptr, !inherited.empty(),
                     CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT,
                     environment_block(variables).data(), nullptr, &startup.StartupInfo, &started)) {
    spawned.process = owned(started.hProcess);
    AssignProcessToJobObject(handle_of(spawned.job), started.hProcess);
    ResumeThread(handle_of(owned(started.hThread)));
  } else {
    spawned.error = GetLastError();
  }
  DeleteProcThreadAttributeList(startup.lpAttributeList);
  return spawned;
}

}  // namespace gpuvet::win32
