"""Small files that ask for far more than the limits allow. Each function fills a folder and gives the spec's text."""

import io
import os
import zipfile

import numpy as np

UNIT = "{weights: {x: 1}}"


def spec(inputs="x", units=f"y: {UNIT}", outputs="y", rest="expect: {y: x}"):
    return f"inputs: {inputs}\nunits:\n  {units}\noutputs: {outputs}\n{rest}\n"


def with_bias(text):
    return spec(units=f'y: {{weights: {{x: 1}}, bias: "{text}"}}')


def expecting(text, inputs="x"):
    return spec(inputs, rest=f'expect: {{y: "{text}"}}')


def with_array(name, key=""):
    return spec(units=f"y: {{from: x, weights_by_unit: {{file: {name}{key}}}}}")


def with_table(name):
    return spec(rest=f"truth_table: {{file: {name}}}")


def array_header(shape):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return stream.getvalue()


def doubling_aliases(_):
    levels = [f"  l{level}: &l{level} [*l{level - 1}, *l{level - 1}]" for level in range(1, 50)]
    return spec(rest="\n".join(["let:", "  l0: &l0 [1, 1]", *levels, "expect: {y: x}"]))


def doubling_lets(_):
    return spec(
        rest="let:\n  v0: x + 2\n" + "".join(f"  v{n + 1}: v{n} * v{n}\n" for n in range(60)) + "expect: {y: v60}"
    )


def squaring_params(_):
    return "params:\n  p0: 3\n" + "".join(f"  p{n + 1}: p{n} * p{n}\n" for n in range(60)) + spec()


def doubling_uses(folder):
    (folder / "u0.in").write_text(spec())
    for level in range(1, 41):
        below = f"u{level - 1}.in"
        units = f"a: {{use: {below}, from: x}}\n  b: {{use: {below}, from: a}}"
        (folder / f"u{level}.in").write_text(spec(units=units, outputs="{y: b}"))
    return spec(units="a: {use: u40.in, from: x}", outputs="{y: a}")


def doubling_uses_with_new_params(folder):
    (folder / "u0.in").write_text("params: {p: 0}\n" + spec())
    for level in range(1, 41):
        use = f"use: u{level - 1}.in, from: x"
        units = f"a: {{{use}, params: {{p: 2 * p}}}}\n  b: {{{use}, params: {{p: 2 * p + 1}}}}"
        (folder / f"u{level}.in").write_text("params: {p: 0}\n" + spec(units=units, outputs="{y: b}"))
    return spec(units="a: {use: u40.in, from: x}", outputs="{y: a}")


def doubling_merges(_):
    levels = [f"l{n}: &l{n} {{a: {{<<: *l{n - 1}}}, b: {{<<: *l{n - 1}}}}}" for n in range(1, 30)]
    return spec(units="\n  ".join([f"l0: &l0 {UNIT}", *levels]))


def doubling_lists(_):
    lets = "".join(f'  v{n + 1}: "[v{n}, v{n}]"\n' for n in range(50))
    return spec(rest=f'let:\n  v0: "[x, x]"\n{lets}expect: {{y: sum(v50)}}')


def long_chain_of_uses(folder):
    (folder / "u0.in").write_text(spec())
    for level in range(1, 101):
        (folder / f"u{level}.in").write_text(spec(units=f"a: {{use: u{level - 1}.in, from: x}}", outputs="{y: a}"))
    return spec(units="a: {use: u100.in, from: x}", outputs="{y: a}")


def growing_values(_):
    units = (
        'h[0]: {weights: {x: 1}}\n  h[i+1]: {for: i in range(5000), from: "h[i]", weights: 2**8000, activation: relu}'
    )
    return spec(units=units, outputs='{y: "h[5000]"}')


def huge_yaml(_):
    return spec() + "#" * 33 * 2**20


def huge_table(folder):
    with open(folder / "t.csv", "wb") as stream:
        stream.truncate(3 * 2**30)  # Sparse, so it takes no room.
    return with_table("t.csv")


def huge_array_header(folder):
    (folder / "w.npy").write_bytes(array_header((10**6, 10**6)) + bytes(8))
    return with_array("w.npy")


def short_array(folder):
    (folder / "w.npy").write_bytes(array_header((5000, 5000)) + bytes(8))
    return with_array("w.npy")


