"""Runs a depth-first kernel on all threads: gives it room, shares its work out, and gathers what it records."""

from __future__ import annotations

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from seqql.errors import LimitError
from seqql.kernel import Ints
from seqql.mining import frontier as layout
from seqql.mining.frontier import (
    ARENA_WANTED,
    FRAME_END,
    LENGTH,
    NODE_LENGTH,
    NODE_SUPPORT,
    RECORDED,
    STACK_WANTED,
    STACKED,
    Frontier,
)
from seqql.mining.post_filter import PostFilter
from seqql.mining.preorder import Output, patterns_of
from seqql.mining.search import ADVICE, Crowded, Found, Goal, Level
from seqql.recognizer.problem import Problem
from seqql.recognizer.sites import Sites
from seqql.runtime import POLL_SECONDS, Run

Advance: TypeAlias = Callable[[Frontier], None]
OUTPUT_ROWS = 1 << 15
FEWEST_FILTERED = 256  # candidates at a time, however few patterns are wanted
LEVELS_REPORTED = 100
LARGEST_ARENA = 2**31 - 1  # frames hold 32-bit offsets


@dataclass(frozen=True)
class Branches:
    """Pending patterns with one parent, which any thread may take."""

    pending: Ints
    path: Ints
    frame: Ints
    share: float  # of the whole search, for the progress bar


def depth_first(new_kernel: Callable[[], Advance], root: Ints, frame: Ints, walk: Walk) -> Found:
    """Walk from the empty pattern, which is pending as `root` on `frame`. Each thread calls `new_kernel` once."""
    run = walk.run
    walk.waiting.append(Branches(root[None, :], np.zeros((1, layout.PATH_COLUMNS), np.int64), frame, 1.0))
    paths = run.map(lambda _: walk.work(new_kernel()), range(run.settings.threads), "searching", lambda: walk.done)
    if walk.is_crowded and run.settings.threads > 1:
        raise Crowded
    found = _gathered(walk.outputs, np.sum(paths, axis=0), run)
    if walk.post_filter:
        found = replace(found, filtered=walk.post_filter.total)
    if walk.is_crowded:
        raise Crowded(found)
    return found


