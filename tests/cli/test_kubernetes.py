"""Saved lists of nodes, and stand-ins for kubectl. tests/real/test_kubernetes_cluster.py has the real API server."""

import json
import platform

import pytest
from harness import compile_to, gpuvet, gpuvet_json, library, snapshot
from kubernetes_nodes import gpu_labels, node, printed_affinity, terms_of

A100 = gpu_labels("NVIDIA-A100-SXM4-80GB", "8.0", "580.65.06", "13.0")
OLD_T4 = gpu_labels("Tesla-T4", "7.5", "470.82.01", "11.4", spelling="old")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """It needs CUDA 12, and so driver 525."""
    folder = tmp_path_factory.mktemp("program")
    cudart = library(folder / "libcudart.so.12").rename(folder / "libcudart.so.12.4.127")
    (folder / "libcudart.so.12").symlink_to(cudart.name)
    return compile_to(folder / "program", "int main(void) { return 0; }", cudart, "-Wl,-rpath,$ORIGIN")


def node_list(*nodes):
    return json.dumps({"apiVersion": "v1", "items": nodes, "kind": "List"}, indent=4)


def matrix_of(program, *nodes, options=()):
    return gpuvet_json("matrix", program, "--machine", "-", *options, input=node_list(*nodes))


def admitted(matrix, nodes):
    (row,) = matrix["affinities"]

    def matches(labels, term):
        return all(labels.get(key) in values for key, values in term.items())

    terms = terms_of(row["affinity"])
    return [each["metadata"]["name"] for each in nodes if any(matches(each["metadata"]["labels"], t) for t in terms)]


@pytest.mark.parametrize(
    ("labels", "gpus", "driver"),
    [
        (A100, "4 x NVIDIA A100 SXM4 80GB", "580.65.06"),
        (gpu_labels("Tesla-T4", "7.5", "535.104.05", "12.2", 1, "old"), "Tesla T4", "535.104.05"),
        (gpu_labels("Tesla-T4", "7.5", "550.120", "12.4", 1, "old"), "Tesla T4", "550.120"),
        (gpu_labels("Tesla-T4-SHARED", "7.5", "550.120", "12.4", 2, "new"), "2 x Tesla T4", "550.120"),
        (gpu_labels("NVIDIA-L4", None, "550.120", "12.4", 1), "NVIDIA L4", "550.120"),
        (
            gpu_labels("NVIDIA-A100-SXM4-40GB-MIG-1g.5gb-SHARED", None, "550.120", "12.4", 56),
            "56 x NVIDIA A100 SXM4 40GB MIG 1g.5gb",
            "550.120",
        ),
    ],
)
def test_labels_give_the_machine_and_the_affinity_leads_back_to_it(program, labels, gpus, driver):
    nodes = [node("good", labels), node("old", OLD_T4), node("cpu")]
    matrix = matrix_of(program, *nodes)
    assert (matrix["machines"][0]["gpus"], matrix["machines"][0]["driver"]) == (gpus, driver)
    assert [cell["verdict"] for cell in matrix["cells"]] == ["ok", "broken"]
    assert admitted(matrix, nodes) == ["good"]


@pytest.mark.parametrize(
    ("labels", "capacity", "reason"),
    [
        ({}, {"nvidia.com/gpu": "8"}, "no label of GPU Feature Discovery says which"),
        ({"cloud.google.com/gke-accelerator": "nvidia-l4"}, {}, "says which"),
        ({"eks.amazonaws.com/instance-gpu-manufacturer": "nvidia"}, {}, "says which"),
        ({"feature.node.kubernetes.io/pci-0302_10de.present": "true"}, {}, "says which"),
        ({key: value for key, value in A100.items() if "cuda" not in key}, {}, "gives its driver"),
        (A100 | {"nvidia.com/gpu.product": "NVIDIA-A100-MIG-INVALID", "nvidia.com/gpu.count": "0"}, {}, "MIG"),
        (gpu_labels("NVIDIA-Z9000", None, "580.65.06", "13.0"), {}, "compute capability of its NVIDIA Z9000"),
        (A100 | {"nvidia.com/gpu.count": "99999999999"}, {}, "no number of GPUs"),
        (A100 | {"nvidia.com/cuda.driver-version.full": "latest"}, {}, "no version"),
        (A100 | {"nvidia.com/gpu.product": 'A100"]}\nhostPID: true'}, {}, "Kubernetes does not allow"),
    ],
)
def test_a_node_that_its_labels_do_not_describe_is_named_and_not_guessed(program, tmp_path, labels, capacity, reason):
    (tmp_path / "nodes.json").write_text(node_list(node("good", A100), node("odd", labels, capacity)))
    (left_out,) = gpuvet_json("matrix", program, "--machine", tmp_path / "nodes.json")["not_reached"]
    assert left_out["name"] == "odd"
    assert reason in left_out["reason"]
    assert gpuvet("matrix", program, "--machine", tmp_path / "nodes.json").returncode == 3


