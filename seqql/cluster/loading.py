"""Whether the workers read a query's source, and what they then hold."""

from __future__ import annotations

import numpy as np

from seqql.cluster.blocks import Undealt
from seqql.cluster.files import Files
from seqql.cluster.holdings import PeriodHolding, SpreadHolding
from seqql.cluster.parts import LoadedJob, Needs, Setting
from seqql.cluster.periods import obstacle_to_periods
from seqql.cluster.schemes import Scheme, Situation, fits, is_open_ended
from seqql.cluster.spread import Dealer, rows_per_task
from seqql.cluster.workers import Capacity, TaskRun, Workers
from seqql.data.database import Database
from seqql.language.query import Query
from seqql.runtime import Run


def load_on_workers(
    query: Query, database: Database, run: Run, workers: Workers, capacity: Capacity, wish: Scheme | None
) -> SpreadHolding:
    """Raises Undealt if the client must read the source."""
    files, definitions = Files.of(query, database), database.definitions()
    rows = files.estimate_rows(workers, run)
    if wish is Scheme.CAN or (not wish and sum(rows) <= rows_per_task(capacity) and is_open_ended(query)):
        raise Undealt("a long search of so small a source may need all of it on every worker")
    why_no_periods = obstacle_to_periods(query)
    if wish is Scheme.S or (not wish and fits(sum(rows), capacity)):
        why_no_periods = "EVE-S keeps it whole" if wish else "it fits a worker"
    key = files, Needs.of(query), capacity, definitions if query.source.roles.session_gap else None
    kept_key, spread = workers.kept
    if kept_key != key or (spread.by_time and why_no_periods) or any(part.cancelled() for part in spread.parts):
        workers.kept = _, spread = None, None  # the workers free it before they load the next
        spread = Dealer(query, files, rows, definitions, why_no_periods, workers, capacity, run).deal_out()
        workers.kept = key, spread
    times = spread.outline.sequences.step_time
    setting = Setting(query, spread.title, definitions, spread.outline.events, np.array([times.min(), times.max()]))
    holding = (PeriodHolding if spread.by_time else SpreadHolding)(workers, capacity, run, spread, setting)
    if spread.by_time:
        compiled = LoadedJob(query, database, TaskRun(run.settings), spread.outline, spread.extent).compiled(query, 1)
        choice = Situation(query, spread.extent, holding, wish).choose(compiled)
        if choice.scheme is Scheme.CAN:
            raise Undealt(f"it is one long sequence, whose periods cannot be counted apart: {choice.reason}")
        if wish not in (None, choice.scheme):
            raise Undealt("it is one long sequence, and an overlap may reach beyond the next period")
    return holding
