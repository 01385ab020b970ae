"""Every occurrence that a query describes, listed one by one."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, combinations_with_replacement, product

from tests.reference.counting import window_bound
from tests.reference.log import Sequence, grouped, subsets
from tests.reference.patterns import FilledGraph, ParallelEpisode, Pattern
from tests.reference.shapes import AllNodes, Implication, Multiset, Reading
from tests.reference.timing import extent_holds, first, gaps_hold, last, spread_holds


@dataclass(frozen=True)
class Occurrence:
    """`points` are in printed order. In a rule, the first `split` elements are the antecedent."""

    sequence: Sequence
    points: tuple
    pattern: Pattern
    split: int | None = None

    @cached_property
    def moments(self):
        return [point.moment for point in self.points]

    @cached_property
    def interval(self):
        return first(self.points), last(self.points)


def occurrences(query):
    """The occurrences of each (pattern, split), in scan order."""
    if isinstance(query.shape, AllNodes):
        candidates = graph_occurrences
    elif isinstance(query.shape, Multiset) or query.target.startswith("PARALLEL"):
        candidates = parallel_occurrences
    else:
        candidates = serial_occurrences
    found = [each for sequence in query.log.sequences for each in candidates(query, sequence) if qualifies(query, each)]
    found.sort(key=lambda occurrence: occurrence.moments)
    return grouped(((occurrence.pattern, occurrence.split), occurrence) for occurrence in found)


def qualifies(query, occurrence):
    """What WHERE asks of an occurrence as a whole."""
    log, points = query.log, occurrence.points

    def choices_of_rows():
        return product(*(point.rows for point in points))

    def nodes_agree(rows):
        row_of_node = dict(zip(query.shape.names, rows, strict=True))
        return all(condition.holds(row_of_node, log) for condition in query.node_conditions)

    return (
        len(points) <= query.longest
        and extent_holds("span", query.limits, points, log)
        and not any(p.moment == q.moment and log.are_related(p.event, q.event) for p, q in combinations(points, 2))
        and all(absence.holds(points, occurrence.sequence, log) for absence in query.absences)
        and any(all(aggregate.holds(rows) for aggregate in query.aggregates) for rows in choices_of_rows())
        and (not query.node_conditions or any(map(nodes_agree, choices_of_rows())))
    )


def printed_order(points):
    return tuple(sorted(points, key=lambda point: (point.event.order, point.moment)))


def possible_elements(query, sequence):
    """The sets of unrelated points that lie within some spread of the query."""
    log = query.log

    def are_unrelated(point, others):
        return not any(log.are_related(point.event, other.event) for other in others)

    if query.target.startswith("SERIAL"):
        return [(point,) for point in sequence.points]
    elements = set()
    for ends in combinations_with_replacement(sequence.points, 2):
        if any(spread_holds(limits, ends, log) for limits in query.spreads):
            grown = [()]
            for point in sequence.points:
                if first(ends) <= point.moment <= last(ends):
                    grown += [(*old, point) for old in grown if len(old) < query.longest and are_unrelated(point, old)]
            elements.update(map(printed_order, grown[1:]))
    return list(elements)


def serial_occurrences(query, sequence):
    elements = possible_elements(query, sequence)
    followers = {
        element: [
            following
            for following in elements
            if last(element) < first(following) and gaps_hold(query.limits, element, following, query.log)
        ]
        for element in elements
    }
    ms = window_bound(query)
    pending = [(element,) for element in elements]
    while pending:
        chain = pending.pop()
        if ms and not ms.holds(first(chain[0]), last(chain[-1]), query.log):
            continue
        room = query.longest - sum(map(len, chain))
        pending += [(*chain, following) for following in followers[chain[-1]] if len(following) <= room]
        reading = Reading(chain, query.limits, sequence, query.log)
        if isinstance(query.shape, Implication):
            splits = query.shape.splits(reading)
        else:
            splits = [None] if len(chain) in query.shape.ends(reading, 0) else []
        for split in splits:
            pattern = Pattern(tuple(tuple(point.event for point in element) for element in chain))
            yield Occurrence(sequence, sum(chain, ()), pattern, split)


def neighbourhoods(query, sequence):
    """Each point, and those after it that are near enough to share an occurrence with it."""
    ms = window_bound(query)
    for index, point in enumerate(sequence.points):
        later = sequence.points[index + 1 :]
        yield point, [other for other in later if not ms or ms.holds(point.moment, other.moment, query.log)]


def parallel_occurrences(query, sequence):
    for earliest, later in neighbourhoods(query, sequence):
        for others in subsets(later, most=query.longest - 1):
            points = printed_order((earliest, *others))
            events = [point.event for point in points]
            if not isinstance(query.shape, Multiset) or sorted(events) == sorted(query.shape.events):
                yield Occurrence(sequence, points, ParallelEpisode(tuple((event,) for event in events)))


def graph_occurrences(query, sequence):
    graph, log = query.shape, query.log

    @cache
    def link_holds(source, edge, target):
        is_ordered = source.moment < target.moment or (source.moment == target.moment and edge.admits_equal_times)
        return (
            is_ordered
            and gaps_hold(query.limits + edge.limits, (source,), (target,), log)
            and edge.reaches((source,), (target,), sequence, log)
        )

    def links_hold(points):
        point_of = dict(zip(graph.names, points, strict=True))
        return all(link_holds(point_of[source], edge, point_of[target]) for source, edge, target in graph.links)

    for earliest, later in neighbourhoods(query, sequence):
        fitting = [[point for point in (earliest, *later) if node.terms[0].fits(point, log)] for _, node in graph.nodes]
        for points in product(*fitting):
            if earliest in points and len(set(points)) == len(points) and links_hold(points):
                yield Occurrence(sequence, points, FilledGraph(tuple((point.event,) for point in points)))
