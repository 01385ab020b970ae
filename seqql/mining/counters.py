"""How a search that makes its candidates first has them counted: on this machine, or by a cluster's workers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from seqql.kernel import Ints
from seqql.recognizer.problem import Problem
from seqql.runtime import Run

Counter: TypeAlias = Callable[[Ints], Ints]  # gives a number for each row of items, whichever rows come with it
NewCounter: TypeAlias = Callable[[Problem, Run], Counter]  # it must be picklable


@dataclass
class Delegating(Run):
    """A run whose counters are made elsewhere, on copies of the problem."""

    delegate: Callable[[NewCounter], Counter] = field(kw_only=True)


def counter(new_counter: NewCounter, problem: Problem, run: Run) -> Counter:
    return run.delegate(new_counter) if isinstance(run, Delegating) else new_counter(problem, run)
