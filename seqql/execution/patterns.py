"""Search, post-filter and count: the patterns of one group of objects."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial

import numpy as np

from seqql.execution.job import Job, Stage
from seqql.execution.measures import Ratio
from seqql.execution.table import Table
from seqql.kernel import Flags, Ints
from seqql.language.conditions import And, Compare, Condition, Contains
from seqql.mining.search import Found, Goal
from seqql.planner.compiler import Compiled
from seqql.planner.strategies import plan_of
from seqql.recognizer.problem import MEMBER, OUTSIDER
from seqql.results.patterns.containment import containing, with_ancestors
from seqql.results.patterns.store import Patterns


@dataclass(frozen=True)
class Counted:
    """Rows before their columns are named. `sides` holds the antecedents and consequents of rules."""

    patterns: Patterns
    counts: dict[str, Ints]
    ratios: dict[str, Ratio] = field(default_factory=dict)
    sides: dict[str, Patterns] = field(default_factory=dict)

    @classmethod
    def concatenate(cls, parts: Sequence[Counted]) -> Counted:
        if len(parts) == 1:
            return parts[0]
        return cls(
            Patterns.concatenate([part.patterns for part in parts]),
            {name: np.concatenate([part.counts[name] for part in parts]) for name in parts[0].counts},
            {name: Ratio.concatenate([part.ratios[name] for part in parts]) for name in parts[0].ratios},
            {name: Patterns.concatenate([part.sides[name] for part in parts]) for name in parts[0].sides},
        )

    def take(self, rows: Ints) -> Counted:
        """Before there are ratios or sides."""
        return Counted(self.patterns.take(rows), {name: counts[rows] for name, counts in self.counts.items()})


def candidates(job: Job, compiled: Compiled, role: Ints, goal: Goal) -> Found:
    """A superset of the wanted patterns."""
    plan = plan_of(compiled.problem, compiled.query.strategy)
    if not (role == MEMBER).any() or min(goal.max_length, goal.max_size, goal.max_width) < 1:
        return Found(Patterns.of([]))
    with job.stage(f"search by {plan.strategy} at support {goal.min_support:,}") as stage:
        stage.outcome = "too many patterns"
        found = job.search(plan, compiled, role, goal)
        stage.patterns, stage.levels = len(found.patterns), found.levels
        stage.outcome = f"{found.filtered.candidates if found.filtered else stage.patterns:,} patterns"
    if found.filtered:
        stage.seconds -= found.filtered.seconds
        outcome = f"{stage.patterns:,} of {found.filtered.candidates:,} candidates pass"
        job.stages.append(Stage("post-filter", outcome, found.filtered.seconds))
    return found


def count_patterns(job: Job, compiled: Compiled, role: Ints, goal: Goal) -> Counted:
    """The patterns that pass `WHERE` and have the goal's support among the members, with their exact supports."""
    found = passing_where(compiled, candidates(job, compiled, role, goal))
    support = found.support
    if support is None:
        with job.stage("post-filter") as stage:
            support = job.count(compiled, role, found.patterns)
            stage.outcome = f"{np.count_nonzero(support >= goal.min_support):,} of {len(support):,} candidates pass"
    is_wanted = support >= goal.needed_support(found.patterns.lengths)
    if not is_wanted.all():
        found, support = found.take(np.flatnonzero(is_wanted)), support[is_wanted]
    counts = {"support": support}
    if compiled.query.group_by:
        counts["other_support"] = (
            job.count(compiled, role, found.patterns, OUTSIDER) if found.other_support is None else found.other_support
        )
    return Counted(found.patterns, counts)


def passing_where(compiled: Compiled, found: Found) -> Found:
    table = where_table(compiled, found.patterns)
    return found if len(table) == len(found.patterns) else found.take(table.rows)


def where_table(compiled: Compiled, patterns: Patterns) -> Table:
    query = compiled.query
    serial: tuple[Condition, ...] = (Compare("width", "<=", Fraction(1)),) if query.episodes == "serial" else ()
    return pattern_table(compiled, patterns).where(And((query.where, *serial)) if serial else query.where)


def pattern_table(compiled: Compiled, patterns: Patterns) -> Table:
    """The patterns, with the columns that conditions on a pattern read."""
    measures: dict[str, Callable[[Ints], Ints]] = {
        "length": lambda rows: patterns.lengths[rows],
        "size": lambda rows: patterns.sizes[rows],
        "width": lambda rows: patterns.widths[rows],
    }
    return Table(np.arange(len(patterns)), measures, partial(_contains, compiled, patterns))


def _contains(compiled: Compiled, patterns: Patterns, condition: Contains, rows: Ints) -> Flags:
    vocabulary = compiled.vocabulary
    codes = [
        [-1 if (code := vocabulary.code(event)) is None else code for event in each] for each in condition.elements
    ]
    return containing(with_ancestors(patterns, vocabulary.hierarchy), codes)[rows]
