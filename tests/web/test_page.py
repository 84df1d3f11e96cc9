"""The web page as a visitor uses it. Every test also fails on an error in the console or a request to another site."""

import json
import re
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest
from browser import SITE, chromium, served_site
from harness import A100, ROOT, gpuvet, gpuvet_json
from playwright.sync_api import expect

pytestmark = pytest.mark.small
expect.set_options(timeout=120_000)
ERROR = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
PROJECTS = ROOT / "tests/fixtures/projects"
# The page's own worker, without the page, which would take ten times as long to lay out each answer.
ASK_WORKER = """async ([files, fields]) => {
  const worker = new Worker("worker.js", { type: "module" });
  const answers = [];
  for (const [name, text] of files) {
    worker.postMessage({ question: { ...fields, view: "report" }, inputs: [new File([text], name)] });
    const { data } = await new Promise((resolve) => { worker.onmessage = resolve; });
    answers.push(data.json ?? JSON.stringify(data));
  }
  return answers;
}"""
PASTE = """(box, [line, count, end]) => {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", line.repeat(count) + end);
  box.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
  return [box.value.length, document.querySelector("#answer").ariaBusy];
}"""


@pytest.fixture(scope="module")
def context():
    with served_site() as address, chromium() as browser:
        made = browser.new_context(base_url=address, permissions=["clipboard-read", "clipboard-write"])
        made.set_default_timeout(120_000)
        yield made, address


@pytest.fixture
def page(context):
    made, address = context
    page, faults = made.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda each: each.url.startswith(address) and each.method == "GET" or faults.append(each.url))
    page.goto("index.html")
    yield page
    page.close()
    assert faults == []


def expect_verdict(page, verdict):
    expect(page.locator("#answer[aria-busy=false] h2 span")).to_have_text(verdict)


def copied(page, label):
    page.get_by_role("button", name=label, exact=True).first.click()
    expect(page.get_by_role("button", name="Copied").first).to_be_visible()
    return page.evaluate("navigator.clipboard.readText()")


def drop(page, files):
    transfer = page.evaluate_handle(
        """(files) => { const data = new DataTransfer();
        for (const [name, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name)); return data; }""",
        [[name, list(content)] for name, content in files.items()],
    )
    page.dispatch_event("main", "drop", {"dataTransfer": transfer})


def name_machine(page, gpu, driver):
    page.fill("[name=gpu]", gpu)
    page.fill("[name=driver]", driver)


def test_its_json_equals_the_programs_on_the_corpus(page, pytestconfig):
    paths = sorted(ROOT.glob("tests/reports/*/report.txt"))[:: 1 if pytestconfig.getoption("--web") == "all" else 40]
    texts = [path.read_bytes() for path in paths]
    with ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda text: gpuvet("explain", "--format", "json", input=text, text=False), texts)
        answers = page.evaluate(ASK_WORKER, [[["", text.decode()] for text in texts], {}])
    assert len(answers) > 30
    compared = zip(paths, answers, results, strict=True)
    assert [path.parent.name for path, answer, result in compared if answer.encode() != result.stdout] == []


def test_a_pasted_error_gets_marked_lines_a_broken_joint_and_a_fix_to_copy(page):
    text = f"torch 2.5.1+cu124\nGPU 0: NVIDIA GeForce RTX 5090\nDriver Version: 580.65.06\nloading data\n{ERROR}"
    page.fill("#text", text)
    expect_verdict(page, "broken")
    report = gpuvet_json("explain", input=text)
    marked = page.locator("mark").all_inner_texts()
    assert ERROR in marked
    assert "loading data" not in marked
    expect(page.locator(".stack .marked .link")).to_contain_text(report["findings"][0]["code"])
    assert copied(page, "Copy") == report["findings"][0]["fixes"][0]["command"]
    assert json.loads(copied(page, "Copy as JSON")) == report
    page.fill("#text", "")
    expect(page.locator("#answer")).to_be_empty()


