"""The exact test of an occurrence, for the patterns whose limits no network states in full.

It gives each item in turn a step, a move of the automaton and a source row. A table of the situations that have
already failed keeps it from trying the same rest of a pattern twice.
"""

from __future__ import annotations

from typing import NamedTuple

from seqql.kernel import Ints, helper, subroutine
from seqql.recognizer.cursors import Scene, blocked_end, catch_up, extent, is_available, lags
from seqql.recognizer.network import (
    AHEAD,
    BEHIND,
    ELEMENT,
    EVENT,
    FIRST_BOND,
    FIRST_LIVE,
    FOUND,
    FOUND_STEP,
    HIGH,
    LIST_END,
    LOW,
    MOVE,
    SOURCE,
    Network,
)
from seqql.recognizer.problem import (
    ANCHOR,
    AT_LEAST,
    AT_MOST,
    BASE,
    BOUND,
    CLOCK,
    GRAPH,
    GUARD,
    HOLES,
    NO_HOLES,
    SELF,
    SEQUENCE,
    TARGET,
    TERM,
    TEST,
    WHOLE,
    Automaton,
    RowTests,
    Timing,
    fits,
    permits,
    reading,
)
from seqql.recognizer.row_tests import add_row, plan_tallies, relations_hold
from seqql.results.patterns.containment import Hierarchy, related

# The trail has a row for each item: the range that it may try, the choice that it has made, and what follows from
# it. FIRST and LAST are of its element so far, START and FINISH of the occurrence so far.
TRY_LOW, TRY_HIGH, POSTING, STEP, LIVE, ROW, ROW_END, IS_HOPEFUL = range(8)
ELEMENT_GUARD, ANCHOR_SLOT, STATE, FIRST, LAST, START, FINISH = range(8, 15)
TRAIL_COLUMNS = 15
SITUATION_COLUMNS = 8  # before the tallies
HOLDS, FAILS, TOO_LATE = range(3)
UNRECORDED_TRIES = 32  # most searches end sooner, and the table costs more than a try


class Judge(NamedTuple):
    """What the exact test reads beside the scene and the network, and its scratch space."""

    form: int
    automaton: Automaton
    hierarchy: Hierarchy
    row_tests: RowTests
    trail: Ints
    totals: Ints  # [items taken, tally]
    least_to_come: Ints
    situations: Ints  # a hash table that forgets on a collision; its last row is the situation at hand
    stop: Ints


@subroutine
def refine(
    scene: Scene, network: Network, judge: Judge, length: int, only_rows: bool, soonest_end: bool, first_in_scan: bool
) -> bool:
    """Put in FOUND a true occurrence between LOW and HIGH: one that ends soonest, the first in scan order, or any.

    With `only_rows`, every choice of steps that keeps the bonds is known to fit the shape.
    """
    slots, trail = network.slots, judge.trail
    for slot in range(length):
        trail[slot, TRY_LOW], trail[slot, TRY_HIGH] = slots[slot, LOW], slots[slot, HIGH]
    plan_tallies(judge.row_tests, slots[:, EVENT], length, judge.totals, judge.least_to_come)
    if judge.form == GRAPH and _lacks_points(scene, slots, length):
        return False
    found, settled = False, 0
    while True:
        improved = _exists(scene, network, judge, length, only_rows)
        found |= improved
        if found and soonest_end:
            soonest_end = improved
            last = extent(slots, length)[1] - improved
            for slot in range(length):
                trail[slot, TRY_HIGH] = min(slots[slot, HIGH], last)
            if improved:
                continue
            improved = True
        if not (found and first_in_scan):
            return found
        while settled < length and (not improved or slots[settled, FOUND] == trail[settled, TRY_LOW]):
            trail[settled, TRY_LOW], trail[settled, TRY_HIGH] = slots[settled, FOUND], slots[settled, FOUND_STEP]
            settled, improved = settled + 1, True
        if settled == length:
            return True
        trail[settled, TRY_HIGH] = slots[settled, FOUND_STEP] - 1


@helper
def _lacks_points(scene: Scene, slots: Ints, length: int) -> bool:
    """Whether more nodes have one event than it has points. To learn that by trying would take every order of them."""
    lacks = False
    for slot in range(length):
        nodes, low, high = 0, slots[slot, LOW], slots[slot, HIGH]
        for other in range(length):
            if slots[other, EVENT] == slots[slot, EVENT]:
                nodes, low, high = nodes + 1, min(low, slots[other, LOW]), max(high, slots[other, HIGH])
        lacks |= low + nodes > slots[slot, LIST_END] or scene.step[low + nodes - 1] > high
    return lacks


