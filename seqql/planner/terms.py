"""Which events, points and rows fit the terms of a query."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from seqql.kernel import Flags
from seqql.language.shapes import AnyBut, AnyEvent, Event, OneOf, Symbol, Term, Under
from seqql.planner.vocabulary import Vocabulary
from seqql.recognizer.problem import ALWAYS, ANY_TERM, NEVER, Terms, remembered


class EventSet(NamedTuple):
    codes: frozenset[int]
    is_complement: bool = False


class TermBook:
    """Numbers the terms that a shape uses."""

    def __init__(self, vocabulary: Vocabulary, parameters: tuple[tuple[str, object], ...]) -> None:
        self.vocabulary, self._parameters = vocabulary, parameters
        self.numbers: dict[Term, int] = {AnyEvent(): ANY_TERM}
        self._symbol_rows: dict[Symbol, Flags] = {}

    def number(self, term: Term) -> int:
        return self.numbers.setdefault(term, len(self.numbers))

    def tables(self) -> Terms:
        event_sets = [self._events(term) for term in self.numbers]
        named_by = defaultdict(list)
        for number, events in enumerate(event_sets):
            for code in events.codes if events else ():
                named_by[code].append(number)
        classes: dict[tuple[int, ...], int] = {(): 0}
        event_class = np.zeros(len(self.vocabulary.names), np.int32)
        for code, numbers in named_by.items():
            event_class[code] = classes.setdefault(tuple(numbers), len(classes))
        is_named = np.zeros((len(event_sets), len(classes)), np.bool_)
        for key, index in classes.items():
            is_named[list(key), index] = True
        verdict = np.empty(is_named.shape, np.int32)
        by_point: list[Flags] = []
        for (term, number), events in zip(self.numbers.items(), event_sets, strict=True):
            if events:
                verdict[number] = np.where(is_named[number] != events.is_complement, ALWAYS, NEVER)
            else:
                verdict[number] = len(by_point)
                by_point.append(self.points(term))
        return Terms(event_class, verdict, np.array(by_point) if by_point else np.zeros((0, 0), np.bool_))

    def points(self, term: Term) -> Flags:
        if events := self._events(term):
            fits = np.full(len(self.vocabulary.names), events.is_complement)
            fits[list(events.codes)] = not events.is_complement
            return fits[self.vocabulary.sequences.event]
        if isinstance(term, OneOf):
            return np.logical_or.reduce([self.points(option) for option in term.terms])
        return self.vocabulary.points_with(self._rows(term))

    def steps(self, term: Term) -> Flags:
        """The steps that have a point that fits, even one too rare to be among the vocabulary's events."""
        steps = np.zeros(len(self.vocabulary.sequences.step_time), np.bool_)
        steps[self.vocabulary.row_step[self._rows(term)]] = True
        return steps

    def _events(self, term: Term) -> EventSet | None:
        """None where the event alone does not decide."""
        match term:
            case Event():
                code = self.vocabulary.code(term)
                return EventSet(frozenset([] if code is None else [code]))
            case AnyEvent():
                return EventSet(frozenset(), is_complement=True)
            case Under(event):
                return EventSet(self.vocabulary.codes_under(event))
            case AnyBut(inner) if not len(self.vocabulary.hierarchy.start) and (events := self._events(inner)):
                return EventSet(events.codes, not events.is_complement)
            case OneOf(options):
                sets = [events for option in options if (events := self._events(option))]
                if len(sets) == len(options):
                    listed = frozenset().union(*(each.codes for each in sets if not each.is_complement))
                    excluded = [each.codes for each in sets if each.is_complement]
                    return EventSet(frozenset.intersection(*excluded) - listed, True) if excluded else EventSet(listed)
        return None

    def _rows(self, term: Term) -> Flags:
        match term:
            case (Event() as event) | Under(event):
                return self.vocabulary.rows_standing_as(event)
            case Symbol(_, condition, place):
                rows = self.vocabulary.log.rows
                return remembered(self._symbol_rows, term, lambda: rows.holds(condition, place, self._parameters))
            case AnyBut(inner):
                return ~self._rows(inner)
            case OneOf(options):
                return np.logical_or.reduce([self._rows(option) for option in options])
        return np.ones(len(self.vocabulary.row_point), np.bool_)
