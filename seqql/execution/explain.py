"""`EXPLAIN`: the plan in plain words, and with `ANALYZE` what each stage did."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from seqql.execution.groups import object_labels
from seqql.execution.job import Job, Stage
from seqql.execution.mine import Group
from seqql.execution.rules import whole_query
from seqql.language.conditions import Compare, Condition
from seqql.language.printer import printed
from seqql.language.query import Query, Target
from seqql.language.shapes import ANY_PATTERN
from seqql.language.timing import Scale
from seqql.mining import relaxation
from seqql.mining.search import EVERY, UNBOUNDED, Goal
from seqql.planner.compiler import Compiled
from seqql.planner.strategies import Plan, plan_of
from seqql.planner.syntax import conjuncts
from seqql.recognizer.problem import MEMBER

HEADING_WIDTH = 14
MOST_LEVELS = 30


def first_goal(job: Job) -> tuple[Group, Compiled]:
    """The first class, or all the objects, and the query as it is compiled for them."""
    role = np.full(job.object_count, MEMBER, np.int8)
    if job.query.group_by:
        role *= object_labels(job.log, job.query.group_by).codes == 0
    group = Group(job, role, None)
    # A top-k search writes out dimensions only as far as it gets, so a plan must not ask for all of them.
    return group, job.compiled(whole_query(job.query), UNBOUNDED if group.is_top_k else group.goal().min_support)


def plan_lines(job: Job) -> list[str]:
    query, (group, compiled) = job.query, first_goal(job)
    plan, goal = plan_of(compiled.problem, query.strategy), group.goal()
    sections = {
        "data": [job.stages[0].outcome],
        "strategy": [f"{plan.strategy}: {plan.search.method}"],
        "why": [plan.reason],
        "count by": [query.method.value],
        "pushed down": list(_pushed_down(query, plan, goal, group.is_top_k)) or ["nothing"],
        "relaxed": plan.search.left_out or ["nothing"],
        "post-filtered": list(_post_filtered(query, plan)) or ["nothing"],
        "cluster": job.placement(plan, compiled),
    }
    if limits := job.contradiction():
        sections = {"data": sections["data"], "no search": [f"these limits cannot all hold: {limits}"]}
    return [
        f"{'' if index else heading:{HEADING_WIDTH}} {line}"
        for heading, lines in sections.items()
        for index, line in enumerate(lines)
    ]


def stage_lines(stage: Stage) -> Iterator[str]:
    yield f"{stage.seconds * 1000:{HEADING_WIDTH - 3},.1f} ms {stage.name}" + (stage.outcome and f": {stage.outcome}")
    for level in stage.levels[:MOST_LEVELS]:
        counts = f"{level.candidates:,} candidates, {level.pruned:,} pruned uncounted, {level.frequent:,} frequent"
        took = "" if level.seconds is None else f", {level.seconds * 1000:,.1f} ms"
        yield f"{'':{HEADING_WIDTH}}   length {level.length}: {counts}{took}"
    if len(stage.levels) > MOST_LEVELS:
        yield f"{'':{HEADING_WIDTH}}   and so on"


def _pushed_down(query: Query, plan: Plan, goal: Goal, is_top_k: bool) -> Iterator[str]:
    if goal.min_support > 1:
        yield f"support >= {goal.min_support:,}" + " (in the first class)" * bool(query.group_by)
    if is_top_k:
        yield f"LIMIT {query.limit}, as a threshold on support that moves until that many rows pass"
    bounds = {"length": goal.max_length, "size": goal.max_size, "width": goal.max_width}
    yield from (f"{measure} <= {most}" for measure, most in bounds.items() if most < UNBOUNDED)
    yield from _enforced(query, set(plan.search.left_out))
    if plan.search.prunes_closed and goal.condense != EVERY:
        yield f"{query.condense}: a branch stops when one more event fits into all its patterns"
    if query.dimensions:
        yield "DIMENSIONS: an event is specialised only while it can be frequent"
    if query.profile:
        yield "PROFILE: a profile is specialised only while it has patterns"


def _enforced(query: Query, left_out: set[str]) -> Iterator[str]:
    if query.shape != ANY_PATTERN and relaxation.SHAPE not in left_out:
        yield f"MATCHING {printed(query.shape)}"
    for limit in query.limits:
        is_span = limit.measure == "span"
        is_window = is_span and limit.is_upper and limit.duration.scale in (Scale.NUMBER, Scale.ELAPSED)
        is_relaxed = is_span and not limit.is_upper and relaxation.LOWER_SPAN in left_out
        if not is_relaxed and (is_window or relaxation.ALL_BUT_WINDOW not in left_out):
            yield printed(limit)
    if not left_out & {relaxation.ENDS, relaxation.ENDS_OF_SPREADS}:
        yield from map(printed, query.absences)
    if relaxation.AGGREGATES not in left_out:
        yield from map(printed, query.aggregates)
    yield from (condition.sql for condition in query.node_conditions)


def _is_in_goal(condition: Condition) -> bool:
    match condition:
        case Compare("support" | "frequency", ">" | ">=") | Compare("length" | "size" | "width", "<" | "<="):
            return True
    return False


def _post_filtered(query: Query, plan: Plan) -> Iterator[str]:
    if query.target is Target.MATCHES:
        yield "the recognizer lists the occurrences of each candidate"
    elif plan.search.left_out:
        yield "the recognizer counts each candidate under the whole query"
    for clause, condition in (("WHERE", query.where), ("HAVING", query.having)):
        yield from (f"{clause} {printed(part)}" for part in conjuncts(condition) if not _is_in_goal(part))
    if query.condense:
        yield f"{query.condense}: the patterns that another contains are dropped"
