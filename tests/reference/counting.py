"""The six counting methods and their bases. Occurrences come in scan order."""

from fractions import Fraction
from math import ceil, floor

from tests.reference.log import grouped
from tests.reference.timing import SECONDS, Elapsed, bounds_on


def ratio(dividend, divisor):
    return Fraction(dividend) / divisor if divisor and dividend is not None else None


def window_bound(query):
    """The tightest upper bound on `span` in elapsed time, or None."""
    bounds = [b for b in bounds_on("span", query.limits) if b.is_upper and isinstance(b.duration.unit, Elapsed)]
    return min(bounds, key=lambda bound: (bound.duration.elapsed, bound.sign == "<="), default=None)


def windows_between(query, earliest_end, latest_start):
    """The numbers of the windows that reach `earliest_end` and have begun by `latest_start`."""
    bound = window_bound(query)
    stride = query.stride.elapsed if query.stride else SECONDS["day"] if query.log.kind == "date" else 1
    earliest = Fraction(earliest_end - bound.duration.elapsed) / stride
    return range(ceil(earliest) if bound.sign == "<=" else floor(earliest) + 1, latest_start // stride + 1)


def count_windows(query, found):
    ranges = [windows_between(query, last.time, first.time) for first, last in {each.interval for each in found}]
    # Timestamps have a window for every second, which is too many to list.
    total, next_uncounted = 0, min(windows.start for windows in ranges)
    for windows in sorted(ranges, key=lambda windows: windows.start):
        total += max(0, windows.stop - max(windows.start, next_uncounted))
        next_uncounted = max(next_uncounted, windows.stop)
    return total


def first_of_each(found, key):
    return [group[0] for group in grouped((key(occurrence), occurrence) for occurrence in found).values()]


def first_of_each_minimal_window(found):
    def holds_smaller(start, end):
        return any(start <= first and last <= end and (first, last) != (start, end) for first, last in intervals)

    intervals = {occurrence.interval for occurrence in found}
    firsts = first_of_each(found, lambda occurrence: occurrence.interval)
    return [occurrence for occurrence in firsts if not holds_smaller(*occurrence.interval)]


def scanned(found, enough):
    """Keeps each occurrence of which `enough` (any, or all) of the points are in no kept one."""
    kept, used = [], set()
    for occurrence in found:
        if enough(point not in used for point in occurrence.points):
            kept.append(occurrence)
            used.update(occurrence.points)
    return kept


def root_position(graph):
    (root,) = graph.roots
    return graph.names.index(root)


def counted(query, found):
    """The occurrences that count, of one pattern in one object."""
    match query.method:
        case "OBJECTS":
            return found[:1]
        case "MINIMAL WINDOWS":
            return first_of_each_minimal_window(found)
        case "OVERLAPPING OCCURRENCES":
            return scanned(found, any)
        case "DISTINCT OCCURRENCES":
            return scanned(found, all)
        case "STARTS":
            return first_of_each(found, lambda occurrence: occurrence.points[root_position(query.shape)])


def by_object(found, sequences):
    return grouped((each.sequence, each) for each in found if each.sequence in sequences).values()


def support(query, found, sequences):
    return sum(
        count_windows(query, group) if query.method == "WINDOWS" else len(counted(query, group))
        for group in by_object(found, sequences)
    )


def basis(query, pattern, sequences):
    def of_object(points):
        match query.method:
            case "OBJECTS":
                return 1
            case "WINDOWS" | "MINIMAL WINDOWS" if window_bound(query):
                windows = windows_between(query, points[0].moment.time, points[-1].moment.time)
                return max(0, windows.stop - windows.start)  # `len` stops at 64 bits
            case "WINDOWS" | "MINIMAL WINDOWS":
                return 0
            case "STARTS":
                root = root_position(query.shape)
                (event,), (term,) = pattern.elements[root], query.shape.nodes[root][1].terms
                return sum(point.event == event and term.fits(point, query.log) for point in points)
        return len({point.moment for point in points})

    return sum(of_object(sequence.points) for sequence in sequences)
