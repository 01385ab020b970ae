"""Combinations that random queries reach too rarely to be relied on."""

import seqql


def rows(query, log):
    return seqql.query(query, tables={"log": log}).to_dicts()


def test_a_bound_on_the_antecedent_is_not_the_width_of_the_windows():
    limits = "WHERE span <= 5 AND antecedent.span <= 1 COUNT BY MINIMAL WINDOWS EVERY 3"
    (rule,) = rows(f"MINE RULES FROM log MATCHING a => b {limits}", [list("aba")])
    assert rule["confidence"] == 0.5
