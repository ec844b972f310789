"""Coverage-guided fuzzing of the readers: `python -m tests.robustness.fuzz spec|expression|table CORPUS [flags]`.

It needs atheris. The flags are libFuzzer's, such as `-max_total_time=60`. A crash is saved in the working folder.
"""

import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["perceptron_spec"]):
    from perceptron_spec.base.deadline import OutOfTime, time_limit
    from perceptron_spec.base.diagnostics import SpecError
    from tests.robustness import readers, samples

SEEDS = {
    "spec": samples.specs(),
    "expression": samples.EXPRESSIONS,
    "table": list(samples.TABLES.values()),
}


def main():
    program, reader, corpus, *flags = sys.argv
    Path(corpus).mkdir(exist_ok=True)
    for number, text in enumerate(SEEDS[reader]):
        Path(corpus, f"seed-{number}").write_bytes(text.encode())

    def read(data):
        with suppress(SpecError, OutOfTime), time_limit(1):
            readers.READERS[reader](data)

    atheris.Setup([program, corpus, *flags], read)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
