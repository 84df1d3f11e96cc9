"""A hook of MkDocs that ends a page with reference, from a line such as `<!-- generated: commands -->` on.

It asks the program in build/release, or in the folder that GPUVET_BUILD names.
"""

import html
import json
import os
import re
import subprocess
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
Schema = dict[str, Any]


def commands() -> Iterator[str]:
    program = Path(os.environ.get("GPUVET_BUILD", ROOT / "build/release")) / "gpuvet"
    yield subprocess.run([program, "--write-manual", "markdown"], stdout=subprocess.PIPE, text=True, check=True).stdout


def table_of(path: str, name: str) -> list[dict[str, Any]]:
    return list(tomllib.loads((ROOT / path).read_text())[name])


def prose(text: str) -> str:
    """Text for a terminal, in which only backticks are markup."""
    parts = " ".join(text.split()).split("`")
    parts[::2] = [re.sub(r"([*|])", r"\\\1", html.escape(part, quote=False)) for part in parts[::2]]
    return "`".join(parts)


def codes() -> Iterator[str]:
    rules = re.findall(r'\{"([a-z0-9-]+)", Code::(\w+)', (ROOT / "src/model/rule_table.h").read_text())
    pages = table_of("data/codes.toml", "help")
    yield "| Code | Meaning |\n|---|---|"
    for page in pages:
        yield f"| [`{page['code']}`](#{page['code']}) | {prose(page['title'])} |"
    for page in pages:
        yield f"\n### {page['code']}\n\n{prose(page['meaning'])}\n"
        if "seen_as" in page:
            yield "\n".join(["```text", *page["seen_as"], "```\n"])
        yield f"**What to do.** {prose(page['remedy'])}\n"
        if ids := [f"`{rule}`" for rule, code in rules if code.replace("_", "-") == page["code"]]:
            yield f"Rules: {', '.join(ids)}."
    yield "\n## Known issues\n\nThese rules are rows of the catalog. A report fills in the words in braces.\n"
    yield "| Rule | When | The fault | Certainty |\n|---|---|---|---|"
    for issue in table_of("data/catalog/known_issues.toml", "known_issue"):
        when = [f"{part} `{versions}`" for part, versions in issue["when"].items()]
        when += [issue["framework"]] if "framework" in issue else []
        when += [" or ".join(issue["gpus"])] if "gpus" in issue else []
        when += ["several GPUs"] if issue.get("several_gpus") else []
        yield f"| `{issue['id']}` | {', '.join(when)} | {prose(issue['summary'])} | {issue['certainty']} |"


def link_to(reference: str) -> str:
    name = reference.removeprefix("#/$defs/")
    return f"[{name}](#{name})"


def type_of(schema: Schema) -> str:
    if "$ref" in schema:
        return link_to(schema["$ref"])
    if choices := schema.get("anyOf", schema.get("oneOf")):
        return " or ".join(map(type_of, choices))
    if "enum" in schema or "const" in schema:
        return ", ".join(f"`{json.dumps(value)}`" for value in schema.get("enum", [schema.get("const")]))
    kinds = schema.get("type", "any value")
    text = kinds if isinstance(kinds, str) else " or ".join(kinds)
    if "items" in schema:
        return text.replace("array", f"list of {type_of(schema['items'])}")
    return f"{text} with the keys {type_of(schema['propertyNames'])}" if "propertyNames" in schema else text


def fields_of(schema: Schema, prefix: str = "") -> Iterator[str]:
    """A row for each field, and for those inside it, which are named as in `gpus[].name`."""
    if "items" in schema:
        yield from fields_of(schema["items"], f"{prefix}[]")
    for choice in schema.get("anyOf", []):
        yield from fields_of(choice, prefix)
    for name, field in schema.get("properties", {}).items():
        path = f"{prefix}.{name}" if prefix else name
        optional = "" if name in schema.get("required", []) else "Optional. "
        yield f"| `{path}` | {type_of(field)} | {optional}{prose(field.get('description', ''))} |"
        yield from fields_of(field, path)


def json_fields() -> Iterator[str]:
    schema = json.loads((ROOT / "docs/schema.json").read_text())
    yield f"## The fields\n\nEach output is one of these: {type_of(schema)}."
    for name, part in schema["$defs"].items():
        yield f"\n### {name}\n\n{prose(part.get('description', ''))}\n"
        if rows := list(fields_of(part)):
            yield "\n".join(["| Field | Type | Remarks |", "|---|---|---|", *rows])
        else:
            yield f"Type: {type_of(part)}."


def on_page_markdown(markdown: str, **_: object) -> str:
    parts = {"commands": commands, "codes": codes, "json": json_fields}
    return re.sub(r"(?ms)^<!-- generated: (\w+) -->$.*", lambda marker: "\n".join(parts[marker[1]]()), markdown)
