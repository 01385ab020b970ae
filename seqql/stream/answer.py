"""The patterns of a range of windows: the summaries give bounds, and the kept objects are mined exactly."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seqql.data.database import Database
from seqql.errors import LimitError
from seqql.execution.columns import table_of
from seqql.execution.condensing import uncontained
from seqql.execution.job import Job
from seqql.execution.measures import Ratio
from seqql.execution.mine import DEFAULT_ORDER, SHORTER_FIRST
from seqql.execution.patterns import Counted, count_patterns, where_table
from seqql.execution.table import Source, Table
from seqql.kernel import Ints
from seqql.mining.search import EVERY, Crowded
from seqql.planner.compiler import Compiled
from seqql.results.patterns.store import Patterns
from seqql.runtime import Run
from seqql.stream.job import StreamJob
from seqql.stream.kept import Kept
from seqql.stream.question import Question
from seqql.stream.tree import Tree


class Answer:
    """A pattern can reach the threshold only if it passes its share of it in some summary, or among the kept objects.

    So only those few candidates are looked up in the other windows.
    """

    def __init__(self, question: Question, database: Database, run: Run) -> None:
        self.question, self._database, self._run = question, database, run
        self.summaries = [window.summary for window in question.windows if window.summary]
        self._kept = [window.kept for window in question.windows if window.kept]
        self.kept_objects = sum(part.objects for part in self._kept)
        self.slack = sum(summary.slack for summary in self.summaries)
        spare = question.min_support - 1 - self.slack
        # The kept objects get their part of the threshold and half of what is left: a low one explodes a search.
        in_proportion = question.min_support * self.kept_objects // max(question.objects, 1)
        kept_share = min(self.kept_objects, spare, (spare + in_proportion) // 2)
        self.kept_threshold = kept_share + 1
        self.searches_kept = self.kept_threshold <= self.kept_objects
        self._summaries_share = spare - kept_share

    def rows(self) -> tuple[Table, Job]:
        question, query = self.question, self.question.query
        candidates = self._candidates()
        log = Kept.together(self._kept, question.stream.timeline, candidates.names).log()
        job = StreamJob(replace(query, node_conditions=()), log, self._database, self._run)
        compiled = job.compiled(job.query, 1)
        mined = self._mined(job, compiled)
        if self.summaries:
            patterns, support, error = self._with_summaries(job, compiled, candidates, mined)
        else:
            patterns, support, error = mined.patterns, mined.counts["support"], np.zeros(1, np.int64)
        table = self._table(compiled, patterns, support, support + error).where(query.having)
        if query.condense:
            with job.stage("keep the maximal patterns") as stage:
                passing = len(table)
                table = table.only(uncontained(compiled.problem, patterns.take(table.rows), None, None, job.run))
                stage.outcome = f"{len(table):,} of {passing:,}"
        return table.ordered([*(query.order or DEFAULT_ORDER), SHORTER_FIRST], query.limit), job

    def _candidates(self) -> Tree:
        objects = self.question.objects - self.kept_objects
        trees = [
            summary.tree.pruned(summary.most() > summary.slack + self._summaries_share * summary.objects // objects)[0]
            for summary in self.summaries
        ]
        return Tree.union(trees)[0] if trees else Tree(np.zeros(0, np.int64), [])

    def _mined(self, job: Job, compiled: Compiled) -> Counted:
        if not self.searches_kept:
            return Counted(Patterns.of([]), {"support": np.zeros(0, np.int64)})
        most = job.run.settings.max_patterns
        goal = self.question.goal._replace(min_support=self.kept_threshold, capacity=most)
        if self.summaries:
            goal = goal._replace(condense=EVERY)
        try:
            return count_patterns(job, compiled, compiled.problem.role, goal)
        except Crowded:
            reason = f"the search must hold more than max_patterns ({most:,}) patterns"
            hint = "raise the support in HAVING, bound the length in WHERE, or SET max_patterns higher"
            raise LimitError(reason, job.query.place, hint) from None

    def _with_summaries(
        self, job: Job, compiled: Compiled, candidates: Tree, mined: Counted
    ) -> tuple[Patterns, Ints, Ints]:
        """The patterns that may reach the threshold, with their counts and errors over the whole range."""
        names = compiled.vocabulary.names.tolist()
        with job.stage(f"add up {len(self.summaries):,} summaries") as stage:
            mined_tree, mined_nodes = Tree.of(mined.patterns, names)
            tree, (_, node_of_mined) = Tree.union([candidates, mined_tree])
            count, error = np.sum([summary.bounds(tree) for summary in self.summaries], axis=0)
            among_kept = np.full(len(tree), -1)
            among_kept[node_of_mined[mined_nodes]] = mined.counts["support"]
            most = count + error + np.where(among_kept < 0, self.kept_threshold - 1, among_kept)
            nodes = np.flatnonzero(most >= self.question.min_support)
            patterns = tree.patterns(nodes)  # the union has just the vocabulary's names, so the codes agree
            rows = where_table(compiled, patterns).rows
            stage.outcome = f"{len(rows):,} of {len(tree):,} candidates may pass"
        patterns, nodes = patterns.take(rows), nodes[rows]
        among_kept = among_kept[nodes]
        uncounted = np.flatnonzero(among_kept < 0)
        among_kept[uncounted] = 0
        if self.kept_threshold > 1:
            with job.stage("count the candidates among the kept objects") as stage:
                among_kept[uncounted] = job.count(compiled, compiled.problem.role, patterns.take(uncounted))
                stage.outcome = f"{len(uncounted):,} patterns"
        return patterns, count[nodes] + among_kept, error[nodes]

    def _table(self, compiled: Compiled, patterns: Patterns, support: Ints, most: Ints) -> Table:
        windows = self.question.windows
        basis = np.broadcast_to(self.question.objects, len(patterns))
        table = table_of(compiled, Counted(patterns, {"support": support}), compiled.problem.role)
        sources: dict[str, Source] = {
            "frequency": Ratio((support,), (basis,)).__getitem__,
            "frequency_max": Ratio((most,), (basis,)).__getitem__,
            "support_max": most.__getitem__,
            "first_batch": lambda rows: np.full(len(rows), windows[0].first_batch if windows else 0),
            "last_batch": lambda rows: np.full(len(rows), windows[-1].last_batch if windows else 0),
        }
        return replace(table, sources={**table.sources, **sources})
