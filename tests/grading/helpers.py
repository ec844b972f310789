import json

from tests.command import pspec
from tests.runner.helpers import save

HALF_ADDER_CLAIMS = "inputs: [a, b]\noutputs: [sum, carry]\nexpect: {sum: a ^ b, carry: a & b}\n"


def half_adder(inhibition=-2, threshold=1):
    """Right at its defaults. The first spoils only the sum, and the second only the carry."""
    return f"""\
inputs: [a, b]
units:
  both: {{weights: {{a: 1, b: 1}}, threshold: 1}}
  sum: {{weights: {{a: 1, b: 1, both: {inhibition}}}}}
  carry: {{weights: {{a: 1, b: 1}}, threshold: {threshold}}}
outputs: [sum, carry]
"""


def homework(reference, name="secret.yaml", points=6, more=""):
    save(f"teacher/{name}", reference)
    return save("teacher/hw.yaml", f"exercises:\n  task: {{against: {name}, points: {points}, {more}}}\n")


def marks(*options, path="teacher/hw.yaml", folder="class"):
    """The JSON of each student's mark for `task`."""
    run = pspec("grade", path, folder, "--format", "json", *options)
    assert run.exit_code in (0, 3), run.output
    return {each["student"]: each["exercises"]["task"] for each in json.loads(run.stdout)["students"]}


def mark_of(submission, reference, *options, **details):
    homework(reference, **details)
    save("class/s/task.yaml", submission)
    return marks(*options)["s"]
