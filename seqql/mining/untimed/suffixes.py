"""The frames of PrefixSpan without timing limits.

A pattern's frame holds the suffixes that follow it, with only the extensions that are frequent there, renumbered as
symbols. Equal suffixes merge into one weighted row, so frames shrink fast. A frame is laid out as

    the item of each symbol | for each symbol, its first match in each row | the rows

a match as `next entry, row, two words of bits`, and a row as `weight, end, entries...`. In a frame of few
symbols, the bits say which extensions the match has, so that counting reads no entries.

An entry is `symbol * 2 + ends_group`. A step gives a group of the events that could start the next element, and then,
if it holds the pattern's last element, a group of those that could join that element. So the rest of any matched
group joins the matched symbol, whichever kind it is.
"""

from __future__ import annotations

from typing import NamedTuple

from numba.cpython.unsafe.numbers import trailing_zeros

from seqql.kernel import Ints, helper, int64, uint32, uint64
from seqql.mining.frontier import STAMP, sort_numbers
from seqql.prefetch import prefetch
from seqql.results.patterns.store import KIND_MASK, NEXT, SAME

ROW, BITS, MATCH = 1, 2, 4  # offsets into a match, and its size
MOST_BITS = 64
LOOK_AHEAD = 6  # matches
WEIGHT, ROW_END, HEADER = 0, 1, 2  # a weight is `objects * 2 + are_outsiders`


class Scratch(NamedTuple):
    """An extension is `symbol * 2 + kind`, with a symbol of the frame that is being read."""

    tally: Ints  # by extension: `objects << 32 | rows`
    seen: Ints  # by extension or symbol: the stamp of the last row that had it
    entry: Ints  # by extension: its entry in the frame that is being written, or 0
    chosen: Ints  # the frequent extensions
    cursor: Ints  # by new symbol: where its next match goes
    row_by_hash: Ints
    words: Ints  # by match, side by side so that they add up in vectors
    objects: Ints
    joining: Ints  # by new symbol: the bits of those that join it in the row that is being listed


@helper
def count_extensions(
    source: Ints, begin: int, end: int, symbol: int, has_sets: bool, scratch: Scratch, registers: Ints
) -> int:
    """Tally each extension once for each row. Returns the number of entries read."""
    tally, seen = scratch.tally, scratch.seen
    stamp, entries = registers[STAMP], 0
    for match in range(uint64(begin), uint64(end), uint64(MATCH)):
        at, row = source[match], source[match + uint64(ROW)]
        weight, row_end = source[row + WEIGHT], source[row + ROW_END]
        gain = (0 if weight & 1 else int64(weight >> 1) << 32) + 1
        _look_ahead(source, match, end)
        stamp += 1
        entries += int64(row_end) - int64(at)
        if has_sets:
            joins, is_later = source[at - 1] & 1 == 0, source[at - 1] & 1 != 0
            for position in range(at, row_end):
                entry = int64(source[position])
                for kind in range(SAME, NEXT + 1):
                    if is_later if kind == NEXT else joins:
                        extension = uint32(entry & ~1 | kind)
                        tally[extension] += gain * (seen[extension] != stamp)
                        seen[extension] = stamp
                joins = (joins | (entry >> 1 == symbol)) & (entry & 1 == 0)
                is_later |= entry & 1 != 0
        else:
            for position in range(at, row_end):
                extension = source[position]  # an entry that ends its group reads as an extension of kind NEXT
                tally[extension] += gain * (seen[extension] != stamp)
                seen[extension] = stamp
    registers[STAMP] = stamp
    return entries


@helper
def _look_ahead(source: Ints, match: int, end: int) -> None:
    ahead = uint32(min(int64(match) + LOOK_AHEAD * MATCH, end - MATCH))
    prefetch(source, source[ahead])
    prefetch(source, source[ahead + ROW])


@helper
def has_bits(symbols: int, has_sets: bool) -> bool:
    """With sets, each symbol gives two extensions."""
    return symbols << has_sets <= MOST_BITS