def test_the_examples_work_by_keyboard(page):
    page.focus("#text")
    for verdict, subject in [("broken", "5090"), ("broken", "535"), ("ok", "MXNet"), ("broken", "V100")]:
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#answer")).to_contain_text(subject)
        expect_verdict(page, verdict)


def test_pasted_markup_stays_text_and_secrets_are_masked(page):
    markup, token = "</td><img src=x onerror=alert(1)><script>alert(1)</script>", "hf_" + "aB3dE6gH9" * 4
    page.fill("#text", f"{markup}\n{ERROR} {markup} {token}")
    expect(page.locator("mark")).to_have_text(f"{ERROR} {markup} ****")
    assert token not in page.inner_html("#answer")
    assert page.locator("main img, #answer script").count() == 0
    page.goto(f"install.html#gpu={markup}")
    expect(page.locator("#status")).to_contain_text(markup)
    assert page.locator("main img").count() == 0


def test_a_paste_of_50_megabytes_is_read_apart_from_the_page(page):
    line, count = "2025-03-01 12:00:00 INFO step 12 loss=0.123456 ok\n", 1_000_000
    assert page.locator("#text").evaluate(PASTE, [line, count, ERROR]) == [0, "true"]
    expect(page.locator("tr:has(mark) th")).to_have_text(str(count + 1))


def test_a_dropped_snapshot_is_judged_as_the_program_does(page):
    path = ROOT / "tests/fixtures/h200/snapshot.json"
    drop(page, {"stack.txt": path.read_bytes()})
    assert json.loads(copied(page, "Copy as JSON")) == gpuvet_json("check", path)


@pytest.mark.parametrize("name", ["uv/uv.lock", "pixi/pixi.lock", "docker/Dockerfile"])
def test_a_project_is_judged_once_its_machine_is_named(page, name):
    page.set_input_files("#files", PROJECTS / name)
    expect(page.locator("#status")).to_contain_text("fill in the GPU and the driver")
    name_machine(page, "RTX 5090", "580")
    expect_verdict(page, "broken")
    expect(page.locator("mark").first).to_contain_text(re.compile("torch"))
    expected = gpuvet_json("check", PROJECTS / name, "--gpu", "RTX 5090", "--driver", "580")
    assert json.loads(copied(page, "Copy as JSON"))["summary"] == expected["summary"]


def test_a_pasted_file_gets_the_answer_of_the_dropped_one(page):
    files = [(path.name.replace("-linux-64", ""), path.read_text()) for path in sorted(PROJECTS.glob("*/*"))]
    files += [
        ("snapshot.json", (ROOT / "tests/fixtures/h200/snapshot.json").read_text()),
        ("requirements.txt", "torch==2.5.1\r\nPillow\r\nnumpy >= 1.26  # for images\r\n"),
        ("requirements.txt", "--extra-index-url https://download.pytorch.org/whl/cpu\n-e .\ntorch==2.5.1+cpu\n"),
        ("requirements.txt", "torch\ntorchvision\n"),
        ("environment.yml", "name: a\nchannels: [pytorch]\ndependencies:\n  - pytorch=2.5.1\n"),
        ("pyproject.toml", '[project]\nname = "a"\ndependencies = ["torch==2.5.1"]\n'),
        ("Dockerfile", "# syntax=docker/dockerfile:1\nARG V=3.12\nfrom python:$V\nrun pip install torch==2.5.1\n"),
    ]
    machine = {"gpu": "RTX 5090", "driver": "580"}
    pasted = page.evaluate(ASK_WORKER, [[["", text] for _, text in files], machine])
    dropped = page.evaluate(ASK_WORKER, [files, machine])
    assert [each for each in dropped if '"verdict"' not in each] == []
    assert list(map(json.loads, pasted)) == list(map(json.loads, dropped))


