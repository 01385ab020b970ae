"""CREATE STREAM, INSERT, the ranges of a query, DESCRIBE, EXPLAIN and DROP."""

import pyarrow as pa
import pytest

import seqql

STREAM = "CREATE STREAM s (ERROR 10%) WHERE length <= 5"


def timed(*times):
    return pa.table({"object": [1] * len(times), "time": list(times), "event": list("abcd"[: len(times)])})


def supports(result):
    return dict(zip(result["pattern"], result["support"], strict=True))


def edges(db):
    windows = db.execute("DESCRIBE s")
    return list(zip(windows["first_batch"], windows["last_batch"], strict=True))


def covered(db, batches):
    result = db.execute(f"MINE PATTERNS FROM s {batches} HAVING support >= 50% LIMIT 1")
    return result["first_batch"] + result["last_batch"]


def test_the_example_of_the_speed_paper(db, insert):
    def maximal(batches=""):
        return supports(db.execute(f"MINE MAXIMAL PATTERNS FROM s {batches} HAVING support >= 50%"))

    db.execute(STREAM)
    insert([[1, 2, 3, 4, 5], [8, 9]])
    assert maximal() == {"1 -> 2 -> 3 -> 4 -> 5": 1, "8 -> 9": 1}
    insert([[1, 2]], [[1, 2, 3], [1, 2, 8, 9], [2, 1]])
    assert maximal("BATCHES 1 TO 1") == {"1 -> 2 -> 3 -> 4 -> 5": 1, "8 -> 9": 1}
    assert maximal("BATCHES 1 TO 2") == {"1 -> 2": 2}
    assert maximal("BATCHES 1 TO 3") == maximal() == {"1 -> 2": 4}


@pytest.mark.parametrize(
    ("tilt", "expected"),
    [
        ("", [(1, 8), (9, 12), (13, 16), (17, 18), (19, 19), (20, 20)]),
        (", WINDOWS PER LEVEL 1", [(1, 16), (17, 18), (19, 19), (20, 20)]),
        (", TILT (3, 2)", [(1, 6), (7, 12), (13, 15), (16, 18), (19, 19), (20, 20)]),
        (", TILT (2)", [(1, 8), (9, 12), (13, 16), (17, 18), (19, 19), (20, 20)]),
    ],
)
def test_windows_widen_with_age(db, insert, tilt, expected):
    db.execute(f"CREATE STREAM s (ERROR 10%{tilt}) WHERE length <= 2")
    insert(*[[["a"]]] * 20)
    assert edges(db) == expected


def test_a_range_widens_to_window_edges(db, insert):
    db.execute(STREAM)
    insert(*(timed(f"2026-03-{day:02} 08:00", f"2026-03-{day:02} 20:00") for day in range(1, 7)))
    assert edges(db) == [(1, 2), (3, 4), (5, 5), (6, 6)]
    assert covered(db, "") == [1, 6]
    assert covered(db, "BATCHES 2 TO 3") == [1, 4]
    assert covered(db, "BATCHES 5 TO 99") == [5, 6]
    assert covered(db, "LAST 1 BATCH") == [6, 6]
    assert covered(db, "LAST 3 BATCHES") == [3, 6]
    assert covered(db, "BETWEEN '2026-03-04 20:00' AND '2026-03-06'") == [3, 5]
    assert covered(db, "BETWEEN '2026-03-05 01:00+06:00' AND '2026-03-05 09:00+06:00'") == [3, 4]
    for nothing in ("BATCHES 7 TO 8", "BETWEEN '2025-01-01' AND '2025-12-31'"):
        with pytest.warns(seqql.QueryWarning, match="none of the 6 batches"):
            assert covered(db, nothing) == []


def test_times_in_a_query_are_in_the_zone_of_the_stream(db, insert):
    db.execute(STREAM)
    insert(timed("2026-03-01 10:00"), timed("2026-03-01 12:00"), clauses="(TIMEZONE 'Europe/Helsinki')")
    assert covered(db, "BETWEEN '2026-03-01 09:30' AND '2026-03-01 10:30'") == [1, 1]


def test_batches_with_whole_and_decimal_times_share_a_scale(db, insert):
    db.execute("CREATE STREAM s (ERROR 10%) WHERE length = 2 AND gap <= 1.5")
    insert(timed(1, 2, 4), timed(10.25, 12, 13.5))
    assert supports(db.execute("MINE PATTERNS FROM s HAVING support >= 1")) == {"a -> b": 1, "b -> c": 1}
    assert covered(db, "BETWEEN 4.5 AND '10.25'") == [2, 2]


