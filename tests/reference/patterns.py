"""The three kinds of pattern: how each prints, and which others it contains."""

from dataclasses import dataclass
from itertools import combinations, permutations


@dataclass(frozen=True)
class Pattern:
    """A tuple of elements, each a tuple of events in printed order."""

    elements: tuple
    separator = " -> "
    placements = staticmethod(combinations)

    def __str__(self):
        texts = [str(events[0]) if len(events) == 1 else f"({', '.join(map(str, events))})" for events in self.elements]
        return self.separator.join(texts)

    def measures(self):
        widths = [len(events) for events in self.elements]
        return {"length": sum(widths), "size": len(widths), "width": max(widths)}

    def contains(self, other, log):
        held = [set().union(*map(log.lineage, events)) for events in self.elements]
        return any(
            all(events.issuperset(wanted) for events, wanted in zip(chosen, other.elements, strict=True))
            for chosen in self.placements(held, len(other.elements))
        )

    def proper_parts(self):
        sizes = range(1, len(self.elements))
        return {type(self)(chosen) for size in sizes for chosen in combinations(self.elements, size)}


class ParallelEpisode(Pattern):
    """Each event is an element by itself, and their order does not matter."""

    separator = " & "
    placements = staticmethod(permutations)


class FilledGraph(Pattern):
    """The event of each node, in the order of their declaration."""

    separator = "; "
