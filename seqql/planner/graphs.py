"""`ALL NODES` graphs: their links as rules, and limits that contradict each other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise, permutations

import networkx as nx
import numpy as np

from seqql.data.log import Log
from seqql.data.zones import DAY, HOUR, MINUTE
from seqql.kernel import Flags
from seqql.language.printer import printed
from seqql.language.shapes import AllNodes, Link
from seqql.language.timing import Duration, Limit, Scale
from seqql.planner.timing import Rule, RuleBook, whole_bound
from seqql.recognizer.problem import AT_LEAST, GRAPH, LATER, NO_HOLES, PREVIOUS, STEP_CLOCK, Layout

# The least and most ticks in a granule, and by how much a zone's changes of offset can stretch any run of them.
GRANULE_TICKS = {
    "minute": (MINUTE, MINUTE),
    "hour": (HOUR, HOUR),
    "day": (DAY, DAY),
    "week": (7 * DAY, 7 * DAY),
    "month": (28 * DAY, 31 * DAY),
    "quarter": (90 * DAY, 92 * DAY),
    "year": (365 * DAY, 366 * DAY),
    "business_day": (DAY, 3 * DAY),
}
ZONE_SLACK = 25 * HOUR
ELAPSED, STEPS = "elapsed", "steps"


def layout_of(graph: AllNodes, limits: Sequence[Limit], rules: RuleBook) -> Layout:
    gaps = [limit for limit in limits if limit.measure == "gap"]
    rows = []
    for link in graph.links:
        order = rules.number(Rule(PREVIOUS, AT_LEAST, STEP_CLOCK, NO_HOLES, 0)) if _admits_ties(link) else LATER
        guard = rules.limits([*link.edge.limits, *gaps], PREVIOUS) | rules.forbidden(link.edge.absent, PREVIOUS)
        rows += [(link.source, link.target, rule) for rule in (order, *sorted(guard))]
    return Layout(GRAPH, np.array(rows, np.int64).reshape(-1, 3), _kept_apart(graph))


def _kept_apart(graph: AllNodes) -> Flags:
    """[node, node]: whether some path between the two has a link that admits no ties."""
    arrows = nx.MultiDiGraph((link.source, link.target, {"link": link}) for link in graph.links)
    reached, later = np.eye(len(graph.nodes), dtype=np.bool_), np.zeros((len(graph.nodes),) * 2, np.bool_)
    for node in reversed(list(nx.topological_sort(arrows))):
        for _, target, link in arrows.out_edges(node, data="link"):
            reached[node] |= reached[target]
            later[node] |= later[target] if _admits_ties(link) else reached[target]
    return later | later.T


def contradiction(graph: AllNodes, limits: Sequence[Limit], log: Log) -> str | None:
    """Limits that cannot all hold: a cycle of negative length among the bounds on one clock."""
    networks: dict[str, nx.DiGraph] = defaultdict(nx.DiGraph)

    def bound(clock: str, origin: int, end: int, most: int, reason: str) -> None:
        network = networks[clock]
        if not network.has_edge(origin, end) or most < network[origin][end]["weight"]:
            network.add_edge(origin, end, weight=most, reason=reason)

    def add(limit: Limit, source: int, target: int, reason: str) -> None:
        for clock, amount in _bounds(limit, log):
            bound(clock, *((source, target, amount) if limit.is_upper else (target, source, -amount)), reason)

    arrows = [f"{graph.nodes[link.source].name} -> {graph.nodes[link.target].name}" for link in graph.links]
    for link, arrow in zip(graph.links, arrows, strict=True):
        for limit in (*link.edge.limits, *(limit for limit in limits if limit.measure == "gap")):
            add(limit, link.source, link.target, f"{printed(limit)} on {arrow}")
    for limit in limits:
        if limit.measure == "span" and limit.is_upper:
            for pair in permutations(range(len(graph.nodes)), 2):
                add(limit, *pair, printed(limit))
    for clock, network in networks.items():
        is_strict = clock == STEPS or (clock == ELAPSED and not log.tie_broken)
        for link, arrow in zip(graph.links, arrows, strict=True):
            bound(clock, link.target, link.source, -(is_strict and not _admits_ties(link)), f"the order {arrow}")
        if nx.negative_edge_cycle(network):
            network.add_weighted_edges_from([("any", node, 0) for node in network])
            reasons = (
                network[origin][end]["reason"] for origin, end in pairwise(nx.find_negative_cycle(network, "any"))
            )
            return ", ".join(sorted(set(reasons)))
    return None


def _admits_ties(link: Link) -> bool:
    return any(limit.operator == ">=" and limit.duration.amount == 0 for limit in link.edge.limits)


def _bounds(limit: Limit, log: Log) -> Iterator[tuple[str, int]]:
    """The limit on its own clock, and what it implies for elapsed time."""
    duration: Duration = limit.duration
    if duration.scale in (Scale.NUMBER, Scale.ELAPSED):
        yield ELAPSED, whole_bound(limit.operator, log.timeline.ticks(duration))
        return
    granules = whole_bound(limit.operator, Fraction(duration.amount))
    unit = duration.unit.removesuffix("s") if duration.unit == "business_days" else duration.unit
    yield STEPS if duration.scale is Scale.STEP else f"{duration.scale.value} {unit}", granules
    if duration.scale is Scale.CALENDAR or unit == "business_day":
        least, most = GRANULE_TICKS[unit]
        slack = ZONE_SLACK if log.timeline.local_zone else 0
        yield ELAPSED, (granules + 1) * most + slack if limit.is_upper else (granules - 1) * least - slack
