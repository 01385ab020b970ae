"""What must hold between answers on logs that are too large for the reference.

Each relation starts from the plain answer: all the patterns above a threshold, with nothing else asked of them.
"""

import re
from collections import Counter
from dataclasses import fields, is_dataclass, replace
from fractions import Fraction
from math import inf
from random import Random
from zlib import crc32

from tests.properties.comparison import EVENT, difference, engine_rows, hold_to_reference, set_up
from tests.reference.answers import kept, passes
from tests.reference.conditions import Compare
from tests.reference.log import Event, Log, grouped
from tests.reference.patterns import FilledGraph, ParallelEpisode, Pattern
from tests.reference.query import parts_of
from tests.reference.shapes import ANY_PATTERN, AllNodes
from tests.reference.timing import Every, Table, bounds_on

SPELT_COLUMNS = {"pattern", "antecedent", "consequent"}


class Relations:
    def __init__(self, query, connections, most_rows):
        self.connections, self.log = connections, query.log
        self.events = {str(point.event): point.event for each in self.log.sequences for point in each.points}
        self.is_parallel, self.is_graph = query.target.startswith("PARALLEL"), isinstance(query.shape, AllNodes)
        self.kind = ParallelEpisode if self.is_parallel else FilledGraph if self.is_graph else Pattern
        bare = replace(query, condense="", where=(), having=(), order=(), limit=None)
        self.best = self.by_class(query, self.run(replace(bare, limit=most_rows)))
        cut_at = [rows[-1]["support"] for rows in self.best if len(rows) == most_rows]
        floor = Compare("support", ">", max(cut_at, default=0))
        self.query, self.plain = replace(query, having=(floor, *query.having)), replace(bare, having=(floor,))
        self.rows = self.run(self.plain)

    def check(self):
        self.every_plan_filters_the_plain_answer()
        self.top_k_is_a_prefix()
        self.disguise_changes_nothing()
        if self.plain.group_by:
            self.a_class_is_its_objects_alone()
        elif self.plain.target in ("PATTERNS", "PARALLEL EPISODES") and self.plain.method != "WINDOWS":
            self.match_lists_what_mine_counts()

    def every_plan_filters_the_plain_answer(self):
        """The reference applies the conditions, `CLOSED` or `MAXIMAL`, the order and the limit."""
        query = self.query
        passing = [row for row in map(self.described, self.rows) if passes(query.where, row, self.log)]
        expected = [row for rows in self.by_class(query, passing) for row in kept(query, rows)]
        hold_to_reference(query, expected, self.connections)

    def top_k_is_a_prefix(self):
        """A pattern that makes another not closed has the same support, so no threshold parts the two."""
        floor = self.plain.having
        above = [[row for row in rows if passes(floor, row, self.log)] for rows in self.best]
        assert list(filter(None, above)) == self.by_class(self.plain, self.rows)
        query = replace(self.query, order=(), limit=None)
        if query.condense != "MAXIMAL" and (classes := self.by_class(query, self.run(query))):
            limit = (min(map(len, classes)) + 1) // 2
            best = self.by_class(query, self.run(replace(query, having=query.having[1:], limit=limit)))
            assert all(rows[:limit] in best for rows in classes)

    def a_class_is_its_objects_alone(self):
        """But `WITHIN` looks at how far all the data reaches."""
        query = self.plain
        if any(absence.within for absence in query.absences):
            return
        for rows in self.by_class(query, self.rows):
            own = [row for row in self.log.rows if row["class"] == rows[0]["class"]]
            alone = self.run(replace(query, log=replace(self.log, rows=own), group_by=None))
            assert alone == [{column: row[column] for column in alone[0]} for row in rows]

    def match_lists_what_mine_counts(self):
        rows = [row for row in self.rows if not row.get("profile")]
        match = replace(self.plain, target="MATCH", having=(), profile=())
        if match.shape == ANY_PATTERN:
            rows = rows[:: len(rows) // 3 + 1]
            shapes = [row["pattern"] for row in rows]
        else:
            shapes = [match.shape]
        listed = Counter(row["pattern"] for shape in shapes for row in self.run(replace(match, shape=shape)))
        frequent = {pattern: count for pattern, count in listed.items() if count > self.plain.having[0].value}
        assert frequent == {row["pattern"]: row["support"] for row in rows}

    def disguise_changes_nothing(self):
        """Rename the events, shift the times and shuffle the rows, wherever the query cannot tell."""
        query, log = self.plain, self.log
        has_loose_elements = self.is_parallel or any(bounds_on("spread", limits) for limits in query.spreads)
        reads_names = query.node_conditions or (query.method.endswith("OCCURRENCES") and has_loose_elements)
        shift = 6 * 10**12 if log.kind == "number" and not parts_of(query, Every | Table) else 0

        def renamed(name):
            return name if reads_names else f"e{crc32(name.encode())}"

        def respelt(text):
            elements = with_names(self.pattern(text).elements, renamed)
            in_order = [tuple(sorted(events, key=lambda event: event.order)) for events in elements]
            return str(self.kind(sorted(in_order, key=lambda each: each[0].order) if self.is_parallel else in_order))

        rows = [row | {"event": renamed(row["event"]), "time": row["time"] + shift} for row in log.rows]
        if log.then != "ROW":
            Random(0).shuffle(rows)
        taxonomy = tuple((renamed(child), renamed(parent)) for child, parent in log.taxonomy)
        disguised = replace(
            with_names(query, renamed), log=replace(log, rows=rows, taxonomy=taxonomy, known_lineages={})
        )
        nodes = query.shape.names if self.is_graph else ()
        expected = [
            {
                column: respelt(cell) if column in SPELT_COLUMNS else cell
                for column, cell in row.items()
                if column not in nodes
            }
            for row in self.rows
        ]
        assert (wrong := difference(query, self.run(disguised), expected)) is None, wrong

    def run(self, query):
        connection = self.connections[max(self.connections)]
        with set_up(query, {0: connection}):
            return engine_rows(query, connection.execute(str(query)))

    @staticmethod
    def by_class(query, rows):
        return [rows for _, rows in sorted(grouped((row.get(query.group_by), row) for row in rows).items())]

    def pattern(self, text):
        elements = text.split(self.kind.separator)
        return self.kind(tuple(tuple(self.events[event] for event in re.findall(EVENT, each)) for each in elements))

    def described(self, row):
        """As the reference would give it."""
        is_split = self.query.target == "RULES"
        text = f"{row['antecedent']} -> {row['consequent']}" if is_split else row.get("consequent") or row["pattern"]
        whole = self.pattern(text)
        ratios = {column: Fraction(str(cell)) for column, cell in row.items() if isinstance(cell, float) and cell < inf}
        values = set(row["profile"].split(", ")) if row.get("profile") else set()
        return row | ratios | whole.measures() | {"whole": whole, "values": values}


def with_names(whole, renamed):
    """A part of a query, with other names for its events."""
    if isinstance(whole, Event):
        return whole._replace(name=renamed(whole.name))
    if isinstance(whole, tuple):
        return tuple(with_names(part, renamed) for part in whole)
    if is_dataclass(whole) and not isinstance(whole, Log):
        return replace(
            whole, **{field.name: with_names(getattr(whole, field.name), renamed) for field in fields(whole)}
        )
    return whole