@pytest.mark.parametrize(
    ("allocatable", "is_judged"),
    [
        ({"nvidia.com/gpu": "0", "cpu": "64"}, False),
        ({"nvidia.com/gpu": "0", "nvidia.com/mig-1g.10gb": "0"}, False),
        ({"nvidia.com/gpu": "3"}, True),
        ({"nvidia.com/gpu": "0", "nvidia.com/mig-1g.10gb": "7"}, True),
        ({"nvidia.com/gpu": "0", "nvidia.com/gpu.shared": "16"}, True),
    ],
)
def test_a_node_that_offers_no_gpu_is_not_ok(program, allocatable, is_judged):
    labelled = node("gpu", A100, {"nvidia.com/gpu": "4"})
    labelled["status"]["allocatable"] = allocatable
    matrix = matrix_of(program, labelled)
    assert [cell["verdict"] for cell in matrix["cells"]] == (["ok"] if is_judged else [])
    assert ["offers no GPU" in each["reason"] for each in matrix["not_reached"]] == ([] if is_judged else [True])
    assert gpuvet("matrix", program, "--machine", "-", input=node_list(labelled)).returncode == (0 if is_judged else 3)


def test_a_taint_is_a_sign_of_a_gpu_and_another_makers_label_is_none(program):
    tainted = node("tainted") | {"spec": {"taints": [{"key": "nvidia.com/gpu", "effect": "NoSchedule"}]}}
    matrix = matrix_of(program, node("good", A100), tainted, node("amd", {"kubernetes.azure.com/accelerator": "amd"}))
    assert ([each["name"] for each in matrix["not_reached"]], matrix["without_gpus"]) == (["tainted"], ["amd"])


def test_nodes_without_a_gpu_are_named_and_leave_the_verdict_alone(program):
    nodes = node_list(node("gpu", A100), node("control", {"nvidia.com/gpu.present": "false"}, {"nvidia.com/gpu": "0"}))
    result = gpuvet("matrix", program, "--machine", "-", input=nodes)
    assert (result.returncode, "No sign of an NVIDIA GPU: control\n" in result.stdout) == (0, True)
    assert '{key: nvidia.com/cuda.driver-version.full, operator: In, values: ["580.65.06"]}' in printed_affinity(
        result.stdout
    )
    assert gpuvet("matrix", program, "--machine", "-", input=node_list(node("control"))).returncode == 3


def test_nodes_with_another_processor_are_not_vouched_for(program):
    own, other = ("amd64", "arm64") if platform.machine() == "x86_64" else ("arm64", "amd64")
    nodes = [node(name, A100 | {"kubernetes.io/arch": name}) for name in (own, other)]
    matrix = matrix_of(program, *nodes)
    assert [cell["verdict"] for cell in matrix["cells"]] == ["ok", "unknown"]
    assert admitted(matrix, nodes) == [own]


def test_there_is_no_affinity_where_nothing_works_or_for_an_upgrade(program):
    assert matrix_of(program, node("old", OLD_T4))["affinities"] == [{"target": str(program), "affinity": None}]
    upgraded = matrix_of(program, node("old", OLD_T4), options=["--driver", "580"])
    assert (upgraded["affinities"], upgraded["cells"][0]["verdict"]) == ([], "ok")