@helper
def _exists(scene: Scene, network: Network, judge: Judge, length: int, only_rows: bool) -> bool:
    slots, trail, tests = network.slots, judge.trail, judge.row_tests
    judge.situations[-1, 0] += 1
    slot, is_fresh, tries = 0, True, 0
    while slot >= 0 and not judge.stop[0]:
        if is_fresh:
            trail[slot, POSTING], trail[slot, LIVE] = trail[slot, TRY_LOW] - 1, slots[slot + 1, FIRST_LIVE]
            trail[slot, ROW] = trail[slot, ROW_END] = trail[slot, IS_HOPEFUL] = 1
            is_fresh = False
        trail[slot, ROW] += 1
        if trail[slot, ROW] >= trail[slot, ROW_END]:
            trail[slot, LIVE] += 1
            if trail[slot, LIVE] >= slots[slot + 1, FIRST_LIVE]:
                if not (trail[slot, IS_HOPEFUL] and _next_step(scene, network, trail, slot)):
                    slot -= 1
                    continue
                trail[slot, LIVE], trail[slot, IS_HOPEFUL] = slots[slot, FIRST_LIVE], 0
                if only_rows:  # any one move will do
                    trail[slot, LIVE] = slots[slot + 1, FIRST_LIVE] - 1
            _take_move(network, judge, slot)
            verdict = HOLDS if only_rows else _test_move(scene, network, judge, slot, length)
            trail[slot, IS_HOPEFUL] |= verdict != TOO_LATE
            if verdict != HOLDS:
                continue
            if len(tests.row_start):
                point = scene.point[trail[slot, POSTING]]
                trail[slot, ROW], trail[slot, ROW_END] = tests.row_start[point], tests.row_start[point + 1]
        is_last = slot == length - 1
        if not add_row(tests, slot, trail[slot, ROW], is_last, judge.totals, judge.least_to_come):
            continue
        if not relations_hold(tests, slot, trail[:, ROW]):
            continue
        if is_last:
            for item in range(length):
                slots[item, FOUND], slots[item, FOUND_STEP] = trail[item, POSTING], trail[item, STEP]
            return True
        ends_element = judge.form == SEQUENCE and slots[slot + 1, ELEMENT] == slot + 1
        tries += 1
        if not (ends_element and tries > UNRECORDED_TRIES and _was_tried(judge, scene.timing.rules, slot)):
            slot, is_fresh = slot + 1, True
    return False


@helper
def _next_step(scene: Scene, network: Network, trail: Ints, slot: int) -> bool:
    """Move the slot to its next posting that keeps its bonds to the slots before it."""
    slots, bonds = network.slots, network.bonds
    posting = trail[slot, POSTING] + 1
    while posting < slots[slot, LIST_END] and scene.step[posting] <= trail[slot, TRY_HIGH]:
        trail[slot, POSTING], trail[slot, STEP] = posting, scene.step[posting]
        posting += not is_available(scene, slots, slot, posting)
        for bond in range(slots[slot, FIRST_BOND], slots[slot + 1, FIRST_BOND]):
            if posting != trail[slot, POSTING]:
                break
            ahead_step, behind_step = trail[bonds[bond, AHEAD], STEP], trail[bonds[bond, BEHIND], STEP]
            culprit = blocked_end(scene, bonds, bond, ahead_step, behind_step)
            if culprit >= 0:
                posting += 1
            elif lags(scene, bonds, bond, ahead_step, behind_step):
                culprit = bonds[bond, BEHIND]
                posting = catch_up(scene, slots, bonds, bond, ahead_step, posting) if culprit == slot else posting
            if 0 <= culprit < slot:
                return False
        if posting == trail[slot, POSTING]:
            return True
    return False


@helper
def _take_move(network: Network, judge: Judge, slot: int) -> None:
    """Note in the trail where the slot's step and move lead."""
    trail, moves = judge.trail, judge.automaton.moves
    source, move = network.live[trail[slot, LIVE], SOURCE], network.live[trail[slot, LIVE], MOVE]
    step, joins = trail[slot, STEP], slot > network.slots[slot, ELEMENT]
    trail[slot, STATE], trail[slot, ELEMENT_GUARD] = moves[move, TARGET], moves[move, GUARD]
    trail[slot, START] = min(step, trail[slot - 1, START]) if slot else step
    trail[slot, FINISH] = max(step, trail[slot - 1, FINISH]) if slot else step
    trail[slot, FIRST] = min(step, trail[slot - 1, FIRST]) if joins else step
    trail[slot, LAST] = max(step, trail[slot - 1, LAST]) if joins else step
    keeps_anchor = joins or judge.automaton.holds_anchor[source]
    trail[slot, ANCHOR_SLOT] = trail[slot - 1, ANCHOR_SLOT] if keeps_anchor else slot - 1


