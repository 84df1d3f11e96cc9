"""What users stored with gpuvet 0.1.0 opens, whole, in this version. See tests/fixtures/released/README.md."""

import hashlib
import json
import os
import stat

import pytest
from harness import (
    ROOT,
    Report,
    as_ordinary_user,
    check,
    compile_to,
    gpuvet,
    gpuvet_json,
    has_namespaces,
    library,
    make_venv,
    run,
    site,
)
from samples import MARK_OF_GPU_CODE, add_package, cudnn, shadowed_venv

RELEASED = ROOT / "tests/fixtures/released"
LIVE = json.loads((RELEASED / "live-checks.json").read_text())


def machine(gpu, driver):
    return "--gpu", gpu, "--driver", driver


T4 = machine("t4", "580")


# Snapshots


def stored(name):
    return RELEASED / f"snapshots/{name}.json"


def assert_judged_as(report, live):
    """Later rules may find more, but the verdict and the faults that 0.1.0 found stay."""
    assert report.verdict == live["verdict"], report
    assert set(live["faults"]) <= set(report.faults), report


def assert_holds(new, old, where=""):
    """`new` has all that `old` has, and may have more fields."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{where} lost {key}"
            assert_holds(new[key], value, f"{where}/{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for number, value in enumerate(old):
            assert_holds(new[number], value, f"{where}/{number}")
    else:
        assert new == old, where


@pytest.mark.parametrize("name", LIVE)
def test_a_snapshot_replays_as_the_live_check_went(name):
    report, live = check(stored(name)), LIVE[name]
    assert_judged_as(report, live["machines"][0])
    assert_holds(report.json["workloads"], live["frameworks"])
    assert_holds({each["path"]: each["version"] for each in report.json["libraries"]}, live["libraries"])


@pytest.mark.parametrize("name", LIVE)
def test_a_snapshot_replays_for_other_machines(name):
    for live in LIVE[name]["machines"][1:]:
        assert_judged_as(check(stored(name), *machine(live["gpu"], live["driver"])), live)


@pytest.mark.parametrize("name", LIVE)
def test_a_snapshot_of_a_snapshot_loses_nothing(name):
    def facts(document):
        target = document["target"]
        files = {path: file for file in target["files"] for path in file["paths"]}
        return {"machine": document["machine"], "target": target | {"files": files}}

    again = gpuvet_json("snapshot", stored(name), env={"HOME": "/"})
    assert_holds(facts(again), facts(json.loads(stored(name).read_text())))


@pytest.mark.parametrize(
    ("name", "soname", "version", "found_by"),
    [
        ("torch", "libcudnn_ops.so.9", "9.19.0", "RUNPATH"),
        ("torch-shadowed", "libcudnn_ops.so.9", "9.12.0", "LD_LIBRARY_PATH"),
        ("ctranslate2-fixed", "libcublas.so.12", "12.9.3", ".pth preload"),
        ("cupy-conda", "libcublas.so.12", "12.9.2", "RPATH"),
    ],
)
def test_why_opens_a_snapshot(name, soname, version, found_by):
    loads = gpuvet_json("why", soname, stored(name))["lookups"][0]["loads"]
    assert (loads["version"], loads["found_by"]) == (version, found_by)


def test_why_knows_what_a_snapshot_lacked():
    assert gpuvet("why", "cudnn", stored("onnxruntime")).returncode == 1


def test_a_snapshot_holds_the_copy_that_was_shadowed():
    assert check(stored("torch-shadowed"), "--env", "LD_LIBRARY_PATH").verdict == "ok"
    plan = gpuvet_json("fix", stored("torch-shadowed"))
    assert ([(step["kind"], step["verified"]) for step in plan["plan"]], plan["remaining"]) == (
        [("search", "files")],
        [],
    )


@pytest.mark.parametrize("name", LIVE)
def test_diff_opens_a_snapshot(name):
    same = gpuvet_json("diff", stored(name), stored(name))
    assert (same["differences"], same["a"]["verdict"]) == ([], LIVE[name]["machines"][0]["verdict"])


@pytest.mark.parametrize(("name", "cause"), [("torch-shadowed", "LD_LIBRARY_PATH"), ("machine", "Driver")])
def test_diff_finds_the_cause_between_snapshots(name, cause):
    result = gpuvet_json("diff", stored("torch"), stored(name))
    assert (result["a"]["verdict"], result["b"]["verdict"]) == ("ok", "broken")
    assert (cause, "cause") in [(each["what"], each["relevance"]) for each in result["differences"]]


@pytest.mark.parametrize(
    ("name", "capabilities", "driver"),
    [
        ("machine", ["7.0", "7.0"], "535.183.01"),
        ("torch", ["8.0"], "580.65.06"),
        ("torch-shadowed", ["9.0"], "580.65.06"),
        ("ctranslate2-fixed", ["7.5"], "570.124.06"),
        ("onnxruntime", ["8.9"], "570.124.06"),
        ("cupy-conda", ["8.9"], "575.57.08"),
    ],
)
def test_a_snapshot_lends_its_machine(name, capabilities, driver):
    found = check("/bin/true", "--machine", stored(name)).json["machine"]
    assert ([gpu["capability"] for gpu in found["gpus"]], found["driver"]["kernel"]) == (capabilities, driver)


def test_a_snapshot_from_a_real_h200_replays_as_that_machine_behaved():
    """0.1.0 took it. PyTorch, JAX and CuPy ran there, and PyTorch failed with these variables."""
    h200 = ROOT / "tests/fixtures/h200/snapshot.json"
    assert [check(h200, "--import", module).verdict for module in ("torch", "jax", "cupy")] == ["ok"] * 3
    for variable in ("CUDA_VISIBLE_DEVICES=", "CUDA_VISIBLE_DEVICES=99", "CUDA_FORCE_PTX_JIT=1"):
        assert check(h200, "--import", "torch", "--env", variable).verdict == "broken"


def test_one_snapshot_is_judged_on_the_machine_of_another():
    assert {"gpu-too-old", "driver-too-old"} <= set(check(stored("torch"), "--machine", stored("machine")).faults)


# Undo records


def listing(venv):
    """Every name in an environment with what it holds, apart from gpuvet's own folder."""
    found = {}
    for path in venv.rglob("*"):
        name = path.relative_to(venv)
        if name.parts[0] == ".gpuvet":
            continue
        if path.is_symlink():
            found[str(name)] = f"link to {os.readlink(path)}"
        elif path.is_dir():
            found[str(name)] = "folder"
        else:
            status, digest = path.stat(), hashlib.sha256(path.read_bytes()).hexdigest()
            found[str(name)] = f"{stat.filemode(status.st_mode)} {status.st_mtime_ns} {digest}"
    return found


