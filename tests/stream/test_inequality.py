"""The contract, against exact mining of the batches that an answer covers."""

from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import seqql
from seqql.results.patterns.store import KIND_BITS, NEXT, Patterns
from seqql.stream.summary import Summary, allowed_slack
from seqql.stream.tree import Tree

pytestmark = pytest.mark.filterwarnings("ignore::seqql.QueryWarning")

EVENTS = np.array(["a", "b", "c", "7", "10", "d", "o'clock", "e", "f"])
KINDS = pa.table({"child": ["a", "b", "c", "ab"], "parent": ["ab", "ab", "z", "z"]})
CLAUSES = [
    "WHERE length <= 3",
    "WHERE length <= 4 AND gap <= 2",
    "WHERE length <= 3 AND gap >= 2 AND span <= 5",
    "WHERE length BETWEEN 2 AND 3 AND gap = 1 step",
    "WHERE length <= 3 AND spread <= 1",
    "WHERE length <= 3 AND NO a AFTER AND NOT CONTAINS b",
    "WHERE length <= 3 AND sum(price) <= 9",
    "MATCHING a ~[gap <= 3]~> (b | c) WHERE length <= 4",
    "MATCHING _ -[NO a]-> (_, ...) -> c? WHERE length <= 4",
    "MATCHING dear+ -> _ DEFINE dear AS price > 3 WHERE length <= 3",
    "MATCHING ALL NODES x:_ -> y:_, x -[gap <= 2]-> z:a WHERE length <= 3",
    "MATCHING ALL NODES x:_ -> y:_ WHERE length <= 2 AND x.price < y.price",
    "WITH TAXONOMY kinds WHERE length <= 2",
]


def batch_of(number, objects, drift, seed):
    """The common events change from batch to batch, and some batches have decimal times."""
    random = np.random.default_rng([seed, number])
    owner = np.repeat(np.arange(objects), random.integers(1, 7, objects))
    event = (random.geometric(0.35, len(owner)) - 1 + int(number * drift)) % len(EVENTS)
    time, price = random.integers(0, 8, (2, len(owner))) + random.choice([0, 0.5], (2, 1))
    return pa.table({"object": owner + number * 10**6, "time": time, "event": EVENTS[event], "price": price})


def contains(pattern, part):
    elements = iter(set(element.strip("()").split(", ")) for element in pattern.split(" -> "))
    return all(any(set(each.strip("()").split(", ")) <= element for element in elements) for each in part.split(" -> "))


def check_stream(sizes, drift, seed, clauses, percent, tilt, ranges):
    batches = [batch_of(number, size, drift, seed) for number, size in enumerate(sizes)]
    error = Fraction(percent, 100)
    with seqql.connect() as db:
        db.register("edges", KINDS)
        db.execute("CREATE TAXONOMY kinds FROM edges (CHILD child, PARENT parent)")
        db.execute(f"CREATE STREAM s (ERROR {percent}%{tilt}) {clauses}")
        for batch in batches:
            db.register("batch", batch)
            db.execute("INSERT INTO s FROM batch")
        windows = db.execute("DESCRIBE s").to_dicts()
        for one, other, margin in ranges:
            asked = sorted(1 + each % len(sizes) for each in (one, other))
            first = max(window["first_batch"] for window in windows if window["first_batch"] <= asked[0])
            last = min(window["last_batch"] for window in windows if window["last_batch"] >= asked[1])
            objects = sum(sizes[first - 1 : last])
            db.register("covered", pa.concat_tables(batches[first - 1 : last]))
            exact = db.execute(f"MINE PATTERNS FROM covered {clauses}")
            true = dict(zip(exact["pattern"], exact["support"], strict=True))
            threshold = (error + Fraction(margin, 100)) * objects
            frequent = {pattern for pattern, support in true.items() if support >= threshold}

            question = f"PATTERNS FROM s BATCHES {asked[0]} TO {asked[1]} HAVING support >= {percent + margin}%"
            rows = db.execute(f"MINE {question}").to_dicts()
            assert frequent <= {row["pattern"] for row in rows}
            for row in rows:
                support, most, truth = row["support"], row["support_max"], true[row["pattern"]]
                assert truth - error * objects <= support <= truth <= most <= support + error * objects
                assert most >= threshold
                assert (row["first_batch"], row["last_batch"]) == (first, last)
                assert row["frequency"] == support / objects
            if "TAXONOMY" not in clauses and "NODES" not in clauses:
                maximal = db.execute(f"MINE MAXIMAL {question}")["pattern"]
                assert all(any(contains(pattern, part) for pattern in maximal) for part in frequent)
                assert all(sum(contains(pattern, part) for pattern in maximal) == 1 for part in maximal)
    return windows


@pytest.mark.parametrize("clauses", CLAUSES)
def test_summaries_and_kept_objects_together(clauses):
    windows = check_stream([400, 300, 2, 500, 30], 0.7, 1, clauses, 5, "", [(0, 4, 1)])
    assert windows[0]["patterns"]
    assert any(window["kept_objects"] for window in windows) == ("x.price" not in clauses)


@settings(max_examples=25, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(
    sizes=st.lists(st.sampled_from([1, 2, 7, 30, 90, 400, 3000]), min_size=1, max_size=10),
    drift=st.sampled_from([0, 0.3, 2]),
    seed=st.integers(0, 2**32),
    clauses=st.sampled_from(CLAUSES),
    percent=st.sampled_from([1, 5, 10, 30]),
    tilt=st.sampled_from(["", ", WINDOWS PER LEVEL 1", ", TILT (3, 2)"]),
    ranges=st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9), st.integers(1, 20)), min_size=1, max_size=3),
)
@example(sizes=[1] * 9, drift=2, seed=0, clauses=CLAUSES[0], percent=30, tilt="", ranges=[(0, 8, 1)])
def test_the_inequality_holds_and_no_frequent_pattern_is_missed(sizes, drift, seed, clauses, percent, tilt, ranges):
    check_stream(sizes, drift, seed, clauses, percent, tilt, ranges)


def coded(patterns, names):
    return Patterns.of([names.index(name) << KIND_BITS | NEXT for name in pattern] for pattern in patterns)


@given(st.lists(st.dictionaries(st.text("abc", min_size=1, max_size=3), st.integers(1, 200)), min_size=1), st.data())
def test_any_order_of_merging_keeps_the_bounds(batches, data):
    """Supports here follow no law, just as under a gap limit a pattern may outnumber its parts."""
    error, objects = Fraction(1, 5), 200
    slack = allowed_slack(error, objects)
    summaries = []
    for batch in batches:
        kept = {pattern: support for pattern, support in batch.items() if support > slack}
        names = sorted(set("".join(kept)))
        summaries.append(Summary.of(coded(kept, names), np.array(list(kept.values()), int), names, objects, slack))
    while len(summaries) > 1:
        at = data.draw(st.integers(0, len(summaries) - 2))
        summaries[at : at + 3] = [Summary.merged(summaries[at : at + 3], error)]
    patterns = list({pattern for batch in batches for pattern in batch})
    tree, nodes = Tree.of(coded(patterns, "abc"), list("abc"))
    count, errors = (column[nodes] for column in summaries[0].bounds(tree))
    true = np.array([sum(batch.get(pattern, 0) for batch in batches) for pattern in patterns])
    assert (count <= true).all() and (true <= count + errors).all()
    assert errors.max(initial=0) <= summaries[0].slack <= error * objects * len(batches)
