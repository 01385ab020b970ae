from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from seqql import Error
from seqql.data.zones import EPOCH, instants_of, wall_clock
from seqql.errors import QueryWarning


def ticks(text):
    moment = datetime.fromisoformat(text)
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - EPOCH) // timedelta(microseconds=1)


def load(bench, times, roles=""):
    return bench.csv("time,event\n" + "".join(f'"{time}",{index}\n' for index, time in enumerate(times)), roles)


def in_row_order(log, by_step):
    return np.repeat(by_step, np.diff(log.sequences.step_start))[np.argsort(log.sequences.event)].tolist()


@pytest.mark.parametrize(
    ("written", "roles", "meant"),
    [
        (["2026-02-01", "2026-02-01T10:00:00.25"], "", ["2026-02-01", "2026-02-01 10:00:00.25"]),
        (["2026-02-01T10:00:00-00:30", "2026-02-01 10:00:00Z"], "", ["2026-02-01 10:30", "2026-02-01 10:00"]),
        (["2026-02-01 10:00:00.5+0530", "2026-02-01 10:00:00-02"], "", ["2026-02-01 04:30:00.5", "2026-02-01 12:00"]),
        (["2026-02-01 10:00+0530", "2026/2/1 10:00:00 -02"], "", ["2026-02-01 04:30", "2026-02-01 12:00"]),
        (["01/02/2026 9:05", "13.02.2026"], "", ["2026-02-01 09:05", "2026-02-13"]),
        (["2/1/2026 12:05 AM", "2/13/2026 1:05:09 pm"], "", ["2026-02-01 00:05", "2026-02-13 13:05:09"]),
        (["1 Feb 2026", "February 3, 2026", "04-Feb-2026"], "", ["2026-02-01", "2026-02-03", "2026-02-04"]),
        (["20260201"], "TIME time FORMAT '%Y%m%d'", ["2026-02-01"]),
        (["01/02/26 10 +0200"], "TIME time FORMAT '%d/%m/%y %H %z', TIMEZONE 'Asia/Tokyo'", ["2026-02-01 08:00"]),
        (["Sun, 01 Feb 2026 10:00:00 GMT", "01/Feb/2026:10:00:00 -0700"], "", ["2026-02-01 10:00", "2026-02-01 17:00"]),
        (["13.2.2026  9:05:01,1234567", "13. 2. 2026"], "", ["2026-02-13 09:05:01.123456", "2026-02-13"]),
        (["86400500", "-1"], "TIME time FORMAT 'epoch_ms'", ["1970-01-02 00:00:00.5", "1969-12-31 23:59:59.999"]),
        (["1769938200123456789"], "TIME time FORMAT 'epoch_ns'", ["2026-02-01 09:30:00.123456"]),
        (
            ["46054.39583", "46054.395839120"],
            "TIME time FORMAT 'spreadsheet'",
            ["2026-02-01 09:30", "2026-02-01 09:30:00.5"],
        ),
        (["86400.5"], "TIME time FORMAT '%s'", ["1970-01-02 00:00:00.5"]),
        (
            ["2026-10-25 03:30:00", "2026-10-25 03:30:00+02:00", "2026-03-29 03:30:00"],
            "TIMEZONE 'europe/helsinki'",
            ["2026-10-25 00:30", "2026-10-25 01:30", "2026-03-29 01:30"],
        ),
        (["2026-03-29", "2026-03-30"], "TIMEZONE 'Europe/Helsinki'", ["2026-03-29", "2026-03-30"]),
    ],
)
def test_written_times(bench, written, roles, meant):
    log = load(bench, written, roles)
    assert in_row_order(log, log.sequences.step_time) == list(map(ticks, meant))


