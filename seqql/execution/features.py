"""Mined patterns as features: kept by name, and counted object by object in other data."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from seqql.data.database import Database
from seqql.errors import QueryError
from seqql.execution.columns import SPELLING
from seqql.execution.job import Job
from seqql.execution.statement import rows_of
from seqql.kernel import Ints, in_place_kernel
from seqql.language.conditions import ALWAYS
from seqql.language.query import Method, Query, Target
from seqql.language.shapes import Event
from seqql.planner.compiler import Compiled
from seqql.recognizer.problem import LONG_AGO, MINIMAL_WINDOWS, Counting, windows_between
from seqql.recognizer.recognize import Occurrences, Recognizer
from seqql.results.columns import Texts
from seqql.results.patterns.store import KIND_BITS, Patterns
from seqql.runtime import Run


@dataclass(frozen=True)
class Features:
    """Each spelling is a pattern's items, as pairs of an event and a kind."""

    query: Query
    names: list[str]
    spellings: list[list[tuple[Event, int]]]


def mine_features(query: Query, database: Database, run: Run) -> Features:
    """A pattern that several classes have is one feature."""
    if query.profile:
        raise QueryError(
            "a profile is not a feature of a sequence", query.place, "give those columns to the model itself"
        )
    table = rows_of(Job(query, database, run))
    names, spellings = table.column("pattern"), table.column(SPELLING)
    assert isinstance(names, Texts) and isinstance(spellings, np.ndarray)
    by_name = dict(zip(names.tolist(), spellings, strict=True))
    counting = replace(query, group_by=None, having=ALWAYS, order=(), limit=None)
    return Features(counting, list(by_name), list(by_name.values()))


def supports(features: Features, database: Database, run: Run) -> tuple[Texts, Ints, Ints, Ints]:
    """The objects' names, and triples of an object, a feature and a part of its support there."""
    query = features.query
    job = Job(replace(query, target=Target.MATCHES), database, run)
    compiled = job.compiled(query, 1)
    events = {event for spelling in features.spellings for event, _ in spelling}
    codes = {event: code for event in events if (code := compiled.vocabulary.code(event)) is not None}
    possible = np.flatnonzero([all(event in codes for event, _ in spelling) for spelling in features.spellings])
    patterns = Patterns.of(
        [codes[event] << KIND_BITS | kind for event, kind in features.spellings[at]] for at in possible
    )
    problem = compiled.problem
    if query.method is Method.WINDOWS:
        problem = replace(problem, counting=problem.counting._replace(method=MINIMAL_WINDOWS))
    found = Recognizer(problem, run).occurrences(patterns)
    objects = problem.step_object[found.first]
    counts = _windows(compiled, found, objects) if query.method is Method.WINDOWS else np.ones(len(objects), np.int64)
    return job.log.objects, objects, possible[found.pattern], counts


def _windows(compiled: Compiled, minimal: Occurrences, objects: Ints) -> Ints:
    """For each minimal window, the windows that hold it and not the one before it."""
    counting = compiled.problem.counting
    times = compiled.problem.timing.clocks[counting.clock]
    first, after, windows = times[minimal.first], np.full(len(objects), LONG_AGO), np.empty(len(objects), np.int64)
    follows = np.flatnonzero((np.diff(minimal.pattern) == 0) & (np.diff(objects) == 0)) + 1
    after[follows] = first[follows - 1]
    _count_windows(counting, after, first, times[minimal.last], windows)
    return windows


@in_place_kernel
def _count_windows(counting: Counting, after: Ints, first: Ints, last: Ints, windows: Ints) -> None:
    for at in range(len(windows)):
        windows[at] = windows_between(counting, after[at], first[at], last[at])
