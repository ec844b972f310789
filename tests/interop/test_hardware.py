"""Verilog and BLIF, in the real tools. Each tool is started once for the whole corpus."""

import re
import subprocess

import pytest

import perceptron_spec as ps
from perceptron_spec.interop.exporting import exported
from perceptron_spec.interop.verilog.keywords import KEYWORDS
from perceptron_spec.interop.wire_coding import wired
from tests.command import pspec
from tests.interop.corpus import NAMES, case, spec_named
from tests.needs import tool


def run(*command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def on_wires(ports, row):
    """The bits of a flat row, the first port lowest."""
    codings = [port.coding for port in ports for _ in port.signals]
    bits, start = 0, 0
    for coding, value in zip(codings, row, strict=True):
        number = int(value > 0) if coding.is_bipolar else int(value * coding.scale)
        assert coding.domain.holds(value)
        bits |= number % (1 << coding.width) << start
        start += coding.width
    return bits


def simulated(name, module, folder, most_rows):
    """A test bench that prints the outputs for each row."""
    found = case(name, most_rows)
    circuit = wired(found.network)
    (folder / f"{module}.hex").write_text("".join(f"{on_wires(circuit.inputs, row):x}\n" for row in found.rows))
    connections, widths = [], []
    for bus, ports in (("x", circuit.inputs), ("y", circuit.outputs)):
        start = 0
        for port in ports:
            width = port.coding.width * port.port.width
            connections.append(f"{bus}[{start + width - 1}:{start}]")
            start += width
        widths.append(start)
    return f"""{found.text("verilog", module)}
    module bench_{module};
      reg [{widths[0] - 1}:0] x, rows [0:{len(found.rows) - 1}];
      wire [{widths[1] - 1}:0] y;
      integer row;
      {module} tested({", ".join(connections)});
      initial begin
        $readmemh("{module}.hex", rows);
        for (row = 0; row < {len(found.rows)}; row = row + 1) begin x = rows[row]; #1 $display("{module} %h", y); end
      end
    endmodule
    """


def check_in_iverilog(names, folder, most_rows):
    benches = (simulated(name, f"m{number}", folder, most_rows) for number, name in enumerate(names))
    (folder / "all.v").write_text("".join(benches), encoding="ascii")
    assert run(tool("iverilog"), "-g2001", "-Wall", "-o", "all.vvp", "all.v", folder=folder) == ""
    printed = {f"m{number}": [] for number in range(len(names))}
    for line in run(tool("vvp"), "all.vvp", folder=folder).splitlines():
        module, value = line.split()
        printed[module].append(int(value, 16))
    for name, values in zip(names, printed.values(), strict=True):
        found = case(name, most_rows)
        outputs = wired(found.network).outputs
        assert values == [on_wires(outputs, row) for row in found.outputs], name


def test_iverilog_gives_the_table(tmp_path):
    check_in_iverilog(NAMES, tmp_path, 2**8)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_iverilog_gives_the_whole_table(name, tmp_path):
    check_in_iverilog([name], tmp_path, 2**17)


def test_abc_proves_the_blif_equal_to_what_yosys_makes_of_the_verilog(tmp_path):
    modules = []
    for number, name in enumerate(NAMES):
        definition = spec_named(name).definition._replace(name=f"m{number}")
        modules.append(exported(definition, "verilog").data)
        (tmp_path / f"m{number}.blif").write_bytes(exported(definition, "blif").data)
    (tmp_path / "all.v").write_bytes(b"".join(modules))
    script = "read_verilog all.v; opt_expr; alumacc; opt_clean; maccmap; aigmap; techmap; write_blif all.blif"
    assert run(tool("yosys"), "-q", "-p", script, folder=tmp_path) == ""
    for model in re.finditer(r"^\.model m(\d+)$.*?^\.end\n", (tmp_path / "all.blif").read_text(), re.S | re.M):
        (tmp_path / f"y{model[1]}.blif").write_text(model[0])
    checks = [f"cec -n m{number}.blif y{number}.blif" for number in range(len(NAMES))]
    # The last pair differ, to show that ABC would say so.
    checks.append(f"cec -n m{NAMES.index('std/and')}.blif y{NAMES.index('std/or')}.blif")
    (tmp_path / "all.abc").write_text("\n".join(checks) + "\n")
    printed = run(tool("berkeley-abc", "abc", "yosys-abc"), "-f", "all.abc", folder=tmp_path)
    verdicts = re.findall(r"Networks are (equivalent|NOT EQUIVALENT|undecided|UNDECIDED)", printed)
    assert verdicts == ["equivalent"] * len(NAMES) + ["NOT EQUIVALENT"], printed


def test_both_keep_the_specs_port_names(tmp_path):
    for suffix in ("v", "blif"):
        assert pspec("export", "std/ripple_adder", "--param", "n=3", "-o", tmp_path / f"add.{suffix}").exit_code == 0
    text = (tmp_path / "add.blif").read_text()
    assert ".inputs a[0] a[1] a[2] b[0] b[1] b[2] cin\n.outputs sum[0] sum[1] sum[2] cout\n" in text
    run(
        tool("yosys"),
        "-q",
        "-p",
        "read_verilog add.v; synth -noabc -top ripple_adder; write_blif y.blif",
        folder=tmp_path,
    )
    abc = tool("berkeley-abc", "abc", "yosys-abc")
    assert "Networks are equivalent" in run(abc, "-c", "cec add.blif y.blif", folder=tmp_path)
    result = pspec("verify", "std/ripple_adder", "--param", "n=3", "--against", tmp_path / "y.blif")
    assert result.exit_code == 0, result.output


def test_every_keyword_is_a_good_port_name(tmp_path):
    words = sorted(KEYWORDS - {"not"})
    spec = ps.from_dict({"name": "and", "inputs": words, "units": {"y": {"from": words, "weights": 1}}, "outputs": "y"})
    (tmp_path / "and.v").write_bytes(exported(spec.definition, "verilog").data)
    assert run(tool("iverilog"), "-g2012", "-Wall", "-s", "and_", "-o", "and.vvp", "and.v", folder=tmp_path) == ""


@pytest.mark.parametrize("format", ["verilog", "blif"])
def test_a_real_input_is_refused_at_its_line(format):
    spec = ps.loads("name: r\ninputs: [x]\ndomain: real\nunits: {y: {weights: {x: 1}}}\noutputs: [y]")
    with pytest.raises(ps.SpecError) as failure:
        exported(spec.definition, format)
    assert [(found.code, found.line) for found in failure.value.diagnostics] == [("real-inputs", 2)]


def test_graphviz_reads_every_unit_and_weight(tmp_path):
    found = case("odd_names")
    (tmp_path / "graph.dot").write_text(found.text("dot"), encoding="utf-8")
    lines = run(tool("dot"), "-Tplain", "graph.dot", folder=tmp_path).splitlines()
    network, kinds = found.network, [line.split()[0] for line in lines]
    outputs = len(network.output_signals)
    assert kinds.count("node") == len(network.input_names) + network.units.size + outputs
    assert kinds.count("edge") == len(network.units.sources) + outputs
    assert any("出力" in line for line in lines)
