"""A graph whose gates become clauses of one incremental CaDiCaL as they are asked about."""

from collections.abc import Sequence

from pysat.solvers import Cadical195

from perceptron_spec.circuit.graph import FALSE, TRUE, Graph


class Solver:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._solver = Cadical195()
        self._variables: dict[int, int] = {0: 1}
        self._solver.add_clause([-1])

    def solve(self, literals: Sequence[int], conflicts: int | None) -> bool | None:
        """Whether the literals can all be true; None if that takes more than `conflicts`."""
        if FALSE in literals:
            return False
        assumptions = [self._encoded(literal) for literal in literals if literal != TRUE]
        if conflicts is None:
            return bool(self._solver.solve(assumptions))
        self._solver.conf_budget(conflicts)
        answer: bool | None = self._solver.solve_limited(assumptions)
        return answer

    def inputs(self) -> list[int]:
        """The inputs on which the last `solve` succeeded."""
        model = self._solver.get_model()
        variables = (self._variables.get(node, 0) for node in range(1, self.graph.input_count + 1))
        return [int(0 < variable <= len(model) and model[variable - 1] > 0) for variable in variables]

    def rule_out(self, literals: Sequence[int]) -> None:
        """Record what has been proved: the literals are never all true."""
        if FALSE not in literals:
            self._solver.add_clause([-self._encoded(literal) for literal in literals])

    def _encoded(self, literal: int) -> int:
        graph, variables, add_clause = self.graph, self._variables, self._solver.add_clause
        stack = [literal >> 1]
        while stack:
            node = stack[-1]
            if node not in variables:
                left, right = graph.lefts[node], graph.rights[node]
                unknown = [source >> 1 for source in (left, right) if source >> 1 not in variables]
                if unknown:
                    stack += unknown
                    continue
                gate = variables[node] = len(variables) + 1
                a, b = self._signed(left), self._signed(right)
                if graph.is_xor(node):
                    for clause in ([-gate, a, b], [-gate, -a, -b], [gate, -a, b], [gate, a, -b]):
                        add_clause(clause)
                elif graph.is_gate(node):
                    for clause in ([-gate, a], [-gate, b], [gate, -a, -b]):
                        add_clause(clause)
            stack.pop()
        return self._signed(literal)

    def _signed(self, literal: int) -> int:
        variable = self._variables[literal >> 1]
        return -variable if literal & 1 else variable
