"""Whatever is done to a valid file, the answer is a verdict or a placed error, and never a failure of pspec's own."""

import json
from collections import Counter
from random import Random

import pytest

from perceptron_spec.runner.check import CheckOptions, check_file
from perceptron_spec.runner.reports import whole_text
from tests.robustness import samples
from tests.robustness.mutation import mutated

OPTIONS = CheckOptions(timeout=1)
SEEDS = [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 5))]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, text):
    with open(name, "w", encoding="utf-8", newline="") as stream:
        stream.write(text)


def status_of(path, options, text):
    result = check_file(path, options)
    assert result.exit_code != 70, f"{result.summary}\n{text!r}"
    assert result.ok or result.diagnostics or result.counterexamples, text
    assert all(found.code and found.line >= 1 and found.column >= 1 for found in result.diagnostics), text
    assert json.loads(json.dumps(result.to_json()))["status"] in whole_text(result)
    return result.status


def table_routes(name):
    """A table is read as a spec's own, and as a reference."""
    save("own.yaml", f"{samples.ADDER}truth_table: {{file: {name}}}\n")
    return [("own.yaml", OPTIONS), ("own.yaml", OPTIONS._replace(against=name))]


def test_the_samples_are_right_to_begin_with():
    for text in set(samples.specs()):
        save("spec.yaml", text)
        assert status_of("spec.yaml", OPTIONS._replace(timeout=60), text) == "verified", text
    for name, text in samples.TABLES.items():
        save(name, text)
        for path, options in table_routes(name):
            assert status_of(path, options._replace(timeout=60), text) == "verified", name


@pytest.mark.parametrize("seed", SEEDS)
def test_mutated_specs(seed):
    random, originals, seen = Random(seed), samples.specs(), Counter()
    for _ in range(1500):
        save("spec.yaml", text := mutated(random.choice(originals), random))
        seen[status_of("spec.yaml", OPTIONS, text)] += 1
    assert min(seen["verified"], seen["refuted"], seen["invalid"]) >= 25, seen


@pytest.mark.parametrize("seed", SEEDS)
def test_mutated_tables(seed):
    random, seen = Random(seed), Counter()
    for name, original in samples.TABLES.items():
        routes = table_routes(name)
        for _ in range(150):
            save(name, text := mutated(original, random))
            seen[status_of(*random.choice(routes), text)] += 1
    assert min(seen["verified"], seen["refuted"], seen["invalid"]) >= 10, seen


@pytest.mark.parametrize("seed", SEEDS)
def test_mutated_submissions_and_references(seed):
    random, originals, seen = Random(seed), samples.specs(), Counter()
    for _ in range(800):
        texts = [original := random.choice(originals), mutated(original, random)]
        random.shuffle(texts)
        save("submission.yaml", texts[0])
        save("reference.yaml", texts[1])
        options = OPTIONS._replace(against="reference.yaml", match=random.choice(["name", "position"]))
        seen[status_of("submission.yaml", options, texts)] += 1
    assert min(seen["verified"], seen["refuted"], seen["invalid"]) >= 10, seen
