"""Every move from every match of a pattern: once to tally its extensions, and again to write those that are kept."""

from __future__ import annotations

from typing import NamedTuple

from seqql.kernel import Ints, helper, int64, uint32
from seqql.mining.frontier import LAST_ITEM, STAMP, Frontier
from seqql.mining.reach import CEILING, EARLIEST, FLOOR, HORIZON, LATEST, SPAN_END
from seqql.mining.search import UNBOUNDED
from seqql.mining.timed.bounds import EACH_POINT, credit_of, last_reachable
from seqql.mining.timed.matches import (
    ANCHOR_STEP,
    CEILING_STEP,
    FIRST,
    FLAT_COLUMNS,
    FLOOR_STEP,
    LAST,
    START,
    STATE,
    Ground,
    Shape,
)
from seqql.prefetch import prefetch
from seqql.recognizer.problem import ANY_TERM, GUARD, KIND, TARGET, TERM, fits, permits
from seqql.results.patterns.store import KIND_BITS, SAME

MATCHES, BOUND, LAST_UNIT, CURSOR = range(4)  # the columns of a tally
COVER_STAMP, FROM, TO, COVER_START, COVER_ANCHOR = range(5)  # the steps that a move has just read, and for which match
LOOK_AHEAD = 4  # matches


class Tallies(NamedTuple):
    tally: Ints  # [item, column]
    items: Ints  # those with a tally
    cover: Ints  # [move, column]


class Node(NamedTuple):
    """The path's pattern, whose matches are `matches[begin:end]`."""

    matches: Ints
    begin: int
    end: int
    length: int
    may_widen: bool


class Match(NamedTuple):
    first: int
    last: int
    state: int
    start: int
    anchor: int
    floor: int  # a further point of its last element lies from here to `ceiling`
    ceiling: int


class Stride(NamedTuple):
    """One move from one match: the steps that it reaches, and the anchor that it leaves."""

    move: int
    floor: int
    ceiling: int
    anchor: int


@helper
def clear(tally: Ints, item: int) -> None:
    tally[item, MATCHES] = tally[item, BOUND] = tally[item, LAST_UNIT] = 0


@helper
def sweep(ground: Ground, shape: Shape, tallies: Tallies, frontier: Frontier, node: Node, writes: bool) -> int:
    """Returns how many items it has tallied. If it `writes`, it puts the tallied items' matches at their cursors."""
    first_move, moves, is_root, tallied = shape.automaton.first_move, shape.automaton.moves, node.length == 0, 0
    least_joining = (frontier.path[node.length, LAST_ITEM] >> KIND_BITS) + 1
    stamp = frontier.registers[STAMP] = frontier.registers[STAMP] + 1
    for at in range(node.begin, node.end, ground.columns):
        ahead, match = _look_ahead(ground, node, at, writes), _match_at(ground, shape, node.matches, at)
        unit, worth = (0, 0) if writes else credit_of(ground, shape, frontier.path, node.length, node.matches, at)
        for move in range(uint32(first_move[match.state]), uint32(first_move[match.state + 1])):
            kind = moves[move, KIND]
            if kind == SAME and not node.may_widen:
                continue
            stride = _stride(ground, shape, match, move, is_root, ahead)
            if stride.floor > stride.ceiling:
                continue
            top = (
                stride.ceiling if kind == SAME or is_root else _uncovered(ground, shape, tallies, match, stride, stamp)
            )
            is_choosy = is_root or moves[move, TERM] != ANY_TERM or len(shape.soonest_end) > 0
            # Of the matches that one stride makes, a patient state needs only the earliest, so they are one unit.
            if writes and shape.is_patient[uint32(moves[move, TARGET])] and not (is_root and ground.keeps_start):
                unit = at * len(moves) + move + 1
            elif writes:
                unit = EACH_POINT
            for point in range(ground.step_start[uint32(top + 1)] - 1, ground.step_start[uint32(stride.floor)] - 1, -1):
                event = ground.event[uint32(point)]
                item = uint32(event << KIND_BITS | kind)
                if event < least_joining * (kind == SAME) or (writes and tallies.tally[item, MATCHES] == 0):
                    continue
                if is_choosy and not _admits(ground, shape, move, point, match.start, is_root):
                    continue
                if writes:
                    to = _claim(ground, tallies.tally, item, unit, point)
                    _write(ground, shape, match, stride, ground.point_step[uint32(point)], is_root, frontier.arena, to)
                else:
                    tallied = _tally(tallies, tallied, item, unit, worth)
    return tallied


@helper
def _match_at(ground: Ground, shape: Shape, matches: Ints, at: int) -> Match:
    first = last = floor = ceiling = uint32(matches[uint32(at + LAST)])
    if ground.columns != FLAT_COLUMNS:
        first = uint32(matches[at + FIRST])
        floor, ceiling = uint32(matches[at + FLOOR_STEP]), uint32(matches[at + CEILING_STEP])
    state = uint32(matches[uint32(at + STATE)])
    anchor = uint32(matches[at + ANCHOR_STEP]) if shape.automaton.holds_anchor[state] else first
    return Match(first, last, state, matches[uint32(at + START)], anchor, floor, ceiling)


