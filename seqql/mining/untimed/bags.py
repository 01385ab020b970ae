"""Parallel episodes with no limit on time: they are the sequential patterns of each object's events, sorted."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from seqql.data.sequences import Sequences
from seqql.mining.search import Found, Goal
from seqql.mining.untimed import prefixspan
from seqql.recognizer.problem import Problem
from seqql.runtime import Run


def search(problem: Problem, goal: Goal, run: Run) -> Found:
    keys = problem.step_object[problem.point_step].astype(np.int64) << 32 | problem.sequences.event
    keys = np.sort(keys if problem.usable is None else keys[problem.usable])
    in_order_of_event = Sequences(
        object_start=np.searchsorted(keys >> 32, np.arange(len(problem.role) + 1)).astype(np.int32),
        step_start=np.arange(len(keys) + 1, dtype=np.int32),
        step_time=np.zeros(len(keys), np.int64),
        event=(keys & 0xFFFFFFFF).astype(np.int32),
    )
    bags = replace(problem, sequences=in_order_of_event, usable=None, of_sequences={}, of_query={})
    return prefixspan.search(bags, goal, run)