@pytest.mark.parametrize(
    ("written", "roles", "message"),
    [
        (["01/01/2026", "01/02/2026"], "", r"(?s)line 3: '01/02/2026' .* day first or month first.*FORMAT"),
        (["13/01/2026", "14/01/2026", "01/13/2026"], "", "line 4: '01/13/2026'"),
        (["2026-02-01", "2026-02-30"], "", "line 3: '2026-02-30'"),
        (["2026-02-01", "infinity"], "", "line 3: 'infinity'"),
        (["2026-02-01 10:00:00 EST"], "", "line 2"),
        (["2026-02-01 13:00 PM"], "", "line 2"),
        (["01-02-03"], "", "line 2"),
        (["0000-01-01"], "", "years 1 to 9999"),
        (["1", "NaN"], "", "line 3: 'NaN' in column time is not a number"),
        (["1", "0x10"], "", "line 3"),
        (["1e30"], "", "does not fit in 64 bits"),
        (["-9000000000000000000", "9000000000000000000"], "", "apart"),
        (["2026-02-01"], "TIME time FORMAT '%d/%m/%Y'", "line 2: .* does not fit FORMAT"),
        (["2026-02-01"], "TIME time FORMAT '%Q'", "not a time format"),
        (["2026-02-01"], "TIMEZONE 'Europe/Helsinky'", "did you mean Europe/Helsinki"),
    ],
)
def test_bad_times(bench, written, roles, message):
    with pytest.raises(Error, match=message):
        load(bench, written, roles)


@pytest.mark.parametrize(
    ("written", "scale", "meant"),
    [
        (["1700000000000000001", "1700000000000000002"], 1, [1700000000000000001, 1700000000000000002]),
        (["1.0", "+2", "3e1", "007"], 1, [1, 2, 30, 7]),
        (["0.1", "-0.25", "0.30000000000000004"], 100, [10, -25, 30]),
        (["1700000000.123456789"], 10**9, [1700000000123456789]),
    ],
)
def test_numbers_are_exact(bench, written, scale, meant):
    log = load(bench, written)
    assert (log.timeline.scale, in_row_order(log, log.sequences.step_time)) == (scale, meant)


@pytest.mark.parametrize(
    ("column", "kind", "tick"),
    [
        (pa.array([timedelta(hours=30)]), "timestamp", ticks("1970-01-02 04:00")),
        (pa.array([0.1]), "number", 1),
        (pa.array([date(2026, 2, 1)]), "date", ticks("2026-02-01")),
        (pa.array([datetime(2026, 2, 1, 12)], pa.timestamp("ns")), "timestamp", ticks("2026-02-01 10:00")),
        (pa.array([pd.Timestamp("2026-02-01 12:00", tz="Asia/Tokyo")]), "timestamp", ticks("2026-02-01 03:00")),
        (pa.array([10**9], pa.timestamp("ns", "UTC")), "timestamp", 10**6),
    ],
)
def test_typed_times(bench, column, kind, tick):
    bench.database.register("log", pa.table({"time": column, "event": ["a"]}))
    log = bench.log("log (TIMEZONE 'Europe/Helsinki')")
    assert (log.timeline.kind, log.sequences.step_time.tolist()) == (kind, [tick])


def test_durations_must_suit_the_times(bench):
    numbers, dates = load(bench, ["0.5"]).timeline, load(bench, ["2026-02-01"]).timeline
    assert numbers.ticks(bench.duration("0.25")) == Fraction(5, 2)
    assert dates.ticks(bench.duration("1.5 seconds")) == 1_500_000
    assert dates.ticks(bench.duration("0")) == 0
    with pytest.raises(Error, match="5 needs a unit"):
        dates.ticks(bench.duration("5"))
    with pytest.raises(Error, match="plain numbers, which have no hours"):
        numbers.ticks(bench.duration("5 hours"))


@pytest.mark.parametrize("zone", ["Europe/Helsinki", "America/Sao_Paulo", "Australia/Lord_Howe", "Pacific/Apia"])
def test_zones_agree_with_python(zone):
    rules = ZoneInfo(zone)
    moments = [datetime(2011, 1, 1) + timedelta(minutes=25 * step) for step in range(22_000)]
    naive = np.array(moments, "datetime64[us]").astype(np.int64)
    assert instants_of(naive, zone).tolist() == [int(m.replace(tzinfo=rules).timestamp()) * 10**6 for m in moments]
    local = [moment.replace(tzinfo=UTC).astimezone(rules) for moment in moments]
    first_pass = np.array([not moment.fold for moment in local])
    expected = np.array([moment.replace(tzinfo=None) for moment in local], "datetime64[us]").astype(np.int64)
    wall = wall_clock(naive, zone)
    assert (wall == expected)[first_pass].all()
    assert (np.diff(wall) >= 0).all()


WEEK = ["2026-12-23", "2026-12-24", "2026-12-26", "2026-12-28", "2027-01-01"]  # Wed, Thu, Sat, Mon, Fri
AUTUMN = ["2026-10-24 20:59:00Z", "2026-10-25 00:30:00Z", "2026-10-25 01:10:00Z", "2026-10-25 22:00:00Z"]