@helper
def _test_move(scene: Scene, network: Network, judge: Judge, slot: int, length: int) -> int:
    """TOO_LATE says that no later step can take this move either."""
    slots, trail, timing = network.slots, judge.trail, scene.timing
    source, move = network.live[trail[slot, LIVE], SOURCE], network.live[trail[slot, LIVE], MOVE]
    if slot and source != trail[slot - 1, STATE]:
        return TOO_LATE
    step, element, event = trail[slot, STEP], slots[slot, ELEMENT], slots[slot, EVENT]
    if not fits(scene.terms, judge.automaton.moves[move, TERM], event, scene.point[trail[slot, POSTING]]):
        return FAILS
    is_complete, is_last = slots[slot + 1, ELEMENT] != element, slot == length - 1
    if judge.form != SEQUENCE:
        for other in range(slot):
            clashes = slots[other, EVENT] == event or related(judge.hierarchy, slots[other, EVENT], event)
            if clashes and trail[other, STEP] == step:
                return FAILS
    for rule in range(len(timing.rules)):
        kind, first, last = timing.rules[rule, BASE], trail[slot, FIRST], trail[slot, LAST]
        if kind == WHOLE:
            applies = is_last
            base_first = base_last = trail[slot, START]
            first = last = trail[slot, FINISH]
        else:
            applies = judge.automaton.guards[trail[element, ELEMENT_GUARD], rule]
            base = slot if kind == SELF else trail[slot, ANCHOR_SLOT] if kind == ANCHOR else element - 1
            base_first, base_last = trail[base, FIRST], trail[base, LAST]
        verdict = _test(timing, rule, base_first, base_last, first, last, is_complete) if applies else HOLDS
        if verdict != HOLDS:
            return verdict if step == last else FAILS
    start_is_known = is_last or (is_complete and judge.form == SEQUENCE)
    if start_is_known and not permits(timing.may_start, trail[slot, START]):
        return FAILS
    return FAILS if is_last and not permits(timing.may_end, trail[slot, FINISH]) else HOLDS


@helper
def _test(timing: Timing, rule: int, base_first: int, base_last: int, first: int, last: int, is_complete: bool) -> int:
    test, clock, holes = timing.rules[rule, TEST], timing.rules[rule, CLOCK], timing.rules[rule, HOLES]
    begin, end = (base_first, last) if test == AT_MOST else (base_last + (test != AT_LEAST), first)
    distance = reading(timing.clocks, clock, end) - reading(timing.clocks, clock, begin)
    if test == AT_LEAST:
        if distance < timing.rules[rule, BOUND]:
            return FAILS
    elif distance > timing.rules[rule, BOUND] and (is_complete or test == AT_MOST):
        return TOO_LATE
    in_hole = is_complete and holes != NO_HOLES and (timing.holes[holes, begin] or timing.holes[holes, end])
    return FAILS if in_hole else HOLDS


@helper
def _was_tried(judge: Judge, rules: Ints, slot: int) -> bool:
    """Whether this search has been here before, in all that the rest of the pattern can see. Notes it if not."""
    trail, table = judge.trail, judge.situations
    anchor = trail[slot, ANCHOR_SLOT] if judge.automaton.holds_anchor[trail[slot, STATE]] else slot
    table[-1, 1], table[-1, 2], table[-1, 3], table[-1, 4] = (
        slot,
        trail[slot, STATE],
        trail[slot, FIRST],
        trail[slot, LAST],
    )
    table[-1, 5], table[-1, 6], table[-1, 7] = trail[anchor, FIRST], trail[anchor, LAST], 0
    for rule in range(len(rules)):
        if rules[rule, BASE] == WHOLE:
            table[-1, 7] = trail[slot, START]
    digest = 0
    for column in range(1, table.shape[1]):
        if column >= SITUATION_COLUMNS:
            table[-1, column] = judge.totals[slot + 1, column - SITUATION_COLUMNS]
        digest = (digest * 0x2545F491 + (table[-1, column] & 0x3FFFFFFF) + (table[-1, column] >> 30)) % 0x7FFFFFFF
    row, is_same = digest & (len(table) - 2), True
    for column in range(table.shape[1]):
        is_same &= table[row, column] == table[-1, column]
        table[row, column] = table[-1, column]
    return is_same
