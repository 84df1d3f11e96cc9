import json

import pytest
from dlls import add_onnxruntime, add_toolkit, add_windows_torch, cudnn_dlls, windows_python
from harness import check, outline
from wine import windows_path

GPU = ("--gpu", "rtx 4090", "--driver", "576.02")


@pytest.mark.small
@pytest.mark.parametrize("has_cudnn", [True, False])
def test_a_snapshot_from_windows_replays_in_both_programs(wine, tmp_path, has_cudnn):
    add_onnxruntime(
        windows_python(tmp_path / "py"), {"cudart64_12.dll": ["cudaMalloc"], "CUDNN64_9.dll": ["cudnnCreate"]}
    )
    toolkit = add_toolkit(tmp_path, "12.4")
    if has_cudnn:
        cudnn_dlls(toolkit)
    live = wine.check(tmp_path / "py", *GPU, path=[toolkit])
    assert live.verdict == ("ok" if has_cudnn else "broken")
    assert wine.gpuvet("snapshot", tmp_path / "py", *GPU, "-o", tmp_path / "s.json", path=[toolkit]).returncode == 0
    assert outline(wine.check(tmp_path / "s.json")) == outline(check(tmp_path / "s.json")) == outline(live)


@pytest.mark.small
def test_the_mcp_server_takes_paths_as_windows_writes_them(wine, tmp_path):
    add_windows_torch(windows_python(tmp_path / "py"))
    arguments = {"target": windows_path(tmp_path / "py"), "gpus": ["rtx 4090"], "driver": "576.02"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "check", "arguments": arguments}}
    reply = json.loads(wine.gpuvet("mcp", input=json.dumps(request) + "\n").stdout)
    assert reply["result"]["structuredContent"]["verdict"] == "ok"
