"""Rules and episode rules: the whole is mined, and each different side is then counted once."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from seqql.execution.job import Job
from seqql.execution.measures import Ratio
from seqql.execution.patterns import Counted, count_patterns, pattern_table
from seqql.kernel import Ints
from seqql.language.conditions import ALWAYS, And, Compare, Contains
from seqql.language.query import Method, Query
from seqql.language.shapes import ANY_ELEMENT, ANY_PATTERN, AllNodes, Edge, Implication, Shape
from seqql.mining.reach import farthest, span_tables
from seqql.mining.search import Crowded, Goal
from seqql.planner.compiler import Compiled
from seqql.planner.syntax import parts_of
from seqql.recognizer.counting import SITES_HOLDING, SITES_STARTING
from seqql.recognizer.problem import MEMBER, WINDOWS, Problem
from seqql.recognizer.recognize import Recognizer
from seqql.recognizer.sites import Sites
from seqql.results.patterns.store import KIND_MASK, NEXT, SPLIT, Patterns, offsets_of, ranges
from seqql.runtime import Run

ANY_RULE = Implication(ANY_PATTERN, Edge(), ANY_ELEMENT)
WORTH_MINING = 200
WINDOWS_PER_LISTING = 1 << 23


def whole_query(query: Query) -> Query:
    """What is searched for. Without a shape a rule is any pattern, split before its last element, and its sides are
    mostly among the patterns found, if `WHERE` waits until they have been looked up."""
    if query.shape != ANY_RULE:
        return query
    can_wait = _sides_count_alike(query) and not any(parts_of(query.where, Contains))
    return replace(query, shape=ANY_PATTERN, where=ALWAYS if can_wait else query.where)


def count_rules(job: Job, role: Ints, goal: Goal) -> Counted:
    query = job.query
    assert isinstance(query.shape, Implication)
    whole = job.compiled(whole_query(query), goal.min_support)
    known = None
    if query.shape == ANY_RULE:
        found = count_patterns(job, whole, role, goal._replace(min_length=1, min_size=1, min_width=1))
        known = found if _sides_count_alike(query) else None
        rules = found.take(
            pattern_table(whole, found.patterns).where(And((query.where, Compare("size", ">", Fraction(1))))).rows
        )
        split = rules.patterns.element_offsets[rules.patterns.first_element[1:] - 1]
    else:
        rules = count_patterns(job, whole, role, goal)
        split = np.flatnonzero(rules.patterns.items & KIND_MASK == SPLIT)
    patterns, support = rules.patterns, rules.counts["support"]
    unsplit = Patterns(patterns.offsets, patterns.items.copy())
    unsplit.items[split] = unsplit.items[split] & ~KIND_MASK | NEXT
    antecedents = unsplit.cut(patterns.offsets[:-1], split - patterns.offsets[:-1])
    consequents = unsplit.cut(split, patterns.offsets[1:] - split)

    with job.stage("count the sides"):
        antecedent = _side(job, query.shape.antecedent, goal)
        consequent = _side(job, query.shape.consequent, goal)
        consequent_support = _supports(job, consequent, role, consequents, known, goal)
        basis = whole.bases(patterns, role == MEMBER)
        if query.method is Method.MINIMAL_WINDOWS:
            confidence = _share_of_windows(job, antecedent, whole, role, antecedents, patterns, SITES_STARTING)
            by_windows = replace(consequent, problem=_counting(consequent.problem, WINDOWS))
            expected = (
                _supports(job, by_windows, role, consequents, None, goal) if whole.windows else np.zeros_like(support)
            )
        else:
            confidence = Ratio((support,), (_supports(job, antecedent, role, antecedents, known, goal),))
            expected = consequent_support
    ratios = {
        "confidence": confidence,
        "lift": confidence / Ratio((expected,), (basis,)),
        "coverage": Ratio((support,), (consequent_support,)),
    }
    return Counted(unsplit, rules.counts, ratios, {"antecedent": antecedents, "consequent": consequents})


def count_episode_rules(job: Job, role: Ints, goal: Goal) -> Counted:
    query, whole = job.query, job.compiled(job.query, goal.min_support)
    episodes = count_patterns(job, whole, role, goal)
    with job.stage("count the sub-episodes"):
        episode, antecedents = _sub_episodes(episodes.patterns, job.run.settings.max_patterns)
        rules, alone = episodes.take(episode), _side(job, query.shape, goal)
        if query.method is Method.MINIMAL_WINDOWS:
            confidence = _share_of_windows(job, alone, whole, role, antecedents, rules.patterns, SITES_HOLDING)
        else:
            known = episodes if _sides_count_alike(query) else None
            confidence = Ratio((rules.counts["support"],), (_supports(job, alone, role, antecedents, known, goal),))
    sides = {"antecedent": antecedents, "consequent": rules.patterns}
    return Counted(rules.patterns, rules.counts, {"confidence": confidence}, sides)


def _alone(query: Query) -> Query:
    """The query under which a side is counted."""
    limits = tuple(limit for limit in query.limits if limit.measure != "span" or limit.is_upper)
    return replace(query, limits=limits, absences=(), aggregates=())


def _sides_count_alike(query: Query) -> bool:
    return _alone(query) == query


def _side(job: Job, shape: Shape | AllNodes | Implication, goal: Goal) -> Compiled:
    return job.compiled(
        replace(_alone(job.query), shape=shape, where=ALWAYS, group_by=None, strategy=None), goal.min_support
    )


def _counting(problem: Problem, method: int) -> Problem:
    return replace(problem, counting=problem.counting._replace(method=method))


def _supports(job: Job, side: Compiled, role: Ints, patterns: Patterns, known: Counted | None, goal: Goal) -> Ints:
    different, index = patterns.distinct()
    known = known or _mined(job, side, role, different, goal)
    row = different.rows_in(known.patterns) if known else np.full(len(different), -1)
    support = np.append(known.counts["support"] if known else row[:0], 0)[row]
    unknown = np.flatnonzero(row < 0)
    support[unknown] = job.count(side, role, different.take(unknown))
    return support[index]


def _mined(job: Job, side: Compiled, role: Ints, wanted: Patterns, goal: Goal) -> Counted | None:
    """A search shares its work among patterns, so it counts many sides sooner, unless it finds far more than those."""
    if len(wanted) < WORTH_MINING:
        return None
    sides = Goal(goal.min_support, max_length=int(wanted.lengths.max()), capacity=3 * len(wanted))
    try:
        return count_patterns(job, side, role, sides)
    except Crowded:
        return None


def _share_of_windows(
    job: Job, side: Compiled, whole: Compiled, role: Ints, antecedents: Patterns, patterns: Patterns, test: int
) -> Ratio:
    """MINEPI's confidence: of an antecedent's minimal windows, the share from whose start the whole pattern follows."""
    query = job.query
    if query.antecedent_limits:
        shorter = replace(side.query, limits=(*side.query.limits, *query.antecedent_limits), window_stride=None)
        side = job.compiled(shorter, job.rarest)
    hits, trials = job.total(
        partial(_probe_windows, antecedents, patterns, test, bool(whole.windows)), role, side, whole
    )
    return Ratio((hits,), (trials,))


def _probe_windows(
    antecedents: Patterns, patterns: Patterns, test: int, has_ms: bool, side: Problem, whole: Problem, run: Run
) -> Ints:
    """A row of each pattern's hits, and a row of its antecedent's minimal windows."""
    different, index = antecedents.distinct()
    by_antecedent = Recognizer(side, run)
    probe_end = farthest(whole, whole.counting.clock, 0, whole.counting.window) if has_ms else span_tables(whole)[1]
    points = np.bincount(side.sequences.event, minlength=side.event_count)
    most_windows = points[different.events[different.offsets[:-1]]] * different.lengths
    batch_of = np.cumsum(most_windows) // WINDOWS_PER_LISTING
    hits, trials = np.zeros((2, len(patterns)), np.int64)
    for batch in np.unique(batch_of):
        members = np.flatnonzero(batch_of == batch)
        windows = by_antecedent.occurrences(different.take(members))
        first_site = offsets_of(np.bincount(windows.pattern, minlength=len(members)))
        rules = np.flatnonzero(batch_of[index] == batch)
        sites = Sites.in_turn(first_site, np.column_stack([windows.first, probe_end[windows.first]]))
        sites = sites.take(index[rules] - members[0])
        hits[rules] = Recognizer(_counting(whole, test), run).count(patterns.take(rules), sites)
        trials[rules] = np.diff(sites.of_pattern).ravel()
    return np.array([hits, trials])


def _sub_episodes(episodes: Patterns, capacity: int) -> tuple[Ints, Patterns]:
    """Each episode's different proper sub-episodes, found by dropping one event at a time, and whose they are."""
    owner, parts = np.arange(len(episodes)), episodes
    owners, found = [owner[:0]], [Patterns.of([])]
    while len(parts):
        longer = np.flatnonzero(parts.lengths > 1)
        source = np.repeat(longer, parts.lengths[longer])
        if len(source) + sum(map(len, owners)) > 8 * capacity or sum(map(len, owners)) > capacity:
            raise Crowded
        copies = parts.take(source)
        dropped = copies.offsets[:-1] + ranges(np.zeros_like(longer), parts.lengths[longer])
        parts = Patterns(offsets_of(copies.lengths - 1), np.delete(copies.items, dropped))
        first = np.unique(owner[source] << 32 | parts.trie().node, return_index=True)[1]
        owner, parts = owner[source][first], parts.take(first)
        owners.append(owner)
        found.append(parts)
    order = np.argsort(np.concatenate(owners), kind="stable")
    return np.concatenate(owners)[order], Patterns.concatenate(found).take(order)
