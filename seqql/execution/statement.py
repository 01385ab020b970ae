"""Running and explaining the statements that search for patterns."""

from __future__ import annotations

import time

from seqql.data.database import Database
from seqql.dependencies.statement import explain_dependencies, mine_dependencies
from seqql.errors import LimitError, QueryError
from seqql.execution.explain import first_goal, plan_lines, stage_lines
from seqql.execution.job import Job, NewJob, Stage
from seqql.execution.matches import match
from seqql.execution.mine import mine
from seqql.execution.table import Table
from seqql.language.columns import result_columns
from seqql.language.query import Dependencies, Query, Target
from seqql.language.sources import Select
from seqql.language.statements import Explain
from seqql.mining.search import Crowded
from seqql.planner.dot import dot_lines
from seqql.results.columns import Texts
from seqql.results.result import Result
from seqql.runtime import Run

KINDS = {Target.PATTERNS: "patterns", Target.RULES: "rules", Target.EPISODE_RULES: "rules", Target.MATCHES: "matches"}


def execute(query: Query | Dependencies, database: Database, run: Run, new_job: NewJob | None = None) -> Result:
    if isinstance(query, Dependencies):
        return mine_dependencies(query, database, run)
    return rows_of((new_job or Job)(query, database, run)).result(
        result_columns(query), KINDS[query.target], run.settings.threads
    )


def explain(statement: Explain, database: Database, run: Run, new_job: NewJob | None = None) -> Result:
    query = statement.body
    if statement.dot and not isinstance(query, Query):
        raise QueryError("EXPLAIN DOT draws a shape, and this statement has none", query.place)
    if isinstance(query, Select):
        lines = database.explain(query, statement.analyze, run)
    elif isinstance(query, Dependencies):
        lines = explain_dependencies(query, database, run, statement.analyze)
        lines += ["cluster: not used, since MSDD is one search whose bound every step shares"] * bool(new_job)
    elif statement.dot:
        lines = dot_lines(first_goal((new_job or Job)(query, database, run))[1])
    else:
        job = (new_job or Job)(query, database, run)
        rows = len(rows_of(job)) if statement.analyze else None
        stages = (
            [*job.stages, Stage("in all", f"{rows:,} rows", time.monotonic() - run.began)] if rows is not None else []
        )
        lines = [*plan_lines(job), *(line for stage in stages for line in stage_lines(stage))]
    return Result({"plan": Texts.of(lines)}, len(lines), "plan")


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
