"""One leg of EVE-C's pipeline: a stretch of an object takes a batch of patterns on from the stretch before it."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from seqql.cluster.pieces import Piece
from seqql.kernel import Ints
from seqql.mining.bounds import unfinished_of
from seqql.recognizer.handover import LATEST, UNUSED, Progress, go_through
from seqql.recognizer.problem import CLOCK, LATER, STEP_CLOCK
from seqql.recognizer.recognize import Recognizer
from seqql.results.patterns.store import Patterns
from seqql.runtime import Run


class Race(NamedTuple):
    """What all the legs of one batch are told. With `as_prefixes` they count so that no extension counts more."""

    patterns: Patterns
    role: Ints
    among: int
    memory: int
    as_prefixes: bool


class Baton(NamedTuple):
    """The supports so far. `kept` has the points that the batch's partial matches still need, in their own piece."""

    support: Ints
    kept: Piece | None
    progress: Progress


def carry(run: Run, piece: Piece, before: Baton | None = None, *, race: Race) -> Baton:
    start = Baton(np.zeros(len(race.patterns), np.int64), None, Progress.at_start(race.patterns))
    support, kept, progress = before or start
    if race.role[piece.stratum[0]] != race.among:
        return start
    piece = _with_step_clock(replace(piece, problem=unfinished_of(piece.problem)) if race.as_prefixes else piece)
    piece = Piece.joined([kept, piece], as_one_object=True) if kept else piece
    problem, first_new = piece.posed(race.role), kept.cut.high if kept else 0
    outcome = go_through(problem, race.patterns, race.memory, first_new, progress, race.as_prefixes, run)
    added = outcome.support
    if race.memory == LATEST:  # the stretch adds to the kept points just what it would add to all those before it
        added = Recognizer(problem, run, race.among).count(race.patterns)
        added -= Recognizer(kept.posed(race.role), run, race.among).count(race.patterns) if kept else 0
    kept, steps = piece.only(outcome.kept)
    by_item, taken = outcome.progress
    if race.memory == UNUSED:
        by_item, taken[:, 1] = np.searchsorted(steps, by_item), np.searchsorted(steps, taken[:, 1])
    return Baton(support + added, kept, Progress(by_item, taken))


def finish(run: Run, piece: Piece, before: Baton, race: Race) -> Ints:
    return carry(run, piece, before, race=race).support


def _with_step_clock(piece: Piece) -> Piece:
    """Kept points lack the steps between them, so limits in steps need a clock of their own."""
    timing = piece.problem.timing
    rules = timing.rules.copy()
    clock = rules[LATER + 1 :, CLOCK]
    if STEP_CLOCK not in clock:
        return piece
    clock[clock == STEP_CLOCK] = len(timing.clocks)
    clocks = np.vstack([timing.clocks, np.arange(piece.cut.low, piece.cut.high)])
    return replace(piece, problem=replace(piece.problem, timing=timing._replace(rules=rules, clocks=clocks)))
