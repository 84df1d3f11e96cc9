"""Every way to install, built from the working tree and used outside it. scripts/test-install runs this."""

import html
import json
import os
import re
import select
import shlex
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from build_folder import lay_out
from harness import EXIT, ROOT, SCHEMA, Report, compile_to, has_namespaces, library, run

PYTHON = "/usr/bin/python3"
NOBODY = 65534
V100 = ("--gpu", "v100", "--driver", "470")
GLIBC = {"libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "ld-linux-x86-64.so.2"}
PASTE = "RuntimeError: The NVIDIA driver on your system is too old (found version 11040)."


def output(*command, **options):
    result = run(command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def work():
    with tempfile.TemporaryDirectory(prefix="gpuvet-install-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def user(work):
    """Runs commands as someone with no root, compiler, CMake or conda. ccache spares the second compilation."""
    home, tools = work / "home", work / "tools"
    for name in output("git", "-C", ROOT, "ls-files", "-z", "-co", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (home / "source" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, home / "source" / name)
    tools.mkdir()
    for name in ("bash", "ccache", "cp", "dirname", "git", "mv", "rm", "sha256sum", "tee", "uname"):
        (tools / name).symlink_to(shutil.which(name))
    identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    if identity:
        output("chown", "-R", f"{NOBODY}:{NOBODY}", home)
    passed_on = re.compile("(?i)CCACHE_DIR|GPUVET_DEBIAN_MIRROR|PIP_|SSL_|.*_proxy$")
    env = {name: value for name, value in os.environ.items() if passed_on.match(name)} | {
        "HOME": str(home),
        "TMPDIR": str(home),
        "PATH": f"{home}/git/bin:{tools}",
        "CMAKE_C_COMPILER_LAUNCHER": "ccache",
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        "CCACHE_BASEDIR": str(home),
        "CCACHE_COMPILERCHECK": "%compiler% -dumpfullversion",
    }

    def as_user(*command):
        subprocess.run(command, cwd=home, env=env, check=True, **identity)

    return as_user


@pytest.fixture(scope="module")
def git(work, user):
    """A venv after `pip install git+file://`. pip has deleted its clone, with the toolchain and the build folder."""
    home = work / "home"
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    for step in (("init", "-q"), ("add", "-A"), (*author, "commit", "-qm", "The working tree")):
        user("git", "-C", "source", *step)
    user(PYTHON, "-m", "venv", "git")
    user("python3", "-m", "pip", "install", f"git+file://{home}/source")
    assert not list(home.glob("pip-*"))
    return home / "git"


@pytest.fixture(scope="module")
def dist(work, user, git):
    """What scripts/release writes. Of the rest only glibc 2.17 is kept."""
    source = work / "home/source"
    user(source / "scripts/release")
    glibc = source / ".toolchain/linux-x86_64/x86_64-conda-linux-gnu/sysroot/lib64"
    (work / "old/lib64").mkdir(parents=True)
    for name in GLIBC:
        shutil.copy(glibc / name, work / "old/lib64")
    shutil.move(source / "dist", work)
    # The release workflow publishes the very files that were tested.
    for stale in ROOT.glob("dist/gpuvet*"):
        stale.unlink()
    shutil.copytree(work / "dist", ROOT / "dist", dirs_exist_ok=True)
    shutil.rmtree(source)
    return work / "dist"


@pytest.fixture(scope="module")
def wheel(work, user, dist):
    (path,) = dist.glob("gpuvet-*-py3-none-manylinux2014_x86_64.whl")
    user(PYTHON, "-m", "venv", "--without-pip", "wheel")
    user("python3", "-m", "pip", "--python", "wheel/bin/python", "install", "--no-index", path)
    return work / "home/wheel"


@pytest.fixture(scope="module")
def deb(work, dist):
    """Installed by dpkg into a root that has nothing but glibc 2.17."""
    database = work / "old/var/lib/dpkg"
    (database / "info").mkdir(parents=True)
    (database / "info/libc6.list").write_text("/lib64\n")
    fields = "Package: libc6\nStatus: install ok installed\nVersion: 2.17\nArchitecture: amd64\n"
    (database / "status").write_text(fields + "Maintainer: none\nDescription: glibc\n")
    options = (f"--root={work}/old", "--force-not-root", "--force-bad-path", "--log=/dev/null")
    output("dpkg", *options, "--install", *dist.glob("gpuvet_*_amd64.deb"))
    return work / "old/usr"


@pytest.fixture(scope="module")
def tarball(work, dist):
    output("tar", "-xf", *dist.glob("*.tar.gz"), "-C", work)
    return next(work.glob("gpuvet-*-linux-x86_64"))


@pytest.fixture(scope="module")
def job(work):
    """A program that works until LD_LIBRARY_PATH brings an older cuDNN."""
    folder = work / "job"
    version = "long cudnnGetVersion() {{ return {}; }} long cudnnGetCudartVersion() {{ return 10020; }}"
    library(folder / "old/libcudnn.so.7", version.format(7005), "-O2")
    new = library(folder / "new/libcudnn.so.7", version.format(7605) + "void cudnnFusedOpsExecute() {}", "-O2")
    # Without the C library, so that it is sound on a machine with any glibc.
    source = 'void cudnnFusedOpsExecute(); void _start() { cudnnFusedOpsExecute(); asm("syscall" :: "a"(60), "D"(0)); }'
    compile_to(folder / "train", source, new, "-nostdlib", "-Wl,--enable-new-dtags,-rpath,$ORIGIN/new")
    assert run([folder / "train"]).returncode == 0
    assert "undefined symbol" in run([folder / "train"], env={"LD_LIBRARY_PATH": folder / "old"}).stderr
    return folder


def report(*command, **options):
    result = run([*command, "--format", "json"], cwd="/", **options)
    assert result.stdout, result.stderr
    document = json.loads(result.stdout)
    SCHEMA.validate(document)
    assert result.returncode == EXIT[document["verdict"]]
    return Report(document)


def does_its_job(gpuvet, job):
    healthy = report(*gpuvet, "check", job / "train", *V100)
    assert (healthy.verdict, healthy.json["libraries"][0]["version"]) == ("ok", "7.6.5")
    broken = report(*gpuvet, "check", job / "train", *V100, "--env", f"LD_LIBRARY_PATH={job}/old")
    assert (broken.verdict, broken.faults[0]) == ("broken", "library-shadowed")
    assert f"{job}/old" in broken.text_of("library-shadowed")
    assert report(*gpuvet, "explain", input=PASTE).faults == ["driver-too-old"]


@pytest.mark.parametrize("way", ["git", "wheel", "deb", "tarball"])
def test_the_command(request, way, job):
    program = request.getfixturevalue(way) / "bin/gpuvet"
    assert program.read_bytes().startswith(b"\x7fELF")
    does_its_job([program], job)


@pytest.mark.parametrize("way", ["git", "wheel"])
def test_the_module(request, way, job):
    does_its_job([request.getfixturevalue(way) / "bin/python", "-m", "gpuvet"], job)


def test_the_one_file_under_glibc_2_17(work, dist, job, tmp_path):
    glibc, program = work / "old/lib64", shutil.copy(dist / "gpuvet", tmp_path)
    # Not `ld.so PROGRAM`: called that way, this loader runs a program's constructors twice.
    output("patchelf", "--set-interpreter", glibc / "ld-linux-x86-64.so.2", "--set-rpath", glibc, program)
    assert f"{glibc}/libc.so.6" in output(program, env={"LD_TRACE_LOADED_OBJECTS": 1})
    assert b"stable release version 2.17" in (glibc / "libc.so.6").read_bytes()
    does_its_job([program], job)


def test_on_a_machine_with_nothing_else(deb, job):
    if not has_namespaces():
        pytest.skip("needs user namespaces, to change the root")
    root = deb.parent
    shutil.copytree(job, root / "job")
    (root / "proc").mkdir()
    enter = 'mount --rbind /proc "$0/proc" && exec /usr/sbin/chroot "$0" "$@"'
    does_its_job(["unshare", "-rm", "sh", "-c", enter, root, "/usr/bin/gpuvet"], Path("/job"))


def test_binaries_need_only_glibc_2_17(work, git, wheel, deb, tarball, dist):
    programs = [dist / "gpuvet", *(prefix / "bin/gpuvet" for prefix in (git, wheel, deb, tarball))]
    for path in (*programs, deb / "lib/libgpuvet.so", tarball / "lib/libgpuvet.so"):
        dynamic = output("readelf", "--wide", "--dynamic", "--version-info", path)
        assert {"libc.so.6"} <= set(re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)) <= GLIBC
        assert not re.search("RPATH|RUNPATH", dynamic)
        versions = re.findall(r"Name: (\S+)", dynamic)
        assert versions and all(re.fullmatch(r"GLIBC_2\.(\d|1[0-7])(\.\d+)?", each) for each in versions), versions
    assert run(["grep", "-rlF", work / "home", deb, tarball, *programs]).stdout == ""


def test_the_libraries_inside_work(dist, job, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(job / "new/libcudnn.so.7", "libcudnn.so.7")
    for ending in ("gz", "bz2", "xz", "zst"):
        output("tar", "-caf", tmp_path / f"a.tar.{ending}", "-C", job, "new")
    files = json.loads(output(dist / "gpuvet", "inspect", *tmp_path.iterdir(), "--format", "json"))["files"]
    assert [each["version"] for each in files] == ["7.6.5"] * 5
    (tmp_path / "environment.yml").write_text("dependencies:\n  - pip:\n    - torch==2.4.1\n")
    assert "torch==2.4.1" in output(
        dist / "gpuvet", "advise", "-r", tmp_path / "environment.yml", "--python=3.11", *V100
    )


def test_the_command_tests_pass_on_the_release(work, tarball, tmp_path):
    lay_out(tarball, work / "build")
    # The seeded cases test logic, which scripts/test covers in full with the same source.
    env = {"GPUVET_LAYOUTS": "40", "GPUVET_ORDERS": "20"} | dict(os.environ) | {"GPUVET_BUILD": str(work / "build")}
    # These use the libraries that a release builds for itself, or calls that differ in glibc 2.17.
    names = "bad_files explain explain_messages fit hardship interface library limits loader_differential locks maven"
    names += " output_files packaging probe root_archive shipped_images snapshot stored_files undo undo_orders"
    files = [f"tests/cli/test_{name}.py" for name in names.split()]
    command = [sys.executable, "-m", "pytest", *files, f"--basetemp={tmp_path}", "-p", "no:cacheprovider"]
    assert subprocess.run(command, cwd=ROOT, env=env).returncode == 0


def test_notices_and_checksums(dist, wheel, deb, tarball):
    manifest = (ROOT / "cmake/manifest.cmake").read_text()
    libraries = re.findall(r"dependency\((\w+)\s+(?:POSIX_ONLY\s+)?VERSION (\S+)", manifest)
    (in_wheel,) = wheel.glob("lib/*/site-packages/gpuvet-*.dist-info/licenses")
    for folder in (dist, in_wheel, deb / "share/doc/gpuvet", tarball / "share/doc/gpuvet"):
        notices = (folder / "THIRD_PARTY_NOTICES.txt").read_text()
        assert all(each in notices for each in ("The RE2 Authors", "Tim Kientzle", "GCC RUNTIME LIBRARY EXCEPTION"))
        assert re.findall(r"(?m)^(\w+) (\S+) \(\S+\)\n===", notices) == libraries
    assert output("sha256sum", "--check", "SHA256SUMS", cwd=dist).count(": OK") == 4


@pytest.mark.parametrize("target", ["gpuvet", "static"])
@pytest.mark.parametrize("way", ["deb", "tarball"])
def test_the_cmake_package(request, way, target, job, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(host C)\nfind_package(gpuvet REQUIRED)\n"
        f"add_executable(host {ROOT}/examples/startup_check.c)\ntarget_link_libraries(host gpuvet::{target} dl)\n"
    )
    output("cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={request.getfixturevalue(way)}")
    output("cmake", "--build", tmp_path)
    assert "7.0.5" in run([tmp_path / "host", "10020", "7605", job / "old/libcudnn.so.7"]).stdout


@pytest.mark.parametrize("link", ["-lgpuvet", "-l:libgpuvet.a"])
def test_pkg_config_with_a_host_that_has_its_own_cxx_library(tarball, link, tmp_path):
    (tmp_path / "host.cc").write_text(
        "#include <gpuvet/gpuvet.h>\n#include <iostream>\n#include <stdexcept>\n"
        "int main(int, char** words) {\n"
        '  try { throw std::runtime_error("own"); } catch (const std::exception& e) { std::cout << e.what() << 1; }\n'
        "  std::cout << gpuvet_result_message(gpuvet_check_target(words[1], nullptr, nullptr));\n"
        "}\n"
    )
    flags = output("pkg-config", "--cflags", "--libs", "--static", tarball / "lib/pkgconfig/gpuvet.pc")
    flags = shlex.split(flags.replace("-lgpuvet", link))
    output("g++", tmp_path / "host.cc", "-o", tmp_path / "host", *flags, f"-Wl,-rpath,{tarball}/lib")
    # The library throws and catches an exception on its way to this message.
    assert re.match("own1.*/absent", output(tmp_path / "host", "/absent"))


def test_libraries_export_only_their_interface(tarball):
    for arguments in (("-D", tarball / "lib/libgpuvet.so"), (tarball / "lib/libgpuvet.a",)):
        names = re.findall(r"(?m)^[0-9a-f]+ \w (\S+)", output("nm", "-g", "--defined-only", *arguments))
        assert "gpuvet_explain" in names
        assert [name for name in names if not name.startswith("gpuvet_")] == []


def in_python(prefix, code, *arguments):
    script = f"import gpuvet, json, sys\n{code}\nprint(json.dumps(result))"
    return json.loads(output(prefix / "bin/python", "-c", script, *arguments, cwd="/"))


def test_check_from_python(wheel, job):
    code = """
r = gpuvet.check(sys.argv[1] + "/train", gpu=["v100"], driver=470, env={"LD_LIBRARY_PATH": sys.argv[1] + "/old"})
result = r.verdict, r.findings[0].code, r.findings[0].fixes[0].command, r.json, str(r), r._repr_html_()"""
    verdict, finding, command, document, text, frame = in_python(wheel, code, job)
    assert (verdict, finding) == ("broken", "library-shadowed")
    assert "LD_LIBRARY_PATH" in command
    same = [wheel / "bin/gpuvet", job / "train", *V100, "--env", f"LD_LIBRARY_PATH={job}/old"]
    assert (document, text) == (report(*same).json, run(same).stdout)
    page = re.fullmatch(r'<iframe sandbox [^<>]* srcdoc="([^"<>]*)"></iframe>', frame)[1]
    assert html.unescape(page) == run([*same, "--format", "html"]).stdout


@pytest.mark.parametrize("way", ["git", "wheel"])
def test_python_checks_its_own_environment(request, way):
    prefix = request.getfixturevalue(way)
    target = in_python(prefix, "result = gpuvet.check(gpu=8.0, options='--driver 580').json['target']")
    assert str(next(prefix.glob("lib/*/site-packages"))) in target["package_folders"]
    assert list(prefix.glob("lib/*/site-packages/gpuvet/py.typed"))


def test_explain_and_errors_from_python(wheel):
    code = """
result = [gpuvet.explain(text).findings[0].code for text in (sys.argv[1], RuntimeError(sys.argv[1]))]
try:
    gpuvet.check("/absent")
except gpuvet.Error as error:
    result.append(f"gpuvet: {error}\\n")"""
    message = run([wheel / "bin/gpuvet", "/absent"]).stderr
    assert in_python(wheel, code, PASTE) == ["driver-too-old", "driver-too-old", message]


def test_the_man_page_has_every_command_and_option(deb):
    result = run(["man", "--warnings", "-M", deb / "share/man", "gpuvet"], env={"MANWIDTH": 200})
    assert (result.returncode, result.stderr) == (0, "")
    commands = re.findall(r"(?m)^  ([a-z]+)  ", output(deb / "bin/gpuvet", "--help"))
    assert "explain" in commands
    for command in commands:
        section = re.search(rf"(?ms)^   {command}\n(.*?)^ {{0,3}}\w", result.stdout)[1]
        options = set(re.findall(r"--[a-z-]+", output(deb / "bin/gpuvet", command, "--help"))) - {"--help"}
        assert options <= set(re.findall(r"--[a-z-]+", section))


def after_tab(shell, prefix, line, folder):
    """What `line` has become in an interactive shell, after the tab key."""
    vendor = "vendor-completions" if (prefix / "share/zsh/vendor-completions").is_dir() else "site-functions"
    options, setup = {
        "bash": (["--norc"], f"source {prefix}/share/bash-completion/completions/gpuvet"),
        "zsh": (["-f"], f"fpath+=({prefix}/share/zsh/{vendor}); autoload compinit; compinit -u -D"),
        "fish": ([], f"set -p fish_complete_path {prefix}/share/fish/vendor_completions.d"),
    }[shell]
    (folder / "bin").mkdir()
    (folder / "bin/gpuvet").write_text(f'#!/bin/sh\necho "$@" >{folder}/words\n')
    (folder / "bin/gpuvet").chmod(0o755)
    # Without this folder, fish starts to make completions from every man page.
    (folder / ".local/share/fish/generated_completions").mkdir(parents=True)
    keyboard, terminal = os.openpty()
    env = {"PATH": f"{folder}/bin:/usr/bin:/bin", "HOME": str(folder), "TERM": "xterm"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = subprocess.Popen(["setsid", "--ctty", shell, *options, "-i"], cwd=folder, env=env, **streams)
    os.write(keyboard, f"{setup}\ngpuvet {line}\t\nexit\n".encode())
    try:
        for _ in range(1000):
            if process.poll() is not None:
                break
            if select.select([keyboard], [], [], 0.02)[0]:
                os.read(keyboard, 65536)
    finally:
        process.kill()
        process.wait()
        os.close(keyboard)
        os.close(terminal)
    return (folder / "words").read_text().strip()


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize(
    ("typed", "completed"),
    [
        ("expl", "explain"),
        ("--bui", "--build"),
        ("--vers", "--version"),
        ("fix --app", "fix --apply"),
        ("explain --format ma", "explain --format markdown"),
        ("why --format ma", "why --format ma"),
        ("--gpu a100 check --format=j", "--gpu a100 check --format=json"),
        ("help cudnn-m", "help cudnn-mixed"),
        ("explain tra", "explain train.log"),
        ("--catalog bi", "--catalog bin/"),
        ("--driver tra", "--driver tra"),
        ("run -- sha256s", "run -- sha256sum"),
    ],
)
def test_completion(deb, shell, typed, completed, tmp_path):
    (tmp_path / "train.log").touch()
    assert after_tab(shell, deb, typed, tmp_path).rstrip("/") == completed.rstrip("/")