def test_an_object_in_two_batches_is_two_sequences(db, insert):
    db.execute(STREAM)
    insert(timed(1), timed(2))
    assert supports(db.execute("MINE PATTERNS FROM s HAVING support >= 1")) == {"a": 2}


def test_an_empty_stream_and_an_empty_batch(db, insert):
    db.execute("CREATE STREAM s (ERROR 10%) WHERE length <= 2 AND gap <= 1 CALENDAR day")
    result = db.execute("MINE MAXIMAL PATTERNS FROM s HAVING support >= 50%")
    assert len(result) == 0
    assert result.columns == ["pattern", "support", "frequency", "length", "support_max", "first_batch", "last_batch"]
    insert([], timed("2026-01-01"))
    assert covered(db, "") == [1, 2]


def test_a_query_adds_conditions_and_may_repeat_the_limits(db, insert):
    db.execute("CREATE STREAM s (ERROR 10%) WHERE length <= 3 AND gap <= 2 hours")
    insert(timed("2026-01-01 01:00", "2026-01-01 02:00", "2026-01-01 02:00"))
    ask = "FROM s WHERE CONTAINS a -> b AND gap <= 120 minutes HAVING support > 50% ORDER BY length DESC"
    assert db.execute(f"MINE PATTERNS {ask}")["pattern"] == ["a -> (b, c)", "a -> b"]
    assert db.execute(f"MINE SERIAL EPISODES {ask}")["pattern"] == ["a -> b"]
    with pytest.warns(seqql.QueryWarning, match="length 3 or less"):
        db.execute("MINE PATTERNS FROM s WHERE length <= 4 HAVING support > 50%")


def test_having_passes_all_that_may_be_true(db, insert):
    db.execute(STREAM)
    insert([["a"]] * 60 + [["b"]] * 40, [["a"]] * 5 + [["b"]] * 95)

    def passing(condition):
        result = db.execute(f"MINE PATTERNS FROM s WHERE CONTAINS a HAVING {condition}")
        return list(zip(result["support"], result["support_max"], strict=True))

    for possible in ("support >= 65", "support = 65", "NOT support < 67", "support BETWEEN 30 AND 60"):
        assert passing(possible) == [(60, 67)]
    assert passing("support_max >= 33.5%") == [(60, 67)]
    for impossible in ("support > 67", "support BETWEEN 30 AND 59", "support_max >= 34%"):
        assert passing(impossible) == []


def test_a_summary_forgets_what_was_frequent_long_ago(db, insert):
    db.execute(STREAM)
    insert(*([["always", f"once_{number}"]] * 100 for number in range(130)))
    oldest = db.execute("DESCRIBE s").to_dicts()[0]
    assert (oldest["last_batch"], oldest["patterns"], oldest["kept_objects"]) == (64, 1, 0)


def test_objects_are_kept_while_their_summary_would_be_larger(db, insert):
    db.execute("CREATE STREAM s (ERROR 10%) WHERE length <= 9")
    insert([list(range(60))] * 50)
    assert db.execute("DESCRIBE s")["kept_objects"] == [50]
    result = db.execute("MINE PATTERNS FROM s WHERE length <= 1 HAVING support >= 50%")
    assert result["support"] == result["support_max"] == [50] * 60


def test_no_within_is_judged_in_each_batch(db, insert):
    db.execute("CREATE STREAM s (ERROR 10%) WHERE length = 1 AND NO d WITHIN 5 AFTER")
    with pytest.warns(seqql.QueryWarning, match="no event d"):
        insert(timed(1, 4, 6), timed(100, 101))
    assert supports(db.execute("MINE PATTERNS FROM s HAVING support >= 1")) == {"a": 1}


def test_a_batch_with_a_known_id_changes_nothing(db, insert):
    db.execute(STREAM)
    insert([["a"]], clauses="ID 'monday'")
    with pytest.warns(seqql.QueryWarning, match="already has the batch with ID 'monday'"):
        insert([["b"]], clauses="ID 'monday'")
    assert edges(db) == [(1, 1)]


@pytest.mark.parametrize(
    ("batch", "roles", "reason"),
    [
        (timed("2026-01-02", "soon"), "", "row 2: 'soon'"),
        (timed(1, 2), "", "times are numbers, and the stream's are timestamps"),
        (timed("2026-01-02 10:00"), "(TIMEZONE 'Asia/Tokyo')", "that of Asia/Tokyo, and the stream's is that of UTC"),
    ],
)
def test_a_bad_batch_leaves_no_trace(db, insert, batch, roles, reason):
    db.execute("CREATE STREAM s (ERROR 10%) WHERE length <= 2 AND gap <= 1 CALENDAR day")
    insert(timed("2026-01-01 10:00"))
    with pytest.raises(seqql.Error, match=reason):
        insert(batch, clauses=f"{roles} ID 'next'")
    insert(timed("2026-01-03"), clauses="ID 'next'")
    assert edges(db) == [(1, 1), (2, 2)]