def unpack(name, folder):
    """The environment after its fixes, and its listing before each of them, last fix first."""
    # Python's tarfile would round the times.
    result = run(["tar", "-xpzf", RELEASED / f"undo/{name}.tar.gz", "--no-same-owner", "-C", folder])
    assert result.returncode == 0, result.stderr
    return folder / "venv", json.loads((RELEASED / f"undo/{name}.json").read_text())


def undo(venv):
    return gpuvet_json("fix", venv, "--undo", wrapper=as_ordinary_user())["undone"]


def is_kept(text, venv):
    return any(text in path.read_bytes() for path in venv.rglob("*") if path.is_file() and not path.is_symlink())


@pytest.mark.parametrize("name", ["search", "package", "killed"])
def test_a_fix_is_undone(tmp_path, name):
    venv, (earlier,) = unpack(name, tmp_path)
    assert listing(venv) != earlier
    assert len(undo(venv)) == 1
    assert listing(venv) == earlier
    assert undo(venv) == []
    assert listing(venv) == earlier


def test_stacked_fixes_are_undone_in_turn(tmp_path):
    venv, (between, first) = unpack("stacked", tmp_path)
    assert len(undo(venv)) == 1
    assert listing(venv) == between
    assert len(undo(venv)) == 1
    # The user's file may stay where it is, or be kept aside.
    assert {name: held for name, held in listing(venv).items() if name != "bin/my_job.sh"} == first
    assert undo(venv) == []


