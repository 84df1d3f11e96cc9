import json
import os
import re
import socket

import gpu_doubles
import pytest
from harness import (
    A100,
    GPUVET,
    ROOT,
    check,
    check_with_replay,
    compile_to,
    gpuvet,
    gpuvet_json,
    has_namespaces,
    library,
    outline,
    run,
    snapshot,
    stored_search_path,
    with_ld_cache,
)
from samples import cuda_program

STORED = ROOT / "tests/fixtures/snapshots"
V100 = ("--gpu", "v100", "--driver", "470")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return cuda_program(tmp_path_factory.mktemp("target"))


def test_a_replay_needs_none_of_the_files_and_takes_another_machine(tmp_path):
    program = cuda_program(tmp_path / "app")
    machines = [V100, ("--gpu", "v100", "--driver", "440"), ("--gpu", "h100", "--driver", "580")]
    live = [outline(check(program, *machine)) for machine in machines]
    stored = snapshot(tmp_path / "s.json", program, *V100)
    (tmp_path / "app").rename(tmp_path / "gone")
    assert [verdict for verdict, _ in live] == ["ok", "broken", "degraded"]
    assert [outline(check(stored, *machine)) for machine in machines] == live
    assert outline(check(stored)) == live[0]
    assert outline(check(stored, "--driver", "440")) == live[1]
    assert gpuvet_json("why", "cudnn", stored)["lookups"][0]["loads"]["version"] == "8.2.1"
    assert "verdict" not in stored.read_text()


@pytest.mark.parametrize("user", ["jdoe", "j.doe-2", "nvidia", "lib"])
def test_it_names_nobody(tmp_path, user):
    real_home = tmp_path / "nfs" / user
    program = cuda_program(real_home / "app")
    (tmp_path / "home").symlink_to("nfs")
    home = tmp_path / "home" / user
    colleague = tmp_path / "home/asmith/old"
    library(colleague / "libcudnn_ops_infer.so.8")
    (tmp_path / "secret-project").mkdir()
    env = {
        "HOME": home,
        "USER": user,
        "HOSTNAME": "gpunode17.lab.example",
        "API_TOKEN": "hunter2",
        "LD_LIBRARY_PATH": f"{colleague}:/scratch/gpunode17/jobs:",
        "LD_PRELOAD": colleague / "libcudnn_ops_infer.so.8",
    }
    options = {"env": env, "cwd": tmp_path / "secret-project"}
    check_with_replay(tmp_path, home / program.relative_to(real_home), *V100, **options)
    text = (tmp_path / "replay.json").read_text()
    for private in (str(home), str(real_home), "asmith", "gpunode17", "hunter2", "API_TOKEN", "secret-project"):
        assert private not in text
    assert f'"{socket.gethostname()}"' not in text
    assert "LD_LIBRARY_PATH" in text


@pytest.mark.parametrize(("visible", "shown"), [("GPU-1a", [False, True]), ("GPU-ffff", [False, False])])
def test_gpus_lose_their_serial_numbers_and_stay_chosen(tmp_path, program, visible, shown):
    wrapper = gpu_doubles.machine_with(tmp_path / "driver", "470.82.01", "7 0 9000 Tesla V100", "7 5 9000 Tesla T4")
    check_with_replay(tmp_path, program, env={"CUDA_VISIBLE_DEVICES": visible}, wrapper=wrapper)
    stored = tmp_path / "replay.json"
    assert [gpu["visible"] for gpu in check(stored).json["machine"]["gpus"]] == shown
    assert not any(serial in stored.read_text() for serial in ("0abc", "GPU-1a"))


def test_a_local_target_on_another_machine(tmp_path, program):
    wrapper = gpu_doubles.machine_with(tmp_path / "driver", "440.33.01", "7 0 9000 Tesla V100")
    node = snapshot(tmp_path / "node.json", "--machine-only", wrapper=wrapper)
    assert "target" not in json.loads(node.read_text())
    report = check(program, "--machine", node, env={"CUDA_VISIBLE_DEVICES": ""})
    assert outline(report) == outline(check(program, wrapper=wrapper))
    assert report.faults == ["driver-too-old"]
    assert check(program, "--machine", node, "--driver", "470").verdict == "ok"
    assert gpuvet_json("advise", "torch", "--machine", node, "--platform", "linux-x86_64")["verdict"] == "broken"


@pytest.mark.parametrize(
    ("driver", "rule"),
    [
        ({"library": {"version": "535.54.03"}}, "libcuda-differs"),
        ({"has_libcuda": False}, "driver-library-missing"),
        ({"query": "hung"}, "driver-hangs"),
    ],
)
def test_a_nodes_own_fault_is_kept(tmp_path, program, driver, rule):
    wrapper = gpu_doubles.machine_with(tmp_path / "driver", "470.82.01", "7 0 9000 Tesla V100")
    node = snapshot(tmp_path / "node.json", "--machine-only", wrapper=wrapper)
    assert check(program, "--machine", node).verdict == "ok"
    stored = json.loads(node.read_text())
    stored["machine"]["driver"] |= driver
    node.write_text(json.dumps(stored))
    assert check(program, "--machine", node).findings[0]["rule"] == rule


