import perceptron_spec as ps

AND = """inputs: [a, b]
units:
  y: {from: [a, b], weights: 1, threshold: 2.5}
outputs: [y]
truth_table: |
  a b | y
  0 - | 0
  1 0 | 0
  1 1 | 1  # the only 1
"""


def lines_of(spec):
    return [" ".join(line.split()) for line in str(spec.verify()).splitlines()]


def test_the_claim_and_the_unit_are_quoted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "and.yaml").write_bytes(b"\xef\xbb\xbf" + AND.replace("\n", "\r\n").encode())
    assert lines_of(ps.load("and.yaml"))[1:] == [
        "a=1 b=1: y is 0, expected 1",
        "claim: 1 1 | 1 # the only 1 and.yaml:9",
        "unit: y: {from: [a, b], weights: 1, threshold: 2.5} and.yaml:3",
        "y = step(1*1 + 1*1 - 2.5) = step(-0.5) = 0, as 2 <= threshold 2.5 and.yaml:3",
    ]


def test_a_file_that_cannot_be_quoted_still_gets_its_sums(tmp_path):
    (tmp_path / "wide.yaml").write_text(AND, encoding="utf-16")
    (tmp_path / "gone.yaml").write_text(AND)
    specs = [ps.load(tmp_path / "wide.yaml"), ps.load(tmp_path / "gone.yaml"), ps.loads(AND)]
    (tmp_path / "gone.yaml").unlink()
    for spec in specs:
        assert [line[:8] for line in lines_of(spec)[1:]] == ["a=1 b=1:", "y = step"]


def test_every_wrong_output_and_element_is_named():
    spec = ps.loads("""inputs: x[4]
units: {y: {from: x, weights: 1, bias: -0.5}}
outputs: {copy: x, y: y}
expect: {copy: x ^ 5, y: x == 0}""")
    lines = lines_of(spec)
    assert lines[1] == "x=0: copy is 0, expected 5 (wrong: copy[0], copy[2]); y is 0, expected 1"
    assert lines[-1] == "and 11 more wrong rows"
