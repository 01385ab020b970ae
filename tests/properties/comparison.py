"""Runs a query under every plan and holds each answer to the reference's."""

import contextlib
import re
import tempfile
from collections import Counter
from datetime import UTC, date, datetime, time
from decimal import Decimal
from fractions import Fraction
from itertools import cycle, islice
from math import isnan
from pathlib import Path

import seqql
from tests.reference.dependencies import Dependencies
from tests.reference.log import grouped
from tests.reference.shapes import AllNodes

STRATEGIES = ("prefixspan", "cspade", "gsp", "spirit_n", "spirit_l", "spirit_v", "spirit_r", "winepi", "minepi", "tag")
NOT_COLUMNS = {"whole", "values", "size", "width"}
NODE_EVENT = re.compile(r"n(\d):((?:'(?:[^']|'')*'|\w+)(?:\[[^\]]*\])?)")


def reproduction(query):
    """A shell script that writes the files and runs the query."""
    files = [f"cat > {name} <<'END'\n{text}END" for name, text in query.files().items()]
    script = ";\n".join([*query.declarations(), str(query)])
    return "\n".join([*files, f"seqql run - <<'END'\n{script}\nEND"])


@contextlib.contextmanager
def set_up(query, connections):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, text in query.files().items():
            Path(name).write_text(text, encoding="utf-8")
        for connection in connections.values():
            for declaration in query.declarations():
                connection.execute(declaration)
        yield


def comparable(value):
    """Times become seconds, and fractions are rounded away from any tie that float error could tip."""
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        return int(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    if isinstance(value, list | tuple):
        return tuple(map(comparable, value))
    if isinstance(value, float | Fraction | Decimal):
        return None if isnan(value) else round(float(value) + 1.2345e-9, 6)
    return value


def engine_rows(query, result):
    rows = [{column: comparable(value) for column, value in row.items()} for row in result.to_dicts()]
    if isinstance(query, Dependencies):
        return rows
    if isinstance(query.shape, AllNodes):
        for row in rows:
            events = {f"n{number}": event for number, event in NODE_EVENT.findall(row["pattern"])}
            row["pattern"] = "; ".join(events[name] for name in query.shape.names)
    return rows


def sort_key(query, row):
    """Nulls come last in either direction."""
    return [
        (True, 0) if row[column] is None else (False, -row[column] if is_descending else row[column])
        for column, is_descending in query.sort_keys
    ]


def difference(query, rows, expected):
    """What is wrong with the engine's rows, or None. Which of tied rows come first is the engine's choice."""
    if not expected:
        return f"unexpected {rows[:3]}" if rows else None
    hidden = NOT_COLUMNS | ({"length"} if "antecedent" in expected[0] else set())
    columns = [column for column in expected[0] if column not in hidden]
    expected = [{column: comparable(row[column]) for column in columns} for row in expected]
    wanted, given = (Counter(tuple((c, row[c]) for c in columns) for row in side) for side in (expected, rows))
    missing, unexpected = (
        [dict(row) for row in extra][:3] for extra in (wanted - given if query.limit is None else (), given - wanted)
    )
    if missing or unexpected:
        return f"missing {missing}\nunexpected {unexpected}"
    wanted, given = (
        grouped((row.get(query.group_by), sort_key(query, row)) for row in side) for side in (expected, rows)
    )
    for group, keys in wanted.items():
        if given[group] != sorted(keys)[: query.limit]:
            return f"rows are ordered or cut wrongly: keys {given[group]}, not {sorted(keys)[: query.limit]}"
    return None


def hold_to_reference(query, expected, connections):
    """Returns the strategies that accepted the query.

    The default plan runs on every connection. To save time, the forced strategies take turns among them.
    """
    accepted, first_rows = set(), None
    turns = islice(cycle(connections.items()), len(str(query)) % len(connections), None)
    with set_up(query, connections):
        for strategy in (None,) if isinstance(query, Dependencies) else (None, *STRATEGIES):
            using = f"\nUSING {strategy}" if strategy else ""
            for threads, connection in [next(turns)] if strategy else connections.items():
                plan = f"{using.strip() or 'the default plan'}, {threads} thread(s)"
                try:
                    rows = engine_rows(query, connection.execute(f"{query}{using}"))
                except Exception as error:
                    if isinstance(error, seqql.Error) and f"USING {strategy} cannot" in str(error):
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
