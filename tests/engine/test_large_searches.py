"""Searches too large for the reference, whose answers follow from how their data is made."""

import numpy as np
import pytest

import seqql

EVENTS = [f"e{number:03}" for number in range(120)]


def mine(query, log, **options):
    with seqql.connect(timeout=120, **options) as db:
        db.register("log", log)
        return db.execute(query)


@pytest.mark.parametrize("limits", ["", "WHERE span <= 100"])
def test_threads_that_share_a_search_give_each_pattern_once_and_in_one_order(limits):
    query, twins = f"MINE PATTERNS FROM log {limits}", [EVENTS[:17]] * 2
    alone, shared = (mine(query, twins, threads=threads)["pattern"] for threads in (1, 5))
    assert len(set(alone)) == 2**17 - 1
    assert shared == alone


def test_both_kinds_of_projection_agree_on_alphabets_around_the_size_of_a_word():
    log = np.random.default_rng(0).choice(EVENTS[:70], (300, 40)).tolist()
    plain, timed = (
        mine(f"MINE PATTERNS FROM log {limits} HAVING support >= 9", log) for limits in ("", "WHERE gap < 99")
    )
    assert max(plain["length"]) > 2
    assert list(plain) == list(timed)


@pytest.mark.parametrize("kind", ["CLOSED", "MAXIMAL"])
@pytest.mark.parametrize(("sequence", "joint"), [(EVENTS, " -> "), ([EVENTS], ", ")])
def test_twins_condense_to_one_pattern(kind, sequence, joint):
    (pattern,) = mine(f"MINE {kind} PATTERNS FROM log", [sequence] * 2)["pattern"]
    assert pattern.strip("()") == joint.join(EVENTS)


def test_top_k_takes_the_shortest_of_countless_ties():
    result = mine("MINE PATTERNS FROM log LIMIT 122", [EVENTS] * 2)
    assert result["pattern"] == [*EVENTS, "e000 -> e001", "e000 -> e002"]


def test_an_ending_that_no_two_objects_share_stops_the_search():
    log = [[*EVENTS, "left"], [*EVENTS, "right"]]
    assert len(mine("MINE PATTERNS FROM log WHERE NO _ AFTER HAVING support >= 2", log)) == 0


def test_match_with_a_limit_stops_early():
    assert mine("MATCH _+ FROM log LIMIT 2", [EVENTS])["pattern"] == ["e000", "e000 -> e001"]


def test_a_runaway_stops_at_max_patterns():
    with pytest.raises(seqql.LimitError, match="max_patterns"):
        mine("MINE PATTERNS FROM log", [EVENTS] * 2, max_patterns=10_000)


def test_a_shape_with_too_many_neighbours_is_refused():
    choices = " | ".join(f"e000 -> x{number}" for number in range(600))
    with pytest.raises(seqql.LimitError, match="can be neighbours"), pytest.warns(seqql.QueryWarning):
        mine(f"MINE PATTERNS FROM log MATCHING ({choices})+", [EVENTS] * 2)
