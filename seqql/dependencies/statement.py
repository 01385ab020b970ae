"""Running and explaining `MINE DEPENDENCIES`."""

from __future__ import annotations

import operator
from functools import cache

import numpy as np

from seqql.data.database import Database
from seqql.dependencies.cells import cells_of, first_rows
from seqql.dependencies.ranking import ANTECEDENTS, BOTH, CONSEQUENTS, FIRST_CELL, SCORE, Ranking
from seqql.dependencies.scores import score_unit
from seqql.dependencies.search import Round, search
from seqql.kernel import Ints
from seqql.language.conditions import ALWAYS, And, Compare, Condition, Not, Or
from seqql.language.names import quoted_column, quoted_event
from seqql.language.printer import printed
from seqql.language.query import Dependencies
from seqql.results.columns import LazyColumn, Texts
from seqql.results.patterns.store import offsets_of
from seqql.results.result import Result
from seqql.runtime import Run

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


def mine_dependencies(query: Dependencies, database: Database, run: Run) -> Result:
    job = _Job(query, database, run)
    job.search()
    return job.result()


def explain_dependencies(query: Dependencies, database: Database, run: Run, analyze: bool) -> list[str]:
    job = _Job(query, database, run)
    sections = [
        ("data", f"{len(job.steps.columns):,} streams, {job.positions:,} positions"),
        ("strategy", "msdd: a search from general sides to specific ones"),
        ("why", "it is the one strategy for dependencies"),
        ("pushed down", f"LIMIT {query.limit}, as a bound on the g that a branch can reach"),
        *([] if query.where == ALWAYS else [("", printed(query.where))]),
        ("relaxed", "nothing"),
        ("post-filtered", "nothing"),
    ]
    for each in job.search() if analyze else ():
        work = f"search to length {each.longest}: {each.candidates:,} candidates, {each.pruned:,} pruned"
        sections.append((f"{each.seconds * 1000:11,.1f} ms", work))
    return [f"{heading:14} {line}" for heading, line in sections]


class _Job:
    def __init__(self, query: Dependencies, database: Database, run: Run) -> None:
        self.query, self.run = query, run
        self.steps = database.load_steps(query.source, query.over, run)
        self.first_rows = first_rows(self.steps, query.lag + query.block)
        self.positions = len(self.first_rows)
        self.ranking = Ranking(query.limit, run)
        if len(self.steps.codes) and not self.positions:
            run.warn(f"no object has the {query.lag + query.block:,} steps that LAG and BLOCK need")

    def search(self) -> list[Round]:
        query = self.query
        if not self.positions or not query.limit:
            return []
        cells = cells_of(self.steps, self.first_rows, query.lag, query.block, self.run)
        admitted = np.array([length >= 2 and _admits(query.where, length) for length in range(cells.slots + 1)])
        return search(cells, admitted, self.ranking, self.run)

    def result(self) -> Result:
        rows = self.ranking.best()
        both, antecedents, consequents = (rows[:, column].copy() for column in (BOTH, ANTECEDENTS, CONSEQUENTS))
        columns: dict[str, LazyColumn] = {
            "antecedent": lambda: self._sides(rows, 0),
            "consequent": lambda: self._sides(rows, 1),
            "support": both,
            "confidence": both / antecedents,
            "lift": both * self.positions / (antecedents * consequents),
            "g": rows[:, SCORE] / score_unit(max(1, self.positions)),
        }
        return Result(columns, len(rows), "dependencies")

    def _sides(self, rows: Ints, side: int) -> Texts:
        steps, block = self.steps, self.query.block
        column_start = offsets_of(np.array([len(names) for names in steps.values]))
        per_step = int(column_start[-1])

        @cache
        def text(cell: int) -> str:
            step, within = divmod(cell, per_step)
            column = int(np.searchsorted(column_start, within, "right")) - 1
            value = steps.values[column][within - column_start[column]]
            offset = f"[{step % block}]" if block > 1 else ""
            return f"{quoted_column(steps.columns[column])}{offset}={quoted_event(value)}"

        return Texts.of(
            ", ".join(text(cell) for cell in row.tolist() if cell // (block * per_step) == side)
            for row in rows[:, FIRST_CELL:]
        )


def _admits(condition: Condition, length: int) -> bool:
    if isinstance(condition, Compare):
        return bool(COMPARISONS[condition.operator](length, condition.value))
    if isinstance(condition, Not):
        return not _admits(condition.part, length)
    assert isinstance(condition, And | Or)
    return (all if isinstance(condition, And) else any)(_admits(part, length) for part in condition.parts)
