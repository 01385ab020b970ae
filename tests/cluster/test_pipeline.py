"""EVE-C and count distribution, on random queries and cuts. SEQQL_TEST_SCALE multiplies the number of examples."""

import os
import random

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

import seqql
from seqql.cluster import relay
from tests.cluster.conftest import outcome
from tests.cluster.inline import connect_inline

EXAMPLES = max(1, round(4 * float(os.environ.get("SEQQL_TEST_SCALE", "1"))))
TERMS = st.sampled_from(["_", "a", "b", "(a, b)", "(a | c)", "!a", "dear"])
EDGES = ["->", "-[gap <= 3]->", "-[gap >= 2]->", "-[NO c]->", "-[NO a]->", "-[gap BETWEEN 2 AND 5 steps]->"]
SPANS = ["span <= 3", "span <= 15", "span <= 9 steps"]
OTHER_LIMITS = ["gap <= 4", "gap >= 3", "gap <= 2 steps", "NO b WITHIN 1 AFTER", "NO a WITHIN 1 BEFORE"]
LATEST = "the latest partial matches"
# For each state: how EXPLAIN names it, the method, one limit that it needs, and the limits and edges that it may have.
STATES = {
    "objects": (LATEST, "OBJECTS", ["length >= 1"], SPANS + OTHER_LIMITS, EDGES),
    "windows": (LATEST, "WINDOWS", SPANS[:2], SPANS + OTHER_LIMITS, EDGES),
    "minimal windows": (LATEST, "MINIMAL WINDOWS", ["length >= 1"], SPANS + OTHER_LIMITS, EDGES),
    "waiting": ("that wait", "DISTINCT OCCURRENCES", ["length >= 1", "span <= 99"], OTHER_LIMITS[3:], EDGES[:1]),
    "unused": ("the unused points", "DISTINCT OCCURRENCES", [*SPANS, "gap <= 5"], SPANS + OTHER_LIMITS, EDGES),
}


def log_of(number, events, length):
    """Two long objects around a short one, with some events at equal times."""
    draw = random.Random(number)
    rows = [
        (name, draw.randrange(length), draw.choice(events), draw.randrange(4), name == "r")
        for name, count in (("p", length), ("q", 3), ("r", length // 2))
        for _ in range(count)
    ]
    return pd.DataFrame(rows, columns=["object", "time", "event", "price", "kind"])


@st.composite
def queries(draw, method, needed, allowed, edges):
    def pick(*options):
        return draw(st.sampled_from(options))

    limits = [pick("length <= 3", "length <= 4"), pick(*needed), *draw(st.lists(st.sampled_from(allowed), max_size=2))]
    target, shape = pick("PATTERNS", "SERIAL EPISODES", "MATCHING", "MATCHING", "PARALLEL EPISODES"), ""
    if target == "PARALLEL EPISODES" and (edges != EDGES or not all(each[:4] in "length span" for each in limits)):
        target = "PATTERNS"
    if target == "MATCHING":
        links = "".join(f" {pick(*edges)} {draw(TERMS)}" for _ in range(pick(1, 2)))
        target, shape = "PATTERNS", f"MATCHING {draw(TERMS)}{links} DEFINE dear AS price > 1"
    having = f"{pick('', '', 'GROUP BY kind')} HAVING support >= {pick(1, 2) if method == 'OBJECTS' else pick(1, 3, 6)}"
    source = pick("log", "log (TIME time THEN ROW)")
    return f"MINE {target} FROM {source} {shape} WHERE {' AND '.join(limits)} COUNT BY {method} {having}"


@pytest.mark.parametrize("state", STATES)
def test_each_state_gives_one_machines_answer(state):
    words, *options = STATES[state]

    @seed(state)
    @settings(max_examples=EXAMPLES, database=None, deadline=None, suppress_health_check=list(HealthCheck))
    @given(queries(*options), st.integers(0, 999), st.sampled_from(["abc", "aab", "aaaabbbc"]), st.integers(2, 4))
    def check(query, number, events, threads):
        with seqql.connect(threads=1) as alone, connect_inline(threads, "EVE-C") as together:
            for connection in (alone, together):
                connection.register("log", log_of(number, events, 40))
            rows, warned = outcome(alone, query)
            assert not isinstance(rows, str)
            assert repr(outcome(together, query)) == repr((rows, warned))
            assert words in str(outcome(together, f"EXPLAIN {query}"))

    check()


@pytest.mark.parametrize(
    "clauses",
    [
        "COUNT BY MINIMAL WINDOWS",
        "COUNT BY DISTINCT OCCURRENCES",
        "AND span <= 2000 AND gap >= 2 COUNT BY WINDOWS",
        "AND span <= 2000 AND gap <= 3 COUNT BY DISTINCT OCCURRENCES",
    ],
)
def test_the_state_stays_small_though_most_partial_matches_never_end(clauses):
    draw = random.Random(1)
    query = f"MINE SERIAL EPISODES FROM log WHERE length <= 3 {clauses} HAVING support >= 5"
    tables = {"log": [draw.choices("abc", [100, 10, 1], k=4000)]}
    with connect_inline(2) as connection:
        connection.register("log", tables["log"])
        assert connection.execute(query).to_dicts() == seqql.query(query, tables).to_dicts() != []
        batons = [answer for task, answer in connection._workers.answers if task is relay.carry]
    assert 0 < max(len(baton.kept.problem.sequences.event) for baton in batons) < 30


@pytest.mark.parametrize("scheme", ["auto", "EVE-S"])
@pytest.mark.parametrize(
    "query",
    [
        "MINE PATTERNS FROM '{}' WHERE length <= 3 HAVING support >= 2",
        "MINE CLOSED PATTERNS FROM '{}' HAVING support >= 2",
        "MINE PATTERNS FROM '{}' MATCHING _ -> _ -> _ WHERE gap <= 3 COUNT BY DISTINCT OCCURRENCES HAVING support >= 2",
        "MINE PATTERNS FROM '{}' MATCHING ALL NODES x:_ -> y:_, x -> z:_ COUNT BY STARTS HAVING support >= 3",
    ],
)
def test_a_low_support_needs_no_more_room_than_on_one_machine(tmp_path, scheme, query):
    """Each piece's share is 1 or 2, at which it has several times the patterns that max_patterns allows."""
    draw = random.Random(2)
    rows = [f"u{user},{time},e{draw.randrange(25)}" for user in range(24) for time in range(6)]
    (path := tmp_path / "log.csv").write_text("\n".join(["object,time,event", *rows]))
    wanted = seqql.query(query := query.format(path)).to_dicts()
    with connect_inline(3, scheme, bytes_per_thread=20_000) as connection:
        assert "load: on the workers" in str(outcome(connection, f"EXPLAIN {query}"))
        assert connection.execute(f"SET max_patterns = {len(wanted) + 30}; {query}").to_dicts() == wanted != []