@helper
def count_by_bits(source: Ints, begin: int, end: int, symbols: int, has_sets: bool, scratch: Scratch) -> int:
    """As `count_extensions`, in a frame whose matches have their bits."""
    words, objects, matches = scratch.words, scratch.objects, (end - begin) // MATCH
    entries = outsider_rows = 0
    for index in range(matches):
        match = uint32(begin + index * MATCH)
        row = source[match + ROW]
        weight = source[row + WEIGHT]
        objects[index] = 0 if weight & 1 else weight >> 1
        words[0, index], words[1, index] = source[match + BITS], source[match + BITS + 1]
        outsider_rows += weight & 1
        entries += int64(source[row + ROW_END] - source[match])
    for place in range(symbols << has_sets):
        word, bit, total = place >> 5, uint32(1 << (place & 31)), uint32(0)
        for index in range(matches):
            total = uint32(total + objects[index] * (words[word, index] & bit != 0))
        extension = place if has_sets else 2 * place + NEXT
        scratch.tally[extension] = (int64(total) << 32 | min(total + outsider_rows, matches)) * (total != 0)
    return entries


@helper
def list_candidates(source: Ints, begin: int, end: int, symbols: int, entries: int, scratch: Scratch) -> int:
    """Put the tallied extensions in `chosen`, rising, at a cost that a large alphabet does not raise."""
    count = 0
    if symbols <= max(MOST_BITS, 16 * entries):  # counting by bits leaves no marks in `seen` for the other way
        for extension in range(2 * symbols):
            scratch.chosen[count] = extension
            count += scratch.tally[extension] != 0
        return count
    for match in range(begin, end, MATCH):
        for position in range(source[match], source[source[match + ROW] + ROW_END]):
            for kind in range(SAME, NEXT + 1):
                extension = source[position] & 0xFFFFFFFE | kind
                if scratch.tally[extension] and scratch.seen[extension]:
                    scratch.seen[extension] = 0
                    scratch.chosen[count] = extension
                    count += 1
    sort_numbers(scratch.chosen, count)
    return count


@helper
def open_frame(source: Ints, first_symbol: int, extensions: int, arena: Ints, frame: int, scratch: Scratch) -> int:
    """Make the chosen extensions the symbols of a new frame. Returns where its rows begin."""
    free = frame + extensions
    for new in range(extensions):
        extension = scratch.chosen[new]
        arena[frame + new] = source[first_symbol + (extension >> 1)] & ~KIND_MASK | extension & 1
        scratch.entry[extension] = 2 * new + 1
        scratch.cursor[new] = free
        free += MATCH * ((scratch.tally[extension] & 0xFFFFFFFF) + 1)  # one spare, so that listing needs no branch
    return free


@helper
def project(
    source: Ints,
    begin: int,
    end: int,
    symbol: int,
    has_sets: bool,
    arena: Ints,
    free: int,
    symbols: int,
    scratch: Scratch,
    registers: Ints,
) -> int:
    """Write the rows of the new frame and its symbols' matches. Returns where the frame ends."""
    seen, cursor, row_by_hash = scratch.seen, scratch.cursor, scratch.row_by_hash
    slots = 2
    while slots * MATCH < 2 * (end - begin):
        slots *= 2
    for slot in range(slots):
        row_by_hash[slot] = 0
    row, stamp = uint32(free), registers[STAMP]
    for match in range(uint64(begin), uint64(end), uint64(MATCH)):
        at, old_row = source[match], source[match + uint64(ROW)]
        _look_ahead(source, match, end)
        weight, first = source[old_row + WEIGHT], uint32(row + HEADER)
        if has_sets:
            last = _copy_groups(source, at, source[old_row + ROW_END], symbol, scratch.entry, arena, first)
        else:
            last = first
            for position in range(at, source[old_row + ROW_END]):
                entry = scratch.entry[source[position]]
                arena[last] = entry
                last = uint32(last + (entry & 1))
        if last == first:
            continue
        digest = uint32(weight & 1)
        for position in range(first, last):
            digest = uint32((digest << 7 | digest >> 25) + arena[position])
        slot = (int64(digest) * 0x61C88647 >> 24) & (slots - 1)
        twin = row_by_hash[slot]
        if twin and (arena[twin + WEIGHT] ^ weight) & 1 == 0 and _same_entries(arena, twin, first, last):
            arena[twin + WEIGHT] += weight & 0xFFFFFFFE
            continue
        row_by_hash[slot] = row
        arena[row + WEIGHT], arena[row + ROW_END] = weight, last
        if has_bits(symbols, has_sets):
            _list_with_bits(arena, row, last, has_sets, cursor, scratch.joining)
        else:
            stamp += 1
            for position in range(first, last):
                new = arena[position] >> 1
                listed = cursor[new]
                arena[listed], arena[listed + ROW] = position + 1, row
                cursor[new] = listed + MATCH * (seen[new] != stamp)
                seen[new] = stamp
        row = last
    registers[STAMP] = stamp
    return int64(row)


