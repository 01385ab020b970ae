"""Combinations that random queries reach too rarely to be relied on."""

import numpy as np
import pandas as pd
import pytest

import seqql


def mine(query, log):
    with seqql.connect(timeout=120) as db:
        db.register("log", log)
        return db.execute(query)


def one_event_each(**columns):
    return pd.DataFrame({"object": [1, 2, 3], "time": 1, "event": list("abc"), **columns})


def test_a_bound_on_the_antecedent_is_not_the_width_of_the_windows():
    limits = "WHERE span <= 5 AND antecedent.span <= 1 COUNT BY MINIMAL WINDOWS EVERY 3"
    assert mine(f"MINE RULES FROM log MATCHING a => b {limits}", [list("aba")])["confidence"] == [0.5]


@pytest.mark.parametrize("column", ["plan", "size"])
def test_having_tests_the_class_whatever_its_name(column):
    query = f"MINE PATTERNS FROM log WHERE size = 1 GROUP BY {column} HAVING {column} = 'small'"
    assert mine(query, one_event_each(**{column: ["small", "large", "small"]}))["pattern"] == ["a", "c"]


@pytest.mark.parametrize(
    ("values", "limit", "events"),
    [
        ([2**63 - 1, -(2**63), 2**62 + 5], "max(x) >= 6", ["a", "c"]),
        ([2**63 - 1, -(2**63), 2**62 + 5], f"max(x) <= {2**62 + 9}", ["b", "c"]),
        ([2e-10, 0.5, 0], "min(x) > 0", ["a", "b"]),
        ([2e-10, 0.5, 0], "max(x) < 1e-10", ["c"]),
    ],
)
def test_aggregates_tell_extreme_values_apart(values, limit, events):
    assert mine(f"MINE PATTERNS FROM log WHERE {limit}", one_event_each(x=values))["pattern"] == events


@pytest.mark.parametrize(("function", "bound"), [("sum", 150_000), ("avg", 75_000), ("median", 75_000)])
def test_short_patterns_add_up_floats_in_a_long_object(function, bound):
    amount = np.random.default_rng(0).random(50_000) * 100_000
    log = pd.DataFrame({"time": range(len(amount)), "event": "a", "amount": amount})
    limits = f"WHERE gap = 1 AND length = 2 AND {function}(amount) >= {bound} COUNT BY MINIMAL WINDOWS"
    assert mine(f"MINE PATTERNS FROM log {limits}", log)["support"] == [np.sum(amount[1:] + amount[:-1] >= 150_000)]


def test_more_nodes_than_points_are_not_tried_in_every_order():
    nodes = ", ".join(f"n{number}:a" for number in range(20))
    assert len(mine(f"MINE PATTERNS FROM log MATCHING ALL NODES {nodes}", [["a"] * 19] * 2)) == 0


@pytest.mark.parametrize("strategy", ["cspade", "minepi"])
def test_a_class_keeps_its_sets_when_most_steps_belong_to_others(strategy):
    log = one_event_each(plan=["small", "small", "large"]).assign(object=[1, 1, 2])
    assert mine(f"MINE PATTERNS FROM log WHERE width = 2 GROUP BY plan USING {strategy}", log)["pattern"] == ["(a, b)"]
