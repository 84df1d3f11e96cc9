"""Lists and downloads a project's Linux wheels through the simple repository API. It never touches an sdist."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from html.parser import HTMLParser
from http.client import HTTPException
from pathlib import Path
from urllib.parse import unquote, urldefrag, urljoin, urlsplit
from urllib.request import HTTPBasicAuthHandler, HTTPPasswordMgrWithPriorAuth, Request, build_opener

from packaging.tags import Tag
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from rows import Refusal

JSON_PAGE = "application/vnd.pypi.simple.v1+json"
TIMEOUT = 180


@dataclass(frozen=True)
class Wheel:
    """A wheel as its name describes it."""

    name: str
    package: str
    version: Version
    tags: frozenset[Tag]
    sha256: str

    @staticmethod
    def at(url: str, sha256: str = "") -> "Wheel":
        name = unquote(urlsplit(url).path).rpartition("/")[2]
        package, version, _, tags = parse_wheel_filename(name)
        return Wheel(name, package, version, tags, sha256)

    @property
    def processors(self) -> set[str]:
        """The processors on which it runs with glibc and the usual CPython, which has the GIL."""
        tags = [tag for tag in self.tags if tag.interpreter.startswith(("cp3", "py3")) and not tag.abi.endswith("t")]
        if any(tag.platform == "any" for tag in tags):
            return {"x86_64", "aarch64"}
        found = (re.fullmatch(r"(?:many)?linux[\d_]*_(x86_64|aarch64|ppc64le)", tag.platform) for tag in tags)
        return {match[1] for match in found if match}


def pip(*arguments: str, index_url: str = "") -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-input", *arguments]
    environment = os.environ | ({"PIP_INDEX_URL": index_url} if index_url else {})
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def configured_url() -> str:
    """The index that pip would use."""
    stated = os.environ.get("PIP_INDEX_URL") or pip("config", "get", "global.index-url").stdout.strip()
    return stated or "https://pypi.org/simple"


class Anchors(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.links: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        values = dict(attrs)
        if tag == "a" and "data-yanked" not in values and (link := values.get("href")):
            self.links.append(link)


def links_of(page: str, content_type: str) -> Iterator[tuple[str, str]]:
    """The address and SHA-256 of each file on a project's page that is not yanked."""
    if content_type == JSON_PAGE:
        for file in json.loads(page)["files"]:
            if not file.get("yanked"):
                yield file["url"], file["hashes"].get("sha256", "")
        return
    anchors = Anchors()
    anchors.feed(page)
    for url, fragment in map(urldefrag, anchors.links):
        yield url, fragment.removeprefix("sha256=") if fragment.startswith("sha256=") else ""


class Index:
    def __init__(self, url: str, processor: str = "x86_64") -> None:
        self.processor = processor
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https"):
            raise Refusal("the address of the index must start with https:// or http://")
        self.url_with_password = url
        # A password is kept out of the address, which messages show.
        self.url = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl().rstrip("/")
        passwords = HTTPPasswordMgrWithPriorAuth()
        if parts.username:
            user, password = unquote(parts.username), unquote(parts.password or "")
            passwords.add_password(None, urljoin(self.url, "/"), user, password, is_authenticated=True)
        self.opener = build_opener(HTTPBasicAuthHandler(passwords))
        self.known: dict[str, dict[Version, list[Wheel]]] = {}

    def releases(self, package: str) -> dict[Version, list[Wheel]]:
        """The Linux wheels of each release that has one for the processor, oldest release first."""
        if package not in self.known:
            found: dict[Version, list[Wheel]] = {}
            for wheel in self.wheels(package):
                found.setdefault(wheel.version, []).append(wheel)
            usable = sorted(each for each in found if any(self.processor in wheel.processors for wheel in found[each]))
            self.known[package] = {version: found[version] for version in usable}
        return self.known[package]

    def wheels(self, package: str) -> Iterator[Wheel]:
        request = Request(f"{self.url}/{package}/", headers={"Accept": f"{JSON_PAGE}, text/html;q=0.1"})
        try:
            with self.opener.open(request, timeout=TIMEOUT) as response:
                links = list(links_of(response.read().decode(), response.headers.get_content_type()))
        except (OSError, HTTPException, ValueError, KeyError) as error:
            raise Refusal(f"cannot read {request.full_url}: {error}") from error
        for link, sha256 in links:
            try:
                wheel = Wheel.at(link, sha256)
            except InvalidWheelFilename:
                continue
            if wheel.package == package and wheel.processors:
                yield wheel

    def download(self, wheel: Wheel, folder: Path) -> Path:
        """Downloads into a folder that holds no other wheel. pip does it, with its retries, proxies and hash check."""
        tag = min((tag for tag in wheel.tags if tag.interpreter[2:3] == "3"), key=str)
        target = ["--platform", tag.platform, "--abi", tag.abi, "--python-version", tag.interpreter[2:]]
        options = ["--quiet", "--no-deps", "--no-cache-dir", "--only-binary", ":all:", "--ignore-requires-python"]
        wanted = folder / "wanted.txt"
        wanted.write_text(f"{wheel.package}==={wheel.version}" + (wheel.sha256 and f" --hash=sha256:{wheel.sha256}"))
        places = ["--requirement", str(wanted), "--dest", str(folder)]
        result = pip("download", *options, *target, *places, index_url=self.url_with_password)
        if result.returncode != 0:
            raise Refusal(f"cannot download {wheel.name}: {result.stderr.strip()}")
        return next(folder.glob("*.whl"))
