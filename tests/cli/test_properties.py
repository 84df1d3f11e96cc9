"""Seeded properties of whole commands. GPUVET_ROUNDS multiplies the number of cases."""

import copy
import json
import os
import random

import pytest
from harness import EXIT, ROOT, check, gpuvet, outline

ROUNDS = int(os.environ.get("GPUVET_ROUNDS", "1"))
STORED = sorted((ROOT / "tests/fixtures/snapshots").iterdir())
ODD_VALUES = ["", "/", "..", "0", "99999999.9", "libcuda.so.1", "cudnn", "\0\n", -1, 0, 2**40, True, None, [], {}]


def places_in(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from places_in(child, (*path, key))


def at(document, path):
    for key in path:
        document = document[key]
    return document


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_an_edited_snapshot_gets_a_report_or_a_reason(tmp_path, path):
    whole, dice = json.loads(path.read_text()), random.Random(1)
    by_field = {}
    for place in places_in(whole):
        by_field.setdefault(tuple(key for key in place if isinstance(key, str)), []).append(place)
    for places in list(by_field.values()) * ROUNDS:
        document, (*parent, key) = copy.deepcopy(whole), dice.choice(places)
        if dice.random() < 0.3:
            del at(document, parent)[key]
        else:
            fitting = [each for each in ODD_VALUES if type(each) is type(at(document, parent)[key])]
            at(document, parent)[key] = dice.choice(fitting * 8 + ODD_VALUES)
        (tmp_path / "s.json").write_text(json.dumps(document))
        command = dice.choice([["check"], ["check", "--gpu", "v100"], ["fix"], ["why", "cudnn"], ["diff", path]])
        result = gpuvet(*command, tmp_path / "s.json")
        is_answered = result.returncode in EXIT.values() and result.stdout and not result.stderr
        assert is_answered or (result.returncode == 2 and "s.json" in result.stderr), (command, parent, key, result)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_the_order_of_gpus_does_not_matter(path):
    dice = random.Random(2)
    for _ in range(8 * ROUNDS):
        gpus = dice.sample(["k80", "p100", "v100", "t4", "a100", "rtx4090", "h100", "rtx5090"], dice.randint(2, 3))
        driver = ("--driver", dice.choice(["470", "535", "570", "580"]))
        results = []
        for names in (gpus, gpus[::-1]):
            verdict, findings = outline(check(path, *driver, *(f"--gpu={name}" for name in names)))
            results.append((verdict, set(findings)))
        assert results[0] == results[1], (gpus, driver)
