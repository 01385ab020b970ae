"""From positions, which read whole elements, to an automaton that reads one item at a time."""

from __future__ import annotations

from collections import Counter
from itertools import product

import numpy as np

from seqql.language.shapes import Element, Event
from seqql.planner.positions import IMPLIES, Guard, Positions
from seqql.planner.terms import TermBook
from seqql.planner.timing import RuleBook
from seqql.recognizer.problem import ANY_TERM, AT_MOST, SELF, Automaton
from seqql.results.patterns.store import NEXT, SAME, SPLIT


class Pairing:
    """The states of pairing an element's items off with its terms: how many of each kind of term are taken.

    Items come in order of event, so the named events form one queue. The last state is the complete one.
    """

    def __init__(self, element: Element, terms: TermBook, first_state: int) -> None:
        named = sorted(
            (term for term in element.terms if isinstance(term, Event)), key=lambda e: terms.vocabulary.code(e) or 0
        )
        others = Counter(terms.number(term) for term in element.terms if not isinstance(term, Event))
        self._queues = [[terms.number(event) for event in named], *([term] * count for term, count in others.items())]
        self._is_open = element.is_open
        every_progress = list(product(*(range(len(queue) + 1) for queue in self._queues)))
        reachable = every_progress if element.is_open else every_progress[1:]
        self.state = {progress: first_state + index for index, progress in enumerate(reachable)}
        self.complete = self.state[reachable[-1]]
        self.first_items = self.next_items(every_progress[0])

    def next_items(self, progress: tuple[int, ...]) -> list[tuple[int, int]]:
        """The terms that the next item may take, each with the state that it leads to."""
        return [
            (queue[taken], self.state[(*progress[:index], taken + 1, *progress[index + 1 :])])
            for index, (queue, taken) in enumerate(zip(self._queues, progress, strict=True))
            if taken < len(queue)
        ] + ([(ANY_TERM, self.state[progress])] if self._is_open else [])


def automaton_of(graph: Positions, terms: TermBook, rules: RuleBook) -> Automaton:
    """Call it when the rule book is complete."""
    pairings: list[Pairing] = []
    holds_anchor = [False]
    for position in graph.positions:
        pairings.append(Pairing(position.element, terms, len(holds_anchor)))
        holds_anchor += [position.holds_anchor] * len(pairings[-1].state)
    guards: dict[Guard, int] = {}
    moves: list[tuple[int, int, int, int, int]] = []
    unmeetable = {number for rule, number in rules.rules.items() if rule[:2] == (SELF, AT_MOST) and rule.bound < 0}

    def add(source: int, kind: int, items: list[tuple[int, int]], guard: Guard) -> None:
        number = guards.setdefault(guard - {IMPLIES}, len(guards))
        if not guard & unmeetable:
            moves.extend((source, kind, term, target, number) for term, target in items)

    for first in graph.first:
        add(0, NEXT, pairings[first].first_items, graph.positions[first].spread)
    for (source, target), options in graph.arrows.items():
        for guard in options:
            kind = SPLIT if IMPLIES in guard else NEXT
            add(pairings[source].complete, kind, pairings[target].first_items, guard | graph.positions[target].spread)
    for position, pairing in zip(graph.positions, pairings, strict=True):
        for progress, state in pairing.state.items():
            add(state, SAME, pairing.next_items(progress), position.spread)

    table = np.array(sorted(moves), np.int32).reshape(-1, 5)
    guard_table = np.zeros((len(guards), len(rules.rules)), np.bool_)
    for guard, number in guards.items():
        guard_table[number, list(guard)] = True
    accepting = np.zeros(len(holds_anchor), np.bool_)
    accepting[[pairings[last].complete for last in graph.last]] = True
    first_move = np.searchsorted(table[:, 0], np.arange(len(holds_anchor) + 1))
    return Automaton(first_move, table[:, 1:].copy(), guard_table, accepting, np.array(holds_anchor))