def test_a_file_added_between_stacked_fixes_is_not_lost(tmp_path):
    venv, _ = unpack("stacked", tmp_path)
    work = (venv / "bin/my_job.sh").read_bytes()
    assert undo(venv) and undo(venv)
    assert is_kept(work, venv)


@pytest.mark.parametrize("name", ["__init__.py", "include/settings.h"], ids=["replaced", "added"])
def test_text_appended_to_a_file_of_a_fix_is_not_lost(tmp_path, name):
    venv, (earlier,) = unpack("package", tmp_path)
    work = b"# the only copy of my patch\n"
    # In place, as `>>` does it, so the record's hard link to the file changes too.
    with (site(venv) / "nvidia/cudnn" / name).open("ab") as file:
        file.write(work)
    edited = listing(venv)
    result = gpuvet("fix", venv, "--undo", wrapper=as_ordinary_user())
    assert is_kept(work, venv)
    # It may refuse, but must not stop half-way.
    assert (result.returncode, listing(venv)) in [(0, earlier), (2, edited)]


# The hook of a search fix


@pytest.fixture(params=["preloading", "restarting"])
def hooked(request, tmp_path):
    """A venv with a stored hook, the variables that the hook corrects, and how cuDNN is then found."""
    venv = shadowed_venv(tmp_path)
    env, found_by = {
        "preloading": ({"LD_LIBRARY_PATH": tmp_path / "old"}, ".pth preload"),
        "restarting": ({"LD_PRELOAD": tmp_path / "old/libcudnn.so.7"}, "RUNPATH"),
    }[request.param]
    assert "undefined symbol: cudnnNew" in python(venv, env).stderr
    for file in (RELEASED / "hooks" / request.param).iterdir():
        text = file.read_bytes().replace(b"python3.11", site(venv).parent.name.encode())
        (site(venv) / file.stem).write_bytes(text.replace(b"/srv/work", bytes(tmp_path)))
    return venv, env, found_by


def python(venv, env, modules="toy"):
    return run([venv / "bin/python", "-B", "-c", f"import {modules}; print(toy.version)"], env=env)


def test_a_hook_still_works(hooked):
    venv, env, _ = hooked
    result = python(venv, env)
    assert (result.stdout, result.stderr) == ("7605\n", "")


def test_check_models_a_hook(hooked):
    venv, env, found_by = hooked
    report = check(venv, *T4, env=env)
    assert report.faults == [], report
    assert [(each["version"], each["found_by"]) for each in report.json["libraries"]] == [("7.6.5", found_by)]


def test_a_further_fix_keeps_the_effect_of_a_hook(hooked, tmp_path):
    venv, env, _ = hooked
    # A second package, whose cuRAND is shadowed from another folder.
    own = library(site(venv) / "nvidia/curand/lib/libcurand.so.10", "void curandNew(void) {}")
    stale = library(tmp_path / "stale/libcurand.so.10").parent
    source = MARK_OF_GPU_CODE + "void curandNew(void); void draw(void) { curandNew(); }"
    rpath = "-Wl,--enable-new-dtags,-z,now,-rpath,$ORIGIN/../nvidia/curand/lib"
    core = library(site(venv) / "other/core.so", source, own, rpath)
    (core.parent / "__init__.py").write_text("import ctypes\nctypes.CDLL(__path__[0] + '/core.so')\n")
    add_package(venv, "other", "1.0", [core])
    add_package(venv, "nvidia-curand-cu11", "10.3.0", [own])
    env["LD_LIBRARY_PATH"] = ":".join(str(each) for each in (env.get("LD_LIBRARY_PATH"), stale) if each)
    assert "undefined symbol: curandNew" in python(venv, env, "other").stderr
    before = listing(venv)

    report = Report(gpuvet_json("fix", venv, "--apply", "--yes", *T4, env=env))
    assert report.faults == [], report
    result = python(venv, env, "toy, other")
    assert (result.stdout, result.stderr) == ("7605\n", "")

    assert len(undo(venv)) == 1
    assert listing(venv) == before


