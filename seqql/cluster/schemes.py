"""Which scheme a query runs under, and who reads its source."""

from __future__ import annotations

import pickle
import re
from enum import Enum
from typing import NamedTuple

from seqql.cluster.workers import Capacity
from seqql.execution.job import Extent
from seqql.language.query import Method, Query, Target
from seqql.language.shapes import Edge, Repeat
from seqql.language.sources import File
from seqql.planner.goal import goal_of
from seqql.planner.syntax import parts_of, row_mentions

SHORT = 3  # patterns no longer than this are few enough for every worker to hold them all
BYTES_PER_POINT = 100  # of a search's working memory, roughly
LOOKS_BEYOND_ROW = re.compile(r"(?i)\b(over|select|from|columns)\b")


class Scheme(Enum):
    S = "EVE-S"
    R = "EVE-R"
    C = "EVE-C"
    CAN = "EVECAN"


class Choice(NamedTuple):
    scheme: Scheme
    reason: str


def is_open_ended(query: Query) -> bool:
    """Whether the candidates may be far more than the events."""
    grows = any(parts_of(query.shape, Repeat)) or any(edge.elastic for edge in parts_of(query.shape, Edge))
    return query.target is not Target.MATCHES and grows and goal_of(query, 0).max_length > SHORT


def obstacle_to_dealing(query: Query) -> str | None:
    """Why the workers cannot each take some objects' rows from the source, as far as the query alone tells."""
    if not isinstance(query.source.table, File):
        return "it is a table of this connection, not a file"
    if query.dimensions:
        return "DIMENSIONS makes its events from the values of all the rows"
    if any(map(LOOKS_BEYOND_ROW.search, row_mentions(query))):
        return "a condition may look beyond its own row"
    try:
        pickle.dumps(query)
    except RecursionError:
        return "the query is nested too deeply to send"
    return None


def choose(query: Query, extent: Extent, capacity: Capacity, client_has_data: bool, wish: Scheme | None) -> Choice:
    """A wish is granted where the scheme applies."""
    obstacle = _obstacle_to_cutting(query)
    by_time = Scheme.C if query.method is Method.DISTINCT else Scheme.R
    if wish in (Scheme.S, Scheme.CAN) or (wish is by_time and not obstacle):
        return Choice(wish, "SET cluster_scheme names it")
    has_long_object = 2 * capacity.threads * extent.longest_object > extent.points
    if has_long_object and not obstacle:
        state = ", and which occurrences count depends on those before" * (by_time is Scheme.C)
        return Choice(by_time, f"one object is too long to leave to one worker{state}")
    uncut = f"; the longest object is not cut, since {obstacle}" * has_long_object
    if client_has_data and BYTES_PER_POINT * extent.points <= capacity.bytes_per_thread:
        if is_open_ended(query) and not query.strategy and query.episodes != "parallel":
            return Choice(Scheme.CAN, f"the patterns may be very many, and the data fits a worker{uncut}")
        if has_long_object:
            return Choice(Scheme.CAN, f"the data fits a worker{uncut}")
    return Choice(Scheme.S, f"objects are counted apart, so their counts add up{uncut}")


def _obstacle_to_cutting(query: Query) -> str | None:
    if query.method is Method.OBJECTS:
        return "by OBJECTS it counts only once"
    if not any(limit.measure == "span" and limit.is_upper for limit in query.limits):
        return "no span bounds the overlap"
    if query.method is Method.DISTINCT and query.strategy:
        return "the strategy that USING names may count a piece without the state of the one before"
    return None
