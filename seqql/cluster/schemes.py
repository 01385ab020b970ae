"""Which scheme a query runs under, and why."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from seqql.cluster.cutting import Cutter, between_objects, into_stretches, with_overlap
from seqql.cluster.holdings import Holding, PeriodHolding, SpreadHolding
from seqql.cluster.states import NoSmallState, memory_for
from seqql.cluster.workers import Capacity
from seqql.execution.job import Extent
from seqql.language.query import Method, Query, Target
from seqql.language.shapes import Edge, Repeat
from seqql.language.timing import Duration
from seqql.planner.compiler import Compiled
from seqql.planner.goal import goal_of
from seqql.planner.syntax import parts_of

SHORT = 3  # patterns no longer than this are few enough for every worker to hold them all
BYTES_PER_POINT = 100  # of a search's working memory, roughly
LONG = "one object is too long to leave to one worker"
WISHED = "SET cluster_scheme names it"


class Scheme(Enum):
    S = "EVE-S"
    R = "EVE-R"
    C = "EVE-C"
    CAN = "EVECAN"


class Choice(NamedTuple):
    scheme: Scheme
    reason: str
    cutter: Cutter | None  # None where every worker has all the data
    memory: int | None = None  # what a stretch of an object hands on


def fits(points: int, capacity: Capacity) -> bool:
    return BYTES_PER_POINT * points <= capacity.bytes_per_thread


def is_open_ended(query: Query) -> bool:
    """Whether the candidates may be far more than the events."""
    grows = any(parts_of(query.shape, Repeat)) or any(edge.elastic for edge in parts_of(query.shape, Edge))
    return query.target is not Target.MATCHES and grows and goal_of(query, 0).max_length > SHORT


@dataclass(frozen=True)
class Situation:
    query: Query
    extent: Extent
    holding: Holding
    wish: Scheme | None

    @property
    def fits_a_worker(self) -> bool:
        return fits(self.extent.points, self.holding.capacity)

    def choose(self, compiled: Compiled) -> Choice:
        """For the query or a variant of it. A wish is granted where the scheme applies."""
        if isinstance(self.holding, PeriodHolding):
            return self._for_periods(compiled, self.holding)
        if wished := self._as_wished(compiled):
            return wished
        can_copy = self.fits_a_worker and not isinstance(self.holding, SpreadHolding)
        has_many, uncut = can_copy and is_open_ended(self.query), ""
        has_long_object = 2 * self.holding.capacity.threads * self.extent.longest_object > self.extent.points
        if has_long_object:
            no_overlap = self._obstacle_to_overlap() or self._length_of_overlap(compiled)
            memory, no_state = self._memory(compiled)
            if not no_overlap and self._scheme_with_overlap is Scheme.R:
                return Choice(Scheme.R, LONG, with_overlap)
            if not no_overlap:
                reason = f"{LONG}, and which occurrences count depends on those before"
                return Choice(Scheme.C, reason, with_overlap if no_state else into_stretches, memory)
            if not no_state and not has_many:
                return Choice(Scheme.C, f"{LONG}, and {no_overlap}", into_stretches, memory)
            uncut = f"; the longest object is not cut, since {no_overlap}, and {no_state}" if no_state else ""
        if has_many:
            return Choice(Scheme.CAN, f"the patterns may be very many, and the data fits a worker{uncut}", None)
        if can_copy and has_long_object:
            return Choice(Scheme.CAN, f"the data fits a worker{uncut}", None)
        return Choice(Scheme.S, f"objects are counted apart, so their counts add up{uncut}", between_objects)

    def _as_wished(self, compiled: Compiled) -> Choice | None:
        wish = self.wish
        if wish in (Scheme.S, Scheme.CAN):
            return Choice(wish, WISHED, between_objects if wish is Scheme.S else None)
        if wish is Scheme.C and (memory := self._memory(compiled)[0]) is not None:
            return Choice(wish, WISHED, into_stretches, memory)
        if wish is self._scheme_with_overlap and not self._obstacle_to_overlap():
            return Choice(self._scheme_with_overlap, WISHED, with_overlap)
        return None

    @property
    def _scheme_with_overlap(self) -> Scheme:
        return Scheme.C if self.query.method is Method.DISTINCT else Scheme.R

    def _for_periods(self, compiled: Compiled, holding: PeriodHolding) -> Choice:
        reason = WISHED if self.wish else "one object is too long for any worker"
        if compiled.windows and holding.overlaps_next_only(compiled.windows) and self.wish is not Scheme.C:
            return Choice(Scheme.R, reason, with_overlap)
        memory, no_state = self._memory(compiled)
        return Choice(Scheme.CAN, no_state, None) if no_state else Choice(Scheme.C, reason, into_stretches, memory)

    def _obstacle_to_overlap(self) -> str | None:
        query = self.query
        if query.method is Method.OBJECTS:
            return "by OBJECTS an overlap would count it again"
        if not any(limit.measure == "span" and limit.is_upper for limit in query.limits):
            return "no span bounds an overlap"
        if query.method is Method.DISTINCT and query.strategy:
            return "a piece alone may count too few"
        return None

    def _length_of_overlap(self, compiled: Compiled) -> str | None:
        cuts = [cut for part in self.holding.cuts(compiled, with_overlap) for cut in part]
        doubles_the_data = sum(cut.overlap for cut in cuts) > sum(cut.end - cut.begin for cut in cuts)
        return "the span is too long to overlap" if doubles_the_data else None

    def _memory(self, compiled: Compiled) -> tuple[int | None, str | None]:
        """What a stretch of an object would hand on, or else why none can."""
        query = self.query
        obstacles = {
            "MATCH lists points that no state holds": query.target is Target.MATCHES,
            "the strategy that USING names searches whole objects": query.strategy,
            f"a search prunes for {query.condense} patterns only in whole objects": query.condense
            and query.method is Method.OBJECTS
            and is_open_ended(query),
            "MINEPI's confidence looks on from every window": query.target is not Target.PATTERNS
            and query.method is Method.MINIMAL_WINDOWS,
            "a later match may fail a STRICT limit": any(duration.strict for duration in parts_of(query, Duration)),
        }
        for obstacle, holds in obstacles.items():
            if holds:
                return None, obstacle
        try:
            return memory_for(compiled.problem, self.extent.longest_object), None
        except NoSmallState as obstacle:
            return None, str(obstacle)
