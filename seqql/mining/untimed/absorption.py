"""Branches that hold no closed pattern: one more event fits into all their patterns without losing an object."""

from __future__ import annotations

from seqql.kernel import Ints, helper, int64
from seqql.mining.frontier import STAMP
from seqql.mining.untimed.suffixes import HEADER, MATCH, ROW, ROW_END
from seqql.results.patterns.store import KIND_MASK, NEXT


@helper
def is_absorbed(
    source: Ints, begin: int, end: int, item: int, symbol: int, may_widen: bool, seen: Ints, registers: Ints
) -> bool:
    if item & KIND_MASK == NEXT and _always_preceded(source, begin, end, seen, registers):
        return True
    return may_widen and _always_accompanied(source, begin, end, symbol, seen, registers)


@helper
def _always_preceded(source: Ints, begin: int, end: int, seen: Ints, registers: Ints) -> bool:
    """Whether one symbol has a group before the match in every row. It then fits into every pattern below this."""
    survives = True
    for match in range(begin, end, MATCH):
        first, last = source[match + ROW] + HEADER, source[match] - 1
        while last > first and not source[last - 1] & 1:
            last -= 1
        survives = _intersect(source, first, last, match == begin, seen, registers)
        if not survives:
            break
    return survives


@helper
def _always_accompanied(source: Ints, begin: int, end: int, symbol: int, seen: Ints, registers: Ints) -> bool:
    """Whether one lesser symbol is in every group that has this one. It then fits into this element."""
    for match in range(begin, end, MATCH):
        row = source[match + ROW]
        group = row + HEADER
        for position in range(row + HEADER, source[row + ROW_END]):
            if int64(source[position]) >> 1 == symbol:
                is_first = match == begin and position + 1 == source[match]
                if not _intersect(source, group, position, is_first, seen, registers):
                    return False
            if source[position] & 1:
                group = position + 1
    return True


@helper
def _intersect(source: Ints, first: int, last: int, is_first: bool, seen: Ints, registers: Ints) -> bool:
    """Keep the symbols of these entries that every call since the first has had. Returns whether any is left."""
    registers[STAMP] += 1
    survives = False
    for position in range(first, last):
        symbol = source[position] >> 1
        if is_first or seen[symbol] == registers[STAMP] - 1:
            seen[symbol] = registers[STAMP]
            survives = True
    return survives
