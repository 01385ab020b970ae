"""Runs a query under every plan and holds each answer to the reference's."""

import contextlib
import re
import tempfile
from collections import Counter
from datetime import UTC, date, datetime, time
from fractions import Fraction
from itertools import cycle, islice
from math import isnan
from operator import itemgetter
from pathlib import Path

import seqql
from tests.reference.dependencies import Dependencies
from tests.reference.log import grouped, seconds_since_epoch
from tests.reference.shapes import AllNodes

STRATEGIES = ("prefixspan", "cspade", "gsp", "spirit_n", "spirit_l", "spirit_v", "spirit_r", "winepi", "minepi", "tag")
NOT_COLUMNS = {"whole", "values", "size", "width"}
TIMES = {"start", "end", "times"}
EVENT = r"(?:'(?:[^']|'')*'|\w+)(?:\[[^\]]*\])?"
NODE_EVENT = re.compile(rf"n(\d):({EVENT})")


def reproduction(query):
    """A shell script that writes the files and runs the query."""
    files = [f"cat > {name} <<'END'\n{text}END" for name, text in query.files().items()]
    script = ";\n".join([*query.declarations(), str(query)])
    return "\n".join([*files, f"seqql run - <<'END'\n{script}\nEND"])


@contextlib.contextmanager
def reproducible(query):
    try:
        yield
    except Exception as error:
        error.add_note(reproduction(query))
        raise


@contextlib.contextmanager
def set_up(query, connections):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, text in query.files().items():
            Path(name).write_text(text, encoding="utf-8")
        for connection in connections.values():
            for declaration in query.declarations():
                connection.execute(declaration)
        yield


def exact_time(value):
    if isinstance(value, list):
        return tuple(map(exact_time, value))
    if isinstance(value, date):
        instant = value if isinstance(value, datetime) else datetime.combine(value, time())
        return seconds_since_epoch(instant.replace(tzinfo=instant.tzinfo or UTC))
    return Fraction(str(value))


def comparable(row):
    """Times become seconds, and ratios are rounded away from any tie that float error could tip."""

    def cell(column, value):
        if column in TIMES:
            return exact_time(value)
        if isinstance(value, float | Fraction):
            return None if isnan(value) else float(f"{float(value) * (1 + 1.2345e-11):.9g}")
        return value

    return {column: cell(column, value) for column, value in row.items()}


def engine_rows(query, result):
    rows = list(map(comparable, result.to_dicts()))
    if not isinstance(query, Dependencies) and isinstance(query.shape, AllNodes):
        for row in rows:
            events = {f"n{number}": event for number, event in NODE_EVENT.findall(row["pattern"])}
            row["pattern"] = "; ".join(events[name] for name in query.shape.names)
    return rows


def in_order(query, rows):
    """Nulls come last in either direction."""
    for column, is_descending in reversed(query.sort_keys):
        filled = sorted((row for row in rows if row[column] is not None), key=itemgetter(column), reverse=is_descending)
        rows = filled + [row for row in rows if row[column] is None]
    return rows


def difference(query, rows, expected):
    """What is wrong with the engine's rows, or None. Which of tied rows come first is the engine's choice."""
    if not expected:
        return f"unexpected {rows[:3]}" if rows else None
    hidden = NOT_COLUMNS | ({"length"} if "antecedent" in expected[0] else set())
    columns = [column for column in expected[0] if column not in hidden]
    expected = in_order(query, list(map(comparable, expected)))
    wanted, given = ([tuple((column, row[column]) for column in columns) for row in side] for side in (expected, rows))
    keys_of = {cells: [row[key] for key, _ in query.sort_keys] for cells, row in zip(wanted, expected, strict=True)}
    lacking, surplus = Counter(wanted) - Counter(given), Counter(given) - Counter(wanted)
    missing, unexpected = (
        [dict(row) for row in extra][:3] for extra in (lacking if query.limit is None else (), surplus)
    )
    if missing or unexpected:
        return f"missing {missing}\nunexpected {unexpected}"
    wanted, given = (grouped((dict(row).get(query.group_by), keys_of[row]) for row in side) for side in (wanted, given))
    for group, keys in wanted.items():
        if given[group] != keys[: query.limit]:
            return f"rows are ordered or cut wrongly: keys {given[group]}, not {keys[: query.limit]}"
    return None


def is_refusal(error, strategy):
    """A forced strategy may decline, or relax so much that it passes a limit. No plan counts windows past 64 bits."""
    if isinstance(error, seqql.LimitError):
        return bool(strategy) or "too many windows" in str(error)
    return isinstance(error, seqql.Error) and f"USING {strategy} cannot" in str(error)


def hold_to_reference(query, expected, connections):
    """Returns the strategies that accepted the query.

    The default plan runs on every connection. To save time, the forced strategies take turns among them.
    """
    accepted, first_rows = set(), None
    text = str(query)
    turns = islice(cycle(connections.items()), len(text) % len(connections), None)
    with set_up(query, connections):
        for strategy in (None,) if isinstance(query, Dependencies) else (None, *STRATEGIES):
            using = f"\nUSING {strategy}" if strategy else ""
            for threads, connection in [next(turns)] if strategy else connections.items():
                plan = f"{using.strip() or 'the default plan'}, {threads} thread(s)"
                try:
                    rows = engine_rows(query, connection.execute(text + using))
                except Exception as error:
                    if is_refusal(error, strategy):
                        break
                    error.add_note(plan)
                    raise
                accepted.add(strategy)
                if first_rows is None:
                    first_rows = rows
                    wrong = difference(query, rows, expected)
                    assert wrong is None, f"{plan}: {wrong}"
                assert rows == first_rows, f"{plan}: {difference(query, rows, expected) or 'ties break differently'}"
    return accepted
