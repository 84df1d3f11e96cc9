"""The steps of examples/answer-issues.yml, run as GitHub's runner would run them."""

import json
import re
import sys
import textwrap

import pytest
from harness import BUILD, ROOT, gpuvet, gpuvet_json, run

WORKFLOW = (ROOT / "examples/answer-issues.yml").read_text()
EXPLAIN, POST = map(textwrap.dedent, re.findall(r"(?m)^ +run: \|\n((?: {10}.*\n|\n)+)", WORKFLOW))
CERTAIN = "Failed to initialize NVML: Driver/library version mismatch"


def answer_to(folder, body, title="A question"):
    event, output = folder / "event.json", folder / "output"
    event.write_text(json.dumps({"issue": {"title": title, "body": body}}))
    output.write_text("")
    env = {"PATH": BUILD, "GITHUB_EVENT_PATH": event, "GITHUB_OUTPUT": output}
    run([sys.executable, "-c", EXPLAIN], env=env, cwd=folder, check=True)
    return dict(line.split("=", 1) for line in output.read_text().splitlines())


def test_a_certain_cause_is_posted_as_markdown(tmp_path):
    gh = tmp_path / "gh"
    gh.write_text('#!/bin/sh\necho "$@"; /bin/cat\n')
    gh.chmod(0o755)
    env = {"PATH": tmp_path, "COMMENTS": "the/comments", "ANSWER": answer_to(tmp_path, CERTAIN)["answer"]}
    arguments, posted = run([sys.executable, "-c", POST], env=env, check=True).stdout.splitlines()
    assert arguments == "api --silent the/comments --input -"
    assert json.loads(posted)["body"].startswith(gpuvet("explain", "--format", "markdown", input=CERTAIN).stdout)


def test_the_title_alone_may_show_the_cause(tmp_path):
    assert "driver-library-mismatch" in answer_to(tmp_path, None, CERTAIN)["answer"]


@pytest.mark.parametrize("body", [None, "Please add a dark theme.", "RuntimeError: something new", "\0\0\0"])
def test_other_issues_get_no_answer(tmp_path, body):
    assert answer_to(tmp_path, body) == {}


def test_a_predicted_fault_is_answered_only_if_the_issue_reports_a_failure(tmp_path):
    body = "torch 2.5.1+cu124\nGPU 0: NVIDIA GeForce RTX 5090"
    assert gpuvet_json("explain", input=body)["findings"][0]["certainty"] == "likely"
    assert answer_to(tmp_path, body) == {}
    assert "gpu-too-new" in answer_to(tmp_path, body, "It fails")["answer"]


def test_the_text_stays_data(tmp_path):
    body = f"{CERTAIN} $(: >made) `: >made` '\"; : >made\nother=1\nEOF\n\ud800"
    assert list(answer_to(tmp_path, body, "$(: >made)")) == ["answer"]
    assert not (tmp_path / "made").exists()
    assert "${{" not in EXPLAIN + POST
    assert not re.search(r"issue\.(title|body)", WORKFLOW)