def test_a_folder_that_was_not_recorded_is_unknown(tmp_path, program):
    stored = snapshot(tmp_path / "s.json", program, *V100)
    report = check(stored, "--env", "LD_LIBRARY_PATH=/opt/other")
    assert report.verdict == "unknown"
    assert "/opt/other" in report.json["not_checked"][0]["what"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_and_issue_trackers_save_it(tmp_path, program, encoding):
    stored = snapshot(tmp_path / "s.json", program, *V100)
    (tmp_path / "attached.txt").write_text(stored.read_text(), encoding=encoding, newline="\r\n")
    assert check(tmp_path / "attached.txt").verdict == "ok"


def test_through_a_pipe(program):
    result = run(
        ["bash", "-c", '"$0" snapshot "$@" | "$0" check - --machine <("$0" snapshot "$@")', GPUVET, program, *V100]
    )
    assert (result.returncode, result.stdout[:3]) == (0, "ok:")


DAMAGE = {
    "is empty": lambda text: "",
    "not JSON": lambda text: text[: len(text) // 2],
    "from a newer gpuvet": lambda text: text.replace('"snapshot": 1', '"snapshot": 2'),
    "not from `gpuvet snapshot`": lambda text: "[1]",
    "it is a report": lambda text: '{"schema": 1, "verdict": "ok"}',
    "machine.gpus.capability must be": lambda text: text.replace('"capability": "7.0"', '"capability": "new"'),
    "target.files must be a list": lambda text: text.replace('"files": [', '"files": 1, "rest": ['),
    "64 levels": lambda text: "[" * 1_000_000,
    "larger than 16 MiB": lambda text: text + " " * (17 << 20),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_snapshot_that_cannot_be_used_says_why(tmp_path, program, message):
    stored = snapshot(tmp_path / "s.json", program, *V100)
    stored.write_text(DAMAGE[message](stored.read_text()))
    result = gpuvet("check", stored)
    assert (result.returncode, result.stdout) == (2, "")
    assert str(stored) in result.stderr and message in result.stderr


@pytest.mark.parametrize("command", [("probe",), ("fix", "--apply", "--yes"), ("fix", "--undo")])
def test_nothing_is_run_or_changed_for_a_snapshot(command):
    result = gpuvet(*command, STORED / "format-1-shadowed.json")
    assert result.returncode == 2 and "not on a snapshot" in result.stderr


def test_snapshots_of_format_1_open_for_good():
    shadowed = check(STORED / "format-1-shadowed.json")
    assert (shadowed.verdict, shadowed.codes[0]) == ("broken", "library-shadowed")
    assert check(STORED / "format-1-shadowed.json", "--env", "LD_PRELOAD").verdict == "ok"


@pytest.mark.parametrize("name", sorted(os.listdir(STORED)))
def test_a_stored_snapshot_opens_whole(name):
    def facts(document):
        target = document["target"]
        files = {path: file.get("identity") for file in target["files"] for path in file["paths"]}
        return document["machine"], target["consumers"], target.get("variables"), target["packages"], files

    again = gpuvet_json("snapshot", STORED / name, env={"HOME": "/"})
    assert facts(again) == facts(json.loads((STORED / name).read_text()))


def differences(a, b):
    return [(each["what"], each["relevance"]) for each in gpuvet_json("diff", a, b)["differences"]]


def test_diff_puts_the_driver_before_a_gpu_that_does_not_matter(tmp_path, program):
    here = snapshot(tmp_path / "here.json", program, *V100)
    there = snapshot(tmp_path / "there.json", program, "--gpu", "t4", "--driver", "440", env={"LD_BIND_NOW": "1"})
    assert differences(here, there) == [("Driver", "cause"), ("GPU", "stack"), ("LD_BIND_NOW", "stack")]
    assert differences(there, here)[0] == ("Driver", "cause")
    assert gpuvet("diff", here, there).stdout.startswith(f"{there} is broken because of its machine")
    assert differences(here, here) == []


def test_diff_puts_the_variable_before_a_machine_that_does_not_matter(tmp_path):
    stored = STORED / "format-1-shadowed.json"
    sound = snapshot(tmp_path / "sound.json", stored, "--env", "LD_PRELOAD", "--gpu", "h100", "--driver", "590")
    found = differences(sound, stored)
    assert found[0] == ("LD_PRELOAD", "cause")
    assert {("cuDNN", "cause"), ("GPU", "stack"), ("Driver", "stack")} <= set(found)


def test_diff_takes_a_live_target(tmp_path, program):
    stored = snapshot(tmp_path / "s.json", program, *A100)
    assert gpuvet_json("diff", program, stored, *A100)["differences"] == []


def test_a_cache_entry_without_a_path_is_skipped(tmp_path):
    document = json.loads((STORED / "format-1-shadowed.json").read_text())
    for entry in document["target"]["cache"]:
        entry["to"] = ""
    (tmp_path / "s.json").write_text(json.dumps(document))
    assert "library-shadowed" in check(tmp_path / "s.json").codes


@pytest.mark.parametrize(
    ("home", "folder", "private"),
    [
        ("/home/physics/jsmith", "/home/maths/erin/lib", "erin"),
        ("/root", "/home1/01234/gina/lib", "gina"),
        ("/root", "/global/homes/j/joe/lib", "joe"),
        ("/u/jsmith", "/u/kim/lib", "kim"),
        ("/u/jsmith", "/scratch/JSmith/lib", "JSmith"),
        ("/u/jsmith", "/scratch/proj_jsmith2/lib", "jsmith"),
    ],
)
def test_names_go_in_every_layout_of_homes(program, home, folder, private):
    env = {"HOME": home, "USER": "jsmith", "LD_LIBRARY_PATH": f"{folder}:/sw/toolkits/lib"}
    search = stored_search_path(program, *V100, env=env)
    assert private not in search and search.endswith("/lib:/sw/toolkits/lib")


@pytest.mark.skipif(not has_namespaces(), reason="needs user namespaces, to replace /etc/passwd")
def test_the_name_of_any_persons_account_goes(tmp_path, program):
    (tmp_path / "passwd").write_text("erin:x:4321:100::/nfs/erin:/bin/sh\nmodules:x:99:99::/:/bin/false\n")
    wrapper = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /etc/passwd && exec "$@"', tmp_path / "passwd"]
    env = {"LD_LIBRARY_PATH": "/lustre/erin/modules/lib"}
    search = stored_search_path(program, *V100, env=env, wrapper=wrapper)
    assert re.fullmatch(r"/lustre/USER\d*/modules/lib", search)


@pytest.mark.parametrize(
    "form",
    [
        "srun: job 12 queued\n%s",
        "%ssrun: error: {x}\n",
        '{\n "prolog": 1\n}\n%s{\n "epilog": 1\n}\n',
        "Here it is:\r\n```json\r\n%s```\r\nThanks",
    ],
)
def test_as_a_job_log_or_a_bug_report_holds_it(tmp_path, program, form):
    text = snapshot(tmp_path / "s.json", program, *V100).read_text()
    (tmp_path / "job.out").write_text(form % text)
    assert check(tmp_path / "job.out").verdict == "ok"
    (tmp_path / "job.out").write_text(form % text.replace('  "machine"', 'slurmstepd-n1: error: x\n  "machine"'))
    assert check(tmp_path / "job.out").verdict == "ok"
    (tmp_path / "job.out").write_text(form % (text + text))
    assert "several snapshots" in gpuvet("check", tmp_path / "job.out").stderr


def test_a_preload_that_was_not_recorded_is_not_called_missing():
    report = check(STORED / "format-1-shadowed.json", "--env", "LD_PRELOAD=/opt/other/libcudnn.so.9")
    assert (report.verdict, "harmless-warning" in report.codes) == ("unknown", False)


def test_this_systems_libraries_are_not_taken_for_the_other_machines(tmp_path):
    gpu_doubles.libraries(tmp_path / "system", cuda="11.2", cudnn=8201)
    cudnn = tmp_path / "system/libcudnn.so.8"
    program = compile_to(tmp_path / "train", "int main() {}", cudnn, "-Wl,--allow-shlib-undefined")
    wrapper = with_ld_cache(tmp_path / "cache", [tmp_path / "system"])
    node = snapshot(tmp_path / "node.json", "--machine-only", *V100)
    caveat = f"system's libraries in {tmp_path}/system"
    assert caveat in str(check(program, "--machine", node, wrapper=wrapper).json["not_checked"])
    assert caveat not in str(check(program, *V100, wrapper=wrapper).json["not_checked"])


def test_diff_lends_a_machine_alone_the_others_target_and_names_shared_faults(tmp_path, program):
    node = snapshot(tmp_path / "node.json", "--machine-only", *V100)
    whole = snapshot(tmp_path / "whole.json", program, "--gpu", "v100", "--driver", "440")
    assert differences(node, whole) == [("Driver", "cause")]
    assert "because of its machine" in gpuvet("diff", node, whole).stdout
    assert [each["code"] for each in gpuvet_json("diff", whole, whole)["shared_findings"]] == ["driver-too-old"]
    assert "error[driver-too-old]" in gpuvet("diff", whole, whole).stdout
