"""Fuzzes the parser, the binder, the formatter and completion: `python -m tests.fuzz.queries -max_total_time=240`.

Every outcome must be a result or a `seqql.Error`, and formatting must keep the meaning. It needs atheris.
"""

import random
import re
import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["seqql"]):
    from seqql.errors import Error
    from seqql.language.completion import can_go_on, expected_after
    from seqql.language.lexer import SeqqlLexer
    from seqql.language.parser import terminals
    from seqql.language.script import check, formatted, statements
    from seqql.language.tokens import scan

ROOT = Path(__file__).parents[2]
PARAMS = {"n": 2, "text": "a'b", "share": "5%", "nothing": None, "huge": 10**5000, "nan": float("nan")}
ODD_WORDS = [
    "0",
    "1e49",
    "1e-49",
    "9" * 19,
    ".5",
    "''",
    '""',
    "'2 days'",
    "é",
    "İ",
    "ß",
    "²",
    "\n",
    "--\n",
    "/**/",
    ";",
]
EXAMPLES = [
    statement
    for page in sorted(ROOT.glob("docs/*.md"))
    for block in re.findall(r"```sql\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    for statement in block.split(";")[:-1]
] + [case.split("\n----")[0] for case in (ROOT / "tests/language/errors.txt").read_text(encoding="utf-8").split("\n\n")]
WORDS = [*terminals(), *ODD_WORDS, *(f"${name}" for name in PARAMS)]


def mutated(data, most_bytes, seed):
    """Mostly by whole tokens, since few changes to bytes get past the parser."""
    chance = random.Random(seed)
    if chance.random() < 0.2:
        return atheris.Mutate(data, most_bytes)
    text = data.decode(errors="replace") if chance.random() < 0.9 else chance.choice(EXAMPLES)
    tokens, donor = ([lexeme.text for lexeme in scan(each)] for each in (text, chance.choice(EXAMPLES)))
    at, start = chance.randint(0, len(tokens)), chance.randint(0, len(donor))
    new = chance.choice([[chance.choice(WORDS)], donor[start : start + chance.randint(0, 8)], donor[start:]])
    tokens[at : at + chance.choice([0, 1, 1, 2, 5])] = new
    return " ".join(tokens).replace(" . ", ".").encode()[:most_bytes]


def try_text(data):
    text = data.decode(errors="surrogateescape")
    assert "".join(value for _, _, value in SeqqlLexer().get_tokens_unprocessed(text)) == text
    can_go_on(text)
    expected_after(text)
    assert all(map(str, check(text)))
    if (tidy := unless_refused(formatted, text)) is not None:
        assert formatted(tidy) == tidy
        assert unless_refused(statements, tidy, PARAMS) == unless_refused(statements, text, PARAMS)


def unless_refused(function, *arguments):
    with suppress(Error):
        return function(*arguments)


if __name__ == "__main__":
    atheris.Setup([*sys.argv, "-max_len=600", "-len_control=0", "-timeout=10"], try_text, custom_mutator=mutated)
    atheris.Fuzz()
