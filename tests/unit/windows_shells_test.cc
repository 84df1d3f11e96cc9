// Commands for PowerShell and cmd: as they are spelt, and what the real shells make of them. PowerShell is sought as
// `pwsh`, and cmd in Wine, with MinGW-w64 for a program that prints its arguments.
#include <gtest/gtest.h>

#include <cstdlib>

#include "helpers.h"
#include "privacy/home_folders.h"
#include "privacy/secrets.h"
#include "render/shell.h"
#include "util/format.h"

namespace gpuvet {
namespace {

using PackageVerb = PackageAction::Verb;

TEST(WindowsShells, SpellEachAction) {
  const struct {
    Actions actions;
    const char* powershell;
    const char* cmd;
  } rows[] = {
      {{}, "", ""},
      {{PackageAction{PackageVerb::install, Installer::pip, "C:/my env/python.exe", "", {"a>=1", "b==2+cu126"}}},
       R"(& "C:\my env\python.exe" -m pip install "a>=1" b==2+cu126)",
       R"("C:\my env\python.exe" -m pip install "a>=1" b==2+cu126)"},
      {{PackageAction{PackageVerb::remove, Installer::conda, "conda", "/mnt/d/env/", {"a"}}},
       R"(conda remove -p "D:\env" -y --force a)",
       R"(conda remove -p "D:\env" -y --force a)"},
      {run_as_root({"venv/x", "--to=//server/share", "https://a.org/b"}),
       R"(venv\x "--to=\\server\share" https://a.org/b)", R"(venv\x "--to=\\server\share" https://a.org/b)"},
      {{RunProgram{{"a"}}, RunProgram{{"b"}}, RunProgram{{"c"}}}, "a; if ($?) { b; if ($?) { c } }", "a && b && c"},
      {run_program({"where", Word("cudnn", Word::Form::prefix)}), R"(where.exe "cudnn*")", R"(where "cudnn*")"},
      {run_program({"a", "%PATH%"}), R"(a "%PATH%")", R"(a ^"%^PATH%^")"},
      {{RunProgram{{"a"}, false, "x|y"}}, R"(a | Select-String "x|y")", R"(a | findstr /i /r /c:"x" /c:"y")"},
      {{SetVariables{{{"A", Word("x/y", Word::Form::in_home)}, {"B", "C:/a;/mnt/d/b"}}, {"C"}}},
       R"($env:C = $null; $env:A = "${env:USERPROFILE}\x\y"; $env:B = "C:\a;D:\b")",
       R"((set "C=" || cd .) && set "A=%USERPROFILE%\x\y" && set "B=C:\a;D:\b")"},
      {{PrependFolder{"PATH", "C:/a b"}}, R"($env:PATH = "C:\a b;$env:PATH")", R"(set "PATH=C:\a b;%PATH%")"},
      {{PrependFolder{"PATH", "C:/%a%"}}, R"($env:PATH = "C:\%a%;$env:PATH")", ""},
      {{Link{"C:/l/a.dll", "b.dll"}},
       R"($null = New-Item -ItemType Directory -Force -Path "C:\l"; )"
       R"(if ($?) { Copy-Item -Force -LiteralPath "C:\l\b.dll" -Destination "C:\l\a.dll" })",
       R"((if not exist "C:\l" mkdir "C:\l") && copy /y "C:\l\b.dll" "C:\l\a.dll")"},
      {shell_text("export A='1 2' && python -m pip install \"x<2\""), R"($env:A = "1 2"; python -m pip install "x<2")",
       R"(set "A=1 2" && python -m pip install "x<2")"}};
  for (const auto& row : rows) {
    EXPECT_EQ(command_in(Shell::powershell, row.actions), row.powershell);
    EXPECT_EQ(command_in(Shell::cmd, row.actions), row.cmd);
  }
}

TEST(WindowsShells, GetNoCommandThatIsOnlyForLinux) {
  const Actions rows[] = {
      shell_text("sudo dkms autoinstall"),       shell_text("apt install cuda"),
      shell_text("nvidia-smi -q | grep Fabric"), shell_text("export A=$HOME"),
      shell_text("gpuvet check ~/.javacpp"),     shell_text("A=1 python x.py"),
      run_as_root({"modprobe", "nvidia"}),       {RunProgram{{"conda"}}, SetVariables{{{"CC", "gcc"}}}},
      {PrependFolder{"LD_LIBRARY_PATH", "/a"}}};
  for (const Actions& actions : rows) {
    EXPECT_EQ(command_in(Shell::powershell, actions), "") << command_in(Shell::posix, actions);
    EXPECT_EQ(command_in(Shell::cmd, actions), "") << command_in(Shell::posix, actions);
  }
}

TEST(WindowsShells, NameVariablesOfTheirOwnForWhatIsHidden) {
  const Actions actions =
      run_program({"C:/Users/ann/x.exe", "C:/Users/bob/y", "https://ann:p$w%40rd@a.org", "https://t0k3n@b.org"});
  const auto hidden = [&](Shell shell) {
    HomeMask mask({.users = {"ann"}});
    const std::string command = command_without_secrets(command_in(shell, actions), shell);
    EXPECT_EQ(without_secrets(command), command);
    mask.learn_from(command);
    return mask.command(command, shell);
  };
  EXPECT_EQ(hidden(Shell::powershell),
            R"(& "C:\Users\${env:USERNAME}\x.exe" "C:\Users\${env:NAME_OF_USER2}\y" )"
            R"("https://ann:${env:HIDDEN_VALUE_1}@a.org" "https://${env:HIDDEN_VALUE_2}@b.org")");
  EXPECT_EQ(hidden(Shell::cmd), R"("C:\Users\%USERNAME%\x.exe" "C:\Users\%NAME_OF_USER2%\y" )"
                                R"(^"https://ann:%HIDDEN_VALUE_1%@a.org^" "https://%HIDDEN_VALUE_2%@b.org")");
}

bool shell_succeeds(const std::string& command) { return std::system(command.c_str()) == 0; }

/// Lines to type, and what they have to print. `show` prints its arguments in brackets, or with -e a variable, and
/// fails with -f.
struct Typing {
  std::string typed;
  Strings expected;
};

Typing typing_for(Shell shell, const std::string& show) {
  Strings awkward = {"x>=1",  "x<2,!=1.5", "a b",   "it's", "$PATH", "$(a)",       "`n",
                     "50%",   "a^b",       "a&b|c", "(a)",  "a[b]",  "-Da.b",      "1.10",
                     "@a",    "a;b",       "a\"b",  "#a",   "{a}",   "a%2Bb%2B&c", "x; os_name == \"nt\"",
                     "a\\\"b"};
  // Wine 8's cmd, unlike Microsoft's, reads carets before it expands variables, and goes on after && whatever happened.
  // SpellEachAction has what these two come to.
  const bool is_wine = shell == Shell::cmd;
  if (!is_wine) awkward.emplace_back("%PATH%");
  Typing typing;
  const auto add = [&](const Actions& actions, const Strings& expected) {
    typing.typed += command_in(shell, actions) + "\n";
    append(typing.expected, expected);
  };
  for (const std::string& word : awkward) {
    add(run_program({show, word, "end"}), {"[" + word + "][end]"});
    add({SetVariables{{{"V", word}}}, RunProgram{{show, "-e", "V"}}}, {"[" + word + "]"});
  }
  add(run_program({show, "", "end"}), {"[][end]"});
  if (!is_wine)
    add({RunProgram{{show, "a"}}, RunProgram{{show, "-f"}}, RunProgram{{show, "b"}}, RunProgram{{show, "c"}}}, {"[a]"});
  add({SetVariables{.unset = {"V", "NEVER_SET"}}, RunProgram{{show, "-e", "V"}}}, {"[unset]"});
  add({PrependFolder{"V", "C:/a (x86)"}}, {});
  add(run_program({show, "-e", "V"}), {R"([C:\a (x86)])"});
  add({PrependFolder{"V", "C:/b&$b"}, PrependFolder{"V", "C:/c"}}, {});
  add(run_program({show, "-e", "V"}), {R"([C:\c;C:\b&$b;C:\a (x86)])"});
  return typing;
}

constexpr const char* show_source = R"(#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int main(int count, char** words) {
  if (strcmp(words[1], "-f") == 0) return 1;
  FILE* out = fopen("shown", "ab");
  if (strcmp(words[1], "-e") == 0) fprintf(out, "[%s]", getenv(words[2]) ? getenv(words[2]) : "unset");
  else for (int i = 1; i < count; ++i) fprintf(out, "[%s]", words[i]);
  fputs("\n", out);
  return fclose(out);
})";

// `run` builds show.c in the folder, and has the shell read the file typed.ps1.
void expect_real_shell_to_agree(Shell shell, const std::string& run) {
  const Scratch scratch;
  const Typing typing = typing_for(shell, "./a $b/show.exe");
  scratch.write("/show.c", show_source);
  scratch.write("/a $b/[1].dll", "library");
  scratch.write("/typed.ps1",
                typing.typed + command_in(shell, {Link{"./new &/x.dll", "../a $b/[1].dll"}}) + "\nexit 0\n");
  ASSERT_TRUE(shell_succeeds(formatted("cd {} && ({}) >log 2>&1", shell_quoted(scratch.path()), run)))
      << contents_of(scratch.path() + "/log");
  EXPECT_EQ(contents_of(scratch.path() + "/shown"), join(typing.expected, "\n") + "\n");
  EXPECT_EQ(contents_of(scratch.path() + "/new &/x.dll"), "library");
}

TEST(WindowsShells, PowerShellPassesEveryWordAsItIs) {
  if (!shell_succeeds("command -v pwsh >/dev/null && command -v cc >/dev/null")) GTEST_SKIP() << "needs pwsh and cc";
  const std::string run = "cc show.c -o 'a $b/show.exe' && POWERSHELL_TELEMETRY_OPTOUT=1 pwsh -NoProfile -Command ";
  expect_real_shell_to_agree(Shell::powershell, run + "./typed.ps1");
  // This is how Windows PowerShell 5.1 passes arguments.
  expect_real_shell_to_agree(Shell::powershell,
                             run + shell_quoted("$PSNativeCommandArgumentPassing = 'Legacy'; ./typed.ps1"));
}

TEST(WindowsShells, CmdPassesEveryWordAsItIs) {
  if (!shell_succeeds("command -v wine >/dev/null && command -v x86_64-w64-mingw32-gcc >/dev/null"))
    GTEST_SKIP() << "needs Wine and MinGW-w64";
  expect_real_shell_to_agree(
      Shell::cmd,
      "x86_64-w64-mingw32-gcc show.c -o 'a $b/show.exe' && export WINEDEBUG=-all WINEDLLOVERRIDES=mscoree,mshtml= "
      "WINEPREFIX=\"${GPUVET_TEST_WINEPREFIX:-$PWD/wine}\" && wine cmd <typed.ps1 && wineserver -w");
}

}  // namespace
}  // namespace gpuvet
