"""One pattern's limits as a network of bonds between its items.

A bond says that one item is at most so far ahead of another on a clock. Clocks never fall, so the itemwise earlier
of two solutions is a solution too: there is one earliest occurrence, and cursors that only move forward find it.
A limit that no bond can state makes the network inexact, and `backtrack` has the last word.
"""

from __future__ import annotations

from typing import NamedTuple

from seqql.kernel import Flags, Ints, helper, subroutine
from seqql.recognizer.problem import (
    ALWAYS,
    ANCHOR,
    ANY_TERM,
    AT_LEAST,
    AT_MOST,
    BASE,
    BOUND,
    CLOCK,
    GUARD,
    HOLES,
    KIND,
    LATER,
    MULTISET,
    NEVER,
    NO_HOLES,
    NONE_BETWEEN,
    PREVIOUS,
    SIMULTANEOUS,
    TARGET,
    TERM,
    TEST,
    WHOLE,
    Automaton,
    Layout,
    Terms,
)
from seqql.results.patterns.containment import Hierarchy, related
from seqql.results.patterns.store import KIND_BITS, KIND_MASK, SAME

# Each item of the pattern has a slot. These columns describe it:
EVENT, ELEMENT, FIRST_LIVE, FIRST_BOND, NEEDED_TERM, IS_FLAT, MUST_START, MUST_END, LIST_END = range(9)
# These bound its place (postings from OBJECT_LOW or LOW on, steps up to HIGH) and hold the place found:
OBJECT_LOW, LOW, HIGH, FOUND, FOUND_STEP = range(9, 14)
SLOT_COLUMNS = 14
AHEAD, BEHIND, SHIFT, BOND_CLOCK, BOND_HOLES, BOND_BOUND = range(6)  # the columns of a bond
SOURCE, MOVE = range(2)  # the columns of a live move
# The shape does not spell the pattern; or its network leaves out some limits, only the tests of rows, or nothing.
MISFIT, INEXACT, EXACT_BUT_FOR_ROWS, EXACT = range(4)


class Network(NamedTuple):
    """A slot's live moves, and its bonds to the slots before it, run up to the next slot's first."""

    slots: Ints
    live: Ints
    bonds: Ints
    state_mark: Ints
    shared_rules: Flags


@subroutine
def read_pattern(items: Ints, begin: int, length: int, automaton: Automaton, terms: Terms, network: Network) -> int:
    """Keep, for each item, the moves that lie on some accepting path. The result says if they all test it alike."""
    slots, live, marks, moves = network.slots, network.live, network.state_mark, automaton.moves
    live[0, MOVE], count, earlier = -1, 1, 0
    for slot in range(length):
        item = items[begin + slot]
        slots[slot, EVENT], slots[slot, FIRST_LIVE] = item >> KIND_BITS, count
        slots[slot, ELEMENT] = slots[slot - 1, ELEMENT] if item & KIND_MASK == SAME else slot
        slots[slot, MUST_START] = slots[slot, MUST_END] = 0
        marks[-1] += 1
        for arrival in range(earlier, slots[slot, FIRST_LIVE]):
            state = moves[live[arrival, MOVE], TARGET] if slot else 0
            if marks[state] != marks[-1]:
                marks[state] = marks[-1]
                for move in range(automaton.first_move[state], automaton.first_move[state + 1]):
                    verdict = terms.verdict[moves[move, TERM], terms.event_class[item >> KIND_BITS]]
                    if moves[move, KIND] == item & KIND_MASK and verdict != NEVER:
                        live[count, SOURCE], live[count, MOVE] = state, move
                        count += 1
        earlier = slots[slot, FIRST_LIVE]
    slots[length, FIRST_LIVE], slots[length, ELEMENT] = count, length

    outcome, kept, end = EXACT, count, count
    for slot in range(length - 1, -1, -1):
        for at in range(end - 1, slots[slot, FIRST_LIVE] - 1, -1):
            target = moves[live[at, MOVE], TARGET]
            if automaton.accepting[target] if slot == length - 1 else marks[target] == marks[-1]:
                kept -= 1
                live[kept, SOURCE], live[kept, MOVE] = live[at, SOURCE], live[at, MOVE]
        end, slots[slot, FIRST_LIVE] = slots[slot, FIRST_LIVE], kept
        if kept == slots[slot + 1, FIRST_LIVE]:
            return MISFIT
        marks[-1] += 1
        one = live[kept, MOVE]
        always_fits = same_term = True
        for at in range(kept, slots[slot + 1, FIRST_LIVE]):
            move = live[at, MOVE]
            marks[live[at, SOURCE]] = marks[-1]
            always_fits &= terms.verdict[moves[move, TERM], terms.event_class[slots[slot, EVENT]]] == ALWAYS
            same_term &= moves[move, TERM] == moves[one, TERM]
            anchors_alike = automaton.holds_anchor[moves[move, TARGET]] == automaton.holds_anchor[moves[one, TARGET]]
            if moves[move, GUARD] != moves[one, GUARD] or not anchors_alike:
                outcome = INEXACT
        slots[slot, NEEDED_TERM] = moves[one, TERM] if same_term and not always_fits else ANY_TERM
        if not (always_fits or same_term):
            outcome = INEXACT
    return outcome


