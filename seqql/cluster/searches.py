"""The ways to share out a strategy's own search."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from seqql.cluster import tasks
from seqql.cluster.rounds import Rounds
from seqql.cluster.tasks import Searched
from seqql.kernel import Ints
from seqql.language.sources import Name
from seqql.mining.counters import Counter, Delegating, NewCounter
from seqql.mining.search import EVERY, UNBOUNDED, Crowded, Found, Goal
from seqql.planner.strategies import Plan
from seqql.recognizer.problem import MEMBER, SEQUENCE
from seqql.results.patterns.store import Patterns

if TYPE_CHECKING:
    from distributed import Future

# Subtrees differ so much in size that only many small tasks end together. The joins first count all pairs in each task.
SUBTREE_TASKS_PER_THREAD = {"prefixspan": 12, "cspade": 4, "minepi": 4}


def shares_of(rounds: Rounds, role: Ints, min_support: int) -> dict[int, int]:
    """For each piece with members, a support. A pattern that is below it in all of them is below `min_support`."""
    weights = rounds.ask_each(tasks.weigh, "weighing the pieces", role=role)
    return {index: (min_support - 1) * weight // sum(weights) + 1 for index, weight in enumerate(weights) if weight}


def propose(rounds: Rounds, role: Ints, goal: Goal, strategy: Name | None, shares: dict[int, int]) -> list[Searched]:
    """Each piece searches by itself, at its share."""
    plain = goal._replace(tie_length=UNBOUNDED, condense=EVERY)
    futures = [
        _search(rounds, piece, role, plain._replace(min_support=share), strategy) for piece, share in shares.items()
    ]
    return rounds.workers.gather(rounds.run, futures, "searching")


def refuse_runaway(rounds: Rounds, role: Ints, goal: Goal) -> None:
    """One piece that is crowded even at the whole support says so far sooner than counting can."""
    supports = dict.fromkeys(range(len(rounds.pieces)), goal.needed_support(goal.max_length))
    if not all(each.is_complete for each in propose(rounds, role, goal, None, supports)):
        raise Crowded


def recount(rounds: Rounds, role: Ints, goal: Goal, searched: Sequence[Searched], shares: dict[int, int]) -> Found:
    """Each piece counts the patterns that only others proposed, unless no count could lift them to the support."""
    proposals = [each.found for each in searched if each.found]
    patterns, index = Patterns.concatenate([found.patterns for found in proposals]).distinct()
    if any(found.support is None for found in proposals):
        return Found(patterns)
    support = np.zeros(len(patterns), np.int64)
    most = np.full(len(patterns), sum(shares.values()) - len(shares))
    known = np.split(index, np.cumsum([len(found.patterns) for found in proposals])[:-1])
    for rows, found, share in zip(known, proposals, shares.values(), strict=True):
        assert found.support is not None
        support[rows] += found.support
        most[rows] += found.support - (share - 1)
    hopeful = np.flatnonzero(most >= goal.min_support)
    unknown = [np.setdiff1d(hopeful, rows, assume_unique=True) for rows in known]
    asked = [(rounds.pieces[piece].piece, rows) for piece, rows in zip(shares, unknown, strict=True) if len(rows)]
    futures = [rounds.supports(piece, patterns.take(rows), role, MEMBER) for piece, rows in asked]
    for (_, rows), counts in zip(asked, rounds.workers.gather(rounds.run, futures, "counting"), strict=True):
        support[rows] += counts
    needed = goal.needed_support(patterns.lengths[hopeful])
    found = Found(patterns, support).take(hopeful[support[hopeful] >= needed])
    if len(found.patterns) > goal.capacity:
        raise Crowded
    return found


def found_first(searched: Sequence[Searched]) -> Found | None:
    """All the patterns up to the one at which the first piece stopped."""
    founds = [each.found for each in searched if each.found]
    if len(founds) < len(searched):
        return None
    patterns, index = Patterns.concatenate([found.patterns for found in founds]).distinct()
    rank = patterns.dictionary_ranks(patterns.lengths.max())
    lasts = np.cumsum([len(found.patterns) for found in founds])[[not each.is_complete for each in searched]] - 1
    return Found(patterns.take(np.argsort(rank)[: rank[index[lasts]].min() + 1]))


def by_subtrees(rounds: Rounds, plan: Plan, role: Ints, goal: Goal) -> Found:
    """The one piece is all the data, and each task searches under some of the patterns of two events."""
    wanted_tasks, held = SUBTREE_TASKS_PER_THREAD[plan.strategy] * rounds.threads, 0
    lanes = min(math.ceil(math.sqrt(wanted_tasks)), rounds.problem.event_count)
    goals = [
        # Every task passes through its patterns of one event, and one task reports them.
        goal._replace(
            lanes=lanes, first_lane=first, second_lane=second, min_length=max(goal.min_length, 1 + bool(second))
        )
        for first, second in product(range(lanes), repeat=2)
    ]

    def refuse_crowd(searched: Searched) -> None:
        nonlocal held
        held += len(searched.found.patterns) if searched.found and searched.is_complete else UNBOUNDED
        if held > goal.capacity:
            raise Crowded

    futures = [_search(rounds, 0, role, each, Name(plan.strategy)) for each in goals]
    founds = [each.found for each in rounds.workers.gather(rounds.run, futures, "searching", refuse_crowd)]
    patterns = Patterns.concatenate([found.patterns for found in founds])
    support, other = (
        None if any(each is None for each in counts) else np.concatenate(counts)
        for counts in zip(*((found.support, found.other_support) for found in founds), strict=True)
    )
    # A sequence grows from its first item, so each task's patterns are in order already, and only their lanes are not.
    items_read = 2 if rounds.problem.layout.form == SEQUENCE else patterns.lengths.max(initial=0)
    return Found(patterns, support, other).take(np.argsort(patterns.dictionary_ranks(items_read), kind="stable"))


def by_candidates(rounds: Rounds, plan: Plan, role: Ints, goal: Goal) -> Found:
    """The client has all the data too, and makes the strategy's candidates. Workers count them in its way."""
    [whole], workers, run = rounds.pieces, rounds.workers, rounds.run

    def delegate(new_counter: NewCounter) -> Counter:
        def count(candidates: Ints) -> Ints:
            given = {"role": role, "new_counter": new_counter}
            futures = [
                workers.start(run, tasks.count_for_strategy, whole.piece, candidates=share, **given)
                for share in np.array_split(candidates, rounds.threads)
                if len(share)
            ]
            return np.concatenate([np.zeros(0, np.int64), *workers.gather(run, futures, "counting")])

        return count

    delegating = Delegating(replace(run.settings, threads=1), stop=run.stop, began=run.began, delegate=delegate)
    return plan.search(replace(rounds.problem, role=role), goal, delegating)


def _search(rounds: Rounds, piece: int, role: Ints, goal: Goal, strategy: Name | None) -> Future:
    given = {"role": role, "goal": goal, "strategy": strategy}
    return rounds.workers.start(rounds.run, tasks.search, rounds.pieces[piece].piece, **given)
