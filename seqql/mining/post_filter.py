"""The recognizer inside a depth-first search: it counts each candidate only at the sites where the search found it."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from seqql.mining.frontier import NODE_OTHER_SUPPORT, NODE_SUPPORT
from seqql.mining.preorder import Output, patterns_of, without_dead_ends
from seqql.mining.search import Filtered, Goal
from seqql.recognizer.problem import OUTSIDER, Problem
from seqql.recognizer.recognize import Recognizer
from seqql.results.patterns.store import Patterns
from seqql.runtime import Run


@dataclass
class PostFilter:
    problem: Problem
    goal: Goal
    run: Run
    counts_outsiders: bool  # the sites hold their occurrences too
    restored: Callable[[Patterns], Patterns] = lambda patterns: patterns  # if the search numbers events its own way
    batches: list[Filtered] = field(default_factory=list)

    def __call__(self, output: Output) -> Output:
        """Only the patterns that pass, with their exact supports."""
        began, (nodes, sites) = time.perf_counter(), output
        assert sites
        patterns, ends = self.restored(patterns_of(nodes)), np.flatnonzero(nodes[:, NODE_SUPPORT])
        support = Recognizer(self.problem, self.run).count_on_this_thread(patterns, sites)
        passes = support >= self.goal.needed_support(patterns.lengths)
        nodes[ends, NODE_SUPPORT] = support * passes
        if self.counts_outsiders:
            sites.of_pattern[~passes] = 0
            outsiders = Recognizer(self.problem, self.run, OUTSIDER)
            nodes[ends, NODE_OTHER_SUPPORT] = outsiders.count_on_this_thread(patterns, sites)
        self.batches.append(Filtered(len(patterns), time.perf_counter() - began))
        return Output(without_dead_ends(nodes), sites.take(passes))

    @property
    def total(self) -> Filtered:
        seconds = sum(batch.seconds for batch in self.batches) / self.run.settings.threads
        return Filtered(sum(batch.candidates for batch in self.batches), seconds)
