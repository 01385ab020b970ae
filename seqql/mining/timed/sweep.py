"""Every move from every match of a pattern: once to tally its extensions, and again to write those that are kept."""

from __future__ import annotations

from typing import NamedTuple

from seqql.kernel import Ints, helper, uint32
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


@helper
def clear(tally: Ints, item: int) -> None:
    tally[item, MATCHES] = tally[item, BOUND] = tally[item, LAST_UNIT] = 0


@helper
def sweep(ground: Ground, shape: Shape, tallies: Tallies, frontier: Frontier, node: Node, writes: bool) -> int:
    """Returns how many items it has tallied. If it `writes`, it puts the tallied items' matches at their cursors."""
    automaton, table, rows = shape.automaton, shape.reach.table, shape.reach.row
    moves, tally, arena, matches = automaton.moves, tallies.tally, frontier.arena, node.matches
    is_flat, is_root, tallied = ground.columns == FLAT_COLUMNS, node.length == 0, 0
    stamp = frontier.registers[STAMP] = frontier.registers[STAMP] + 1
    for at in range(node.begin, node.end, ground.columns):
        ahead = _look_ahead(ground, node, at, writes)
        last, state, start = uint32(matches[at + LAST]), uint32(matches[at + STATE]), matches[at + START]
        first = last if is_flat else uint32(matches[at + FIRST])
        unit, worth = (0, 0) if writes else credit_of(ground, shape, frontier.path, node.length, matches, at)
        for move in range(uint32(automaton.first_move[state]), uint32(automaton.first_move[state + 1])):
            kind, target, guard = moves[move, KIND], uint32(moves[move, TARGET]), uint32(moves[move, GUARD])
            if kind == SAME and not node.may_widen:
                continue
            anchor = matches[at + ANCHOR_STEP] if automaton.holds_anchor[state] else first + 0
            least_event = 0
            if kind == SAME:
                floor = last + 0 if is_flat else matches[at + FLOOR_STEP]
                ceiling = last + 0 if is_flat else matches[at + CEILING_STEP]
                least_event = (frontier.path[node.length, LAST_ITEM] >> KIND_BITS) + 1
            else:
                earliest, latest = table[uint32(rows[guard, EARLIEST])], table[uint32(rows[guard, LATEST])]
                prefetch(earliest, ahead)
                prefetch(latest, ahead)
                floor, ceiling = earliest[last], latest[first]
                if rows[guard, HORIZON] != SPAN_END:
                    ceiling = min(ceiling, table[rows[guard, HORIZON], anchor])
                if ground.keeps_start and not is_root:
                    prefetch(table[SPAN_END], ahead)
                    ceiling = min(ceiling, last_reachable(ground, shape, start, last))
            if floor > ceiling:
                continue
            anchor, top = anchor * automaton.holds_anchor[target], ceiling
            if kind != SAME and not is_root:
                safe_from = floor if is_flat else max(floor, table[rows[guard, CEILING], floor - 1] + 1)
                top = _uncovered(tallies.cover, move, stamp, start, anchor, safe_from, ceiling)
            is_choosy = is_root or moves[move, TERM] != ANY_TERM or len(shape.soonest_end) > 0
            starts_here = ground.keeps_start and (is_root or not is_flat)
            if writes:  # of the matches that this move makes, a patient state needs only the earliest
                unit = -(at * len(moves) + move + 1) if shape.is_patient[target] and not starts_here else 1
            for point in range(ground.step_start[uint32(top + 1)] - 1, ground.step_start[uint32(floor)] - 1, -1):
                event = ground.event[uint32(point)]
                item = uint32(event << KIND_BITS | kind)
                if event < least_event or (writes and tally[item, MATCHES] == 0):
                    continue
                if is_choosy and not _admits(ground, shape, move, point, start, is_root):
                    continue
                if not writes:
                    tallies.items[uint32(tallied)] = item
                    tallied += tally[item, MATCHES] == 0
                    tally[item, MATCHES] += 1
                    gain = worth * ((tally[item, LAST_UNIT] != unit) | (unit == EACH_POINT))
                    tally[item, BOUND], tally[item, LAST_UNIT] = min(tally[item, BOUND], UNBOUNDED - gain) + gain, unit
                    continue
                step = ground.point_step[uint32(point)]
                to = uint32(tally[item, CURSOR] - ground.columns * (tally[item, LAST_UNIT] == unit))
                can_widen = ground.has_sets and ground.step_start[step + 1] > point + 1
                tally[item, CURSOR], tally[item, LAST_UNIT] = to + ground.columns, unit * (unit < 0 and not can_widen)
                arena[to + LAST] = max(last, step) if kind == SAME else step
                arena[to + STATE], arena[to + ANCHOR_STEP] = target, anchor
                arena[to + START] = _new_start(ground, start, step, is_root)
                if not is_flat:
                    arena[to + FIRST] = min(first, step) if kind == SAME else step
                    arena[to + FLOOR_STEP] = max(floor, table[rows[guard, FLOOR], step])
                    arena[to + CEILING_STEP] = min(ceiling, table[rows[guard, CEILING], step])
    return tallied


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
def _uncovered(cover: Ints, move: int, stamp: int, start: int, anchor: int, safe_from: int, ceiling: int) -> int:
    """The last step left to read, where a later match with a start and an anchor no worse has read the others."""
    is_covered = cover[move, COVER_STAMP] == stamp and ceiling <= cover[move, TO]
    is_covered &= start <= cover[move, COVER_START] and anchor <= cover[move, COVER_ANCHOR]
    top = min(ceiling, cover[move, FROM] - 1) if is_covered else ceiling
    cover[move, COVER_STAMP], cover[move, FROM], cover[move, TO] = stamp, safe_from, ceiling
    cover[move, COVER_START], cover[move, COVER_ANCHOR] = start, anchor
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
