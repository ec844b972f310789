"""A gate circuit as bit-parallel C: 512 rows to a vector, `cc -O3 -march=native`, a thread on each core.

The gates are those of pspec's own graph, so both sides run the same circuit. It does not check its inputs.
"""

import ctypes
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from string import Template

import numpy as np

from benchmarks.measure import cores
from perceptron_spec.circuit.lowering import Lowering
from perceptron_spec.claims.goal import Goal
from perceptron_spec.engines.accelerators.bit_enumeration import inputs_by_reach

_VECTOR_BITS, _INNER_LOOP_BITS = 9, 6
_C_TYPES = {"int8": "uint8_t", "float32": "float"}

_HEADER = """
#include <stdint.h>
#include <string.h>
typedef uint32_t plane __attribute__((vector_size(64)));
static const plane g0 = {0};
"""

# Folding 32 stretches of rows into the bits of a word vectorises, and leaves a 32nd as much to transpose.
_BATCH = Template("""
enum { N = $inputs, M = $outputs };

static void block(const $type *restrict rows, uint8_t *restrict out) {
    uint32_t folded[16 * N] = {0}, unfolded[16 * M];
    union { plane all; uint32_t lane[16]; } x[N], y[M];
    for (int byte = 0; byte < 4; byte++) {
        uint8_t bytes[16 * N] = {0};
        for (int bit = 7; bit >= 0; bit--, rows += 16 * N)
            for (int i = 0; i < 16 * N; i++) bytes[i] = bytes[i] + bytes[i] + (rows[i] != 0);
        for (int i = 0; i < 16 * N; i++) folded[i] |= (uint32_t)bytes[i] << 8 * byte;
    }
    for (int i = 0; i < N; i++)
        for (int lane = 0; lane < 16; lane++) x[i].lane[lane] = folded[lane * N + i];
    $gates
    for (int i = 0; i < M; i++)
        for (int lane = 0; lane < 16; lane++) unfolded[lane * M + i] = y[i].lane[lane];
    for (int byte = 0; byte < 4; byte++) {
        uint8_t bytes[16 * M];
        for (int i = 0; i < 16 * M; i++) bytes[i] = unfolded[i] >> 8 * byte;
        for (int bit = 7; bit >= 0; bit--, out += 16 * M)
            for (int i = 0; i < 16 * M; i++) out[i] = (int8_t)bytes[i] < 0, bytes[i] += bytes[i];
    }
}

void run(int64_t start, int64_t stop, const $type *rows, uint8_t *out) {
    for (; start + 512 <= stop; start += 512) block(rows + start * N, out + start * M);
    if (start < stop) {
        $type last_rows[512 * N] = {0};
        uint8_t last_out[512 * M];
        memcpy(last_rows, rows + start * N, (stop - start) * N * sizeof *rows);
        block(last_rows, last_out);
        memcpy(out + start * M, last_out, (stop - start) * M);
    }
}
""")

# The inner loop changes the inputs that reach the fewest gates, so that the compiler can hoist the other gates.
_ENUMERATION = Template("""
void run(int64_t start, int64_t stop, uint64_t *totals) {
    plane within[9] = {0}, checksum = {0}, wrong = {0};
    uint64_t rows = 0;
    for (int row = 0; row < 512; row++)
        for (int bit = 0; bit < 9; bit++) within[bit][row / 32] |= (uint32_t)(row >> bit & 1) << row % 32;
    for (int64_t outer = start; outer < stop; outer++)
        for (int inner = 0; inner < 1 << $inner_bits; inner++, rows += 512) {
            $gates
        }
    __atomic_add_fetch(totals, rows, __ATOMIC_RELAXED);
    for (int lane = 0; lane < 16; lane++) {
        __atomic_or_fetch(totals + 1, wrong[lane], __ATOMIC_RELAXED);
        __atomic_add_fetch(totals + 2, checksum[lane], __ATOMIC_RELAXED);
    }
}
""")


def _literal(literal):
    return f"~g{literal >> 1}" if literal & 1 else f"g{literal >> 1}"


def _gates(graph, inputs, roots):
    """`inputs` has the expression for each of the graph's inputs."""
    lines = [f"plane g{index + 1} = {inputs[index]};" for index in range(graph.input_count)]
    for node in graph.cone(roots):
        operator = "^" if graph.is_xor(node) else "&"
        lines.append(f"plane g{node} = {_literal(graph.lefts[node])} {operator} {_literal(graph.rights[node])};")
    return lines


def _lowered(network):
    lowering = Lowering(network)
    return lowering, [lowering.positive(value) for value in lowering.signals(network.output_signals)]


def _compiled(source):
    """The seconds that the compiler took, and a function that shares `run(0, total, *arrays)` among the cores."""
    with tempfile.TemporaryDirectory() as folder:
        library, started = Path(folder, "circuit.so"), time.perf_counter()
        command = ["cc", "-O3", "-march=native", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
        subprocess.run(command, input=_HEADER + source, text=True, check=True)
        seconds, function = time.perf_counter() - started, ctypes.CDLL(str(library)).run
    pool = ThreadPoolExecutor(cores())

    def run(total, *arrays):
        ends = [ctypes.c_int64(total * part // cores()) for part in range(cores() + 1)]
        list(pool.map(lambda span: function(*span, *(array.ctypes for array in arrays)), pairwise(ends)))

    return seconds, run


def batch(network, dtype):
    """The seconds spent compiling, and a function from contiguous rows of 0s and 1s to the outputs."""
    lowering, outputs = _lowered(network)
    inputs = [f"x[{index}].all" for index in range(lowering.graph.input_count)]
    lines = _gates(lowering.graph, inputs, outputs)
    lines += [f"y[{index}].all = {_literal(literal)};" for index, literal in enumerate(outputs)]
    sizes = {"inputs": len(inputs), "outputs": len(outputs)}
    seconds, run = _compiled(_BATCH.substitute(sizes, type=_C_TYPES[np.dtype(dtype).name], gates="\n".join(lines)))

    def outputs_of(rows):
        out = np.empty((len(rows), len(outputs)), dtype=np.int8)
        run(len(rows), rows, out)
        return out

    return seconds, outputs_of


def enumeration(definition):
    """The seconds spent compiling, and a function that gives the rows tried and whether a claim failed on any.

    As in pspec, the outputs are computed even where they are the very gates of their claims.
    """
    goal = Goal(definition.network, definition.claims)
    lowering, outputs = _lowered(goal.network)
    graph = lowering.graph
    holds = graph.all_of(lowering.literals([check.holds for check in goal.checks]))
    by_reach = inputs_by_reach(graph, [holds, *outputs])
    counted = by_reach[_VECTOR_BITS:][::-1]
    inner, outer = counted[:_INNER_LOOP_BITS], counted[_INNER_LOOP_BITS:]
    inputs = {index: f"within[{bit}]" for bit, index in enumerate(by_reach[:_VECTOR_BITS])}
    for counter, indices in (("inner", inner), ("outer", outer)):
        inputs |= {index: f"g0 - (uint32_t)({counter} >> {bit} & 1)" for bit, index in enumerate(indices)}
    lines = _gates(graph, inputs, [holds, *outputs])
    lines += [f"wrong |= {_literal(holds ^ 1)};", f"checksum += {' ^ '.join(map(_literal, outputs))};"]
    seconds, run = _compiled(_ENUMERATION.substitute(inner_bits=len(inner), gates="\n".join(lines)))

    def verdict():
        totals = np.zeros(3, dtype=np.uint64)
        run(1 << len(outer), totals)
        return int(totals[0]), bool(totals[1])

    return seconds, verdict
