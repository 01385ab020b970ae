"""The recognizer inside a depth-first search: it counts each candidate only at the sites where the search found it."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from seqql.kernel import Ints
from seqql.mining.frontier import NODE_FIRST_SITE, NODE_OTHER_SUPPORT, NODE_SUPPORT, SITES_PER_CALL
from seqql.mining.preorder import patterns_of, without_dead_ends
from seqql.mining.search import Filtered, Goal
from seqql.recognizer.counting import Sites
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

    def room_for_sites(self) -> Ints:
        """A kernel may go on until it has SITES_PER_CALL, and those of one pattern share no step."""
        return np.empty((SITES_PER_CALL + len(self.problem.sequences.step_time), 2), np.int32)

    def __call__(self, nodes: Ints, site_steps: Ints) -> Ints:
        """The output of one call of a kernel, with only the patterns that pass, and their exact supports."""
        began, patterns, ends = (
            time.perf_counter(),
            self.restored(patterns_of(nodes)),
            np.flatnonzero(nodes[:, NODE_SUPPORT]),
        )
        first_site = nodes[ends, NODE_FIRST_SITE]
        sites = Sites(np.column_stack([first_site, np.append(first_site[1:], len(site_steps))]), site_steps)
        support = Recognizer(self.problem, self.run).count_on_this_thread(patterns, sites)
        passes = support >= self.goal.needed_support(patterns.lengths)
        nodes[ends, NODE_SUPPORT] = support * passes
        if self.counts_outsiders:
            sites.of_pattern[~passes] = 0
            outsiders = Recognizer(self.problem, self.run, OUTSIDER)
            nodes[ends, NODE_OTHER_SUPPORT] = outsiders.count_on_this_thread(patterns, sites)
        self.batches.append(Filtered(len(patterns), time.perf_counter() - began))
        return without_dead_ends(nodes)

    @property
    def total(self) -> Filtered:
        seconds = sum(batch.seconds for batch in self.batches) / self.run.settings.threads
        return Filtered(sum(batch.candidates for batch in self.batches), seconds)
