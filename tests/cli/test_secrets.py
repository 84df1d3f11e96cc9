"""Secrets of the usual shapes are planted in every kind of input, and sought in every format of the output."""

import json
import os
import re
import shutil
import sys

import pytest
from harness import A100, BUILD, check, gpuvet, gpuvet_json, outline, run, site, snapshot
from samples import add_package, make_wheel, shadowed_venv

# Every secret starts and ends with these letters, so that a part of one is found too.
TRACE = re.compile("Zq7|qZ8", re.IGNORECASE)
WORD = "Zq7xxxxx1234xxxxxqZ8"
TOKENS = [
    *(prefix + WORD for prefix in ["hf_", "ghp_", "github_pat_", "glpat-", "sk-", "sk-ant-api03-", "sk-proj-"]),
    *(prefix + WORD for prefix in ["pypi-AgE", "nvapi-", "xoxb-", "npm_", "AIzaSyxxxxxxxxxxx", "eyJhbGciOi.eyJzdWIi."]),
    "AKIAZQ7XXXXXXXXXXQZ8",
]
URLS = [
    f"https://alice:{WORD}@pypi.example.com/simple",
    "https://alice@corp.example:Zq7@x#y%21qZ8@pypi.example.com/simple",
    "https://alice:Zq7/qZ8@pypi.example.com/simple",
    f"git+https://{WORD}@git.example.com/x.git@main",
    f"https://{WORD}:x-oauth-basic@git.example.com/x.git",
    f"redis://:{WORD}@cache.example.com:6379",
    f"https://conda.example.com/t/{WORD}/channel",
    f"https://files.example.com/x.whl?X-Amz-Signature={WORD}&x=1",
    f"https://files.example.com/x.whl?a=1&access_token={WORD}",
]
STATEMENTS = [
    *(f"{name}={WORD}" for name in ["HF_TOKEN", "export WANDB_API_KEY", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD"]),
    *(f"{name}={WORD}" for name in ["DB_PASS", "--api-key", "//registry.example.com/:_authToken"]),
    *(f"{name}={WORD}" for name in ["HF_TOKEN_READ", "SECRET_KEY_BASE", "GH_PAT", "SLURM_JWT", "DB_PW", "MY_KEY"]),
    f"Command '['python', 'train.py', '--hf_token', '{WORD}']' failed",
    f"os.environ.setdefault('WANDB_API_KEY', '{WORD}')",
    f'token: str = "{WORD}"',
    f'auth=("bob", "{WORD}")',
    f'{{"name": "HF_TOKEN", "value": "{WORD}"}}',
    f"| HF_TOKEN | {WORD} |",
    f"hub_token ....... {WORD}",
    f'password => "{WORD}"',
    f"echo {WORD} | docker login --password-stdin",
    f"aws configure set aws_secret_access_key {WORD}",
    f"poetry config http-basic.corp bob {WORD}",
    f"%env HF_TOKEN {WORD}",
    rf"https:\/\/bob:{WORD}@example.com",
    f"https%3A%2F%2Fbob%3A{WORD}%40example.com",
    "password = 'Zq7 and qZ8'",
    f'login(token="{WORD}")',
    f'os.environ["OPENAI_API_KEY"] = "{WORD}"',
    f'{{"api_key": "{WORD}"}}',
    f"password: {WORD}",
    f"**Token**: `{WORD}`",
    f"huggingface-cli login --token {WORD}",
    f"docker login -u me -p {WORD} registry.example.com",
    f"wandb login {WORD}",
    f"curl -u alice:{WORD} example.com",
    f"-H 'Authorization: Bearer {WORD}'",
    f"Authorization: Basic {WORD}==",
    f"ENV HUB_TOKEN {WORD}",
    f"machine example.com login alice password {WORD}",
    f"<password>{WORD}</password>",
    f"https_proxy=alice:{WORD}@proxy.example.com:3128",
    f"-----BEGIN RSA PRIVATE KEY-----\\n{WORD}\\n-----END RSA PRIVATE KEY-----",
]
SECRETS = TOKENS + URLS + STATEMENTS
PLAIN, REPORTS = ["text", "json"], ["text", "json", "markdown", "html"]
T4 = ("--gpu", "t4", "--driver", "580")
TORCH = "torch==2.5.1+cu124"


def shown(*arguments, formats=PLAIN, **options):
    """All that a command prints in these formats, which holds no secret."""
    results = [gpuvet(*arguments, "--format", each, **options) for each in formats]
    text = "".join(result.stdout + result.stderr for result in results)
    assert not TRACE.search(text), next(line for line in text.splitlines() if TRACE.search(line))
    return text


@pytest.mark.parametrize("secret", SECRETS)
def test_pasted_text(secret):
    error = "RuntimeError: CUDA error: no kernel image is available for execution on the device"
    text = f"{secret} pip install {TORCH}\nGPU: RTX 5090, driver 570.86 {secret}\n{error} {secret}\n"
    assert "****" in shown("explain", input=text, formats=REPORTS)


def test_the_results_of_the_library():
    code = (
        "import ctypes as c, sys; lib = c.CDLL(sys.argv[1]); text = sys.stdin.buffer.read()\n"
        "lib.gpuvet_explain.restype = lib.gpuvet_check_target.restype = c.c_void_p\n"
        "lib.gpuvet_result_json.restype = lib.gpuvet_result_message.restype = c.c_char_p\n"
        "for result in lib.gpuvet_explain(text, c.c_size_t(len(text))), lib.gpuvet_check_target(text, None, None):\n"
        "    print(lib.gpuvet_result_json(c.c_void_p(result)), lib.gpuvet_result_message(c.c_void_p(result)))"
    )
    text = f"{TOKENS[0]} {URLS[0]} {TORCH}\nGPU: RTX 5090, driver 570.86"
    result = run([sys.executable, "-c", code, BUILD / "libgpuvet.so"], input=text)
    assert ["****" in line for line in result.stdout.splitlines()] == [True, True], result.stderr
    assert not TRACE.search(result.stdout)


def test_a_long_line_is_not_cut_inside_a_secret_or_a_home_folder():
    for gap in range(0, 190, 4):
        side = f"https://alice:{WORD}@example.com /home/Zq7qZ8/x"
        text = f"{'a ' * 100}{side} {'b' * gap} {TORCH} {'b' * gap} {side} {'c ' * 100}\nGPU: RTX 5090, driver 570.86"
        assert TORCH in shown("explain", input=text, formats=["markdown"])


def test_a_secret_is_masked_where_it_stands_alone_too():
    line = f"CUDA error: no kernel image is available for execution on the device (key {WORD} was refused)"
    assert "key **** was" in shown("explain", input=f"WANDB_API_KEY={WORD}\n{line}")
    assert "key **** was" in shown("explain", input=line, env={"WANDB_API_KEY": WORD})


@pytest.mark.parametrize(
    "text",
    [
        "tokenizers==0.19.1 tiktoken=0.7.0 max_tokens=512 TOKENIZERS_PARALLELISM=false use_auth_token=True",
        "next token: CUDNN_STATUS_EXECUTION_FAILED in the backward pass: hf_hub_download sorted(key=len)",
        "https://forums.example.com/t/nccl-hangs-on-t4/12345 pad_token='<pad>' token = self.get_token()",
        "tiktoken tiktoken-0.7.0-cp311-cp311-manylinux2014_x86_64.whl HF_TOKEN_PATH=/srv/0123456789abcdef/token",
        "git+ssh://git@example.com/x.git@v1 http://localhost:8080/x.git@v1 HF_TOKEN=$HF_TOKEN torch.jit.task-runner",
    ],
)
def test_what_only_looks_like_a_secret_stays(text):
    assert text in shown("explain", input=f"{text} {TORCH}\nGPU: RTX 5090, driver 570.86")


@pytest.mark.parametrize("secret", SECRETS)
def test_arguments_and_requirement_files(tmp_path, secret):
    for arguments in (["check", secret], ["check", "--gpu", secret], ["help", "x", "y", *secret.split()]):
        assert "gpuvet: " in shown(*arguments, formats=["text"])
    files = {
        "requirements.txt": f"--index-url {secret}/whl/cu118\ntorch==2.10.0\n-e {secret}\nmine @ {secret}\n",
        "broken.txt": f"{'x ' * 25}{secret}\n",
        "pyproject.toml": f"[project]\ndependencies = ['torch', {json.dumps('mine @ ' + secret)}]\n",
        "environment.yml": f"dependencies: [pytorch, {{pip: [{json.dumps('-e ' + secret)}]}}]\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text.replace("**", "").replace("`", ""))
        assert shown("advise", "-r", tmp_path / name, *T4, "--python", "3.11")


def words_of(command, folder, env=None):
    """The arguments that a shell gives the last program of `command`."""
    result = run(["sh", "-c", "printf '%s\\n' " + command.split(" && ")[-1]], env=env, cwd=folder)
    assert result.stderr == ""
    return result.stdout.splitlines()


@pytest.mark.parametrize("url", URLS[:2] + URLS[6:7])
def test_a_command_reads_a_channels_secret_from_the_users_file(tmp_path, url):
    file = tmp_path / "it's my environment.yml"
    file.write_text(f"name: x\ndependencies:\n  - pytorch\n  - '{url}::mine=1.0'\n")
    arguments = ["advise", "-r", file, *T4, "--python", "3.11", "--platform", "linux-x86_64"]
    shown(*arguments)
    command = gpuvet_json(*arguments)["commands"][0]
    assert command in gpuvet(*arguments).stdout
    assert f"{url}::mine=1.0" in words_of(command, tmp_path)


@pytest.fixture
def venv(tmp_path):
    return shadowed_venv(tmp_path)


def everything_about(venv, *options, **more):
    text = shown("check", venv, *T4, *options, formats=[*REPORTS, "sarif"], **more)
    text += shown("matrix", venv, *T4, *options, formats=["text", "json", "csv", "html", "sarif"], **more)
    text += shown("snapshot", venv, *T4, *options, formats=["json"], **more)
    for command in (["fix", venv], ["why", "cudnn", venv]):
        text += shown(*command, *T4, *options, **more)
    return text


@pytest.mark.parametrize("secret", [TOKENS[0], URLS[0], f"token={WORD}"], ids=["token", "url", "assignment"])
def test_variables(venv, tmp_path, secret):
    value = f"/opt/{secret}/lib:{tmp_path / 'old'}"
    env = {"LD_LIBRARY_PATH": value, "PIP_INDEX_URL": URLS[0], "HF_TOKEN": TOKENS[0]}
    assert "****" in everything_about(venv, env=env)
    assert "****" in everything_about(venv, "--env", f"LD_LIBRARY_PATH={value}", "--env", f"LD_PRELOAD={value}")
    assert "****" in shown("diff", venv, snapshot(tmp_path / "plain.json", venv, *T4), *T4, env=env)
    result = gpuvet("run", *T4, "--", venv / "bin/python", "-c", "pass", secret, env=env)
    assert "for this run" in result.stderr and not TRACE.search(result.stderr)

    command = check(venv, *T4, env={"LD_LIBRARY_PATH": value}).command_of("library-shadowed")
    result = run(["sh", "-c", command + ' && echo "$LD_LIBRARY_PATH"'], env={"LD_LIBRARY_PATH": value})
    assert result.stdout == f"/opt/{secret}/lib\n"


def test_a_harmless_key_masks_no_path(venv):
    assert "****" not in everything_about(venv, env={"CACHE_KEY": site(venv).parent.name})


def test_folders_and_metadata(venv, tmp_path):
    venv = venv.rename(tmp_path / TOKENS[1])
    add_package(venv, "mine", "1.0", requires=[f"torch @ {URLS[0]}", f"numpy<2; extra == '{TOKENS[0]}'"])
    env = {"LD_LIBRARY_PATH": tmp_path / "old"}
    assert "****" in everything_about(venv, env=env)
    assert "****" in shown("inspect", site(venv) / "toy/core.so", venv / "absent")
    assert "****" in shown("fix", venv, "--apply", "--yes", *T4, env=env) + shown("fix", venv, "--undo")


def test_an_image_and_a_stored_snapshot(venv, tmp_path):
    stored = snapshot(tmp_path / "stored.json", venv, *T4, env={"LD_PRELOAD": "/opt/PLACE/lib.so"})
    stored.write_text(stored.read_text().replace("PLACE", URLS[0]))
    assert "****" in everything_about(stored)
    image = tmp_path / "image"
    shutil.copytree(venv, image / "opt/venv", symlinks=True)
    (image / ".singularity.d/env").mkdir(parents=True)
    script = f"export HF_TOKEN={WORD}\nexport LD_PRELOAD=/opt/{WORD}/x.so\nexport X=$(curl {URLS[0]})\n"
    (image / ".singularity.d/env/90-environment.sh").write_text(script)
    assert "****" in everything_about("/opt/venv", "--root", image)


def test_a_wheel(tmp_path):
    wheel = make_wheel(tmp_path, ["libcudart.so.12"], [f"nvidia-cuda-runtime-cu12 @ {URLS[0]}"], f"/build/{TOKENS[1]}")
    assert "****" in shown("audit", wheel) + shown("inspect", wheel)
    assert "****" in shown("bundle", wheel, "-o", tmp_path / "out", env={"PATH": os.environ["PATH"]})


def test_a_command_reads_a_catalogs_secret_from_that_file(venv, tmp_path):
    folder = tmp_path / "home/alice/site"
    folder.mkdir(parents=True)
    (folder / "rows.toml").write_text(
        f'[[known_issue]]\nid = "x"\nwhen = {{ cudnn = "7" }}\nsummary = "see {URLS[7]}"\nsource = "t"\n'
        f'certainty = "confirmed"\nfixes = [{{ summary = "ours", command = "pip install -i {URLS[0]} toy" }}]\n'
        f'[sources]\nt = "{URLS[8]}"\n'
    )
    option = ("--catalog", folder)
    assert "****" in everything_about(venv, *option)
    command = check(venv, *T4, *option).command_of("known-issue")
    assert words_of(command, tmp_path) == ["pip", "install", "-i", URLS[0], "toy"]
    env = {"USER": "alice"}
    (posted,) = commands_in(gpuvet("check", venv, *T4, *option, "--format", "markdown", env=env).stdout)
    assert "home/alice" not in posted and words_of(posted, tmp_path, env) == words_of(command, tmp_path)
    (folder / "rows.toml").write_text(f'[[known_issue]]\nid = "{URLS[0]}"\n"{TOKENS[0]}" = 1\n')
    assert "rows.toml" in shown("check", venv, *option)


# Home folders


def commands_in(markdown):
    return re.findall(r"(?m)^```sh\n(.*)\n```$", markdown)


@pytest.mark.parametrize(
    "line",
    [
        "/home/alice/venv/bin/pip in /scratch/alice/run:",
        "/mnt/c/Users/Alice Smith/venv/bin/pip",
        r"C:\Users\Alice Smith\AppData\pip.exe",
        r"'C:\\Users\\alice van smith\\pip.exe'",
        "/Users/Alice O'Smith/pip",
        "/nfs/home/a/alice.smith/pip",
        "/home/users/alice/pip /tmp/torchinductor_alice",
        "/home/CORP/alice/pip",
        "/home/lab/a/alice/pip",
        "/u/alice/pip",
        "/afs/example.org/user/a/alice/pip",
        "~alice/pip",
        "(base) alice@node1:~/work$ pip",
        r"PS C:\Users\Alice Smith> pip",
    ],
)
def test_a_reply_to_post_names_no_home_folder(line):
    text = f"{line} install {TORCH}\nGPU: RTX 5090, driver 570.86"
    reply = shown("explain", input=text, formats=["markdown", "html"])
    assert f"install {TORCH}" in reply and not re.search("(?i)alice|smith", reply)
    assert line in gpuvet("explain", input=text).stdout


def test_a_common_name_is_hidden_only_as_a_home():
    line = "/home/conda/build /opt/conda/lib /home/dev/x /dev/nvidia0"
    reply = shown("explain", input=f"{line} {TORCH}\nGPU: RTX 5090, driver 570.86", formats=["markdown"])
    assert re.search(r"/home/USER\d*/build /opt/conda/lib /home/USER\d*/x /dev/nvidia0", reply), reply


@pytest.mark.parametrize(("name", "is_own"), [("alice", True), ("Alice O'Smith", True), ("alice", False)])
def test_a_command_to_post_hides_the_home_folder_and_still_works(tmp_path, name, is_own):
    home = tmp_path / "home" / name
    venv = shadowed_venv(home)
    env = {"HOME": home} if is_own else {"HOME": tmp_path / "home/bob", "VIRTUAL_ENV": venv}
    env["LD_LIBRARY_PATH"] = f"{home}/lib:{home}/old"

    def posted_command():
        assert not re.search("(?i)alice|smith", shown("check", venv, *T4, env=env, formats=["markdown", "html"]))
        return commands_in(gpuvet("check", venv, *T4, "--format", "markdown", env=env).stdout)[0]

    assert run(["sh", "-c", posted_command() + ' && echo "$LD_LIBRARY_PATH"'], env=env).stdout == f"{home}/lib\n"
    del env["LD_LIBRARY_PATH"]
    (site(venv) / "nvidia/cudnn/lib/libcudnn.so.7").unlink()
    assert words_of(posted_command(), tmp_path, env)[0] == str(venv / "bin/python3")


@pytest.mark.parametrize("name", ["Alice Smith", "alice smith", "Smith, Alice", "Alice O'Smith", "Alice van der Smith"])
@pytest.mark.parametrize("rest", ["/lib", "/lib:/opt/lib"])
def test_a_snapshot_replaces_the_whole_name_of_a_home_folder(name, rest):
    variables = gpuvet_json("snapshot", "/bin/true", "--env", f"LD_LIBRARY_PATH=/mnt/c/Users/{name}{rest}")
    assert re.fullmatch(rf"LD_LIBRARY_PATH=/mnt/c/Users/USER\d*{rest}", variables["target"]["variables"][0])


@pytest.mark.parametrize("home", ["/home/CORP/alice", "/home/lab/a/alice", "/u/alice"])
def test_a_snapshot_knows_the_homes_of_clusters(home):
    assert "alice" not in gpuvet("snapshot", "/bin/true", "--env", f"LD_LIBRARY_PATH={home}/lib").stdout


def test_a_snapshot_of_such_a_home_replays_as_the_live_check_went(tmp_path):
    home = tmp_path / "Users/Alice Smith"
    venv = shadowed_venv(home)
    for env in ({"LD_LIBRARY_PATH": f"{home}/old:{home}"}, {"LD_PRELOAD": home / "old/libcudnn.so.7"}):
        stored = snapshot(tmp_path / "stored.json", venv, *A100, env=env)
        assert not re.search("Alice|Smith", stored.read_text())
        assert outline(check(stored)) == outline(check(venv, *A100, env=env))
