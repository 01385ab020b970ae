"""The earliest solution of a network, found by moving one cursor for each item forward until all bonds hold."""

from __future__ import annotations

from typing import NamedTuple

from seqql.kernel import Flags, Ints, helper
from seqql.recognizer.network import (
    AHEAD,
    BEHIND,
    BOND_BOUND,
    BOND_CLOCK,
    BOND_HOLES,
    EVENT,
    FIRST_BOND,
    FOUND,
    FOUND_STEP,
    HIGH,
    LIST_END,
    LOW,
    MUST_END,
    MUST_START,
    NEEDED_TERM,
    SHIFT,
)
from seqql.recognizer.problem import ANY_TERM, NO_HOLES, Terms, Timing, fits, permits, reading


class Scene(NamedTuple):
    """What cursors move over."""

    step: Ints  # by posting
    point: Ints
    taken: Flags  # by posting: the points that a counted occurrence holds, or empty
    timing: Timing
    terms: Terms


@helper
def settle(scene: Scene, slots: Ints, bonds: Ints, length: int) -> bool:
    """Raise each LOW to the earliest solution and put that in FOUND. Returns whether there is one within HIGH."""
    slot = 0
    while slot < length:
        posting = slots[slot, LOW]
        if posting == slots[slot, LIST_END] or scene.step[posting] > slots[slot, HIGH]:
            return False
        if not is_available(scene, slots, slot, posting):
            slots[slot, LOW] += 1
            continue
        slots[slot, FOUND], slots[slot, FOUND_STEP] = posting, scene.step[posting]
        resume = slot + 1
        for bond in range(slots[slot, FIRST_BOND], slots[slot + 1, FIRST_BOND]):
            ahead, behind = bonds[bond, AHEAD], bonds[bond, BEHIND]
            culprit = blocked_end(scene, bonds, bond, slots[ahead, FOUND_STEP], slots[behind, FOUND_STEP])
            if culprit >= 0:
                resume = culprit
                slots[culprit, LOW] += 1
                break
            if lags(scene, bonds, bond, slots[ahead, FOUND_STEP], slots[behind, FOUND_STEP]):
                resume = behind
                slots[behind, LOW] = catch_up(scene, slots, bonds, bond, slots[ahead, FOUND_STEP], slots[behind, LOW])
                break
        slot = resume
    return True


@helper
def is_available(scene: Scene, slots: Ints, slot: int, posting: int) -> bool:
    if len(scene.taken) and scene.taken[posting]:
        return False
    if slots[slot, MUST_START] and not permits(scene.timing.may_start, scene.step[posting]):
        return False
    if slots[slot, MUST_END] and not permits(scene.timing.may_end, scene.step[posting]):
        return False
    term = slots[slot, NEEDED_TERM]
    return term == ANY_TERM or fits(scene.terms, term, slots[slot, EVENT], scene.point[posting])


@helper
def blocked_end(scene: Scene, bonds: Ints, bond: int, ahead_step: int, behind_step: int) -> int:
    """The slot of this bond that lies in a hole of its clock, or -1."""
    holes = bonds[bond, BOND_HOLES]
    if holes != NO_HOLES:
        if scene.timing.holes[holes, ahead_step]:
            return bonds[bond, AHEAD]
        if scene.timing.holes[holes, behind_step]:
            return bonds[bond, BEHIND]
    return -1


@helper
def lags(scene: Scene, bonds: Ints, bond: int, ahead_step: int, behind_step: int) -> bool:
    """Whether the bond's BEHIND slot is too far behind."""
    if bonds[bond, SHIFT]:
        behind_step = min(behind_step + 1, ahead_step)
    clocks, clock = scene.timing.clocks, bonds[bond, BOND_CLOCK]
    return reading(clocks, clock, ahead_step) - reading(clocks, clock, behind_step) > bonds[bond, BOND_BOUND]


@helper
def catch_up(scene: Scene, slots: Ints, bonds: Ints, bond: int, ahead_step: int, lagging: int) -> int:
    """The first posting after `lagging` that keeps up, or that is past HIGH. Strides double, then halve."""
    end, high = slots[bonds[bond, BEHIND], LIST_END], slots[bonds[bond, BEHIND], HIGH]
    stride, is_growing = 1, True
    while stride:
        probe = lagging + stride
        if probe < end and scene.step[probe] <= high and lags(scene, bonds, bond, ahead_step, scene.step[probe]):
            lagging = probe
        else:
            is_growing = False
        stride = stride * 2 if is_growing else stride >> 1
    return lagging + 1


@helper
def skip_to(step: Ints, posting: int, end: int, wanted_step: int) -> int:
    """The first posting from this one on that is at or after the wanted step."""
    posting, stride, is_growing = posting - 1, 1, True
    while stride:
        if posting + stride < end and step[posting + stride] < wanted_step:
            posting += stride
        else:
            is_growing = False
        stride = stride * 2 if is_growing else stride >> 1
    return posting + 1


@helper
def extent(slots: Ints, length: int) -> tuple[int, int]:
    """The first and last steps of the occurrence in FOUND."""
    first = last = slots[0, FOUND_STEP]
    for slot in range(1, length):
        first, last = min(first, slots[slot, FOUND_STEP]), max(last, slots[slot, FOUND_STEP])
    return first, last
