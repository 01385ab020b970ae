"""The state of one depth-first walk over patterns, and the steps that all depth-first kernels share.

A kernel pops a pending pattern, records it, and pushes its extensions. What they need to go on (their frame) lies in
an arena that grows and shrinks with the stack. The kernel allocates nothing: it returns, and is called again.
"""

from __future__ import annotations

from typing import NamedTuple

from seqql.kernel import Ints, helper
from seqql.mining.search import Goal
from seqql.results.patterns.containment import Hierarchy, related
from seqql.results.patterns.store import KIND_BITS, KIND_MASK, SAME

# A pending pattern: its last item, a bound on its support, its part of its frame, where that frame ends, and
# three numbers that are the kernel's own.
LENGTH, ITEM, SUPPORT, BEGIN, END, FRAME_END, OWN_1, OWN_2, OWN_3 = range(9)
PENDING_COLUMNS = 9
# The path has a row for each prefix of the current pattern, and counts the work at each length.
LAST_ITEM, SIZE, LAST_WIDTH, WIDTH, SHAPE_STATE, CANDIDATES, FREQUENT = range(7)
PATH_COLUMNS = 7
# The output is a trie in preorder. A prefix that is there only to lead to others has support 0.
NODE_LENGTH, NODE_ITEM, NODE_SUPPORT, NODE_OTHER_SUPPORT, NODE_FIRST_SITE = range(5)
NODE_COLUMNS = 5
# The registers: rows in use, the length of the patterns whose frame is `shared`, how much of the path the output
# holds, a number that the kernel has not used as a stamp, and the room that it lacks.
STACKED, RECORDED, SHARED_LENGTH, PATH_RECORDED, STAMP, ARENA_WANTED, STACK_WANTED = range(7)
LANES, FIRST_LANE, SECOND_LANE = range(7, 10)  # these hold the goal's
PAUSE_AT, SITES = 10, 11  # the rows of output to pause at, and the sites in use
REGISTERS = 12
SITES_PER_CALL = 1 << 18


class Frontier(NamedTuple):
    stack: Ints
    path: Ints
    output: Ints
    sites: Ints  # where the recognizer is to look for the recorded patterns; empty if it is not to
    registers: Ints
    shared: Ints  # a frame that other threads read too
    arena: Ints
    stop: Ints
    work_wanted: Ints  # set while another thread is idle


@helper
def may_go_on(frontier: Frontier, popped: int) -> bool:
    """Whether to take the top pattern. It is always taken at once after a call, so that each call makes progress."""
    height = frontier.registers[STACKED]
    if height == 0 or frontier.stop[0] or (popped and height > 1 and frontier.work_wanted[0]):
        return False
    return frontier.registers[RECORDED] < frontier.registers[PAUSE_AT] and frontier.registers[SITES] < SITES_PER_CALL


@helper
def enter(frontier: Frontier, length: int, item: int) -> None:
    """Make the path end in this item."""
    path = frontier.path
    if length:
        joins = item & KIND_MASK == SAME
        path[length, LAST_ITEM] = item
        path[length, SIZE] = path[length - 1, SIZE] + (not joins)
        path[length, LAST_WIDTH] = path[length - 1, LAST_WIDTH] * joins + 1
        path[length, WIDTH] = max(path[length - 1, WIDTH], path[length, LAST_WIDTH])
        frontier.registers[PATH_RECORDED] = min(frontier.registers[PATH_RECORDED], length - 1)


needed_support = helper(Goal.needed_support)


@helper
def may_extend(path: Ints, goal: Goal, hierarchy: Hierarchy, length: int, item: int) -> bool:
    """Whether the goal and the taxonomy let this item follow the path."""
    if item & KIND_MASK != SAME:
        return path[length, SIZE] < goal.max_size
    allowed = path[length, LAST_WIDTH] < goal.max_width
    for earlier in range(length - path[length, LAST_WIDTH] + 1, length + 1):
        allowed = allowed and not related(hierarchy, path[earlier, LAST_ITEM] >> KIND_BITS, item >> KIND_BITS)
    return allowed


@helper
def has_room(frontier: Frontier, arena_end: int, extensions: int) -> bool:
    """If not, the kernel must leave the top pattern on the stack and return."""
    registers = frontier.registers
    registers[ARENA_WANTED] = arena_end
    registers[STACK_WANTED] = registers[STACKED] + extensions
    return arena_end <= len(frontier.arena) and registers[STACK_WANTED] <= len(frontier.stack)


@helper
def record(frontier: Frontier, goal: Goal, length: int, support: int, other_support: int) -> bool:
    """Add the path's pattern to the output, if the goal wants it. Returns whether its sites must be added next."""
    path, output, registers = frontier.path, frontier.output, frontier.registers
    if length < goal.min_length or support < needed_support(goal, length):
        return False
    if path[length, SIZE] < goal.min_size or path[length, WIDTH] < goal.min_width:
        return False
    node = registers[RECORDED] - 1
    for prefix in range(registers[PATH_RECORDED] + 1, length + 1):
        node += 1
        output[node, NODE_LENGTH] = prefix
        output[node, NODE_ITEM] = path[prefix, LAST_ITEM]
        output[node, NODE_SUPPORT] = 0
    output[node, NODE_SUPPORT] = support
    output[node, NODE_OTHER_SUPPORT] = other_support
    output[node, NODE_FIRST_SITE] = registers[SITES]
    registers[RECORDED] = node + 1
    registers[PATH_RECORDED] = length
    return len(frontier.sites) > 0


@helper
def add_site(frontier: Frontier, first: int, last: int) -> None:
    """Say that occurrences of the pattern just recorded may lie in these steps. `first` must never fall."""
    sites, registers = frontier.sites, frontier.registers
    site = registers[SITES]
    if site > frontier.output[registers[RECORDED] - 1, NODE_FIRST_SITE] and first <= sites[site - 1, 1]:
        sites[site - 1, 1] = max(last, sites[site - 1, 1])
    else:
        sites[site, 0], sites[site, 1] = first, last
        registers[SITES] = site + 1


@helper
def push(frontier: Frontier, length: int, item: int, support: int, begin: int, end: int, frame_end: int) -> int:
    """Push extensions from the greatest item down, so that patterns come out in order. Returns the new row."""
    stack, row = frontier.stack, frontier.registers[STACKED]
    stack[row, LENGTH], stack[row, ITEM], stack[row, SUPPORT] = length, item, support
    stack[row, BEGIN], stack[row, END], stack[row, FRAME_END] = begin, end, frame_end
    registers = frontier.registers
    registers[STACKED] += length > 2 or (item >> KIND_BITS) % registers[LANES] == registers[LANES + length]
    return row


@helper
def sort_numbers(numbers: Ints, count: int) -> None:
    """Shell sort: it needs no memory and compiles in a moment."""
    stride = count
    while stride > 1:
        stride = max(1, stride * 5 // 11) | 1
        for unsorted in range(stride, count):
            number, at = numbers[unsorted], unsorted
            while at >= stride and numbers[at - stride] > number:
                numbers[at] = numbers[at - stride]
                at -= stride
            numbers[at] = number