def test_one_node_and_a_piped_snapshot_are_read_too(program, tmp_path):
    alone = gpuvet_json("matrix", program, "--machine", "-", input=json.dumps(node("one", A100)))
    assert alone["machines"][0]["nodes"] == ["one"]
    text = snapshot(tmp_path / "t4.json", "--machine-only", "--gpu", "t4", "--driver", "580").read_text()
    assert gpuvet_json("matrix", program, "--machine", "-", input=text)["cells"][0]["verdict"] == "ok"


def test_a_list_may_hold_more_values_than_any_other_json(program):
    large = node("large", A100)
    large["status"]["volumesInUse"] = [0] * 1_100_000
    matrix = gpuvet_json("matrix", program, "--machine", "-", input=json.dumps(large, separators=",:"))
    assert matrix["machines"][0]["nodes"] == ["large"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (node_list(node("a", A100))[:-40], "it ends too soon"),
        (node_list(), "lists no node"),
        (node_list({"kind": "Pod", "metadata": {"name": "p"}}), "is not a list of nodes"),
        ('{"items": [1, 2]}', "is not a list of nodes"),
        ('{"items": ' + "[" * 100, "64 levels"),
    ],
    ids=["cut", "empty", "pods", "numbers", "deep"],
)
def test_a_bad_list_is_refused(program, tmp_path, text, complaint):
    (tmp_path / "nodes.json").write_text(text)
    result = gpuvet("matrix", program, "--machine", tmp_path / "nodes.json")
    assert (result.returncode, complaint in result.stderr) == (2, True), result.stderr


def test_check_points_to_matrix(program):
    result = gpuvet("check", program, "--machine", "-", input=node_list(node("a", A100)))
    assert (result.returncode, "only `gpuvet matrix --machine` takes" in result.stderr) == (2, True)


def with_kubectl(program, folder, script, *options, config="echo {; echo }"):
    kubectl = folder / "kubectl"
    kubectl.write_text(
        f'#!/bin/sh\necho "$@" >> {folder}/calls\ncase "$*" in *config*) {config}; exit;; esac\n{script}\n'
    )
    kubectl.chmod(0o755)
    return gpuvet("matrix", program, "--kubernetes", *options, env={"PATH": folder})


def test_kubectl_only_reads_and_its_warnings_do_no_harm(program, tmp_path):
    (tmp_path / "nodes.json").write_text(node_list(node("a", A100)) + "\n")
    script = f"echo 'Warning: old client' >&2; /bin/cat {tmp_path}/nodes.json; echo 'and more' >&2"
    result = with_kubectl(program, tmp_path, script, "--context", "lab; x", "-l", "pool=a")
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "calls").read_text().splitlines() == [
        "--context=lab; x config view --minify --output=json",
        "--context=lab; x get nodes --output=json --selector=pool=a",
    ]


@pytest.mark.parametrize(
    ("script", "complaint"),
    [
        ("exec /bin/sleep 600", "kubectl did not answer within 3 s"),
        ("echo {; exec /bin/sleep 600", "kubectl did not answer within 3 s"),
        ("echo 'Error from server (Forbidden): no' >&2; exit 1", "kubectl failed: Error from server (Forbidden): no"),
        ("echo {; exit 7", "kubectl failed: exit status 7"),
        ("echo 'proxy https://ann:hunter2hunter2@host refused' >&2; exit 1", "kubectl failed: proxy https://"),
        ("echo hello", "kubectl's answer is damaged, or not JSON"),
    ],
)
def test_a_kubectl_that_hangs_or_fails(program, tmp_path, script, complaint):
    result = with_kubectl(program, tmp_path, script, "--timeout", "3")
    assert (result.returncode, result.stdout, complaint in result.stderr) == (2, "", True), result.stderr
    assert "hunter2" not in result.stderr


def test_without_a_cluster_kubectl_is_not_sent_to_its_default_address(program, tmp_path):
    result = with_kubectl(program, tmp_path, "", config="echo 'error: current-context must exist' >&2; false")
    assert (result.returncode, "kubectl names no cluster to ask" in result.stderr) == (2, True)
    assert "get nodes" not in (tmp_path / "calls").read_text()


def test_an_absent_kubectl(program, tmp_path):
    result = gpuvet("matrix", program, "--kubernetes", env={"PATH": tmp_path})
    assert (result.returncode, "--kubernetes needs kubectl on PATH" in result.stderr) == (2, True)