def test_a_file_with_an_error_around_it_is_a_report(page):
    freeze = "numpy==1.26.4\ntorch==2.5.1+cu124\n"
    texts = [
        f"{freeze}{ERROR}",
        f"{ERROR}\n{freeze}",
        f"$ pip freeze\n{freeze}GPU: RTX 5090",
        f"{freeze}CUDNN_STATUS_NOT_INITIALIZED",
        "cudaErrorInsufficientDriver",
        f"FROM python:3.12\nRUN pip install torch==2.5.1\n\n{ERROR}",
        f"from torch import nn\n{ERROR}",
        f"dependencies:\n  - pytorch=2.5.1\n{ERROR}",
    ]
    answers = page.evaluate(ASK_WORKER, [[["", text] for text in texts], {}])
    assert list(map(json.loads, answers)) == [gpuvet_json("explain", input=text) for text in texts]


def test_the_headline_does_not_say_that_a_build_without_code_runs(page):
    page.fill("#text", "$ pip freeze\ntorch==2.5.1\nGPU 0: NVIDIA GeForce RTX 5090\nDriver Version: 580.65.06")
    expect(page.locator("#answer")).to_contain_text("has no code for the GeForce RTX 5090")
    expect(page.locator("#answer h2")).to_have_text("degraded: PyTorch 2.5.1 may fail, or run at a cost")


def test_messages_name_fields_and_the_fields_work(page):
    name_machine(page, "v100", "new")
    page.fill("#text", "ARG BASE\nFROM $BASE\nRUN pip install torch==2.11.0\n")
    expect(page.locator("#status")).to_contain_text("The Driver field takes a driver's version")
    page.fill("[name=driver]", "580")
    expect(page.locator("#answer")).to_contain_text("name it with the Build arguments field")
    expect(page.locator(".stack")).to_contain_text("from the GPU field")
    page.click("summary")
    page.get_by_label("Build arguments").fill("BASE=python:3.12-slim")
    expect(page.locator("#answer")).not_to_contain_text("Build arguments")
    expect(page.get_by_role("cell", name="Dockerfile, line 3", exact=True)).to_be_visible()
    page.fill("#text", "torch==2.5.1")
    for label, message in [
        ("Extras", "The Extras field and the Groups field are for a project"),
        ("Groups", "The Extras field and the Groups field are for a project"),
        ("Stage", "The Stage field is for a pixi lock"),
        ("Python", "The Python field takes a version"),
    ]:
        page.get_by_label(label, exact=True).fill("other")
        expect(page.locator("#status")).to_contain_text(message)
        page.get_by_label(label, exact=True).fill("")
        expect(page.locator("#status.spoken")).to_be_attached()


def test_the_advice_names_fields_too(page):
    page.goto("install.html#gpu=RTX 5090&driver=535")
    expect(page.locator("#answer")).to_contain_text("535 (the Driver field)")


def test_a_finding_offers_each_command_once(page):
    page.get_by_role("button", name="A harmless warning").click()
    expect(page.locator("pre")).to_have_text(["export MXNET_CUDNN_LIB_CHECKING=0"])


def test_it_calls_no_library_missing_that_it_cannot_see(page):
    name_machine(page, "a100", "580")
    drop(page, {"requirements.txt": b"onnxruntime-gpu==1.20.1\n"})
    expect_verdict(page, "unknown")


def test_files_that_it_cannot_read_get_a_reason(page):
    name_machine(page, "a100", "580")
    for name, content, reason in [
        ("a.whl", b"PK\3\4", "only text"),
        ("uv.lock", b"[[", "uv.lock"),
        ("a", b"", "empty"),
    ]:
        drop(page, {name: content})
        expect(page.locator("#status.error")).to_contain_text(re.compile(reason, re.I))
    drop(page, {"powershell.log": ERROR.encode("utf-16")})
    expect(page.locator("mark")).to_have_text(ERROR)


