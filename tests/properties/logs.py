"""Random logs, and durations that suit them. Few events and few times make patterns repeat and limits bite."""

from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from typing import NamedTuple
from zoneinfo import ZoneInfo

from tests.properties.choosers import SeededChooser
from tests.reference.log import Log, seconds_since_epoch
from tests.reference.timing import SECONDS, BusinessDay, Calendar, Duration, Elapsed, Every, Step, Table

ALPHABETS = ("ab", "abc", "abc", "abcd", ("10", "2", "b"), ("B", "a", "o'clock tea"), ("any", "end", "é"))
TAXONOMIES = (
    (("a", "x"), ("b", "x")),
    (("a", "x"), ("b", "x"), ("b", "y"), ("c", "y")),
    (("a", "x"), ("x", "z"), ("b", "z")),
    (("a", "b"), ("c", "x")),
    (("a", "A"), ("a", "y"), ("A", "z"), ("y", "z")),
)
MINUTE, HOUR, DAY = 60, 3600, 86400
LONG_TICKS = (12 * HOUR, 17 * HOUR, 6 * HOUR, 20 * DAY)
SHORT_TICKS = (25 * MINUTE, 25, Fraction(1, 4))
# A zone, the time on its wall clock at which a log starts, and the ticks that carry it across something awkward.
CALENDAR_SCENES = (
    ("UTC", datetime(2026, 12, 29), LONG_TICKS),  # a new year
    ("UTC", datetime(1969, 12, 31, 23, 59, 59), LONG_TICKS + SHORT_TICKS),  # the epoch
    ("Europe/Helsinki", datetime(2026, 3, 27), LONG_TICKS),  # a weekend into summer time and a new quarter
    ("Europe/Helsinki", datetime(2026, 3, 29, 2), (25 * MINUTE,)),  # a skipped hour
    ("Europe/Helsinki", datetime(2026, 10, 25, 2, 30), (25 * MINUTE,)),  # a repeated hour
    ("America/St_Johns", datetime(2010, 11, 6, 23), (20 * MINUTE,)),  # a midnight that comes twice
    ("Pacific/Apia", datetime(2011, 12, 27), LONG_TICKS),  # a skipped Friday
    ("Asia/Kathmandu", datetime(2026, 2, 27, 22), LONG_TICKS + SHORT_TICKS),  # an offset of 5:45
    ("UTC", datetime(1, 1, 12), (17 * HOUR,)),
    ("UTC", datetime(9997, 1, 1), (6 * HOUR,)),
)
# An origin and a tick. A log's times must lie within 2^62 of each other.
EXTREME_SCALES = (
    (1_800_000_000 * 10**9, 10**9),
    (2**63 - 13, 1),
    (-(2**63) + 3, 1),
    (-(2**61), 2**58),
    (2**62, 2**58),
    (0, Fraction(1, 10**9)),
)


class Size(NamedTuple):
    objects: int
    rows: int  # at most, in each object
    latest: int  # in ticks
    events: int = 0  # beside those of the alphabet; the earlier ones are more common


SIZES = {
    "long objects": (Size(1, 90, 150), Size(2, 40, 150), Size(2, 60, 150, events=4)),
    "crowded objects": (Size(1, 18, 20), Size(2, 14, 9), Size(3, 12, 30)),
    "many objects": (Size(70, 4, 5), Size(70, 4, 30)),
    "many events": (Size(50, 4, 6, events=300), Size(50, 4, 500, events=300)),
}
PAST_THE_REFERENCE = {
    "dense": (Size(60, 30, 12, events=5), Size(150, 16, 1000, events=3)),
    "sparse": (Size(500, 6, 14, events=60), Size(300, 9, 10**6, events=30)),
    "long": (Size(2, 1500, 900, events=4), Size(1, 2000, 4000, events=20), Size(8, 300, 300, events=9)),
    "wide": (Size(100, 40, 60, events=300), Size(200, 30, 10**6, events=90), Size(30, 60, 4, events=70)),
}
SIZES |= PAST_THE_REFERENCE


