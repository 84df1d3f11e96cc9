"""Which shell a result's commands are written for. tests/unit/windows_shells_test.cc has their quoting."""

import pytest
from harness import gpuvet, gpuvet_json, make_venv

WINDOWS_LOG = r"""File "C:\Users\me\venv\Lib\site-packages\torch\nn\functional.py", line 3
UserWarning: Deterministic behavior was enabled with either `torch.use_deterministic_algorithms(True)` or
`at::Context::setDeterministicAlgorithms(true)`, but this operation is not deterministic because it uses CuBLAS and you have CUDA >= 10.2. To enable deterministic behavior in this case, you must set an environment variable before running your PyTorch application: CUBLAS_WORKSPACE_CONFIG=:4096:8
"""  # noqa: E501
FOR_WINDOWS = ["--gpu", "a100", "--driver", "580", "--platform", "windows-x86_64"]


def fix_commands(text, *options):
    findings = gpuvet_json("explain", *options, input=text)["findings"]
    return [fix["command"] for finding in findings for fix in finding["fixes"]]


@pytest.mark.parametrize(
    ("options", "command", "fence"),
    [
        ([], '$env:CUBLAS_WORKSPACE_CONFIG = ":4096:8"', "powershell"),
        (["--shell", "cmd"], 'set "CUBLAS_WORKSPACE_CONFIG=:4096:8"', "cmd"),
        (["--shell", "posix"], "export CUBLAS_WORKSPACE_CONFIG=:4096:8", "sh"),
    ],
)
def test_a_text_from_windows_gets_powershell_or_the_chosen_shell(options, command, fence):
    assert fix_commands(WINDOWS_LOG, *options) == [command]
    assert f"    {command}\n" in gpuvet("explain", *options, input=WINDOWS_LOG).stdout
    markdown = gpuvet("explain", "--format", "markdown", *options, input=WINDOWS_LOG).stdout
    assert f"```{fence}\n{command}\n```" in markdown


def test_a_command_for_linux_is_not_printed_for_powershell():
    text = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
    assert any("sudo" in command for command in fix_commands(text))
    assert "sudo" not in gpuvet("explain", "--shell", "powershell", input=text).stdout


def test_advice_for_windows_does_not_install_into_a_linux_environment(tmp_path):
    make_venv(tmp_path / "venv")
    advice = gpuvet_json("advise", "numpy>=1", *FOR_WINDOWS, env={"VIRTUAL_ENV": tmp_path / "venv"})
    assert advice["commands"] == ['python -m pip install "numpy>=1"']


def test_an_unknown_shell_is_refused():
    result = gpuvet("explain", "--shell", "fish", input="")
    assert result.returncode == 2
    assert "posix,powershell,cmd" in result.stderr
