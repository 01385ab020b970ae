"""Each scheme gives one machine's rows, in its order."""

import random

import pytest
from distributed import get_task_stream

EVENTS = "aaabbcd"
TAXONOMY = (
    "CREATE TAXONOMY kinds FROM (SELECT * FROM (VALUES ('a', 'x'), ('b', 'x')) v(child, parent)) "
    "(CHILD child, PARENT parent)"
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """In long.csv no two neighbours are further apart than any span below, so every cut falls inside occurrences."""
    folder, draw = tmp_path_factory.mktemp("logs"), random.Random(1)
    many = [
        f"u{user},{draw.randrange(12)},{draw.choice(EVENTS)},{draw.randrange(9)},{'fm'[user % 2]},{'xyz'[user % 3]}"
        for user in range(60)
        for _ in range(6)
    ]
    draw.shuffle(many)
    (folder / "many.csv").write_text("\n".join(["object,time,event,price,sex,job", *many, "u3,4,rare,1,m,x"]))
    long = [f"{name},{time // 2},{draw.choice(EVENTS)},{draw.randrange(9)}" for name in "pq" for time in range(150)]
    (folder / "long.csv").write_text("\n".join(["object,time,event,price", *long]))
    return folder


@pytest.fixture(autouse=True)
def in_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)


@pytest.mark.parametrize(
    "query",
    [
        "MINE CLOSED PATTERNS FROM 'many.csv' HAVING support >= 10%",
        "MINE PATTERNS FROM 'many.csv' WITH TAXONOMY kinds WHERE gap <= 3 AND NO d WITHIN 3 AFTER LIMIT 7",
        "MINE RULES FROM 'many.csv' PROFILE (job) WHERE length <= 2 GROUP BY sex HAVING support >= 6",
        "MINE PATTERNS FROM 'many.csv' MATCHING dear -> _ DEFINE dear AS price > 5 WHERE sum(price) <= 10",
        "MINE PATTERNS FROM 'many.csv' MATCHING ALL NODES r:_ -> x:_, r -> y:c COUNT BY STARTS HAVING support >= 2",
        "MATCH _ -> b FROM 'many.csv' (OBJECT (sex, object), SESSION GAP 2) COUNT BY OVERLAPPING OCCURRENCES",
        "MATCH a -> .+ FROM 'many.csv' (TIME ROW) LIMIT 40",
    ],
)
def test_workers_read_the_file_and_their_counts_add_up(agreed, query):
    rows, plan = agreed(query, "EVE-S", TAXONOMY)
    assert len(rows) > 5
    assert "EVE-S on 2 workers" in plan
    assert "load: on the workers" in plan


@pytest.mark.parametrize(
    ("scheme", "query"),
    [
        ("EVE-R", "MINE SERIAL EPISODES FROM {} WHERE span <= 3 COUNT BY WINDOWS HAVING support >= 25"),
        ("EVE-R", "MINE PARALLEL EPISODES FROM {} WHERE span < 6 AND span <= 2 steps COUNT BY WINDOWS LIMIT 20"),
        ("EVE-R", "MINE RULES FROM {} WHERE span <= 3 AND length <= 3 COUNT BY MINIMAL WINDOWS HAVING support >= 25"),
        ("EVE-R", "MATCH _ -> (a, b)[spread <= 1] FROM {} WHERE span <= 4 COUNT BY OVERLAPPING OCCURRENCES"),
        ("EVE-C", "MINE PATTERNS FROM {} WHERE span <= 4 COUNT BY DISTINCT OCCURRENCES HAVING support >= 18"),
        ("EVE-C", "MATCH a -> a -> _ FROM {} WHERE span <= 6 AND avg(price) > 4 COUNT BY DISTINCT OCCURRENCES"),
        ("EVE-C", "MINE PATTERNS FROM {} WHERE length <= 3 COUNT BY MINIMAL WINDOWS HAVING support >= 10"),
        ("EVE-C", "MINE RULES FROM {} WHERE length <= 2 COUNT BY DISTINCT OCCURRENCES HAVING support >= 10"),
        ("EVE-C", "MATCH a & b & c FROM {} WHERE span <= 5 COUNT BY DISTINCT OCCURRENCES"),
    ],
)
@pytest.mark.parametrize("source", ["'long.csv'", "(SELECT * FROM 'long.csv' WHERE object = 'p')"])
def test_long_objects_are_cut_by_time(agreed, scheme, query, source):
    rows, plan = agreed(query.format(source))
    assert not isinstance(rows, str)
    assert f"{scheme} on 2 workers" in plan
    assert "pieces cut by time" in plan