def test_a_batch_must_suit_the_limits_even_if_it_is_only_kept(db, insert):
    db.execute("CREATE STREAM s (ERROR 10%) WHERE length <= 2 AND gap <= 5")
    with pytest.raises(seqql.Error, match="needs a unit"):
        insert(timed("2026-01-01"))


@pytest.mark.parametrize(
    ("statement", "reason"),
    [
        ("MINE PATTERNS FROM s", "needs a threshold"),
        ("MINE PATTERNS FROM s LIMIT 3", "needs a threshold"),
        ("MINE PATTERNS FROM s HAVING support >= 50% OR length > 2", "needs a threshold"),
        ("MINE PATTERNS FROM s HAVING support >= 10%", "above the ERROR of s, 10%"),
        ("MINE PATTERNS FROM s HAVING support >= 3", "which is 3 of these 30 objects"),
        ("MINE CLOSED PATTERNS FROM s HAVING support >= 50%", "CLOSED"),
        ("MINE RULES FROM s HAVING support >= 50%", "RULES"),
        ("MATCH a FROM s", "occurrences"),
        ("MINE PATTERNS FROM s WHERE gap <= 1 HAVING support >= 50%", "not under gap <= 1"),
        ("MINE PATTERNS FROM s MATCHING a -> _ HAVING support >= 50%", "not under MATCHING a -> _"),
        ("MINE PATTERNS FROM s COUNT BY MINIMAL WINDOWS HAVING support >= 9", "counts by OBJECTS"),
        ("MINE PATTERNS FROM s GROUP BY plan HAVING support >= 9", "keeps no columns"),
        ("MINE PATTERNS FROM s (EVENT e) HAVING support >= 9", "takes no roles"),
        ("MINE PATTERNS FROM s BETWEEN '2026-01-01' AND 5 HAVING support >= 9", "times are numbers"),
        ("MINE PATTERNS FROM s BETWEEN 5 AND 1 HAVING support >= 9", "earlier time first"),
        ("MINE PATTERNS FROM batch LAST 2 BATCHES", "not a stream"),
        ("SELECT * FROM s", "is a stream"),
        ("INSERT INTO s FROM s", "is a stream"),
        ("INSERT INTO ss FROM batch", "no stream named ss"),
        ("CREATE TABLE t AS SELECT 1; INSERT INTO t FROM batch", "t is not a stream"),
        (STREAM, "already exists"),
        ("CREATE STREAM t (ERROR 1%) WHERE length <= 2 AND gap <= 1 shift", "no unit or granularity named shift"),
        ("DROP TABLE s", "not of the kind table"),
    ],
)
def test_refusals(db, insert, statement, reason):
    db.execute(STREAM)
    insert([["a", "b"]] * 30)
    with pytest.raises(seqql.Error, match=reason):
        db.execute(statement)


def test_what_a_stream_counts_by_cannot_change_under_it(db):
    db.execute("CREATE GRANULARITY shift EVERY 8 STARTING 0")
    db.execute("CREATE STREAM s (ERROR 1%) WHERE length <= 2 AND gap <= 2 shifts")
    for change in ("DROP GRANULARITY shift", "CREATE OR REPLACE GRANULARITY Shift EVERY 6 STARTING 0"):
        with pytest.raises(seqql.Error, match="the stream s has counted by the granularity shift"):
            db.execute(change)
    assert list(db.execute("SHOW TABLES")) == [("s", "stream"), ("shift", "granularity")]
    assert len(db.execute("DROP STREAM s; DROP GRANULARITY shift; SHOW TABLES")) == 0


def test_replacing_a_stream_empties_it(db, insert):
    db.execute(STREAM)
    insert([["a"]])
    db.execute(STREAM.replace("CREATE", "CREATE OR REPLACE"))
    assert edges(db) == []


def test_explain_tells_the_summaries_from_the_kept_objects(db, insert):
    db.execute(STREAM)
    insert([["a", "b"]] * 100, [["a"]] * 3)
    plan = "\n".join(db.execute("EXPLAIN ANALYZE MINE PATTERNS FROM s HAVING support >= 50%")["plan"])
    for fact in ("batches 1 to 2, 103 objects", "support_max >= 52", "by at most 7", "kept objects: 3", "rows: 3"):
        assert fact in plan