class World:
    """A log with the given features, and the scale of its times."""

    def __init__(self, chooser, features):
        self.chooser, self.features = chooser, features
        pick = chooser.pick
        self.kind = pick("timestamp", "timestamp", "date") if "calendar" in features else "number"
        self.zone = "UTC"
        if "extreme times" in features:
            self.origin, self.tick = pick(*EXTREME_SCALES)
        elif self.kind == "number":
            self.origin, self.tick = pick(0, 0, -4, 1000), pick(1, 1, 1, Fraction(1, 4))
        else:
            zone, self.start, ticks = pick(*CALENDAR_SCENES)
            if self.kind == "date":
                self.start, self.tick = datetime.fromordinal(self.start.toordinal()), DAY
            else:
                self.zone, self.tick = zone, pick(*ticks)
            self.origin = seconds_since_epoch(self.start.replace(tzinfo=ZoneInfo(self.zone)))
        self.names = tuple(pick(*ALPHABETS[: 3 if features & {"taxonomy", "dimensions"} else None]))
        self.log = self.drawn_log()

    def drawn_log(self):
        features, pick = self.features, self.chooser.pick
        log = Log(
            [],
            self.kind,
            self.zone,
            then=pick("ROW", "seq") if "then" in features else None,
            taxonomy=pick(*TAXONOMIES) if "taxonomy" in features else (),
            dimensions=pick(("genre",), ("tier", "genre")) if "dimensions" in features else (),
            session_gap=self.session_gap() if "sessions" in features else None,
        )
        if sizes := [size for feature in sorted(features) for size in SIZES.get(feature, ())]:
            size, chooser = pick(*sizes), SeededChooser(self.chooser.number(0, 10**6))
            if self.kind != "number":
                size = size._replace(latest=min(size.latest, 1000))
        else:
            chooser = self.chooser
            objects = chooser.number(3, 5) if features & {"classes", "profile"} else pick(2, 3, 1, 4)
            size = Size(objects, 7 if objects < 4 else 5, pick(7, 4, 11))
        rows = []
        for number in range(size.objects):
            own = self.rows_of(f"o{number}", chooser, size)
            # Ancestors and dimensions multiply the points, and the reference lists all their subsets.
            while "short patterns" not in features and size.rows < 8 and len(own) > 1 and len(log.points_of(own)) > 10:
                own.pop()
            rows += own
        return replace(log, rows=rows, columns=tuple(rows[0]))

    def rows_of(self, name, chooser, size):
        pick, number, features = chooser.pick, chooser.number, self.features

        def event():
            is_common = not size.events or chooser.one_in(4)
            return pick(*self.names) if is_common else f"e{number(0, number(0, size.events))}"

        attributes = {"class": pick("lost", "won", "won", "lost", "open", None)} if "classes" in features else {}
        if "profile" in features:
            attributes |= {"sex": pick("f", "m"), "job": pick("clerk", "clerk", "cook", None)}
        rows = [
            {"object": name, "time": self.time(number(0, size.latest)), "event": event()}
            for _ in range(number(size.rows // 2, size.rows) if not chooser.one_in(10) else 1)
        ]
        for position, row in enumerate(rows):
            row |= attributes
            if "then" in features:
                row["seq"] = pick(9, 10)
            if "dimensions" in features:
                row |= {"genre": pick("art", "sf", None), "tier": pick("hi", "hi", "lo", None)}
            if features & {"define", "aggregates", "node conditions"}:
                # Each object has a price, so that the column is known to hold numbers.
                row["price"] = pick(1, 2, 3, 5, -1, Fraction(3, 2), None if position else 0)
        return rows

    def session_gap(self):
        if "calendar" in self.features and self.chooser.one_in(2):
            return Duration(self.chooser.pick(1, 0), self.chooser.pick(Calendar("day"), BusinessDay()))
        return self.elapsed(self.chooser.pick(2, 1, 3))

    def time(self, ticks):
        return self.origin + ticks * self.tick

    def elapsed(self, ticks):
        length = ticks * self.tick
        if self.kind == "number":
            return Duration(length)
        unit = next(name for name, seconds in SECONDS.items() if length % seconds == 0)
        return Duration(length // SECONDS[unit], Elapsed(unit))

    def drawn_units(self):
        """The units of one query, beside elapsed time."""
        pick, number = self.chooser.pick, self.chooser.number
        units = [Step()] if "steps" in self.features else []
        if "calendar" in self.features and self.tick < HOUR:
            units += [Calendar("hour" if self.tick > MINUTE else "minute"), pick(Calendar("day"), BusinessDay())]
        elif "calendar" in self.features:
            units += [Calendar("day"), BusinessDay(), Calendar(pick("week", "month", "quarter", "year"))]
        if "granularities" in self.features:
            edges = [self.time(ticks) for ticks in pick((0, 2, 2, 5, 6, 12), (1, 3, 5, 6, 6, 7), (-2, 1, 3, 4, 6, 9))]
            units += [Table(((edges[2], edges[3]), (edges[0], edges[1]), (edges[4], edges[5])))]
            if self.kind == "number":
                units += [Every(self.elapsed(number(2, 4)), self.time(number(0, 5)))]
            else:
                minutes = pick(8, 24, 48) * 60 if self.tick > HOUR else pick(45, 60, 1)
                units += [Every(Duration(minutes, Elapsed("minute")), self.start + timedelta(hours=pick(6, 78)))]
                units += [BusinessDay(((self.start + timedelta(days=pick(3, 0, 4))).date(),))]
        return units
