"""The choice of a search, and what it leaves to the recognizer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from seqql.errors import QueryError
from seqql.language.sources import Name
from seqql.mining import relaxation
from seqql.mining.search import EVERY, Found, Goal
from seqql.mining.spelling import few_spellings
from seqql.recognizer.problem import GRAPH, MULTISET, SEQUENCE, Problem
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
        return Found(found.patterns, levels=found.levels) if self.left_out else found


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
    if problem.layout.form == MULTISET:
        return "tag", "the events of a parallel episode have no order to grow a pattern in"
    return "prefixspan", "it reads only the extensions that the data has, and enforces the most as it goes"


def _require_sequence(problem: Problem) -> None:
    if problem.layout.form != SEQUENCE:
        raise Refusal("mine graphs or parallel episodes: it grows patterns in order of time")


def _prefixspan(problem: Problem) -> Search:
    _require_sequence(problem)
    left_out = relaxation.left_out_of_growth(problem)
    if relaxation.is_untimed(problem):
        return Search("prefixspan", "projection on first matches, with equal suffixes merged", left_out, not left_out)
    return Search("timed_prefixspan", "projection on the partial matches of the timed automaton", left_out)


def _tag(problem: Problem) -> Search:
    return Search("tag", "candidates from the shape, screened on their parts and run through the timed automaton", [])


SEARCHES: dict[str, Callable[[Problem], Search]] = {"prefixspan": _prefixspan, "tag": _tag}
