"""`matrix --slurm` against a real Slurm on loopback, whose nodes have doubles for GPUs."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import gpu_doubles
import pytest
from harness import GPUVET, gpuvet, gpuvet_json, run

pytestmark = pytest.mark.small

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={port}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/%n.pid
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SlurmdParameters=config_overrides
GresTypes=gpu
{nodes}
PartitionName=volta Nodes=v[1-3],busy,dead,drained Default=YES
PartitionName=other Nodes=h1,cpu1,v1
"""
V100 = "7 0 9000 Tesla V100"
DRIVERS = {
    "v1": ("470.82.01", V100),
    "v2": ("470.82.01", V100),
    "v3": ("440.33.01", V100),
    "busy": ("470.82.01", V100),
    "h1": ("580.65.06", "9 0 9000 NVIDIA H100"),
}


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "Slurm did not get there in time"
        time.sleep(0.2)


def write_settings(folder):
    names = [*DRIVERS, "dead", "drained", "cpu1"]
    port, *ports = free_ports(len(names) + 1)
    host = socket.gethostname().split(".")[0]
    nodes = [
        f"NodeName={name} NodeHostname={host} NodeAddr=127.0.0.1 Port={own} CPUs=1"
        + ("" if name == "cpu1" else " Gres=gpu:model:1")
        for name, own in zip(names, ports, strict=True)
    ]
    (folder / "slurm.conf").write_text(SETTINGS.format(host=host, port=port, folder=folder, nodes="\n".join(nodes)))
    (folder / "gres.conf").write_text("Name=gpu Type=model File=/dev/zero\n")
    (folder / "munge.key").write_bytes(os.urandom(64))
    (folder / "munge.key").chmod(0o600)
    (folder / "state").mkdir()


@pytest.fixture(scope="module")
def slurm():
    if os.geteuid() != 0 or not all(map(shutil.which, ("slurmctld", "slurmd", "srun", "munged"))):
        pytest.skip("needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
    with ExitStack() as stack:
        # Socket paths are short, which those of pytest's folders are not.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        write_settings(folder)
        env = {"SLURM_CONF": str(folder / "slurm.conf")}

        def start(*command):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "stdin": subprocess.DEVNULL}
            process = subprocess.Popen([str(word) for word in command], env=os.environ | env, **quiet)
            stack.callback(lambda: (process.terminate(), process.wait(60)))

        def states():
            return run(["sinfo", "-hN", "-p", "volta,other", "-o", "%N %T"], env).stdout

        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        for name, (release, gpu) in DRIVERS.items():
            # slurmd cannot set its groups in a user namespace.
            wrapper = [
                "-m" if word == "-rm" else word for word in gpu_doubles.machine_with(folder / name, release, gpu)
            ]
            start(*wrapper, "slurmd", "-D", "-N", name)
        wait_for(lambda: all(f"{name} idle\n" in states() for name in DRIVERS))
        for name, state in (("dead", "down"), ("drained", "drain")):
            run(["scontrol", "update", f"NodeName={name}", f"State={state}", "Reason=bad fan"], env)
        start("srun", "--nodelist=busy", "--gres=gpu:1", "sleep", "600")
        stack.callback(run, ["scancel", "--user=root"], env)
        wait_for(lambda: "busy alloc" in states())
        yield {"env": env, "cwd": gpu_doubles.libraries(folder / "cuda11", cuda="11.2", cudnn=8201)}


def test_every_gpu_node_is_judged_or_shown_as_not_reached(slurm, tmp_path):
    document = gpuvet_json("matrix", ".", "--slurm", "--timeout", "5", "--save", tmp_path, **slurm)
    assert [each["nodes"] for each in document["machines"]] == [["h1"], ["v1", "v2"], ["v3"]], document
    assert [cell["verdict"] for cell in document["cells"]] == ["degraded", "ok", "broken"]
    reasons = {each["name"]: each["reason"] for each in document["not_reached"]}
    assert list(reasons) == ["busy", "dead", "drained"]
    assert "it is busy" in reasons["busy"] and "down" in reasons["dead"] and "bad fan" in reasons["drained"]
    assert "gpuvet" not in run(["squeue", "-h", "-t", "pending", "-o", "%j"], slurm["env"]).stdout
    saved = gpuvet_json("matrix", ".", "--machine", tmp_path, cwd=slurm["cwd"])
    assert [cell["verdict"] for cell in saved["cells"]] == ["degraded", "ok", "broken"]


def test_one_partition_from_inside_a_job(slurm):
    env = slurm["env"] | {"SLURM_JOB_ID": "999", "SLURM_NTASKS": "4"}
    document = gpuvet_json("matrix", ".", "--slurm", "--partition", "other", env=env, cwd=slurm["cwd"])
    assert ([each["name"] for each in document["machines"]], document["not_reached"]) == (["h1", "v1"], [])
    result = gpuvet("matrix", ".", "--slurm", "--partition", "none", **slurm)
    assert result.returncode == 2 and "no node in none" in result.stderr


@pytest.mark.parametrize(("node", "output"), [("v2", "started\n"), ("v3", "")])
def test_the_job_gate(slurm, node, output):
    job = ["srun", f"--nodelist={node}", "--gres=gpu:1", GPUVET, "run", "--target", ".", "--", "echo", "started"]
    result = run(job, **slurm)
    assert (result.stdout, result.returncode) == (output, 0 if output else 1)