@helper
def _list_with_bits(arena: Ints, row: int, last: int, has_sets: bool, cursor: Ints, joining: Ints) -> None:
    """Going backward, each match of a symbol overwrites the later one, and the bits gather what follows it."""
    met = in_later_groups = in_group = 0
    for after in range(last, row + HEADER, -1):
        entry = int64(arena[uint32(after - 1)])
        symbol, bits = uint32(entry >> 1), met
        if has_sets:
            in_later_groups |= (in_group << NEXT) * (entry & 1)
            in_group *= 1 - (entry & 1)
            joining[symbol] = joining[symbol] * (met >> symbol & 1) | in_group
            bits = in_later_groups | joining[symbol]
            in_group |= 1 << (entry & ~1)
        listed = cursor[symbol]
        arena[listed], arena[listed + ROW] = after, row
        arena[listed + BITS], arena[listed + BITS + 1] = bits & 0xFFFFFFFF, bits >> 32 & 0xFFFFFFFF
        met |= 1 << symbol
    while met:
        cursor[trailing_zeros(met)] += MATCH  # type: ignore[call-arg]
        met &= met - 1


@helper
def _copy_groups(source: Ints, at: int, row_end: int, symbol: int, entry_of: Ints, arena: Ints, first: int) -> int:
    last, position = int64(first), int64(at)
    joins_from = -1 if source[position - 1] & 1 else position
    while position < row_end:
        group_begin, is_later = last, joins_from < 0
        ends_group = False
        while not ends_group:
            entry = int64(source[uint32(position)])
            position += 1
            ends_group = entry & 1 != 0
            if entry >> 1 == symbol:
                joins_from = position
            new_entry = entry_of[uint32(entry | NEXT)] * is_later
            arena[uint32(last)] = new_entry & 0xFFFFFFFE
            last += new_entry & 1
        arena[uint32(last - 1)] |= last > group_begin
        if joins_from >= 0:
            group_begin = last
            for joining in range(joins_from, position):
                new_entry = entry_of[source[joining] & 0xFFFFFFFE]
                arena[last] = new_entry & 0xFFFFFFFE
                last += new_entry & 1
            arena[last - 1] |= last > group_begin
            joins_from = -1
    return uint32(last)


@helper
def _same_entries(arena: Ints, row: int, first: int, last: int) -> bool:
    shift = int64(first) - int64(row + HEADER)
    if arena[row + ROW_END] + shift != last:
        return False
    for position in range(first, last):  # noqa: SIM110 (numba compiles no generators)
        if arena[position] != arena[position - shift]:
            return False
    return True


@helper
def outsiders(source: Ints, begin: int, end: int) -> int:
    objects = 0
    for match in range(begin, end, MATCH):
        weight = int64(source[source[match + ROW] + WEIGHT])
        objects += (weight >> 1) * (weight & 1)
    return objects
