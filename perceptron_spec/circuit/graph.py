"""A structurally hashed graph of AND and XOR gates. It imports no numpy, so the solver's process starts quickly."""

from collections.abc import Iterable, Sequence

from perceptron_spec.base.deadline import check_deadline

FALSE, TRUE = 0, 1
MOST_NODES = 4_000_000
_NARROWEST_CUBE = 10
"""Random rows meet any narrower one."""


class GraphTooLarge(Exception):
    pass


class Graph:
    """A literal is `2 * node`, plus 1 if negated. Node 0 is false, and nodes 1 to `input_count` are the inputs.

    A gate reads only earlier nodes. An AND has `left < right`. An XOR has `left > right`, neither negated.
    """

    def __init__(self, input_count: int) -> None:
        self.input_count = input_count
        self.lefts = [0] * (input_count + 1)
        self.rights = [0] * (input_count + 1)
        self._known: dict[int, int] = {}
        self._adders: dict[tuple[int, ...], tuple[int, int]] = {}

    def __getstate__(self) -> dict[str, object]:
        """A copy in another process is only read, so the hash tables stay behind."""
        return vars(self) | {"_known": {}, "_adders": {}}

    @staticmethod
    def input(index: int) -> int:
        return 2 * (index + 1)

    def is_gate(self, node: int) -> bool:
        return node > self.input_count

    def is_xor(self, node: int) -> bool:
        return self.lefts[node] > self.rights[node]

    def _gate(self, left: int, right: int) -> int:
        key = left << 32 | right
        literal = self._known.get(key)
        if literal is None:
            literal = self._known[key] = 2 * len(self.lefts)
            self.lefts.append(left)
            self.rights.append(right)
            if not literal & 0xFFF:
                check_deadline()
                if literal > 2 * MOST_NODES:
                    raise GraphTooLarge
        return literal

    def and_(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a == FALSE or a ^ b == 1:
            return FALSE
        return b if a in (TRUE, b) else self._gate(a, b)

    def or_(self, a: int, b: int) -> int:
        return self.and_(a ^ 1, b ^ 1) ^ 1

    def xor(self, a: int, b: int) -> int:
        negated = (a ^ b) & 1
        a, b = a & ~1, b & ~1
        if a < b:
            a, b = b, a
        return (a ^ b if b in (FALSE, a) else self._gate(a, b)) ^ negated

    def mux(self, condition: int, if_true: int, if_false: int) -> int:
        if if_true == if_false:
            return if_true
        if if_true ^ if_false == 1:
            return self.xor(condition, if_false)
        if if_true == TRUE:
            return self.or_(condition, if_false)
        if if_false == TRUE:
            return self.or_(condition ^ 1, if_true)
        return self.or_(self.and_(condition, if_true), self.and_(condition ^ 1, if_false))

    def all_of(self, literals: Iterable[int]) -> int:
        result = TRUE
        for literal in literals:
            result = self.and_(result, literal)
        return result

    def any_of(self, literals: Iterable[int]) -> int:
        return self.all_of(literal ^ 1 for literal in literals) ^ 1

    def full_adder(self, *three: int) -> tuple[int, int]:
        """The sum and the carry, built the same way whatever the order of the three or if all are negated."""
        found = self._adders.get(three)
        if found is None:
            a, b, c = sorted(three)
            flip = a & 1
            a, b, c = a ^ flip, b ^ flip, c ^ flip
            differ = self.xor(a, b)
            carry = self.or_(self.and_(a, b), self.and_(differ, c))
            found = self._adders[three] = self.xor(differ, c) ^ flip, carry ^ flip
        return found

    def cone(self, literals: Iterable[int]) -> list[int]:
        """The gates that the literals need, ascending."""
        lefts, rights = self.lefts, self.rights
        needed = bytearray(len(lefts))
        for literal in literals:
            needed[literal >> 1] = 1
        gates = []
        for node in range(len(lefts) - 1, self.input_count, -1):
            if needed[node]:
                needed[lefts[node] >> 1] = needed[rights[node] >> 1] = 1
                gates.append(node)
        return gates[::-1]

    def conjuncts(self, literal: int) -> list[int]:
        """Literals whose AND is this one, ascending, taken apart as far as they go."""
        seen, found, stack = set(), [], [literal]
        while stack:
            literal = stack.pop()
            if literal not in seen:
                seen.add(literal)
                node = literal >> 1
                if literal & 1 or not self.is_gate(node) or self.is_xor(node):
                    found.append(literal)
                else:
                    stack += self.lefts[node], self.rights[node]
        return sorted(found)

    def widest_cubes(self, gates: Iterable[int], most: int) -> list[list[int]]:
        """For the ANDs that need the most inputs to have certain values: those values, as literals."""
        needs = {literal: 1 << literal for literal in range(2, 2 * self.input_count + 2)}
        widest: set[int] = set()
        for node in gates:
            left, right = self.lefts[node], self.rights[node]
            if left < right and (left in needs or right in needs):
                parts = needs.get(left, 0), needs.get(right, 0)
                needs[2 * node] = cube = parts[0] | parts[1]
                widest.difference_update(parts)
                if cube.bit_count() >= _NARROWEST_CUBE:
                    widest.add(cube)
        cubes = sorted(widest, key=lambda cube: (-cube.bit_count(), cube))[:most]
        return [[literal for literal in range(cube.bit_length()) if cube >> literal & 1] for cube in cubes]

    def simulate(self, inputs: Sequence[int], ones: int, gates: Iterable[int]) -> list[int]:
        """Each literal's value on many rows at once, a row to a bit of `ones`."""
        values = [0] * (2 * self.input_count + 2)
        values[TRUE] = ones
        values[2 : 2 * len(inputs) + 2 : 2] = inputs
        values[3 : 2 * len(inputs) + 2 : 2] = [value ^ ones for value in inputs]
        self.propagate(values, gates)
        return values

    def propagate(self, values: list[int], gates: Iterable[int]) -> None:
        """Add more gates to a simulation."""
        lefts, rights, ones = self.lefts, self.rights, values[TRUE]
        values += [0] * (2 * len(lefts) - len(values))
        for node in gates:
            left, right = lefts[node], rights[node]
            value = values[left] ^ values[right] if left > right else values[left] & values[right]
            values[2 * node] = value
            values[2 * node + 1] = value ^ ones