def test_the_choice_is_in_the_address_and_gets_the_programs_advice(page):
    page.goto("install.html")
    name_machine(page, "a100", "580")
    page.fill("[name=packages]", "torch >= 2.4, <2.10 numpy")
    page.wait_for_url(re.compile("numpy"))
    page.reload()
    expected = gpuvet_json("advise", "torch>=2.4,<2.10", "numpy", "--python", "3.12", *A100)
    assert json.loads(copied(page, "Copy as JSON")) == expected
    assert page.locator("pre").all_inner_texts() == expected["commands"]


def test_an_unknown_system_in_the_address_is_refused(page):
    page.goto("install.html#gpu=a100&driver=580&packages=torch&system=windows")
    expect(page.locator("main")).to_contain_text("not 'windows'")


def test_the_grid_agrees_with_the_program(page):
    page.goto("install.html#gpu=v100&driver=535&packages=torch&python=3.12")
    expect(page.locator(".releases")).to_be_visible()
    cells = page.locator("td[title]").evaluate_all("(all) => all.map((each) => [each.title, each.className])")[:30]
    assert {"ok", "broken"} <= {verdict for _, verdict in cells}
    for title, verdict in cells:
        release, major, minor = re.fullmatch(r"PyTorch (\S+) for CUDA (\d+)\.(\d+)", title).groups()
        machine = ("--gpu", "v100", "--driver", "535", "--python", "3.12")
        assert gpuvet_json("advise", f"torch=={release}+cu{major}{minor}", *machine)["verdict"] == verdict, title


def test_every_code_has_a_page_with_an_example(page):
    page.get_by_role("link", name="Findings").click()
    codes = [row["code"] for row in tomllib.loads((ROOT / "data/codes.toml").read_text())["help"]]
    expect(page.locator("dt a")).to_have_count(len(codes))
    assert [code for code in codes if "<h2>Example" not in (SITE / f"codes/{code}.html").read_text()] == []
    page.get_by_role("link", name="driver-too-old").click()
    expect(page.locator(".answer")).to_contain_text("error [driver-too-old]")


@pytest.mark.parametrize("path", ["index.html", "install.html", "codes/index.html", "codes/driver-too-old.html"])
def test_it_fits_a_phone_and_follows_dark_mode(page, path):
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.goto(path)
    if path == "index.html":
        page.get_by_role("button", name="A new GPU").click()
    if "/" not in path:
        expect(page.locator("#answer h2")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(23, 25, 28)")


def test_a_dockerfile_of_any_name_is_the_main_file_among_several(page):
    name_machine(page, "v100", "580")
    dockerfile = b"FROM python:3.12\nCOPY requirements.txt .\nRUN pip install -r requirements.txt torch==2.11.0\n"
    drop(page, {"requirements.txt": b"numpy\n", "gpu.Dockerfile": dockerfile})
    expect_verdict(page, "broken")
    drop(page, {"Dockerfile": dockerfile, "gpu.Dockerfile": dockerfile})
    expect(page.locator("#status")).to_contain_text("one Dockerfile at a time")


def test_an_examples_machine_goes_with_its_text(page):
    page.get_by_role("button", name="A Dockerfile").click()
    expect_verdict(page, "broken")
    page.fill("#text", ERROR)
    expect(page.locator("[name=gpu]")).to_have_value("")
    expect(page.locator("#answer")).not_to_contain_text("V100")


@pytest.mark.parametrize("packages", ["torch==2.5.1+cu121", "pip+install+'torch==2.5.1%2Bcu121'"])
def test_an_address_may_be_written_by_hand(page, packages):
    page.goto(f"install.html#gpu=a100&driver=580&packages={packages}")
    expect_verdict(page, "ok")
    expected = gpuvet_json("advise", "torch==2.5.1+cu121", "--python", "3.12", *A100)
    assert page.locator("pre").all_inner_texts() == expected["commands"]
