"""`MINE`: each class by itself, each profile within it, then `HAVING`, `CLOSED`, the order and the limit."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from seqql.execution.columns import table_of
from seqql.execution.condensing import uncontained
from seqql.execution.groups import Profiles, object_labels
from seqql.execution.job import Job
from seqql.execution.patterns import Counted, count_patterns
from seqql.execution.rules import count_episode_rules, count_rules, whole_query
from seqql.execution.table import Source, Table
from seqql.execution.top_k import top_k
from seqql.kernel import Floats, Ints
from seqql.language.conditions import And, Compare
from seqql.language.query import Method, SortKey, Target
from seqql.mining.search import UNBOUNDED, Goal
from seqql.planner.counting import windows_of
from seqql.planner.goal import goal_of, is_top_k, shorter_ties_first
from seqql.planner.syntax import conjuncts, parts_of
from seqql.recognizer.problem import IGNORED, MEMBER, OUTSIDER
from seqql.results.columns import Labels, Texts

DEFAULT_ORDER = (SortKey("support", descending=True),)
SHORTER_FIRST = SortKey("length")


def mine(job: Job) -> Table:
    query = job.query
    order = [*(query.order or DEFAULT_ORDER), SHORTER_FIRST]
    profiles = Profiles(job.log, query.profile) if query.profile else None
    everyone = np.full(job.object_count, IGNORED if job.contradiction() else MEMBER, np.int8)
    if not query.group_by:
        return Group(job, everyone, profiles).rows().ordered(order, query.limit)
    classes, tables = object_labels(job.log, query.group_by), []
    if unclassed := job.object_bases(Method.OBJECTS, None)[classes.codes < 0].sum():
        job.run.warn(
            f"{unclassed:,} objects have no {classes.column}; they count only among each class's other objects"
        )
    for code in range(max(1, len(classes.names))):
        label = {query.group_by.text: partial(_labels, partial(np.full_like, fill_value=code), classes.names)}
        table = Group(job, np.where(classes.codes == code, everyone, np.int8(OUTSIDER)), profiles, label).rows()
        tables.append(table.ordered(order, query.limit))
    return Table.concatenate(tables).ordered(order, None)


@dataclass(frozen=True)
class Group:
    """The objects that are mined together: those whose role is MEMBER."""

    job: Job
    role: Ints
    profiles: Profiles | None
    label: Mapping[str, Source] = field(default_factory=dict)  # the column that names the class

    def goal(self) -> Goal:
        job, query, members = self.job, self.job.query, self.role == MEMBER
        if query.method is Method.STARTS:
            bases = job.compiled(query, goal_of(query, 0).min_support).root_bases(members)
            basis = int(bases[bases > 0].min()) if bases.any() else 0
        else:
            basis = int(job.object_bases(query.method, windows_of(query, job.log))[members].sum())
        return goal_of(query, basis)._replace(capacity=job.run.settings.max_patterns)

    @property
    def is_top_k(self) -> bool:
        query = self.job.query
        has_no_basis = query.method is Method.MINIMAL_WINDOWS and not windows_of(query, self.job.log)
        return is_top_k(query, basis_varies=query.method is Method.STARTS or has_no_basis)

    def rows(self) -> Table:
        """The rows that pass, or at least those that `LIMIT` keeps."""
        query, goal = self.job.query, self.goal()
        if query.limit == 0 or self._is_ruled_out():
            return self.rows_at(goal._replace(min_support=UNBOUNDED, max_length=0))
        if query.limit is None or not self.is_top_k:
            return self.rows_at(goal)
        # A taxonomy can make patterns longer than any object; the last search at a tie has no bound on length.
        longest = min(goal.max_length, self.job.extent.longest_object)
        highest = min(
            self._most_support()[self.role == MEMBER].sum(),
            4 * self.job.extent.points if query.method is Method.OVERLAPPING else UNBOUNDED,
        )
        return top_k(self._attempt, goal, query.limit, int(highest), longest if shorter_ties_first(query) else None)

    def _is_ruled_out(self) -> bool:
        """Whether `HAVING` refuses the class by its name alone."""
        on_class = [
            part
            for part in conjuncts(self.job.query.having)
            if all(test.column in self.label and isinstance(test.value, str) for test in parts_of(part, Compare))
        ]
        is_named = self.label and (self.role == MEMBER).any()
        return bool(is_named) and not len(Table(np.arange(1), self.label).where(And(tuple(on_class))))

    def _attempt(self, goal: Goal) -> tuple[Table, int]:
        before = len(self.job.stages)
        return self.rows_at(goal), sum(stage.patterns for stage in self.job.stages[before:])

    def rows_at(self, goal: Goal) -> Table:
        job, query = self.job, self.job.query
        compiled = job.compiled(whole_query(query), goal.min_support)
        held = 0

        def count(role: Ints) -> Counted:
            nonlocal held
            narrower = goal._replace(capacity=goal.capacity - held)
            if query.target is Target.PATTERNS:
                counted = count_patterns(job, compiled, role, narrower)
            else:
                counted = (count_rules if query.target is Target.RULES else count_episode_rules)(job, role, narrower)
            held += len(counted.patterns)
            return counted

        heads = None
        if self.profiles:
            profiles, parts = zip(
                *self.profiles.mine(self.role, count, self._most_support(), goal.min_support), strict=True
            )
            counted = Counted.concatenate(parts)
            profile_of = np.repeat(np.arange(len(parts)), [len(part.patterns) for part in parts])
            names = Texts.of(map(self.profiles.text, profiles))
            table = table_of(compiled, counted, self.role)
            table = table.with_sources({"profile": partial(_labels, profile_of.__getitem__, names)})
            heads = self.profiles.as_elements(profiles, compiled.problem.event_count).take(profile_of)
        else:
            counted = count(self.role)
            table = table_of(compiled, counted, self.role)
        table = table.with_sources(self.label).where(query.having)
        if not query.condense:
            return table
        with job.stage(f"keep the {query.condense} patterns") as stage:
            rows = table.rows
            support = counted.counts["support"][rows] if query.condense == "closed" else None
            kept = uncontained(
                compiled.problem,
                counted.patterns.take(rows),
                None if heads is None else heads.take(rows),
                support,
                job.run,
            )
            stage.outcome = f"{np.count_nonzero(kept):,} of {len(rows):,}"
        return table.only(kept)

    def _most_support(self) -> Floats:
        """The most that each object can add to a support."""
        query, log = self.job.query, self.job.log
        if query.method is Method.OVERLAPPING:
            return np.full(self.job.object_count, np.inf)
        method = Method.DISTINCT if query.method is Method.MINIMAL_WINDOWS else query.method
        return self.job.object_bases(method, windows_of(query, log) if method is Method.WINDOWS else None).astype(float)


def _labels(codes: Callable[[Ints], Ints], names: Texts, rows: Ints) -> Labels:
    return Labels(codes(rows), names)
