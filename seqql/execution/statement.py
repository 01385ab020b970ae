"""Running and explaining the statements that search for patterns."""

from __future__ import annotations

from seqql.data.database import Database
from seqql.dependencies.statement import mine_dependencies
from seqql.errors import LimitError
from seqql.execution.job import Job, NewJob
from seqql.execution.matches import match
from seqql.execution.mine import mine
from seqql.execution.table import Table
from seqql.language.columns import result_columns
from seqql.language.query import Dependencies, Query, Target
from seqql.mining.search import Crowded
from seqql.results.result import Result
from seqql.runtime import Run

KINDS = {Target.PATTERNS: "patterns", Target.RULES: "rules", Target.EPISODE_RULES: "rules", Target.MATCHES: "matches"}


def execute(query: Query | Dependencies, database: Database, run: Run, new_job: NewJob | None = None) -> Result:
    if isinstance(query, Dependencies):
        return mine_dependencies(query, database, run)
    return rows_of((new_job or Job)(query, database, run)).result(result_columns(query), KINDS[query.target])


def rows_of(job: Job) -> Table:
    try:
        return match(job) if job.query.target is Target.MATCHES else mine(job)
    except Crowded:
        reason = f"the search must hold more than max_patterns ({job.run.settings.max_patterns:,}) patterns"
        raise LimitError(reason, job.query.place, _advice(job.query)) from None


def _advice(query: Query) -> str:
    ways = ["bound the length, gap or span in WHERE", "narrow the shape"]
    if query.target is not Target.MATCHES:
        ways.insert(0, "raise the support in HAVING")
    if query.limit is None and query.condense != "maximal":
        ways.append("add a LIMIT")
    if query.target is Target.PATTERNS and not query.condense:
        ways.append("mine CLOSED patterns")
    return f"{', '.join(ways)}, or SET max_patterns higher"
