"""Starting up, and loading."""

import json
import sys

import jsonschema
import yaml

import perceptron_spec as ps
from benchmarks.measure import PSPEC, Comparison, measured, measured_process
from benchmarks.networks import dense, written_units
from perceptron_spec.base.files import LIBRARY, SCHEMA_FILE
from perceptron_spec.base.numbers import parse_number
from perceptron_spec.loader.dump import to_yaml


def startup():
    for name in ("xor", "full_adder"):
        pairs = [
            (
                measured_process([PSPEC, "verify", LIBRARY / f"{name}.yaml"]),
                measured_process([sys.executable, "-c", "import numpy, yaml, jsonschema, click"]),
            )
            for _ in range(20)
        ]
        ours, peer = (min(side, key=lambda run: run.seconds) for side in zip(*pairs, strict=True))
        assert ours.result[0] == 0
        yield Comparison(f"pspec verify specs/{name}.yaml", ours, peer)


def written_weights(sizes, weights):
    spec, _ = dense(sizes, "relu", weights=weights)
    for unit in spec["units"].values():
        unit.update({key: unit[key].tolist() for key in ("weights_by_input", "bias")})
    return to_yaml(spec)


def loading():
    validator = jsonschema.Draft202012Validator(json.loads(SCHEMA_FILE.read_bytes()))
    cases = {
        "10,000 written units": written_units(10_000),
        "30,000 written units": written_units(30_000, inputs=500, seed=1),
        "100,000 weights of 8 places, 784-128-10": written_weights((784, 128, 10), "trained"),
        "100,000 integer weights, 200-300-130-8": written_weights((200, 300, 130, 8), "integers"),
    }
    for case, text in cases.items():

        def load(text=text):
            parse_number.cache_clear()
            return ps.loads(text).compile()

        peer = measured(lambda text=text: validator.validate(yaml.load(text, yaml.CSafeLoader)), runs=2)
        yield Comparison(case, measured(load), peer)
