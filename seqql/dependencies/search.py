"""Runs the walk on all threads, in rounds of rising length."""

from __future__ import annotations

import time
from dataclasses import dataclass
from queue import SimpleQueue

import numpy as np

from seqql.dependencies.cells import Cells
from seqql.dependencies.ranking import Ranking
from seqql.dependencies.scores import score_terms
from seqql.dependencies.walk import CANDIDATES, CUT_SHORT, PRUNED, RECORDED, STACKED, advance, new_walk
from seqql.kernel import Flags, Ints
from seqql.runtime import Run

TASKS_PER_THREAD = 32


@dataclass(frozen=True)
class Round:
    longest: int
    candidates: int
    pruned: int
    is_cut_short: bool
    seconds: float


def search(cells: Cells, admitted: Flags, ranking: Ranking, run: Run) -> list[Round]:
    """Rank the dependencies whose length is `admitted`.

    Each round doubles the length and ranks only the new lengths, so short dependencies raise the bar for long ones.
    """
    wanted, terms = admitted.copy(), score_terms(cells.positions)
    rounds: list[Round] = []
    while len(lengths := np.flatnonzero(wanted)) and (not rounds or rounds[-1].is_cut_short):
        longest = int(min(2 * lengths[0] - 2, lengths[-1]))
        rounds.append(_round(cells, terms, wanted[: longest + 1], ranking, run))
        wanted[: longest + 1] = False
        ranking.best()
    return rounds


def _round(cells: Cells, terms: Ints, wanted: Flags, ranking: Ranking, run: Run) -> Round:
    began, longest = time.perf_counter(), len(wanted) - 1
    first_cells = np.flatnonzero(cells.support[: cells.slot_start[cells.slots // 2]])
    tasks = [task for task in np.array_split(first_cells, TASKS_PER_THREAD * run.settings.threads) if len(task)]
    walks = [new_walk(cells, longest, run) for _ in tasks[: run.settings.threads]]
    idle: SimpleQueue[int] = SimpleQueue()
    for number in range(len(walks)):
        idle.put(number)

    def explore(task: Ints) -> None:
        walk = walks[number := idle.get()]
        try:
            walk.stack[: len(task)] = np.column_stack((np.ones_like(task), task, cells.support[task]))
            walk.registers[STACKED] = len(task)
            while walk.registers[STACKED] and not run.stop[0]:
                walk.registers[RECORDED] = 0
                advance(cells, terms, walk, wanted, ranking.bar, run.stop)
                if walk.registers[RECORDED]:
                    ranking.add(walk.output[: walk.registers[RECORDED]])
        finally:
            idle.put(number)

    run.map(explore, tasks, f"searching up to length {longest}")
    candidates, pruned, cut_short = (
        sum(int(walk.registers[register]) for walk in walks) for register in (CANDIDATES, PRUNED, CUT_SHORT)
    )
    return Round(longest, candidates, pruned, cut_short > 0, time.perf_counter() - began)
