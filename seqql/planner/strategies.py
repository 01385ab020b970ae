"""The choice of a search, and what it leaves to the recognizer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module

from seqql.errors import QueryError
from seqql.language.sources import Name
from seqql.mining import relaxation, uniform
from seqql.mining.search import EVERY, Found, Goal
from seqql.mining.spelling import few_spellings
from seqql.recognizer.problem import (
    BASE,
    CLOCK,
    GRAPH,
    LATER,
    MINIMAL_WINDOWS,
    MULTISET,
    OBJECTS,
    SEQUENCE,
    TIME_CLOCK,
    WHOLE,
    WINDOWS,
    Problem,
)
from seqql.runtime import Run


@dataclass(frozen=True)
class Search:
    """`module` names the file of `seqql.mining` whose `search` does the work; it is imported when it runs."""

    module: str
    method: str  # in words
    left_out: list[str]
    prunes_closed: bool = False
    options: tuple[object, ...] = ()

    def __call__(self, problem: Problem, goal: Goal, run: Run) -> Found:
        goal = goal if self.prunes_closed else goal._replace(condense=EVERY)
        found: Found = import_module(f"seqql.mining.{self.module}").search(problem, goal, run, *self.options)
        return Found(found.patterns, levels=found.levels) if self.left_out and not found.filtered else found


@dataclass(frozen=True)
class Plan:
    strategy: str
    reason: str
    search: Search


class Refusal(Exception):
    """Why a strategy cannot answer a problem, in words that follow "cannot"."""


def plan_of(problem: Problem, using: Name | None) -> Plan:
    strategy, reason = (using.text, "USING names it") if using else _pick(problem)
    try:
        return Plan(strategy, reason, SEARCHES[strategy](problem))
    except Refusal as refusal:
        hint = "leave USING out, and the planner picks a strategy that can"
        raise QueryError(f"USING {strategy} cannot {refusal}", using.place if using else None, hint) from None


def _pick(problem: Problem) -> tuple[str, str]:
    spellings = few_spellings(problem)
    if spellings is not None:
        return "tag", f"the shape spells only {len(spellings)} of this data's patterns, so each is counted directly"
    if problem.layout.form == GRAPH:
        return "tag", "the nodes of a graph have no one order to grow a pattern in"
    if _is_bag(problem):
        return "prefixspan", "with no limit on time, a parallel episode is a pattern of an object's events, sorted"
    if problem.layout.form == MULTISET and problem.shape_is_free:
        return "minepi", "a parallel episode is counted from its minimal occurrences, which one join of two lists gives"
    if problem.layout.form == MULTISET:
        return "tag", "the events of a parallel episode have no order to grow a pattern in"
    return "prefixspan", "it reads only the extensions that the data has, and enforces the most as it goes"


def _require_sequence(problem: Problem) -> None:
    if problem.layout.form != SEQUENCE:
        raise Refusal("mine graphs or parallel episodes: it grows patterns in order of time")


def _is_bag(problem: Problem) -> bool:
    is_parallel = problem.layout.form == MULTISET and problem.shape_is_free
    return is_parallel and not uniform.left_out(problem) and relaxation.is_untimed(problem)


def _prefixspan(problem: Problem) -> Search:
    if _is_bag(problem):
        return Search("untimed.bags", "projection on each object's events in sorted order", [], prunes_closed=True)
    _require_sequence(problem)
    left_out = relaxation.left_out_of_growth(problem)
    if not left_out and relaxation.is_untimed(problem):
        method = "projection on first matches, with equal suffixes merged"
        return Search("untimed.prefixspan", method, left_out, prunes_closed=problem.shape_is_free)
    return Search("timed.prefixspan", "projection on the partial matches of the timed automaton", left_out)


def _tag(problem: Problem) -> Search:
    return Search("tag", "candidates from the shape, screened on their parts and run through the timed automaton", [])


def _require_episodes(problem: Problem) -> None:
    if problem.layout.form != SEQUENCE and not problem.shape_is_free:
        raise Refusal("mine the nodes of a shape that has no one order: it grows serial and parallel episodes")


def _require_method(problem: Problem, methods: tuple[int, ...], reason: str) -> None:
    if problem.counting.method not in methods:
        raise Refusal(f"count by this method: {reason}")


def _require_falling_support(problem: Problem) -> None:
    _require_method(problem, (OBJECTS, WINDOWS), "a pattern can then have more support than the parts that prune it")


def _levelwise(module: str, method: str, problem: Problem, variant: str | None = None) -> Search:
    _require_sequence(problem)
    _require_falling_support(problem)
    left_out = uniform.left_out(problem, follows_shape=variant == "R")
    return Search(f"levelwise.{module}", method, left_out, options=(variant,) if variant else ())


def _spirit(variant: str, candidates: str) -> Callable[[Problem], Search]:
    return partial(_levelwise, "spirit", f"level by level, with only the candidates that {candidates}", variant=variant)


def _cspade(problem: Problem) -> Search:
    _require_sequence(problem)
    _require_falling_support(problem)
    left_out, method = _left_out_of_joins(problem), "temporal joins of id-lists within equivalence classes"
    return Search("vertical.cspade", method, left_out, options=(not left_out,))


def _minepi(problem: Problem) -> Search:
    _require_episodes(problem)
    if problem.layout.form == SEQUENCE:
        reason = "minimal occurrences do not say which points they use"
        _require_method(problem, (OBJECTS, WINDOWS, MINIMAL_WINDOWS), reason)
    left_out = _left_out_of_joins(problem)
    return Search("vertical.minepi", "temporal joins of minimal occurrences", left_out, options=(not left_out,))


def _left_out_of_joins(problem: Problem) -> list[str]:
    spread = ["limits on the later events of an element with a spread"] if problem.has_spread else []
    return uniform.left_out(problem) + spread


def _winepi(problem: Problem) -> Search:
    _require_episodes(problem)
    _require_method(problem, (WINDOWS,), "it counts the positions of a sliding window")
    if problem.has_spread:
        raise Refusal("mine elements with a spread: its automata take all the events of an element at one time")
    own_rules = problem.timing.rules[LATER + 1 :]
    is_window = (own_rules[:, BASE] == WHOLE) & (own_rules[:, CLOCK] == TIME_CLOCK)
    others = [] if is_window.all() else [relaxation.ALL_BUT_WINDOW]
    counter = "waiting automata" if problem.layout.form == SEQUENCE else "event counters"
    method = f"level by level, with {counter} under a sliding window"
    return Search("levelwise.winepi", method, uniform.left_out(problem) + others)


SEARCHES: dict[str, Callable[[Problem], Search]] = {
    "prefixspan": _prefixspan,
    "cspade": _cspade,
    "gsp": partial(_levelwise, "gsp", "level by level, with a candidate tree and the forward and backward test"),
    "spirit_n": _spirit("N", "have only the shape's events"),
    "spirit_l": _spirit("L", "spell a path from some state of the shape"),
    "spirit_v": _spirit("V", "spell a path from some state of the shape to its end"),
    "spirit_r": _spirit("R", "spell the shape from its start"),
    "winepi": _winepi,
    "minepi": _minepi,
    "tag": _tag,
}
