"""Random logs, and durations that suit them. Few events and few times make patterns repeat and limits bite."""

from dataclasses import replace
from datetime import datetime, timedelta
from fractions import Fraction
from random import Random
from zoneinfo import ZoneInfo

from hypothesis import strategies as st

from tests.reference.log import Log
from tests.reference.timing import SECONDS, BusinessDay, Calendar, Duration, Elapsed, Every, Step, Table

ALPHABETS = ("ab", "abc", "abc", "abcd", ("10", "2", "b"), ("B", "a", "o'clock tea"))
TAXONOMIES = (
    (("a", "x"), ("b", "x")),
    (("a", "x"), ("b", "x"), ("b", "y"), ("c", "y")),
    (("a", "x"), ("x", "z"), ("b", "z")),
    (("a", "b"), ("c", "x")),
)
# A weekend into daylight saving and a new quarter; a new year; a weekend before the epoch.
ORIGINS = (datetime(2026, 3, 27), datetime(2026, 12, 29), datetime(1969, 12, 26))
MINUTE, HOUR, DAY = 60, 3600, 86400


class Chooser:
    """Draws from Hypothesis. The first option is always the plainest, so that failures shrink towards it."""

    def __init__(self, draw):
        self.draw = draw

    def pick(self, *options):
        return self.draw(st.sampled_from(options))

    def number(self, least, most):
        return self.draw(st.integers(least, most))

    def one_in(self, count):
        return self.number(1, count) == count

    def several(self, make, least, most):
        return tuple(make() for _ in range(self.number(least, most)))


class SeededChooser(Chooser):
    """For logs too long to be drawn cell by cell."""

    def __init__(self, seed):
        random = Random(seed)
        self.pick = lambda *options: random.choice(options)
        self.number = random.randint


class World:
    """A log with the given features, and the scale of its times."""

    def __init__(self, chooser, features):
        self.chooser, self.features = chooser, features
        pick = chooser.pick
        self.kind = pick("timestamp", "timestamp", "date") if "calendar" in features else "number"
        self.zone = pick("UTC", "Europe/Helsinki", "America/St_Johns") if self.kind == "timestamp" else "UTC"
        if self.kind == "number":
            self.origin, self.tick = pick(0, 0, -4, 1000), pick(1, 1, 1, Fraction(1, 4))
        else:
            self.midnight = pick(*ORIGINS)
            self.origin = int(self.midnight.replace(tzinfo=ZoneInfo(self.zone)).timestamp())
            self.tick = DAY if self.kind == "date" else pick(12 * HOUR, 17 * HOUR, 6 * HOUR, 25 * MINUTE, 25)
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
        )
        if "long objects" in features or "many objects" in features:
            chooser = SeededChooser(self.chooser.number(0, 10**6))
            objects, length, latest = (pick(1, 2), pick(40, 90), 150) if "long objects" in features else (70, 4, 5)
        else:
            chooser = self.chooser
            objects = chooser.number(3, 5) if features & {"classes", "profile"} else pick(2, 3, 1, 4)
            length, latest = 7 if objects < 4 else 5, pick(7, 4, 11)
        rows = []
        for number in range(objects):
            own = self.rows_of(f"o{number}", chooser, chooser.number(length // 2, length), latest)
            while "long objects" not in features and len(own) > 1 and len(log.points_of(own)) > 10:
                own.pop()
            rows += own
        return replace(log, rows=rows)

    def rows_of(self, name, chooser, count, latest):
        pick, number, features = chooser.pick, chooser.number, self.features
        attributes = {"class": pick("lost", "won", "won", "open")} if "classes" in features else {}
        if "profile" in features:
            attributes |= {"sex": pick("f", "m"), "job": pick("clerk", "clerk", "cook", None)}
        rows = [
            {"object": name, "time": self.time(number(0, latest)), "event": pick(*self.names)} for _ in range(count)
        ]
        for position, row in enumerate(rows):
            row |= attributes
            if "then" in features:
                row["seq"] = pick(9, 10)
            if "dimensions" in features:
                row |= {"genre": pick("art", "sf", None), "tier": pick("hi", "hi", "lo", None)}
            if features & {"define", "aggregates", "node conditions"}:
                # Each object has a price, so that the column is known to hold numbers.
                row["price"] = pick(1, 2, 3, 5, -1, None if position else 0)
        return rows

    def time(self, ticks):
        return self.origin + ticks * self.tick

    def elapsed(self, ticks):
        if self.kind == "number":
            return Duration(ticks * self.tick)
        unit = next(name for name in ("day", "hour", "minute", "second") if ticks * self.tick % SECONDS[name] == 0)
        return Duration(ticks * self.tick // SECONDS[unit], Elapsed(unit))

    def drawn_units(self):
        """The units of one query, beside elapsed time."""
        pick, number = self.chooser.pick, self.chooser.number
        units = [Step()] if "steps" in self.features else []
        if "calendar" in self.features and self.tick < HOUR:
            units += [Calendar("hour" if self.tick > MINUTE else "minute")]
        elif "calendar" in self.features:
            units += [Calendar("day"), BusinessDay(), Calendar(pick("week", "month", "quarter", "year"))]
        if "granularities" in self.features:
            edges = [self.time(ticks) for ticks in pick((0, 2, 2, 5, 6, 12), (1, 3, 5, 6, 6, 7), (-2, 1, 3, 4, 6, 9))]
            units += [Table(((edges[2], edges[3]), (edges[0], edges[1]), (edges[4], edges[5])))]
            if self.kind == "number":
                units += [Every(self.elapsed(number(2, 4)), self.time(number(0, 5)))]
            else:
                shift = Every(Duration(pick(8, 24, 48), Elapsed("hour")), self.midnight + timedelta(hours=pick(6, 78)))
                units += [shift, BusinessDay(((self.midnight + timedelta(days=pick(3, 0, 4))).date(),))]
        return units
