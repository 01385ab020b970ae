"""What is particular to GSP, SPIRIT and cSPADE."""

import pytest

import seqql
from seqql.mining import neighbours
from seqql.mining.levelwise import levels

SPIRITS = ("spirit_n", "spirit_l", "spirit_v", "spirit_r")
GENERAL = ("gsp", "cspade", *SPIRITS)
# The database of Figure 1 in Ahola's "Mining sequential patterns".
AHOLA = {"A": "10:235 20:61 23:1", "B": "11:456 17:2 21:7812 28:16", "D": "14:187"}


def test_gsp_joins_and_prunes_as_in_the_paper(miner):
    miner.load(**AHOLA)
    miner.rows("gsp", "HAVING support >= 2")
    assert [level.frequent for level in miner.levels.values()] == [6, 10, 5, 0]
    assert miner.levels[2].candidates == 6 * 6 + 6 * 5 // 2
    assert miner.levels[3].candidates > miner.levels[3].pruned > 0


@pytest.mark.parametrize("strategy", GENERAL)
def test_under_a_max_gap_a_pattern_outlives_its_part_without_the_middle(miner, strategy):
    miner.load(x="1:a 2:b 3:c", y="1:a 2:b 3:c")
    assert set(miner.supports(strategy, "WHERE gap <= 1 AND length > 1")) == {"a -> b", "b -> c", "a -> b -> c"}


def test_gsp_prunes_on_every_part_only_without_a_max_gap(miner):
    miner.load(x="1:a 2:b", y="1:b 2:c", z="1:d 5:d 9:d")
    miner.rows("gsp", "WHERE length = 3")
    assert (miner.levels[3].candidates, miner.levels[3].pruned) == (2, 1)
    miner.rows("gsp", "WHERE length = 3 AND gap <= 1")
    assert (miner.levels[3].candidates, miner.levels[3].pruned) == (1, 0)


def test_the_backward_phase_pulls_earlier_elements_up(miner):
    """Srikant and Agrawal's example: (1, 2) is found at 10 and 3 at 45, which is too far, so both move on."""
    miner.load(x="10:12 25:46 45:3 50:12 65:3 90:24 95:6", y="10:12 45:3 50:12 65:3 96:4")
    assert miner.supports("gsp", "WHERE gap <= 30 AND gap > 5")["(1, 2) -> 3 -> 4"] == 1


@pytest.mark.parametrize("strategy", ["gsp", "cspade"])
def test_an_event_within_the_spread_still_follows_the_element_before(miner, strategy):
    miner.load(x="1:c 2:a 3:b", y="1:a 2:c 3:b")
    found = miner.supports(strategy, "WHERE spread <= 2")
    assert (found["(b, c)"], found["a -> (b, c)"]) == (2, 1)


def test_each_spirit_counts_its_own_candidates_for_one_answer(miner):
    miner.load_random(objects=60, steps=10, events="abcdef")
    clauses = "MATCHING a -> (b | c)+ -> d HAVING support >= 6"
    expected, counted = miner.rows("prefixspan", clauses), {}
    assert len(expected) > 3
    for strategy in ("gsp", *SPIRITS):
        assert miner.rows(strategy, clauses) == expected
        counted[strategy] = sum(level.candidates - level.pruned for level in miner.levels.values())
    assert counted["gsp"] > counted["spirit_n"] > counted["spirit_l"] > counted["spirit_v"]
    assert counted["spirit_r"] < counted["spirit_l"]


def test_spirit_r_counts_no_unfinished_spelling_of_a_narrow_shape(miner):
    miner.load(x="1:a 2:b 3:c 4:d", y="1:a 2:b 3:c 4:d")
    assert miner.supports("spirit_r", "MATCHING a -> b -> c -> d") == {"a -> b -> c -> d": 2}
    assert [level.candidates for level in miner.levels.values()] == [4, 0, 0, 1]


def test_cspade_joins_only_frequent_pairs_and_members_of_one_class(miner):
    miner.load(**AHOLA)
    assert len(miner.rows("cspade", "HAVING support >= 2")) == 21
    assert [(miner.levels[length].candidates, miner.levels[length].frequent) for length in (2, 3)] == [
        (10, 10),
        (10, 5),
    ]


def test_cspade_needs_no_table_of_all_pairs(miner):
    events = 100_000
    miner.connection.register("log", [[[f"e{n}"], [f"e{n + 1}"]] for n in range(events)])
    miner.connection.execute("SET memory_limit = '200MB'")
    assert len(miner.connection.execute("MINE PATTERNS FROM log WHERE length = 2 USING cspade")) == events


@pytest.mark.parametrize("strategy", GENERAL)
@pytest.mark.parametrize(
    "clauses",
    [
        "WHERE length <= 4 HAVING support >= 25",
        "WHERE gap BETWEEN 2 AND 5 AND span <= 12 AND spread <= 1 HAVING support >= 8",
        "WHERE span < 7 COUNT BY WINDOWS HAVING support >= 60",
    ],
)
def test_many_small_passes_give_the_same_rows(miner, monkeypatch, strategy, clauses):
    monkeypatch.setattr(levels, "ITEMS_PER_PASS", 500)
    monkeypatch.setattr(neighbours, "ANCHORS_PER_TASK", 100)
    miner.load_random(objects=40, steps=30, events="aabbcdefghijklmnopqr")
    rows = miner.rows(strategy, clauses)
    assert len(rows) > 50
    assert rows == miner.rows("prefixspan", clauses)


@pytest.mark.parametrize("strategy", GENERAL)
def test_a_runaway_stops_at_max_patterns_but_a_top_k_search_goes_on(miner, strategy):
    miner.load_random(objects=5, steps=40, events="abcd")
    miner.connection.execute("SET max_patterns = 1000")
    with pytest.raises(seqql.Error, match="max_patterns"):
        miner.rows(strategy, "")
    assert miner.rows(strategy, "LIMIT 10") == miner.rows("prefixspan", "LIMIT 10")


@pytest.mark.parametrize("strategy", ["gsp", "cspade"])
def test_a_long_search_stops_when_it_is_out_of_time(miner, strategy):
    miner.load_random(objects=50, steps=200, events="abcdefgh")
    miner.connection.execute("SET timeout = 0.3")
    with pytest.raises(seqql.Error, match="timeout"):
        miner.rows(strategy, "WHERE length >= 100")


@pytest.mark.parametrize("strategy", GENERAL)
def test_a_method_whose_count_can_rise_is_refused(miner, strategy):
    miner.load(**AHOLA)
    with pytest.raises(seqql.Error, match=f"USING {strategy} cannot count by this method"):
        miner.rows(strategy, "COUNT BY MINIMAL WINDOWS")
