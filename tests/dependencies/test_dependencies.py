"""MSDD on data large enough for its bitsets, lists and pruning to matter, and at its edges."""

from random import Random

import pytest

import seqql
from tests.reference.dependencies import Dependencies

CYCLE = "time,pump,oil level\n" + "".join(f"{t},{'xy'[t % 2]},{('too low', 'ok')[t % 2]}\n" for t in range(9))


@pytest.fixture
def db(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "cycle.csv").write_text(CYCLE)
    with seqql.connect() as connection:
        yield connection


def on_cycle(tail):
    return f"MINE DEPENDENCIES FROM 'cycle.csv' OVER (pump, \"oil level\") {tail}"


def random_steps(count):
    """Few values and many, with nulls; `echo` mostly repeats the last `many`."""
    random, rows = Random(1), []
    for time in range(count):
        echo = rows[-1]["many"] if rows and random.random() < 0.7 else "v0"
        few, skewed = random.choice(["x", "y", None]), random.choices("abc", [100, 10, 1])[0]
        many = f"v{random.randrange(50)}"
        rows.append({"object": time // 250, "time": time, "few": few, "many": many, "skewed": skewed, "echo": echo})
    return rows


@pytest.mark.parametrize(
    ("over", "block", "longest", "limit"),
    [
        (("few", "many", "skewed", "echo"), 1, None, 200),
        (("many", "skewed", "few"), 1, 4, 10**6),
        (("skewed", "few"), 2, None, 30),
    ],
)
def test_the_top_is_that_of_exhaustive_search_on_any_number_of_threads(db, tmp_path, over, block, longest, limit):
    query = Dependencies(random_steps(500), over, block, block, longest, limit)
    (tmp_path / "steps.csv").write_text(query.files()["steps.csv"])
    alone, shared = (db.execute(f"SET threads = {threads}; {query}").to_dicts() for threads in (1, 3))
    expected = sorted((row["g"] for row in query.answer()), reverse=True)[:limit]
    assert [row["g"] for row in alone] == pytest.approx(expected, abs=1e-8)
    assert shared == alone


def test_ties_go_to_the_shorter_and_then_follow_the_columns(db):
    rows = db.execute(on_cycle("LAG 1 LIMIT 3")).to_dicts()
    assert [(row["antecedent"], row["consequent"]) for row in rows] == [
        ("pump=x", "pump=y"),
        ("pump=x", '"oil level"=ok'),
        ("pump=y", "pump=x"),
    ]


def test_a_block_numbers_its_steps_and_any_condition_on_length_holds(db):
    [row] = db.execute(on_cycle("LAG 2 BLOCK 2 WHERE NOT (length < 8 OR length = 9) LIMIT 1")).to_dicts()
    assert row["antecedent"] == 'pump[0]=x, "oil level"[0]=\'too low\', pump[1]=y, "oil level"[1]=ok'
    assert row["consequent"] == row["antecedent"]


def test_copies_of_a_stream_do_not_multiply_the_search(db):
    names = [f"c{number}" for number in range(40)]
    table = f"SELECT i AS time, {', '.join(f'i % 2 AS {name}' for name in names)} FROM range(21) steps(i)"
    result = db.execute(f"SET timeout = 60; MINE DEPENDENCIES FROM ({table}) OVER ({', '.join(names)}) LAG 1 LIMIT 5")
    assert result["consequent"] == ["c0=1", "c1=1", "c2=1", "c3=1", "c4=1"]


@pytest.mark.parametrize("tail", ["LAG 1 LIMIT 0", "LAG 1 WHERE length <= 1 LIMIT 5", "LAG 1 WHERE length > 4 LIMIT 5"])
def test_no_rows(db, tail):
    assert db.execute(on_cycle(tail)).to_dicts() == []


def test_a_lag_past_the_data_warns(db):
    with pytest.warns(seqql.QueryWarning, match="no object has the 10 steps"):
        assert db.execute(on_cycle("LAG 9 LIMIT 5")).to_dicts() == []


def test_max_patterns(db):
    with pytest.raises(seqql.Error, match="max_patterns"):
        db.execute(f"SET max_patterns = 3; {on_cycle('LAG 1 LIMIT 10')}")


@pytest.mark.parametrize(
    "values", ["[4, 1, NULL, 0, 4]", "[10, 9, NULL, 0, 9223372036854775807]", "[1, -1, NULL, 0, 2]"]
)
def test_whole_numbers_are_the_names_that_they_print_as(db, values):
    query = "MINE DEPENDENCIES FROM (SELECT unnest({})::{} AS level) OVER (level) LAG 1 LIMIT 9"
    as_numbers, as_text = (db.execute(query.format(values, kind)).to_dicts() for kind in ("BIGINT", "VARCHAR"))
    assert len(as_numbers) == 2
    assert as_numbers == as_text


def test_explain_analyze_shows_the_work(db):
    plan = db.execute(f"EXPLAIN ANALYZE {on_cycle('LAG 1 WHERE length <= 4 LIMIT 1')}")["plan"]
    assert "2 streams, 8 positions" in plan[0]
    assert any("search to length 2: 12 candidates" in line for line in plan)