# A site catalog

CATALOG = ("--catalog", RELEASED / "catalog")


def site_issues(report):
    return {each["rule"]: each for each in report.findings if each["rule"].startswith("site-")}


def advise(*arguments):
    return gpuvet_json("advise", *arguments, "--python", "3.11", *CATALOG)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (machine("a100", "580"), {}),
        (machine("h100", "580"), {"site-nccl-hang": ("known-issue", "warning")}),
        (machine("t4", "580"), {"site-t4": ("library-too-old", "error")}),
        (machine("t4", "590"), {}),
        (machine("rtx 4090", "580"), {"site-rtx": ("known-issue", "note")}),
        (machine("rtx a6000", "580"), {"site-rtx": ("known-issue", "note")}),
        (("--gpu", "a100", *machine("a100", "580")), {"site-several-gpus": ("known-issue", "warning")}),
    ],
)
def test_known_issues_fire_where_their_rows_say(arguments, expected):
    issues = site_issues(check(stored("torch"), *arguments, *CATALOG))
    assert {rule: (each["code"], each["severity"]) for rule, each in issues.items()} == expected


def test_a_known_issue_speaks_in_the_words_of_its_row():
    issue = site_issues(check(stored("torch"), *machine("h100", "580"), *CATALOG))["site-nccl-hang"]
    assert "NCCL 2.28.9 hangs on our H100 nodes" in issue["summary"]
    assert "help desk ticket 4711" in str(issue["evidence"])
    assert "module load nccl/2.29" in [fix["command"] for fix in issue["fixes"]]


@pytest.mark.parametrize(
    ("gpu", "driver", "capability", "fault"),
    [
        ("Lab Prototype Two", "545", "9.0", None),
        ("labproto", "535", "9.0", "driver-too-old"),
        ("Lab Heirloom", "470", "4.0", None),
        ("Lab Heirloom", "535", "4.0", "gpu-too-old"),
    ],
)
def test_a_sites_gpus_and_architectures_are_known(gpu, driver, capability, fault):
    report = check("/bin/true", *machine(gpu, driver), *CATALOG)
    assert report.json["machine"]["gpus"][0]["capability"] == capability
    assert report.faults == ([fault] if fault else [])


def test_a_sites_chip_is_known_on_the_bus(tmp_path):
    if not has_namespaces() or not os.path.isdir("/sys/bus/pci/devices") or os.path.exists("/proc/driver/nvidia"):
        pytest.skip("needs user namespaces, a PCI bus to replace, and no NVIDIA driver")
    device = tmp_path / "0000:01:00.0"
    device.mkdir()
    for name, value in {"vendor": "0x10de", "device": "0x7f80", "class": "0x030200"}.items():
        (device / name).write_text(value + "\n")
    wrapper = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /sys/bus/pci/devices && exec "$@"', tmp_path]
    (gpu,) = check("/bin/true", *CATALOG, wrapper=wrapper).json["machine"]["gpus"]
    assert "LAB100" in gpu["name"] and gpu["capability"] == "9.0"


def test_a_sites_toolkit_folder_is_searched(tmp_path):
    library(tmp_path / "site/apps/cuda-11.2/lib64/libcudart.so.11.0")
    (tmp_path / "etc").mkdir()
    report = check("--root", tmp_path, *T4, *CATALOG)
    assert [each["path"] for each in report.json["libraries"]] == ["/site/apps/cuda-11.2/lib64/libcudart.so.11.0"]


def test_a_sites_compat_package_is_offered():
    finding = check(stored("torch"), *machine("a100", "545"), *CATALOG).finding("driver-too-old")
    assert "cuda-compat=13.0.2" in str([fix["command"] for fix in finding["fixes"] if fix["kind"] == "compat"])


