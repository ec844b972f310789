"""The library as files: what editors, `pspec list` and the docs make of them."""

import json
import re
import sys

import jsonschema
import pytest
import yaml

import perceptron_spec as ps
from perceptron_spec.base.files import SCHEMA_FILE, library_file
from tests.command import pspec
from tests.needs import ROOT
from tests.specs.helpers import load, replayed, some_rows
from tests.specs.oracles import FINITE, NAMES

VALIDATOR = jsonschema.Draft202012Validator(json.loads(SCHEMA_FILE.read_text(encoding="utf-8")))


def ports_text(ports):
    return ", ".join(port.name + "".join(f"[{size}]" for size in port.shape) for port in ports)


def documented_rows():
    """The name, params, inputs, outputs, units and depth in each row of the page's tables."""
    lines = (ROOT / "docs" / "library.md").read_text(encoding="utf-8").splitlines()
    rows = [[cell.strip().replace("`", "") for cell in line.split("|")[1:7]] for line in lines if line[:4] == "| [`"]
    return [[re.fullmatch(r"\[(.+)\]\(\.\./specs/\1\.yaml\)", link)[1], *cells] for link, *cells in rows]


@pytest.mark.parametrize("name", NAMES)
def test_the_schema_accepts_it_as_an_ordinary_yaml_parser_reads_it(name):
    VALIDATOR.validate(yaml.safe_load(library_file(f"std/{name}").read_bytes()))


@pytest.mark.parametrize("name", NAMES)
def test_written_out_and_read_back_it_is_the_same_and_verifies(name, tmp_path):
    spec = load(name)
    again = ps.loads(spec.to_yaml(), root=tmp_path)
    assert again.verify().status == "verified"
    before, after = spec.definition.network, again.definition.network
    assert (after.units.size, after.depth) == (before.units.size, before.depth)
    for row in some_rows(before, most=32):
        assert replayed(after, row) == replayed(before, row)


@pytest.mark.parametrize("name", FINITE)
def test_at_its_defaults_it_is_enumerated_with_no_solver(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "pysat", None)
    result = load(name).verify()
    assert (result.status, result.method) == ("verified", "enumerate")
    assert result.rows_checked == result.rows_total <= 2**17


@pytest.mark.parametrize("name", NAMES)
def test_it_is_named_for_its_file(name):
    assert load(name).name == name.removeprefix("textbook/")


def test_the_list_gives_each_spec_a_short_line_of_its_own():
    summaries = dict(line.split(maxsplit=1) for line in pspec("list").stdout.splitlines())
    assert list(summaries) == [f"std/{name}" for name in NAMES]
    assert len(set(summaries.values())) == len(NAMES)
    assert {name: summary for name, summary in summaries.items() if len(summary) > 88} == {}


def test_the_whole_folder_verifies():
    ran = pspec("verify", ROOT / "specs")
    assert ran.exit_code == 0
    assert f"{len(NAMES)} verified" in ran.stdout


def test_the_docs_list_each_spec_once():
    assert sorted(row[0] for row in documented_rows()) == sorted(NAMES)


@pytest.mark.parametrize("row", documented_rows(), ids=lambda row: row[0])
def test_the_docs_give_its_params_ports_and_size(row):
    spec = load(row[0])
    network = spec.definition.network
    params = ", ".join(f"{name}={value}" for name, value in spec.params.items())
    ports = ports_text(network.inputs), ports_text(network.outputs)
    assert row[1:] == [params, *ports, str(network.units.size), str(network.depth)]
