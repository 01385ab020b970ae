"""Which candidates are worth counting: those that the search admits, and that have no part known to be rare."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seqql.kernel import Flags, Ints, helper, in_place_kernel, subroutine
from seqql.mining.levelwise.joins import Join, compared, first_not_before
from seqql.mining.search import Goal
from seqql.recognizer.problem import KIND, NEVER, TARGET, TERM, Automaton, Problem, Terms
from seqql.results.patterns.containment import Hierarchy, related
from seqql.results.patterns.store import KIND_BITS, KIND_MASK, NEXT, SAME, Patterns

# A search admits the patterns that have a set of these: they spell a path of the shape's automaton, the path
# begins at its start, and it ends where it accepts.
ANYTHING, ON_PATH, FROM_START, TO_ACCEPTANCE = 0, 1, 2, 4


class Paths(NamedTuple):
    """The automaton without its timing, and room to follow it. A rule's split reads as any other arrow."""

    automaton: Automaton
    terms: Terms
    live: Ints  # [parity of the item, index]: the states reached
    is_live: Flags

    @classmethod
    def of(cls, problem: Problem) -> Paths:
        states = len(problem.automaton.accepting)
        return cls(problem.automaton, problem.terms, np.empty((2, states), np.int64), np.zeros(states, np.bool_))


class Sieve(NamedTuple):
    admitted: int = ANYTHING
    only_contiguous: bool = False  # under a max gap, a pattern less a middle element may be the rarer


def sift(problem: Problem, goal: Goal, sieve: Sieve, join: Join, shorter: Ints, stop: Ints) -> tuple[Ints, int]:
    """The candidates to count, and how many were pruned. `shorter` has all the admitted frequent rows one shorter."""
    length = join.heads.shape[1] + join.tails.shape[1]
    candidates = np.empty((int((join.end - join.begin).sum()), length), np.int32)
    part = np.empty(length - 1, np.int32)
    kept, pruned = _sift(goal, problem.hierarchy, Paths.of(problem), sieve, join, shorter, part, candidates, stop)
    return candidates[:kept], pruned


def spelt(problem: Problem, patterns: Patterns) -> Flags:
    """Whether each pattern spells a path from the start to acceptance."""
    verdicts = np.empty(len(patterns), np.bool_)
    _spelt(Paths.of(problem), patterns.offsets, patterns.items, ON_PATH | FROM_START | TO_ACCEPTANCE, verdicts)
    return verdicts


@in_place_kernel
def _spelt(paths: Paths, offsets: Ints, items: Ints, admitted: int, verdicts: Flags) -> None:
    for pattern in range(len(verdicts)):
        verdicts[pattern] = _admits(paths, admitted, items[offsets[pattern] : offsets[pattern + 1]])


@in_place_kernel
def _sift(
    goal: Goal,
    hierarchy: Hierarchy,
    paths: Paths,
    sieve: Sieve,
    join: Join,
    shorter: Ints,
    part: Ints,
    candidates: Ints,
    stop: Ints,
) -> tuple[int, int]:
    kept = pruned = 0
    head_length = join.heads.shape[1]
    for head in range(len(join.heads)):
        for tail in range(join.begin[head], join.end[head]):
            items = candidates[kept]
            for at in range(len(items)):
                items[at] = join.heads[head, at] if at < head_length else join.tails[tail, at - head_length]
            if stop[0] or not _is_in_bounds(goal, hierarchy, items):
                continue
            if sieve.admitted == ANYTHING or _admits(paths, sieve.admitted, items):
                if len(items) > 2 and _has_rare_part(paths, sieve, shorter, items, part):
                    pruned += 1
                else:
                    kept += 1
    return kept, pruned


@helper
def _is_in_bounds(goal: Goal, hierarchy: Hierarchy, items: Ints) -> bool:
    """Whether the goal allows the size and the width, and each element's events rise and are unrelated."""
    size = element = 0
    for at in range(len(items)):
        if items[at] & KIND_MASK != SAME:
            size, element = size + 1, at
        if at - element >= goal.max_width:
            return False
        for earlier in range(element, at):
            one, other = items[earlier] >> KIND_BITS, items[at] >> KIND_BITS
            if one >= other or related(hierarchy, one, other):
                return False
    return size <= goal.max_size


@helper
def _has_rare_part(paths: Paths, sieve: Sieve, shorter: Ints, items: Ints, part: Ints) -> bool:
    for turn in range(1, len(items) + 1):
        dropped = turn % len(items)  # the ends come last, because a join has mostly seen to them
        starts_element = items[dropped] & KIND_MASK != SAME
        is_in_middle = 0 < dropped < len(part)
        if sieve.only_contiguous and is_in_middle and starts_element and items[dropped + 1] & KIND_MASK != SAME:
            continue
        for at in range(len(part)):
            part[at] = items[at + (at >= dropped)]
        if starts_element and dropped < len(part):
            part[dropped] |= NEXT
        row = first_not_before(shorter, part)
        is_missing = row == len(shorter) or compared(shorter, row, part) != 0
        if is_missing and (sieve.admitted == ANYTHING or _admits(paths, sieve.admitted, part)):
            return True
    return False


@subroutine
def _admits(paths: Paths, admitted: int, items: Ints) -> bool:
    automaton, live, is_live = paths.automaton, paths.live, paths.is_live
    count = 1 if admitted & FROM_START else len(is_live)
    for state in range(count):
        live[0, state] = state
    for at in range(len(items)):
        event_class, joins = paths.terms.event_class[items[at] >> KIND_BITS], items[at] & KIND_MASK == SAME
        sources, targets, reached = live[at & 1], live[1 - (at & 1)], 0
        for index in range(count):
            for move in range(automaton.first_move[sources[index]], automaton.first_move[sources[index] + 1]):
                target = automaton.moves[move, TARGET]
                kind_fits = at == 0 or joins == (automaton.moves[move, KIND] == SAME)  # a path may start mid-element
                term_fits = paths.terms.verdict[automaton.moves[move, TERM], event_class] != NEVER
                if kind_fits and term_fits and not is_live[target]:
                    targets[reached], is_live[target] = target, True
                    reached += 1
        count = reached
        for index in range(count):
            is_live[targets[index]] = False
        if count == 0:
            return False
    accepts = admitted & TO_ACCEPTANCE == 0
    for index in range(count):
        accepts |= automaton.accepting[live[len(items) & 1, index]]
    return accepts
