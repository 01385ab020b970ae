"""Logs past the reference's reach, where the searches take their paths for large inputs and must still agree."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import seqql
from tests.properties.hunt import scaled

BY_OBJECTS = [
    "PATTERNS FROM log WHERE length <= 4",
    "CLOSED PATTERNS FROM log",
    "MAXIMAL PATTERNS FROM log",
    "PATTERNS FROM log WHERE length <= 3 GROUP BY class",
    "PATTERNS FROM log MATCHING !0+ -> (1 | 2) -> .? WHERE length <= 4",
    "PATTERNS FROM log MATCHING _ ~[span <= 9]~> 0 -[gap >= 2]-> _ WHERE length <= 4",
    "PATTERNS FROM log WHERE spread <= 2 AND gap <= 6 AND length <= 3",
    "PATTERNS FROM log WHERE NO _ WITHIN 2 AFTER AND length <= 3",
    "RULES FROM log MATCHING .+ => _ WHERE length <= 3",
]
METHODS = ["WINDOWS", "MINIMAL WINDOWS", "OVERLAPPING OCCURRENCES", "DISTINCT OCCURRENCES"]


def skewed_log(random, objects, rows, events, times):
    member = random.integers(objects, size=rows)
    event = (events * random.random(rows) ** 2).astype(int)
    return pd.DataFrame(
        {"object": member, "time": random.integers(times, size=rows), "event": event, "class": member % 2}
    )


def assert_strategies_agree(log, query, other):
    answers = []
    for threads, using in [(1, "prefixspan"), (4, "prefixspan"), (2, other)]:
        with seqql.connect(threads=threads) as db:
            db.register("log", log)
            answers.append(list(db.execute(f"MINE {query} USING {using}")))
    assert answers[0] == answers[1] == answers[2]
    return len(answers[0])


@pytest.mark.filterwarnings("ignore::seqql.QueryWarning")
@pytest.mark.parametrize("query", BY_OBJECTS)
def test_many_short_objects(query):
    rows = 0
    for seed in range(scaled(3)):
        random = np.random.default_rng(seed)
        log = skewed_log(random, 150, 900, [40, 200, 20, 70][seed % 4], [10**6, 14, 30][seed % 3])
        rows += assert_strategies_agree(log, f"{query} HAVING support >= 3", "cspade")
    assert rows


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", ["", "MATCHING _ ~[gap <= 4]~> (0 | 1) -> _?", "MATCHING .[spread <= 2] -> _"])
def test_a_few_long_objects(shape, method):
    for seed in range(scaled(2)):
        log = skewed_log(np.random.default_rng(seed), 2, 1500, 6, 900)
        query = f"PATTERNS FROM log {shape} WHERE span <= {[7, 400][seed % 2]} AND length <= 3 COUNT BY {method}"
        assert assert_strategies_agree(log, f"{query} HAVING support >= 40", "tag")


def test_more_occurrences_than_one_batch_of_sites_holds():
    tables = {"log": skewed_log(np.random.default_rng(0), 3, 120_000, 8, 150_000)}
    clauses = "WHERE gap <= 4 COUNT BY DISTINCT OCCURRENCES"
    listed = Counter(seqql.query(f"MATCH _{{2,3}} FROM log {clauses}", tables=tables)["pattern"])
    for strategy in ("prefixspan", "tag"):
        mined = seqql.query(f"MINE PATTERNS FROM log MATCHING _{{2,3}} {clauses} USING {strategy}", tables=tables)
        assert dict(zip(mined["pattern"], mined["support"], strict=True)) == listed
