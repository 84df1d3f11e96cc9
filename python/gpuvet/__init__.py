"""Says whether a framework, CUDA, cuDNN, driver and GPU fit together. The gpuvet program does all the judging."""

import html
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Dict, Iterable, List, Mapping, NamedTuple, Optional, Union

from ._program import Error, program

__all__ = ["Error", "Finding", "Fix", "Report", "check", "explain", "program"]

_Path = Union[str, "os.PathLike[str]"]
_Names = Union[str, Iterable[str], None]


class Fix(NamedTuple):
    summary: str
    command: Optional[str]
    needs_root: bool


class Finding(NamedTuple):
    code: str
    severity: str
    certainty: str
    summary: str
    evidence: List[str]
    fixes: List[Fix]


class Report:
    """One result. `str()` gives the text report, and a notebook shows it as HTML."""

    def __init__(self, document: str, text: str, page: str) -> None:
        self.json: Dict[str, Any] = json.loads(document)
        self.verdict: str = self.json["verdict"]
        self.summary: str = self.json["summary"]
        self.findings: List[Finding] = [_finding(each) for each in self.json["findings"]]
        self.html = page
        self._text = text

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"<gpuvet.Report {self.verdict}: {self.summary}>"

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook. It cannot fit itself to the page, hence the guess.
        height = min(14 + 2 * len(self._text.splitlines()), 60)
        style = f"width: 100%; height: {height}em; border: 0; background: white; resize: vertical"
        return f'<iframe sandbox title="gpuvet report" style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'


def check(
    target: Optional[_Path] = None,
    *,
    gpu: _Names = None,
    driver: Union[str, int, None] = None,
    env: Optional[Mapping[str, Optional[str]]] = None,
    imports: _Names = None,
    build: bool = False,
    catalog: Optional[_Path] = None,
    options: _Names = None,
) -> Report:
    """`gpuvet check`, by default on the running interpreter's environment.

    `gpu` and `driver` judge for another machine. `env` judges as if these variables were set, or with None unset.
    `options` takes any others as on the command line.
    """
    variables = [name if value is None else f"{name}={value}" for name, value in (env or {}).items()]
    arguments = ["check", *_common(gpu, driver, catalog), *_each("--env", variables), *_each("--import", imports)]
    arguments += ["--build"] if build else []
    # An absolute path cannot be taken for an option.
    return _report([*arguments, *_words(options), os.path.abspath(sys.executable if target is None else target)])


def explain(
    text: Union[str, BaseException],
    *,
    gpu: _Names = None,
    driver: Union[str, int, None] = None,
    here: bool = False,
    catalog: Optional[_Path] = None,
    options: _Names = None,
) -> Report:
    """`gpuvet explain` on an error message, a log, a bug report or a caught exception.

    `here` adds this machine's GPUs and driver where the text has none.
    """
    pasted = text if isinstance(text, str) else f"{type(text).__name__}: {text}"
    return _report(["explain", *_common(gpu, driver, catalog), *(["--here"] if here else []), *_words(options)], pasted)


def _finding(fields: Dict[str, Any]) -> Finding:
    fixes = [Fix(each["summary"], each["command"], each["needs_root"]) for each in fields["fixes"]]
    return Finding(
        fields["code"], fields["severity"], fields["certainty"], fields["summary"], fields["evidence"], fixes
    )


def _each(option: str, values: _Names) -> List[str]:
    return [f"{option}={value}" for value in ([values] if isinstance(values, (str, int, float)) else values or ())]


def _words(options: _Names) -> List[str]:
    if not isinstance(options, str):
        return list(options or ())
    return shlex.split(options.replace("\\", "\\\\") if os.name == "nt" else options)


def _common(gpu: _Names, driver: Union[str, int, None], catalog: Optional[_Path]) -> List[str]:
    return [
        *_each("--gpu", gpu),
        *_each("--driver", None if driver is None else str(driver)),
        *_each("--catalog", None if catalog is None else os.fspath(catalog)),
    ]


def _report(arguments: List[str], text: str = "") -> Report:
    def output(kind: str) -> str:
        command = [program(), *arguments, "--format", kind]
        done = subprocess.run(
            command, input=text.encode(errors="replace"), stdout=subprocess.PIPE, stderr=subprocess.PIPE
        )
        if done.returncode not in (0, 1, 3):
            message = done.stderr.decode(errors="replace").strip().replace("gpuvet: ", "", 1)
            raise Error(message or f"gpuvet ended with status {done.returncode}")
        return done.stdout.decode(errors="replace")

    # All forms at once: made later they could disagree, and made in turn each would wait for a hung driver.
    with ThreadPoolExecutor(3) as pool:
        return Report(*pool.map(output, ("json", "text", "html")))
