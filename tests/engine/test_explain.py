"""What `EXPLAIN` says of a plan."""

import pytest

import seqql

LOG = [list("abcab"), list("acb"), list("bca"), ['say "hi"\\', "a"]]


def plan(statement):
    return seqql.query(statement, tables={"log": LOG})["plan"]


def section(lines, heading):
    begin = next(index for index, line in enumerate(lines) if line.startswith(heading))
    end = next((index for index in range(begin + 1, len(lines)) if lines[index][0] != " "), len(lines))
    return [line[15:] for line in lines[begin:end]]


def test_each_limit_is_either_pushed_down_or_relaxed():
    lines = plan("EXPLAIN MINE PATTERNS FROM log MATCHING a ~> b WHERE gap <= 2 AND span >= 2 HAVING support >= 50%")
    assert section(lines, "pushed down") == ["support >= 2", "MATCHING a ~> b", "gap <= 2"]
    assert section(lines, "relaxed") == ["the lower bound on span"]
    assert section(lines, "post-filtered") == ["the recognizer counts each candidate under the whole query"]


def test_a_forced_strategy_relaxes_the_shape():
    lines = plan("EXPLAIN MINE PATTERNS FROM log MATCHING a ~> b WHERE gap <= 2 USING gsp")
    assert section(lines, "pushed down") == ["gap <= 2"]
    assert section(lines, "relaxed") == ["the shape"]


@pytest.mark.parametrize(
    ("query", "strategy"),
    [
        ("MINE PATTERNS FROM log", "prefixspan"),
        ("MATCH a -> b FROM log", "tag"),
        ("MINE PARALLEL EPISODES FROM log", "prefixspan"),
        ("MINE PARALLEL EPISODES FROM log WHERE span <= 3", "minepi"),
    ],
)
def test_the_planner_picks(query, strategy):
    assert section(plan(f"EXPLAIN {query}"), "strategy")[0].startswith(f"{strategy}:")


def test_contradictory_limits_need_no_search():
    graph = "ALL NODES x:a -[gap >= 2]-> y:b -[gap >= 2]-> z:c, x -[gap <= 3]-> z"
    with pytest.warns(seqql.QueryWarning, match="gap <= 3 on x -> z, gap >= 2 on x -> y, gap >= 2 on y -> z"):
        lines = plan(f"EXPLAIN ANALYZE MINE PATTERNS FROM log MATCHING {graph}")
    assert not any("search by" in line for line in lines)
    assert lines[-1].endswith("0 rows")


def test_names_stay_text_in_dot():
    lines = plan("""EXPLAIN DOT MINE PATTERNS FROM log MATCHING 'say "hi"\\' -[gap <= 2]-> a""")
    assert r"""  n0 [label="'say \"hi\"\\'"];""" in lines
    assert '  n0 -> n1 [label="gap <= 2"];' in lines
