"""`MATCH`: the occurrences that `MINE` would count."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seqql.data.log import Log
from seqql.execution.columns import speller
from seqql.execution.job import Job
from seqql.execution.patterns import candidates, passing_where
from seqql.execution.table import Source, Table
from seqql.kernel import Ints
from seqql.language.query import Method
from seqql.mining.search import Crowded, Found, Goal
from seqql.planner.compiler import Compiled
from seqql.planner.goal import goal_of
from seqql.planner.strategies import plan_of
from seqql.recognizer.counting import NO_LIMIT
from seqql.recognizer.recognize import Occurrences, Recognizer
from seqql.results.columns import Column, Labels, Lists
from seqql.results.patterns.store import Patterns


def match(job: Job) -> Table:
    """Without `ORDER BY`, rows come pattern by pattern, and then by object and time."""
    query, compiled = job.query, job.compiled(job.query, 1)
    goal = goal_of(query, 0)._replace(capacity=job.run.settings.max_patterns, keeps_sites=True)
    if job.contradiction():
        goal = goal._replace(max_length=0)
    if query.limit is None or query.order:
        found = _in_listing_order(compiled, candidates(job, compiled, compiled.problem.role, goal))
        occurrences, log = _listed(job, compiled, found, NO_LIMIT)
    else:
        found, occurrences, log = _first_rows(job, compiled, goal, query.limit)
    if query.method is Method.OVERLAPPING:
        occurrences = occurrences.take(np.lexsort((occurrences.last, occurrences.first, occurrences.pattern)))
    return _table(log, compiled, found.patterns, occurrences).ordered(query.order, query.limit)


def _in_listing_order(compiled: Compiled, found: Found) -> Found:
    """The planner's searches give this order by themselves; one that `USING` names may go by length."""
    found = passing_where(compiled, found)
    return found.take(found.patterns.dictionary_order()) if compiled.query.strategy else found


def _listed(job: Job, compiled: Compiled, found: Found, limit: int) -> tuple[Occurrences, Log]:
    with job.stage("list the occurrences") as stage:
        if found.sites:  # the search ran in this process
            recognizer = Recognizer(compiled.problem, job.run)
            occurrences, log = recognizer.occurrences(found.patterns, limit, sites=found.sites), job.log
        else:
            occurrences, log = job.occurrences(compiled, found.patterns, limit)
        stage.outcome = f"{len(occurrences.pattern):,} rows"
    return occurrences, log


def _first_rows(job: Job, compiled: Compiled, goal: Goal, limit: int) -> tuple[Found, Occurrences, Log]:
    """A depth-first search on one thread finds patterns in order, so it can stop as soon as they give enough rows."""
    capacity = limit if plan_of(compiled.problem, job.query.strategy).strategy == "prefixspan" else goal.capacity
    job.run.settings = replace(job.run.settings, threads=1)
    while True:
        try:
            found, is_all = (
                candidates(job, compiled, compiled.problem.role, goal._replace(capacity=min(capacity, goal.capacity))),
                True,
            )
        except Crowded as crowded:
            if crowded.first_found is None or capacity >= goal.capacity:
                raise
            found, is_all = crowded.first_found, False
        passing = _in_listing_order(compiled, found)
        occurrences, log = _listed(job, compiled, passing, min(limit, NO_LIMIT - 1))
        if is_all or len(occurrences.pattern) >= limit:
            return passing, occurrences, log
        capacity = 8 * len(found.patterns)


def _table(log: Log, compiled: Compiled, patterns: Patterns, occurrences: Occurrences) -> Table:
    step_time, timeline, objects = log.sequences.step_time, log.timeline, log.objects
    object_start, spell = log.sequences.object_start, speller(compiled)

    def owner(steps: Ints) -> Ints:
        return np.searchsorted(object_start, steps, "right") - 1

    def pattern(rows: Ints) -> Column:
        used, codes = np.unique(occurrences.pattern[rows], return_inverse=True)
        return Labels(codes, spell(patterns.take(used)))

    def times(rows: Ints) -> Column:
        chosen = occurrences.take(rows)
        return Lists(chosen.offsets, timeline.column(step_time[chosen.steps]))

    sources: dict[str, Source] = {
        "object": lambda rows: Labels(owner(occurrences.steps[occurrences.offsets[rows]]), objects),
        "pattern": pattern,
        "start": lambda rows: timeline.column(step_time[occurrences.take(rows).first]),
        "end": lambda rows: timeline.column(step_time[occurrences.take(rows).last]),
        "times": times,
    }
    return Table(np.arange(len(occurrences.pattern)), sources)
