"""What is particular to WINEPI and MINEPI."""

import pytest

import seqql

SERIAL, PARALLEL = "SERIAL EPISODES", "PARALLEL EPISODES"


@pytest.mark.parametrize("strategy", ["winepi", "minepi"])
def test_windows_are_counted_by_arithmetic(miner, strategy):
    width = 10**15
    miner.load(x=f"0:a 7:b {3 * width}:b {3 * width + 2}:a")
    clauses = f"WHERE span < {width} COUNT BY WINDOWS"
    assert miner.supports(strategy, clauses, SERIAL)["a -> b"] == width - 7
    assert miner.supports(strategy, clauses, PARALLEL)["a & b"] == 2 * width - 9


def test_winepi_makes_candidates_from_blocks_and_prunes_on_every_part(miner):
    miner.load(x="0:a 1:b 9:a", y="0:a 1:c")
    miner.rows("winepi", "WHERE span < 3 COUNT BY WINDOWS", PARALLEL)
    assert [level[:4] for level in miner.levels.values()] == [(1, 3, 0, 3), (2, 6, 0, 2), (3, 3, 3, 0)]


def test_an_automaton_takes_one_step_at_one_time(miner):
    miner.load(x="1:ab 2:a")
    found = miner.supports("winepi", "WHERE span < 3 AND length > 1 COUNT BY WINDOWS", SERIAL)
    assert found == {"a -> a": 2, "b -> a": 2}


def test_an_automaton_waits_on_for_the_rest_of_its_element(miner):
    miner.load(x="1:c 2:a 3:ab")
    assert miner.supports("winepi", "WHERE span < 4 COUNT BY WINDOWS")["c -> (a, b)"] == 2


def test_a_serial_episode_can_have_more_minimal_windows_than_its_ends(miner):
    miner.load(x="1:a 2:b 3:a 4:c 5:b 6:c")
    found = miner.supports("minepi", "COUNT BY MINIMAL WINDOWS HAVING support >= 2", SERIAL)
    assert found["a -> b -> c"] == 2
    assert "a -> c" not in found


def test_a_parallel_episode_can_have_more_minimal_windows_than_any_part(miner):
    miner.load(x="1:b 2:b 3:a 4:b 5:b")
    found = miner.supports("minepi", "WHERE length <= 3 COUNT BY MINIMAL WINDOWS HAVING support >= 3", PARALLEL)
    assert found == {"b": 4, "b & b": 3, "a & b & b": 3}


@pytest.mark.parametrize("target", [SERIAL, PARALLEL, "PATTERNS", "SERIAL EPISODE RULES", "PARALLEL EPISODE RULES"])
@pytest.mark.parametrize(
    ("strategy", "clauses"),
    [
        ("winepi", "WHERE span < 9 COUNT BY WINDOWS HAVING support >= 40"),
        ("winepi", "WHERE span <= 7 AND span <= 3 steps COUNT BY WINDOWS EVERY 3 HAVING support >= 10"),
        ("minepi", "WHERE span < 9 COUNT BY WINDOWS HAVING support >= 40"),
        ("minepi", "WHERE span <= 8 COUNT BY MINIMAL WINDOWS HAVING support >= 12"),
        ("minepi", "WHERE span BETWEEN 3 AND 6 COUNT BY MINIMAL WINDOWS HAVING support >= 12"),
    ],
)
def test_long_objects_give_the_recognizer_s_rows(miner, strategy, clauses, target):
    miner.load_random(objects=2, steps=200, events="aabcde")
    rows = miner.rows(strategy, clauses, target)
    assert len(rows) > 20
    assert rows == miner.rows("tag", clauses, target)


@pytest.mark.parametrize(
    ("strategy", "clauses", "reason"),
    [
        ("winepi", "COUNT BY MINIMAL WINDOWS", "sliding window"),
        ("winepi", "WHERE span < 5 AND spread <= 2 COUNT BY WINDOWS", "with a spread"),
        ("minepi", "COUNT BY DISTINCT OCCURRENCES", "which points"),
        ("minepi", "MATCHING ALL NODES x:a -> y:_", "no one order"),
    ],
)
def test_a_refusal_says_why(miner, strategy, clauses, reason):
    miner.load(x="1:a 2:b", y="1:a")
    with pytest.raises(seqql.Error, match=f"USING {strategy} cannot .*{reason}"):
        miner.rows(strategy, clauses)