@pytest.mark.parametrize(
    ("definition", "unit", "times", "granules", "failing"),
    [
        (None, "CALENDAR week", WEEK, [0, 0, 0, 1, 1], []),
        (None, "CALENDAR quarter", WEEK, [0, 0, 0, 0, 1], []),
        (None, "CALENDAR month", ["1969-12-31", "1970-01-01", "2026-01-01"], [0, 1, 673], []),
        (None, "CALENDAR day", AUTUMN, [0, 1, 1, 2], []),
        (None, "CALENDAR hour", AUTUMN, [0, 4, 5, 26], []),
        (None, "business_days", WEEK, [0, 1, 3, 3, 7], []),
        (None, "STRICT business_day", WEEK, [0, 1, 3, 3, 7], [2]),
        ("g AS business_day EXCEPT HOLIDAYS 'FI'", "STRICT g", WEEK, [0, 1, 1, 1, 5], [1, 2, 4]),
        ("g AS business_day EXCEPT HOLIDAYS 'NYSE'", "STRICT g", WEEK, [0, 1, 2, 2, 6], [2, 4]),
        ("g AS day EXCEPT ('2026-12-24')", "gs", WEEK, [0, 1, 2, 4, 8], []),
        ("g EVERY 30 minutes STARTING '2030-01-01 06:00'", "g", AUTUMN, [0, 8, 8, 49], []),
        ("g EVERY 2.5 STARTING 0.5", "g", ["-3", "-2", "0", "1", "3"], [0, 1, 1, 2, 3], []),
        ("g FROM 'terms.csv' (START a, END b)", "g", WEEK, [0, 0, 1, 1, 2], [4]),
        ("g FROM 'terms.csv' (START a, END b)", "STRICT g", WEEK, [0, 0, 1, 1, 2], [0, 2, 4]),
    ],
)
def test_clocks(bench, definition, unit, times, granules, failing):
    bench.write("terms.csv", "a,b\n2026-12-28,2027-01-01\n2026-12-24,2026-12-26\n")
    if definition:
        bench.granularity(definition)
    log = load(bench, times, "TIMEZONE 'Europe/Helsinki'")
    clock = bench.database.clock(bench.duration(f"1 {unit}"), log)
    assert (clock.granule - clock.granule[0]).tolist() == granules
    assert ([] if clock.fails is None else np.flatnonzero(clock.fails).tolist()) == failing
    assert clock.at(log.sequences.step_time[-1:]) == clock.granule[-1]


def test_a_replaced_granularity_takes_effect(bench):
    log = load(bench, ["0", "10"])
    for length, granules in ((5, [0, 2]), (10, [0, 1])):
        bench.granularity(f"slot EVERY {length} STARTING 0")
        assert bench.database.clock(bench.duration("1 slot"), log).granule.tolist() == granules


@pytest.mark.parametrize(
    ("definition", "unit", "message"),
    [
        ("g EVERY 5 STARTING 0", "huors", "did you mean hours"),
        ("g EVERY 5 STARTING 0", "g", "defined on numbers"),
        ("g AS business_day EXCEPT HOLIDAYS 'Narnia'", "g", "no holidays are known"),
        ("g AS business_day EXCEPT ('24.12.2026')", "g", "is not a date"),
        ("g FROM 'terms.csv' (START a, END b)", "g", "line 2: the granule overlaps the one at terms.csv, line 3"),
        ("g FROM 'terms.csv' (START b, END a)", "g", "END is not after its START"),
        ("business_day EVERY 5 STARTING 0", "g", "built-in"),
    ],
)
def test_bad_granularities(bench, definition, unit, message):
    bench.write("terms.csv", "a,b\n3,9\n1,4\n")
    with pytest.raises(Error, match=message):
        bench.granularity(definition)
        bench.database.clock(bench.duration(f"1 {unit}"), load(bench, WEEK))


def test_times_that_rounding_makes_equal_draw_a_warning(bench):
    with pytest.warns(QueryWarning, match="count as equal"):
        assert load(bench, ["1e-10", "2e-10"]).sequences.step_time.tolist() == [0]


def test_any_duration_suits_a_file_without_rows(bench):
    with pytest.warns(QueryWarning, match="has no rows"):
        log = load(bench, [])
    assert log.timeline.ticks(bench.duration("1 second")) == 10**6
    assert len(bench.database.clock(bench.duration("1 business_day"), log).granule) == 0
