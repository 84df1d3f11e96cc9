import json
import re
from pathlib import Path

import pytest
from harness import BUILD, ROOT, gpuvet_json, run

# All that the core may take from the C library: memory, text, numbers, locks and the C++ runtime. fmt's failed
# assertion prints and aborts.
HARMLESS_C = re.compile(
    r"(__)?(mem|str)(?!error)[a-z]+(_chk)?|bcmp|free|(is|to)(alnum|alpha|digit|space|lower|upper)|__ctype_\w+"
    r"|l*abs|ceil|sqrt|ldexp|frexp|(__)?v?snprintf(_chk)?|__isoc\d+_strto\w+|__u?(div|mod|divmod)ti\d|localeconv"
    r"|(new|use)locale|pthread_(once|mutex_(un)?lock)|__pthread_key_create|__once_proxy|__libc_single_threaded"
    r"|__cxa_\w+|__gxx_\w+|_Unwind_Resume|__(dso_handle|dynamic_cast|errno_location|tls_get_addr|stack_chk_fail)"
    r"|_GLOBAL_OFFSET_TABLE_|__assert_fail|abort|(__)?fprintf(_chk)?|stderr"
)
LIBRARIES = re.compile(
    r"(archive|zip|yaml|XML|nettle|mbedtls)_\w+|SHA256(Init|Update|Final)|ZSTD_\w+|inflate\w*|zError"
)
# The parts of those libraries, and of the C++ library, that would reach the system for the core.
REACHES_THE_SYSTEM = re.compile(
    r"archive_\w*(_open_f|disk|extract|program|_all$)|zip_(fd)?open$|zip_source_file|yaml_parser_set_input_file"
    r"|std::(filesystem|basic_[io]?fstream|basic_filebuf|thread|c(in|out|err|log)\b|random_device|chrono::\S*now)"
)


def test_folders_include_only_what_the_architecture_page_says():
    allowed = {}
    for folder, uses in re.findall(r"(?m)^\| `src/(\w+)` \|.*\|(.*)\|$", (ROOT / "docs/architecture.md").read_text()):
        allowed[folder] = {folder}.union(*(allowed[each] for each in re.findall(r"\w+", uses)))
    assert set(allowed) == {folder.name for folder in (ROOT / "src").iterdir()}
    for path in ROOT.glob("src/*/*"):
        included = set(re.findall(r'#include "(\w+)/', path.read_text())) - {"gpuvet"}
        assert included <= allowed[path.parent.name], path


def test_the_core_leaves_no_file_or_process_call_undefined():
    objects = (BUILD / "tests/core_objects.txt").read_text().splitlines()
    assert {Path(each).name for each in objects} >= {"unity_files_cxx.cxx.o", "unity_commands_cxx.cxx.o"}
    undefined = set(run(["nm", "-uCj", *objects], check=True).stdout.splitlines())
    undefined -= set(run(["nm", "--defined-only", "-Cj", *objects], check=True).stdout.splitlines())
    from_c = {name for name in undefined if re.fullmatch(r"\w+", name)}
    assert "memcpy" in from_c
    assert {name for name in from_c if not HARMLESS_C.fullmatch(name) and not LIBRARIES.fullmatch(name)} == set()
    assert {name for name in undefined if REACHES_THE_SYSTEM.search(name) or "gpuvet::" in name} == set()


@pytest.mark.parametrize(
    ("command", "name"), [("check", "fixtures/h200/snapshot.json"), ("explain", "reports/founding-paddle/report.txt")]
)
def test_the_core_alone_answers_as_the_program_does(command, name):
    path = ROOT / "tests" / name
    alone = run([BUILD / "tests/core_alone", command, path], input=path.read_text(), check=True)
    assert json.loads(alone.stdout) == gpuvet_json(command, path)
