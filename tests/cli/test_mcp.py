"""`gpuvet mcp`, through the official client, and line by line for what that client would never send."""

import asyncio
import contextlib
import json
import os
import re
import subprocess
from pathlib import Path

import jsonschema
import pytest
from harness import A100, GPUVET, ROOT, gpuvet, gpuvet_json, state_of
from mcp import Client, StdioServerParameters
from samples import shadowed_venv

MACHINE = {"gpus": ["a100"], "driver": "580"}
REPORT = ROOT / "tests/reports/founding-paddle/report.txt"
LOCK = ROOT / "tests/fixtures/projects/uv/uv.lock"
TOKEN = "hf_" + "aB3dE6gH9" * 4


def small_model(folder):
    folder.mkdir()
    header = json.dumps({"w": {"dtype": "BF16", "shape": [8], "data_offsets": [0, 16]}}).encode()
    (folder / "model.safetensors").write_bytes(len(header).to_bytes(8, "little") + header + bytes(16))
    config = {"model_type": "llama", "num_hidden_layers": 2, "hidden_size": 64, "num_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 4096, "dtype": "bfloat16"}))
    return folder


@pytest.fixture
def calls(tmp_path):
    """For each tool, its arguments and the command line that asks the same."""
    venv, model = shadowed_venv(tmp_path), small_model(tmp_path / "model")
    search = f"LD_LIBRARY_PATH={tmp_path / 'old'}"
    target, options = {"target": str(venv), "env": [search], **MACHINE}, [venv, "--env", search, *A100]
    return {
        "check": (target, ["check", *options]),
        "explain": ({"text": REPORT.read_text()}, ["explain"]),
        "why": ({"library": "cudnn", **target}, ["why", "cudnn", *options]),
        "advise": (
            {"requirements": ["torch"], "python": "3.12", **MACHINE},
            ["advise", "torch", "--python", "3.12", *A100],
        ),
        "fit": (
            {"model": str(model), "context": 100, "gpus": ["a100"], "gpu_memory_mib": 16384},
            ["fit", model, "--context", 100, "--gpu", "a100", "--gpu-memory", "16GiB"],
        ),
        "plan_fix": (target, ["fix", *options]),
    }


class Server:
    def __init__(self, process):
        self.process = process

    def send(self, line):
        self.process.stdin.write((line if isinstance(line, bytes) else json.dumps(line).encode()) + b"\n")
        self.process.stdin.flush()

    def ask(self, line):
        self.send(line)
        return json.loads(self.process.stdout.readline())

    def call(self, name, arguments):
        return self.ask(request("tools/call", name=name, arguments=arguments))["result"]

    def refusal(self, name, arguments):
        result = self.call(name, arguments)
        assert result["isError"], result
        return result["content"][0]["text"]

    def kibibytes(self):
        return int(re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{self.process.pid}/status").read_text())[1])


def request(method, **parameters):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": parameters}


@contextlib.contextmanager
def serving(**variables):
    """At the end, the server has to answer still, to have sent nothing unasked, and to stop with its input."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([GPUVET, "mcp"], env={"PATH": "/usr/bin:/bin"} | variables, **pipes) as process:
        server = Server(process)
        yield server
        assert server.ask(request("ping")) == {"jsonrpc": "2.0", "id": 7, "result": {}}
        assert process.communicate(timeout=60) == (b"", b"")
        assert process.returncode == 0


@pytest.fixture
def server():
    with serving() as started:
        yield started


def test_the_official_client_calls_every_tool_and_gets_the_programs_answers(calls, tmp_path):
    async def converse():
        started = StdioServerParameters(command="/usr/bin/env", args=["-i", "PATH=/usr/bin:/bin", str(GPUVET), "mcp"])
        async with Client(started) as client:
            tools = (await client.list_tools()).tools
            return [(tool, await client.call_tool(tool.name, calls[tool.name][0])) for tool in tools]

    before = state_of(tmp_path)
    answers = asyncio.run(converse())
    assert state_of(tmp_path) == before
    assert [tool.name for tool, _ in answers] == list(calls)
    for tool, result in answers:
        arguments, command = calls[tool.name]
        assert tool.annotations.read_only_hint
        for schema, value in ((tool.input_schema, arguments), (tool.output_schema, result.structured_content)):
            jsonschema.validate(value, schema)
            assert None not in schema["properties"].values()
        whole = json.loads(gpuvet(*command, "--format", "json", input=REPORT.read_text()).stdout)
        assert result.structured_content == {key: whole[key] for key in tool.output_schema["required"]}
        printed = gpuvet(*command, input=REPORT.read_text()).stdout
        printed = printed.replace("from --gpu", "from `gpus`").replace("from --driver", "from `driver`")
        assert printed.startswith(result.content[0].text)
        assert 0 < len(result.content[0].text) < 3000


def test_it_speaks_the_clients_revision_or_its_own_latest(server):
    for asked, given in [("2024-11-05", "2024-11-05"), ("2025-06-18", "2025-06-18"), ("1999-01-01", "2025-11-25")]:
        assert server.ask(request("initialize", protocolVersion=asked))["result"]["protocolVersion"] == given


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b"{", -32700),
        (b'"\xff"', -32700),
        pytest.param(b"[" * 100_000, -32700, id="deep"),
        pytest.param(b" " * (17 << 20), -32600, id="long"),
        (b"[]", -32600),
        (b"3", -32600),
        ({"id": 7, "method": "ping"}, -32600),
        ({"jsonrpc": "2.0", "id": None, "method": "ping"}, -32600),
        ({"jsonrpc": "2.0", "id": 7, "method": 3}, -32600),
        (request("resources/list"), -32601),
        (request("tools/call"), -32602),
        (request("tools/call", name="probe"), -32602),
    ],
)
def test_a_bad_message_gets_an_error_and_the_server_goes_on(server, line, code):
    assert server.ask(line)["error"]["code"] == code


def test_notifications_responses_and_empty_lines_get_no_reply(server):
    notice = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    for line in (notice, [notice], {"jsonrpc": "2.0", "id": 1, "result": {}}, b"\r"):
        server.send(line)
    assert [each["id"] for each in server.ask([notice, request("ping") | {"id": "a"}])] == ["a"]


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("check", [], "have to be an object"),
        ("plan_fix", {"apply": True}, "there is no argument `apply`"),
        ("check", {"gpus": "a100"}, "`gpus` takes an array of strings"),
        ("check", {"driver": 580}, "`driver` takes a string"),
        ("check", {"target": "/usr\0/x"}, "zero byte"),
        ("check", {"target": "/absent"}, "no such file"),
        ("check", {"target": str(LOCK), "gpus": ["toaster"]}, "toaster"),
        ("explain", {}, "either `text` or `file`"),
        ("explain", {"text": "a", "file": "b"}, "either `text` or `file`"),
        ("explain", {"text": ""}, "empty"),
        ("why", {"library": None}, "`library` is required"),
        ("fit", {"model": "m", "batch": -1}, "from 1 to"),
        ("advise", {}, "needs a requirement"),
    ],
)
def test_bad_arguments_are_explained_to_the_assistant(server, name, arguments, message):
    assert message in server.refusal(name, arguments)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("check", {"target": str(LOCK), "driver": "new"}, "`driver` takes a driver's version"),
        ("check", {"target": str(LOCK), "imports": ["torch"]}, "`imports` and the command line's --build are for"),
        ("check", {"target": str(LOCK), "environment": "gpu", **MACHINE}, "`environment` is for a pixi lock"),
        (
            "advise",
            {"requirements": ["torch"], "extras": ["gpu"]},
            "`extras` and `groups` are for a project: gpuvet advise -r pyproject.toml --extra NAME",
        ),
    ],
)
def test_an_error_names_the_tools_arguments(server, name, arguments, message):
    assert message in server.refusal(name, arguments)


def test_an_answer_names_the_tools_arguments(server, tmp_path):
    dockerfile = tmp_path / "Dockerfile"
    dockerfile.write_text("ARG BASE\nFROM $BASE\nRUN pip install torch==2.11.0\n")
    image = {"target": str(dockerfile), "gpus": ["v100"], "driver": "580"}
    for name, arguments, step in [
        ("check", image, "name it with `build_arguments`"),
        ("plan_fix", image, "name it with `build_arguments`"),
        ("check", {"target": str(LOCK), "driver": "580"}, 'as in: `gpus: ["a100"]`'),
        ("fit", {"model": str(small_model(tmp_path / "model")), "gpus": ["8.9"]}, "`gpu_memory_mib: 24576`"),
    ]:
        answer = server.call(name, arguments)
        assert step in answer["content"][0]["text"]
        assert any(step in (item["next_step"] or "") for item in answer["structuredContent"]["not_checked"])
    answer = server.call("check", image | {"build_arguments": ["BASE=python:3.12-slim"]})["structuredContent"]
    assert (answer["verdict"], answer["not_checked"]) == ("broken", [])


def test_the_options_of_other_programs_stay(server):
    text = "fatal error: support for --gpu nvidia was explicitly requested, but it wasn't available"
    assert server.call("explain", {"text": text})["content"][0]["text"] == gpuvet("explain", input=text).stdout


def test_it_reads_neither_its_own_input_nor_a_pipe(server, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in ("-", "/dev/stdin", "/dev/fd/0", str(tmp_path / "pipe")):
        assert "cannot" in server.refusal("explain", {"file": path})
        assert "cannot" in server.refusal("check", {"target": str(LOCK), "machine": path})


def test_it_pulls_no_image(tmp_path):
    docker = tmp_path / "docker"
    docker.write_text(f"#!/bin/sh\n: >{tmp_path}/started\nexit 1\n")
    docker.chmod(0o755)
    with serving(PATH=str(tmp_path)) as server:
        for name in ("target", "root"):
            assert "pulls no image" in server.refusal("check", {name: "docker://example"})
    assert not (tmp_path / "started").exists()
    gpuvet("check", "docker://example", env={"PATH": tmp_path})
    assert (tmp_path / "started").exists()


def test_secrets_are_masked_in_answers_and_errors(server):
    replies = [
        server.call("explain", {"text": f"RuntimeError: CUDA error: out of memory with {TOKEN}"}),
        server.call("check", {"target": f"/absent/{TOKEN}"}),
        server.call("check", {TOKEN: 1}),
        server.ask(request(TOKEN)),
    ]
    for reply in map(json.dumps, replies):
        assert "****" in reply
        assert TOKEN[3:] not in reply


def test_each_call_reads_the_files_anew(server, tmp_path):
    path = tmp_path / "requirements.txt"
    verdicts = []
    for release in ("2.6.0", "2.11.0"):
        path.write_text(f"torch=={release}\n")
        answer = server.call("check", {"target": str(path), "gpus": ["v100"], "driver": "580", "python": "3.12"})
        verdicts.append(answer["structuredContent"]["verdict"])
        assert verdicts[-1] == gpuvet_json(path, "--gpu", "v100", "--driver", "580", "--python", "3.12")["verdict"]
    assert verdicts[0] != verdicts[1]


def test_memory_stays_flat_over_a_thousand_calls(server, calls):
    def go_round(rounds):
        for number in rounds:
            for name, (arguments, _) in calls.items():
                assert not server.call(name, arguments)["isError"]
            for text in (f"CUDA error: out of memory {TOKEN}{number}", f"torch 2.{number}.0"):
                assert not server.call("explain", {"text": text})["isError"]
            assert server.refusal("check", {"target": f"/absent/{number}"})
            assert server.refusal("advise", {"requirements": [f"torch=={number}=="]})
        return server.kibibytes()

    warm = go_round(range(10))
    assert go_round(range(10, 110)) - warm < 512