def huge_array_in_archive(folder):
    with zipfile.ZipFile(folder / "w.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("w.npy", array_header((10**5, 10**5)) + bytes(2**20))
    return with_array("w.npz", ", key: w")


def huge_pla(folder):
    (folder / "t.pla").write_text(".i 999999999\n.o 1\n.e\n")
    return with_table("t.pla")


def huge_cell(folder):
    (folder / "t.csv").write_text("x,y\n0,0\n1,1e999999999\n")
    return with_table("t.csv")


def pipe_as_table(folder):
    os.mkfifo(folder / "t.csv")
    return with_table("t.csv")


def pipe_as_used_spec(folder):
    os.mkfifo(folder / "used.in")
    return spec(units="a: {use: used.in, from: x}", outputs="{y: a}")


def link_out_of_the_root(folder):
    (folder.parent / "outside.csv").write_text("x,y\n0,0\n1,1\n")
    (folder / "t.csv").symlink_to(folder.parent / "outside.csv")
    return with_table("t.csv")


def link_to_itself(folder):
    (folder / "t.csv").symlink_to("t.csv")
    return with_table("t.csv")


def repeated(loop, key="h[i]", body="weights: {x: 1}", inputs="x"):
    return spec(inputs, units=f'y: {UNIT}\n  "{key}": {{for: "{loop}", {body}}}')


PAST_A_LIMIT = {
    "nested-lists": "inputs: " + "[" * 100_000 + "]" * 100_000,
    "nested-mappings": "inputs: " + "{a: " * 50_000 + "1" + "}" * 50_000,
    "nested-parentheses": expecting("(" * 50_000 + "x" + ")" * 50_000),
    "nested-negations": expecting("-" * 100_000 + "x"),
    "nested-indices": expecting("x" + "[0]" * 50_000),
    "doubling-aliases": doubling_aliases,
    "doubling-merges": doubling_merges,
    "doubling-lists": doubling_lists,
    "doubling-uses-with-new-params": doubling_uses_with_new_params,
    "loops-that-grow": with_bias("sum(1 for i in range(10**6) for j in range(i))"),
    "repeat-that-grows": repeated("i in range(10**5) for j in range(i)", "h[i][j]"),
    "repeat-with-a-condition": repeated("i in range(10**7) if i >= 0"),
    "repeated-uses": repeated("i in range(10**6)", body="use: std/full_adder, from: [x, x, x]"),
    "huge-output": spec(outputs="\n  y: x for i in range(10**8)"),
    "huge-claim": expecting("sum(a * (b + i) for i in range(10**7))", "x, a[8], b[8]"),
    "doubling-lets": doubling_lets,
    "doubling-uses": doubling_uses,
    "squaring-params": squaring_params,
    "chain-of-uses": long_chain_of_uses,
    "growing-values": growing_values,
    "tower-of-powers": with_bias("9**9**9**9"),
    "huge-exponent": with_bias("1e999999999"),
    "tiny-exponent": with_bias("1e-999999999"),
    "huge-negative-power": with_bias("3**-(10**12)"),
    "huge-shift": with_bias("1 << 10**12"),
    "long-number": with_bias("9" * 1_000_000),
    "huge-shift-of-a-signal": expecting("x << 10**12"),
    "huge-power-of-a-signal": expecting("(x + 2)**10**12"),
    "shift-by-a-wide-bus": expecting("1 << a", "x, a[64]"),
    "power-by-a-wide-bus": expecting("3**a", "x, a[64]"),
    "huge-bus": spec("x, a[10**12]"),
    "huge-grid": spec("x, a[10**5][10**5]"),
    "huge-repeat": repeated("i in range(10**12)"),
    "repeat-past-the-units": repeated("i in range(3 * 10**6)"),
    "repeat-past-the-weights": repeated("i in range(10**4)", body="from: a, weights: 1", inputs="x, a[50000]"),
    "nested-repeat": repeated("i in range(10**4) for j in range(10**4)", "h[i][j]"),
    "nested-loops-that-yield-nothing": repeated("i in range(10**5) for j in range(10**5) if i < 0", "h[i][j]"),
    "huge-sum": with_bias("sum(i for i in range(10**12))"),
    "nested-sums": with_bias("sum(sum(i * j for j in range(10**5)) for i in range(10**5))"),
    "huge-sum-of-signals": expecting("sum(x * i for i in range(10**12))"),
    "huge-range-of-weights": spec(units='y: {from: x, weights: "range(10**12)"}'),
    "huge-layer": spec(units="y: {from: x, weights: learn, size: 10**12}"),
    "huge-argmax": spec("x, a[50000]", units="y: {argmax: a}"),
    "huge-yaml": huge_yaml,
    "huge-table": huge_table,
    "huge-array-header": huge_array_header,
    "huge-array-in-archive": huge_array_in_archive,
    "huge-pla": huge_pla,
    "huge-cell": huge_cell,
}
REFUSED_OTHERWISE = {
    "huge-index": (repeated("i in range(2)", "h[i * 10**12]"), "bus-gap"),
    "short-array": (short_array, "bad-array"),
    "pipe-as-table": (pipe_as_table, "not-a-file"),
    "pipe-as-used-spec": (pipe_as_used_spec, "not-a-file"),
    "link-out-of-the-root": (link_out_of_the_root, "outside-root"),
    "link-to-itself": (link_to_itself, "unreadable-file"),
}
CASES = {name: (case, "limit") for name, case in PAST_A_LIMIT.items()} | REFUSED_OTHERWISE


def write_case(name, parent):
    folder = parent / name
    folder.mkdir()
    case = CASES[name][0]
    (folder / "spec.yaml").write_text(case(folder) if callable(case) else case)
    return folder / "spec.yaml"