@pytest.mark.parametrize(
    ("requirements", "driver", "words"),
    [
        (["labnet"], "940.05.02", ["labnet==3.0.0", "numpy<2"]),
        (["labnet"], "940.05.01", ["labnet==2.1.1+cu118", "--find-links /site/wheels/cu118"]),
        (["torch==2.11.7", "torchvision"], "580", ["torch==2.11.7", "torchvision==0.26.7"]),
    ],
)
def test_a_sites_releases_are_advised(requirements, driver, words):
    advice = advise(*requirements, *machine("a100", driver))
    assert advice["verdict"] == "ok"
    assert [word for word in words if word not in str(advice["commands"])] == []


def test_a_sites_toolkit_is_paired_with_its_driver():
    assert "CUDA 40.0" in gpuvet("check", "/bin/true", *machine("a100", "940.10.01"), *CATALOG).stdout


def labmath(folder):
    getters = "long labmathGetVersion(void) { return 30201; } long labmathGetCudartVersion(void) { return 11080; }"
    library(folder / "liblabmath_dense.so.3", 'const char mark[] = "labmath_version_3_2_1_";')
    return library(folder / "liblabmath.so.3", getters + "void labmathSolve(void) {}", "-Wl,-rpath,$ORIGIN")


def test_a_sites_library_is_read_followed_and_judged(tmp_path):
    source = "void labmathSolve(void); int main(void) { labmathSolve(); }"
    program = compile_to(tmp_path / "program", source, labmath(tmp_path), "-Wl,-rpath,$ORIGIN")
    report = check(program, *T4, *CATALOG)
    found = {each["soname"]: (each["component"], each["version"]) for each in report.json["libraries"]}
    assert found == dict.fromkeys(["liblabmath.so.3", "liblabmath_dense.so.3"], ("labmath", "3.2.1"))
    assert report.verdict == "degraded"
    assert "liblabmath_sparse.so.3" in report.text_of("library-missing")
    assert "gpu-too-old" in check(program, *machine("p100", "580"), *CATALOG).faults


@pytest.fixture
def labnet(tmp_path):
    """The site's framework, built with cuDNN 7.6.5, which is not installed yet."""
    venv = make_venv(tmp_path / "venv", "--without-pip")
    core = library(site(venv) / "labnet/liblabnet.so", MARK_OF_GPU_CODE)
    (core.parent / "__init__.py").write_text("from . import version\n")
    (core.parent / "version.py").write_text('VERSION = (2, 0, 3)\nCUDA = "11.8"\nCUDNN = "7.6.5"\n')
    add_package(venv, "labnet", "2.0.3", [core])
    return venv


def test_a_sites_framework_is_found_with_what_it_loads(labnet):
    cudnn(site(labnet) / "nvidia/cudnn/lib", 7605)
    labmath(site(labnet) / "labmath/lib")
    report = check(labnet, *T4, *CATALOG)
    assert_holds(
        report.json["workloads"], [{"framework": "labnet", "version": "2.0.3", "cuda": "11.8", "cudnn": "7.6.5"}]
    )
    times = {each["soname"]: each["time"] for each in report.json["libraries"]}
    assert_holds(times, {"liblabmath.so.3": "at-import", "libcudnn.so.7": "first-use"})
    assert report.verdict == "ok", report


def test_a_sites_framework_has_its_own_cudnn_check_and_remark(labnet):
    cudnn(site(labnet) / "nvidia/cudnn/lib", 7500)
    report = check(labnet, *T4, *CATALOG)
    assert report.verdict == "broken"
    text = report.text_of("library-too-old")
    assert "LabNet refuses this cuDNN" in text and "see the lab's wiki" in text
    assert "module load cudnn/7.6" in [fix["command"] for fix in report.finding("library-too-old")["fixes"]]
    assert check(labnet, *T4, *CATALOG, env={"LABNET_ANY_CUDNN": "1"}).verdict == "degraded"


def test_a_sites_cudnn_package_is_offered(labnet):
    assert "nvidia-cudnn-cu11==7.6.5.99" in check(labnet, *T4, *CATALOG).command_of("library-missing")