@pytest.mark.parametrize(
    "query",
    [
        "MINE PATTERNS FROM 'many.csv' GROUP BY sex HAVING support >= 2",
        "MINE MAXIMAL PATTERNS FROM 'many.csv' DIMENSIONS (job) WHERE gap <= 4 HAVING support >= 5",
        "MINE PATTERNS FROM 'long.csv' WHERE gap <= 2 COUNT BY DISTINCT OCCURRENCES HAVING support >= 45",
    ],
)
def test_many_candidates_are_shared_out(agreed, query):
    rows, plan = agreed(query)
    assert not isinstance(rows, str)
    assert "EVECAN on 2 workers" in plan
    assert "the workers share out the prefix subtrees" in plan


@pytest.mark.parametrize(
    ("strategy", "shared"),
    [
        ("cspade", "the prefix subtrees"),
        ("minepi", "the prefix subtrees"),
        *((name, f"{name}'s counting") for name in ("gsp", "spirit_r", "winepi", "tag")),
    ],
)
def test_each_strategy_is_shared_out(agreed, client, strategy, shared):
    query = f"MINE PATTERNS FROM 'many.csv' WHERE span <= 4 COUNT BY WINDOWS HAVING support >= 40 USING {strategy}"
    with get_task_stream(client) as stream:
        rows, plan = agreed(query, "EVECAN")
    assert len(rows) > 5
    assert f"search: the workers share out {shared}" in plan
    assert {"search", "count_for_strategy"} & {task["key"].partition("-")[0] for task in stream.data}


@pytest.mark.parametrize(
    ("clauses", "reason"),
    [
        ("COUNT BY OVERLAPPING OCCURRENCES", "an overlapping occurrence is judged"),
        ("AND gap >= 2 COUNT BY DISTINCT OCCURRENCES", "DISTINCT would keep its unused points for ever"),
        ("AND span <= 70 AND sum(price) < 9 COUNT BY WINDOWS", "the span is too long to overlap, and aggregates"),
    ],
)
def test_an_object_that_cannot_be_cut_says_why(agreed, clauses, reason):
    _, plan = agreed(f"MINE PATTERNS FROM (FROM 'long.csv' WHERE object = 'p') WHERE length <= 2 {clauses}")
    assert "the longest object is not cut" in plan
    assert reason in plan


@pytest.mark.parametrize("scheme", ["EVE-S", "EVECAN"])
def test_max_patterns_holds(agreed, scheme):
    error, _ = agreed("MINE PATTERNS FROM 'many.csv' HAVING support >= 3", scheme, "SET max_patterns = 40")
    assert "more than max_patterns (40)" in error


@pytest.mark.parametrize(
    "query",
    ["MINE PATTERNS FROM clicks HAVING support >= 50%", "MINE DEPENDENCIES FROM 'long.csv' OVER (event) LAG 1 LIMIT 3"],
)
def test_statements_that_use_no_cluster_say_so(agreed, query):
    stream = "CREATE STREAM clicks (ERROR 1%) WHERE length <= 2; INSERT INTO clicks FROM 'many.csv'"
    _, plan = agreed(query, setup=stream)
    assert "cluster: not used, since" in plan
