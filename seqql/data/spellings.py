"""The ways in which dates and timestamps are written. One cell shows a spelling, and SQL then reads all like it."""

from __future__ import annotations

import re
from typing import NamedTuple

from seqql.data.sql import literal

DAY = r"(?:(?P<weekday>[a-z]{3,9}),? +)??(?P<first>\w{1,9}){mark}(?P<second>\w{1,9}){mark}(?P<third>\d{1,4})"
CLOCK = r"(?P<H>\d\d?):(?P<M>\d\d)(?::(?P<S>\d\d)(?:[.,](?P<f>\d+))?)? ?(?P<p>[AP]M)?"
OFFSET = r"[+-][01]\d(?::?[0-5]\d)?"
ZONE = rf"(?P<zone>Z|UTC|GMT)?(?P<z>{OFFSET})?"
MOMENT = re.compile(
    DAY.replace("{mark}", r"(?:[-/.]|[.,]? +)") + rf"(?:(?:[T:]|,? +){CLOCK} ?{ZONE})?", re.IGNORECASE | re.ASCII
)
# What each of strptime's codes stands for. %1 and %2 are the day and the month, in an order that the column settles.
FIELDS = {
    **dict.fromkeys("12dmHI", r"\d\d?"),
    **dict.fromkeys("MS", r"\d\d"),
    **dict.fromkeys("ab", "[A-Za-z]{3}"),
    **dict.fromkeys("AB", "[A-Za-z]{4,9}"),
    **{"Y": r"\d{4}", "f": r"\d+", "p": "[AaPp][Mm]", "z": OFFSET},
}
ISO_DAY = r"\d{4}-\d\d-\d\d"
ISO_MOMENT = rf"{ISO_DAY}[T ]\d\d:\d\d:\d\d(\.\d+)?"


class Spelling(NamedTuple):
    """The cells that match `pattern` are read by `time_format`, or by a plain cast where that is empty."""

    pattern: str
    time_format: str
    has_clock: bool
    has_zone: bool

    def wall(self, cell: str, day_first: bool) -> str:
        """SQL for the clock as written, or for the clock in UTC if the spelling has a zone."""
        if not self.time_format:
            return in_utc(f"try_cast({cell} AS TIMESTAMPTZ)") if self.has_zone else f"try_cast({cell} AS TIMESTAMP)"
        first, second = ("%d", "%m") if day_first else ("%m", "%d")
        if "%f" in self.time_format:
            cell = rf"regexp_replace({cell}, '(:\d\d[.,]\d{{6}})\d+', '\1')"
        return parsed(cell, self.time_format.replace("%1", first).replace("%2", second))


ISO = (
    Spelling(ISO_DAY, "", False, False),
    Spelling(ISO_MOMENT, "", True, False),
    Spelling(f"{ISO_MOMENT}(Z|{OFFSET})", "", True, True),
)


def spelling_of(cell: str) -> Spelling | None:
    if iso := next((spelling for spelling in ISO if re.fullmatch(spelling.pattern, cell, re.ASCII)), None):
        return iso
    if not (found := MOMENT.fullmatch(cell)):
        return None
    codes = _day_codes(found) | {"H": "I" if found["p"] else "H"} | {code: code for code in "MSfpz"}
    time_format, copied = "", 0
    for group, code in codes.items():
        if found[group]:
            time_format += f"{cell[copied : found.start(group)]}%{code}"
            copied = found.end(group)
    time_format = re.sub(" +", " ", time_format + cell[copied:])
    pattern = re.sub(r"%(.)|[. ]", lambda part: FIELDS.get(part[1]) or {".": r"\.", " ": " +"}[part[0]], time_format)
    spelling = Spelling(pattern, time_format, bool(found["H"]), bool(found["zone"] or found["z"]))
    return spelling if re.fullmatch(pattern, cell, re.ASCII) else None


def parsed(cell: str, time_format: str) -> str:
    moment = f"try_strptime({cell}, {literal(time_format)})"
    return in_utc(moment) if format_codes(time_format) & set("zZ") else f"{moment}::TIMESTAMP"


def in_utc(instant: str) -> str:
    return f"make_timestamp(epoch_us({instant}))"


def format_codes(time_format: str) -> set[str]:
    return set(re.findall(r"%-?(.)", time_format))


def _day_codes(found: re.Match[str]) -> dict[str, str]:
    def month(name: str) -> str:
        return "m" if name.isdigit() else "b" if len(name) == 3 else "B"

    first, second = found["first"], found["second"]
    if not first.isdigit():
        order = month(first) + "dY"
    elif len(first) == 4:
        order = f"Y{month(second)}d"
    else:
        order = "12Y" if second.isdigit() else f"d{month(second)}Y"
    weekday = "a" if len(found["weekday"] or "") == 3 else "A"
    return dict(zip(("weekday", "first", "second", "third"), weekday + order, strict=True))