@helper
def _stride(ground: Ground, shape: Shape, match: Match, move: int, is_root: bool, ahead: int) -> Stride:
    moves, (table, rows) = shape.automaton.moves, shape.reach
    anchor = int64(match.anchor) * shape.automaton.holds_anchor[uint32(moves[move, TARGET])]
    if moves[move, KIND] == SAME:
        return Stride(move, int64(match.floor), int64(match.ceiling), anchor)
    guard = uint32(moves[move, GUARD])
    earliest, latest = table[uint32(rows[guard, EARLIEST])], table[uint32(rows[guard, LATEST])]
    prefetch(earliest, ahead)
    prefetch(latest, ahead)
    ceiling = latest[match.first]
    if rows[guard, HORIZON] != SPAN_END:
        ceiling = min(ceiling, table[rows[guard, HORIZON], match.anchor])
    if ground.keeps_start and not is_root:
        prefetch(table[SPAN_END], ahead)
        ceiling = min(ceiling, table[SPAN_END, uint32(match.start)])
    return Stride(move, int64(earliest[match.last]), int64(ceiling), anchor)


@helper
def _tally(tallies: Tallies, tallied: int, item: int, unit: int, worth: int) -> int:
    tally = tallies.tally
    tallies.items[uint32(tallied)] = item
    is_new = tally[item, MATCHES] == 0
    gain = worth * ((tally[item, LAST_UNIT] != unit) | (unit == EACH_POINT))
    tally[item, MATCHES] += 1
    tally[item, BOUND], tally[item, LAST_UNIT] = min(tally[item, BOUND], UNBOUNDED - gain) + gain, unit
    return tallied + is_new


@helper
def _claim(ground: Ground, tally: Ints, item: int, unit: int, point: int) -> int:
    """Where the next match goes. It replaces the later one of its unit, unless that has points left to join it."""
    to = uint32(tally[item, CURSOR] - ground.columns * (tally[item, LAST_UNIT] == unit))
    can_widen = ground.has_sets and ground.step_start[ground.point_step[uint32(point)] + 1] > point + 1
    tally[item, CURSOR], tally[item, LAST_UNIT] = to + ground.columns, 0 if unit == EACH_POINT or can_widen else unit
    return to


@helper
def _write(
    ground: Ground, shape: Shape, match: Match, stride: Stride, step: int, is_root: bool, arena: Ints, to: int
) -> None:
    moves, (table, rows) = shape.automaton.moves, shape.reach
    joins, guard = moves[stride.move, KIND] == SAME, moves[stride.move, GUARD]
    arena[to + LAST] = max(match.last, step) if joins else step
    arena[to + STATE], arena[to + ANCHOR_STEP] = moves[stride.move, TARGET], stride.anchor
    arena[to + START] = _new_start(ground, match.start, step, is_root)
    if ground.columns != FLAT_COLUMNS:
        arena[to + FIRST] = min(match.first, step) if joins else step
        arena[to + FLOOR_STEP] = max(stride.floor, table[rows[guard, FLOOR], step])
        arena[to + CEILING_STEP] = min(stride.ceiling, table[rows[guard, CEILING], step])


@helper
def _look_ahead(ground: Ground, node: Node, at: int, writes: bool) -> int:
    """Matches lie far apart in the log, so a sweep would mostly wait for memory. Returns a step that is soon read."""
    final = node.end - ground.columns
    far = node.matches[uint32(min(at + 2 * LOOK_AHEAD * ground.columns, final) + LAST)]
    near = node.matches[uint32(min(at + LOOK_AHEAD * ground.columns, final) + LAST)]
    point = ground.step_start[uint32(near)] + 1
    prefetch(ground.step_start, far)
    prefetch(ground.event, point)
    if writes:
        prefetch(ground.point_step, point)
    else:
        prefetch(ground.step_object, far)
    return far


@helper
def _uncovered(ground: Ground, shape: Shape, tallies: Tallies, match: Match, stride: Stride, stamp: int) -> int:
    """The last step left to read, where a later match with a start and an anchor no worse has read the others."""
    cover, (move, floor, ceiling, anchor) = tallies.cover, stride
    is_covered = cover[move, COVER_STAMP] == stamp and ceiling <= cover[move, TO]
    is_covered &= match.start <= cover[move, COVER_START] and anchor <= cover[move, COVER_ANCHOR]
    top = min(ceiling, cover[move, FROM] - 1) if is_covered else ceiling
    if ground.columns != FLAT_COLUMNS:  # an earlier match leaves more room to an element that starts near the floor
        spread_end = shape.reach.table[shape.reach.row[shape.automaton.moves[move, GUARD], CEILING]]
        floor = max(floor, spread_end[floor - 1] + 1)
    cover[move, COVER_STAMP], cover[move, FROM], cover[move, TO] = stamp, floor, ceiling
    cover[move, COVER_START], cover[move, COVER_ANCHOR] = match.start, anchor
    return top


@helper
def _admits(ground: Ground, shape: Shape, move: int, point: int, start: int, is_root: bool) -> bool:
    """Whether the point fits the move, and the shape can still be completed from there."""
    term, step = shape.automaton.moves[move, TERM], ground.point_step[point]
    if term != ANY_TERM:
        original = ground.original_point[point] if len(ground.original_point) else point
        if not fits(shape.terms, term, ground.event[point], original):
            return False
    if is_root and not permits(ground.may_start, step):
        return False
    if len(shape.soonest_end) == 0:
        return True
    deadline = last_reachable(ground, shape, _new_start(ground, start, step, is_root), step)
    return shape.soonest_end[step, shape.automaton.moves[move, TARGET]] <= deadline


@helper
def _new_start(ground: Ground, start: int, step: int, is_root: bool) -> int:
    return 0 if not ground.keeps_start else step if is_root else min(start, step)
