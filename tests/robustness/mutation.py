"""Seeded damage to valid text: the slips that people make, and some that nobody would."""

import re

_TOKEN = re.compile(r"\w+(?:\.\d+)?|\s+|.", re.DOTALL)
_NUMBER = re.compile(r"\d")

NUMBERS = ["0", "1", "2", "3", "-1", "0.5", "1/3", "1/0", "1e400", "1e-400", "2**70", "0x1F", "0b10", "007", "-0", "１"]
WORDS = [
    *("inputs", "outputs", "units", "weights", "weights_by_unit", "weights_by_input", "bias", "threshold", "from"),
    *("for", "use", "connect", "params", "domain", "activation", "argmax", "size", "file", "labels", "budget", "let"),
    *("expect", "properties", "assume", "truth_table", "unlisted_rows", "min_accuracy", "tolerance", "skip", "learn"),
    *("real", "bipolar", "relu", "identity", "sign", "step_ge", "std/xor", "range(0)", "range(3)", "range(-2, 2)"),
    *("sum", "min", "max", "abs", "all", "any", "len", "signed", "bit_length", "if", "else", "and", "or", "not", "in"),
    *("null", "true", "x", "T", ".nan", "#N/A", "入力", "a:bin", ".i", ".o", ".type", "fr", ".ilb"),
]
MARKS = [
    *"[]{}(),:;|-+*/%&^~<>=!?.#\"'\\ \t\n\r\0",
    *("**", "//", "<<", ">>", "==", "[]", "{}", "[0]", "[0:0]", "[1:]", "&a ", "*a", "<<: ", "---\n", "- ", "\ufeff"),
]
LINES = [
    *("domain: real", "domain: bipolar", "domain: range(3)", "domain: [0.5]", "domain: [-1, 0, 1/3]"),
    *("activation: relu", "activation: identity", "activation: sign", "unlisted_rows: skip", "unlisted_rows: 1/2"),
    *("min_accuracy: 0.5", "tolerance: 0.25", "assume: 0", "properties: [1]", "properties: []", "budget: {depth: 0}"),
]


def mutated(text, random):
    for _ in range(random.choice([1, 1, 1, 2, 2, 4])):
        text = random.choice(_MUTATIONS)(text, random) or "\n"
    return text


def _swap_like_tokens(text, random):
    """Mostly leaves the file valid, so that the verifier gets its share of the damage."""
    tokens = _TOKEN.findall(text)
    words = [place for place, token in enumerate(tokens) if token[0].isalnum()]
    if words:
        place = random.choice(words)
        names = [tokens[other] for other in words if not _NUMBER.match(tokens[other])]
        tokens[place] = random.choice(NUMBERS if _NUMBER.match(tokens[place]) else names)
    return "".join(tokens)


def _splice_token(text, random):
    tokens = _TOKEN.findall(text)
    place = random.randrange(len(tokens))
    tokens[place : place + random.randrange(3)] = [random.choice(random.choice([NUMBERS, WORDS, MARKS, [""]]))]
    return "".join(tokens)


def _replace_value(text, random):
    lines = text.split("\n")
    place = random.randrange(len(lines))
    value = random.choice(NUMBERS + WORDS)
    value = random.choice(["%s", "[%s]", "[[%s]]", "{a: %s}", "{file: %s}"]) % value
    lines[place] = f"{lines[place].partition(':')[0]}: {random.choice([value, value, '[]', '{}'])}"
    return "\n".join(lines)


def _move_line(text, random):
    lines = text.split("\n")
    line = random.choice(lines)
    if random.random() < 0.7:
        lines.remove(line)
    if random.random() < 0.5:
        lines.insert(random.randint(0, len(lines)), random.choice([line, line.strip(), f"  {line}"]))
    return "\n".join(lines)


def _add_key(text, random):
    return f"{text}\n{random.choice(LINES)}\n"


def _cut(text, random):
    return text[: random.randrange(len(text))]


_MUTATIONS = [*[_swap_like_tokens] * 4, *[_splice_token] * 3, _replace_value, _move_line, _move_line, _add_key, _cut]