class Walk:
    """What the threads of one search share."""

    def __init__(self, problem: Problem, goal: Goal, run: Run, post_filter: PostFilter | None = None) -> None:
        self.goal, self.run, self.post_filter = goal, run, post_filter
        self.longest = min(problem.longest_object, goal.max_length)
        # A kernel may go on until it has SITES_PER_CALL, and those of one pattern share no step.
        needs_sites = goal.keeps_sites or post_filter
        self.room_for_sites = layout.SITES_PER_CALL + len(problem.sequences.step_time) if needs_sites else 0
        self.waiting: list[Branches] = []
        self.outputs: list[Output] = []
        self.changed = threading.Condition()
        self.work_wanted = np.zeros(1, np.int64)
        self.busy = self.patterns = self.bytes = 0
        self.done = 0.0

    @property
    def is_crowded(self) -> bool:
        return self.patterns > self.goal.capacity

    def work(self, advance: Advance) -> Ints:
        """Take branches until none is left. Returns this thread's counts of work by length."""
        path = np.zeros((self.longest + 2, layout.PATH_COLUMNS), np.int64)
        output = np.empty((OUTPUT_ROWS + self.longest, layout.NODE_COLUMNS), np.int64)
        sites = np.empty((self.room_for_sites, 2), np.int32)
        registers = np.zeros(layout.REGISTERS, np.int64)
        lanes = self.goal.lanes, self.goal.first_lane, self.goal.second_lane
        registers[[layout.LANES, layout.FIRST_LANE, layout.SECOND_LANE]] = lanes
        stack, arena = np.empty((0, layout.PENDING_COLUMNS), np.int64), None
        while branches := self._take():
            arena = np.empty(0, branches.frame.dtype) if arena is None else arena
            stack = self._grown(stack, len(branches.pending), 0)
            stack[: len(branches.pending)] = branches.pending
            path[: len(branches.path), : layout.CANDIDATES] = branches.path[:, : layout.CANDIDATES]
            registers[STACKED], registers[layout.SHARED_LENGTH] = len(branches.pending), branches.pending[0, LENGTH]
            share = branches.share
            while registers[STACKED] and not self.is_crowded and not self.run.stop[0]:
                registers[RECORDED] = registers[layout.PATH_RECORDED] = registers[layout.SITES] = 0
                room = max(self.goal.capacity - self.patterns, FEWEST_FILTERED if self.post_filter else 0)
                registers[layout.PAUSE_AT] = min(OUTPUT_ROWS, room + 1)
                frontier = Frontier(
                    stack, path, output, sites, registers, branches.frame, arena, self.run.stop, self.work_wanted
                )
                advance(frontier)
                if self.work_wanted[0] and registers[STACKED] > 1:
                    share -= self._give_away(frontier, share)
                self._keep(Output.of(frontier))
                stack = self._grown(stack, registers[STACK_WANTED], registers[STACKED])
                arena = self._grown(arena, registers[ARENA_WANTED], _arena_in_use(frontier))
            with self.changed:
                self.busy -= 1
                self.done += share
                self.changed.notify_all()
        return path[: LEVELS_REPORTED + 1, layout.CANDIDATES :]

    def _take(self) -> Branches | None:
        with self.changed:
            while not self.is_crowded and not self.run.stop[0]:
                if self.waiting:
                    self.busy += 1
                    return self.waiting.pop()
                if not self.busy:
                    break
                self.work_wanted[0] = 1
                self.changed.wait(POLL_SECONDS)
        return None

    def _give_away(self, frontier: Frontier, share: float) -> float:
        """Offer the shortest pending patterns, which hold the most work, to all threads. Returns their share."""
        stack, height = frontier.stack, frontier.registers[STACKED]
        length = stack[0, LENGTH]
        siblings = int(np.searchsorted(stack[:height, LENGTH], length, "right"))
        given = min(siblings, height - 1)
        is_shared = length == frontier.registers[layout.SHARED_LENGTH]
        frame = frontier.shared if is_shared else frontier.arena[: stack[0, FRAME_END]].copy()
        pending, path = stack[:given].copy(), frontier.path[:length].copy()
        stack[: height - given] = stack[given:height]
        frontier.registers[STACKED] -= given
        batches = np.array_split(pending, min(given, 4 * self.run.settings.threads))
        share_each = share / (len(batches) + 1)
        with self.changed:
            self.waiting += [Branches(batch, path, frame, share_each) for batch in batches]
            self.work_wanted[0] = 0
            self.changed.notify_all()
        return share_each * len(batches)

    def _keep(self, output: Output) -> None:
        if len(output.nodes) and self.post_filter:
            output = self.post_filter(output)
        nodes, sites = output.nodes, output.sites if self.goal.keeps_sites else None
        if len(nodes):
            with self.changed:
                self.outputs.append(Output(nodes, sites))
                self.patterns += int(np.count_nonzero(nodes[:, NODE_SUPPORT]))
            self._reserve(nodes.nbytes + (sites.steps.nbytes if sites else 0))

    def _grown(self, array: Ints, wanted: int, in_use: int) -> Ints:
        if wanted <= len(array):
            return array
        if wanted > LARGEST_ARENA:
            raise LimitError("the search needs more than 8 GB of working memory on one thread", hint=ADVICE)
        row_bytes = array.itemsize * (array.shape[1] if array.ndim > 1 else 1)
        self._reserve((wanted - len(array)) * row_bytes)
        larger = np.empty((min(max(wanted + wanted // 2, 1 << 14), LARGEST_ARENA), *array.shape[1:]), array.dtype)
        larger[:in_use] = array[:in_use]
        return larger

    def _reserve(self, size: int) -> None:
        with self.changed:
            self.bytes += int(size)
        self.run.reserve(self.bytes, "the search", ADVICE)


def _arena_in_use(frontier: Frontier) -> int:
    height = frontier.registers[STACKED]
    is_own = height and frontier.stack[height - 1, LENGTH] != frontier.registers[layout.SHARED_LENGTH]
    return int(frontier.stack[height - 1, FRAME_END]) if is_own else 0


def _gathered(outputs: list[Output], work: Ints, run: Run) -> Found:
    outputs.sort(key=Output.first_pattern)
    nodes = np.concatenate([np.empty((0, layout.NODE_FIRST_SITE), np.int64), *(each.nodes for each in outputs)])
    sites = [each.sites for each in outputs if each.sites]
    outputs.clear()
    ends = np.flatnonzero(nodes[:, NODE_SUPPORT])
    run.reserve(nodes.nbytes + 4 * int(nodes[ends, NODE_LENGTH].sum()), "the result", ADVICE)
    lengths = np.flatnonzero(work[:, 0]).tolist()
    levels = [Level(length, int(work[length, 0]), 0, int(work[length, 1])) for length in lengths]
    support, other_support = nodes[ends, NODE_SUPPORT], nodes[ends, layout.NODE_OTHER_SUPPORT]
    return Found(patterns_of(nodes), support, other_support, levels, sites=Sites.concatenate(sites) if sites else None)