@subroutine
def bond_sequence(
    length: int, one_reading: bool, may_grow: bool, automaton: Automaton, rules: Ints, network: Network
) -> bool:
    """Bond a pattern of elements, by the rules that all its readings share. Returns whether each rule is stated."""
    slots, live, shared, moves = network.slots, network.live, network.shared_rules, automaton.moves
    exact, count, anchor, last_element = True, 0, 0, slots[length - 1, ELEMENT]
    for slot in range(length):
        element = slots[slot, ELEMENT]
        slots[slot, FIRST_BOND] = count
        previous = slots[element - 1, ELEMENT] if element else 0
        if slot == element:
            for rule in range(len(rules)):
                shared[rule] = True
                for at in range(slots[slot, FIRST_LIVE], slots[slot + 1, FIRST_LIVE]):
                    shared[rule] &= automaton.guards[moves[live[at, MOVE], GUARD], rule]
            is_single = slots[slot + 1, ELEMENT] != element and not (may_grow and element == last_element)
            slots[slot, IS_FLAT] = shared[SIMULTANEOUS] or is_single
            slots[slot, MUST_START] = slots[slot, IS_FLAT] and element == 0
            slots[slot, MUST_END] = slots[slot, IS_FLAT] and element == last_element
            if not automaton.holds_anchor[live[slots[slot, FIRST_LIVE], SOURCE]]:
                anchor = previous
        elif slots[element, IS_FLAT]:
            count = _add(network.bonds, count, rules, SIMULTANEOUS, slot - 1, slot, False)
            count = _add(network.bonds, count, rules, SIMULTANEOUS, slot, slot - 1, False)
            continue
        for rule in range(LATER, len(rules)):
            kind, test = rules[rule, BASE], rules[rule, TEST]
            if kind == WHOLE:
                applies = test == AT_MOST or element == last_element
            else:
                applies = shared[rule] and (one_reading or kind != ANCHOR)
            if not applies:
                continue
            base = previous if kind == PREVIOUS else anchor if kind == ANCHOR else 0 if kind == WHOLE else element
            # Which item of an element with a spread comes first is not known, so only "for all items" can be stated.
            is_sharp = slots[element, IS_FLAT] != 0 and slots[base, IS_FLAT] != 0
            for_all = test == AT_MOST or (test == AT_LEAST and kind != WHOLE)
            exact &= is_sharp or (for_all and rules[rule, HOLES] == NO_HOLES)
            for other in range(base, base + 1 if slots[base, IS_FLAT] else slot + 1):
                if slots[other, ELEMENT] != base or not (is_sharp or for_all):
                    break
                count = _add(network.bonds, count, rules, rule, other, slot, is_sharp)
                if base == element and other != slot:
                    count = _add(network.bonds, count, rules, rule, slot, other, is_sharp)
    slots[length, FIRST_BOND] = count
    return exact


@subroutine
def bond_unordered(length: int, layout: Layout, hierarchy: Hierarchy, rules: Ints, network: Network) -> bool:
    """Bond the nodes of a graph, or the events of a parallel episode. Returns whether each rule is stated."""
    slots, bonds, links = network.slots, network.bonds, layout.links
    exact, count = True, 0
    for slot in range(length):
        slots[slot, FIRST_BOND] = count
        event = slots[slot, EVENT]
        if layout.form == MULTISET and slot and slots[slot - 1, EVENT] == event:
            count = _add(bonds, count, rules, LATER, slot - 1, slot, True)
        for link in range(len(links)):
            if max(links[link, 0], links[link, 1]) == slot:
                count = _add(bonds, count, rules, links[link, 2], links[link, 0], links[link, 1], True)
        for other in range(slot):
            clashes = related(hierarchy, slots[other, EVENT], event)
            if layout.form != MULTISET:
                clashes = (clashes or slots[other, EVENT] == event) and not layout.apart[other, slot]
            exact &= not clashes
        for rule in range(len(rules)):
            if rules[rule, BASE] == WHOLE and rules[rule, TEST] == AT_MOST:
                for other in range(slot + 1):
                    if other != slot or length == 1:
                        count = _add(bonds, count, rules, rule, other, slot, True)
                        count = _add(bonds, count, rules, rule, slot, other, True)
            elif rules[rule, BASE] == WHOLE:
                exact = False
    slots[length, FIRST_BOND] = count
    return exact


@helper
def _add(bonds: Ints, count: int, rules: Ints, rule: int, base: int, item: int, with_holes: bool) -> int:
    is_lower_bound = rules[rule, TEST] == AT_LEAST
    bonds[count, AHEAD] = base if is_lower_bound else item
    bonds[count, BEHIND] = item if is_lower_bound else base
    bonds[count, BOND_BOUND] = -rules[rule, BOUND] if is_lower_bound else rules[rule, BOUND]
    bonds[count, SHIFT] = rules[rule, TEST] == NONE_BETWEEN
    bonds[count, BOND_CLOCK] = rules[rule, CLOCK]
    bonds[count, BOND_HOLES] = rules[rule, HOLES] if with_holes else NO_HOLES
    return count + 1
