"""For `EXPLAIN`: where each stage of a job runs, and why any stays on the client."""

from __future__ import annotations

from seqql.cluster.cutting import between_objects
from seqql.cluster.pieces import Cut
from seqql.cluster.schemes import Choice, Scheme
from seqql.cluster.searches import SUBTREE_TASKS_PER_THREAD
from seqql.cluster.spread import Spread
from seqql.planner.strategies import Plan
from seqql.recognizer.handover import LATEST, UNUSED, WAITING

STATES = {
    LATEST: "the points of the latest partial matches",
    WAITING: "the number of partial matches that wait at each event",
    UNUSED: "the unused points that partial matches can still take",
}
COUNT_DISTRIBUTION = "the client lengthens the prefixes that the workers find frequent, in a round for each length"
LAST_STAGES = "WHERE on patterns, HAVING, CLOSED, MAXIMAL and the order: on the client, since they need no data"


def load_line(spread: Spread | None, why_client_reads: str) -> str:
    if not spread:
        return f"load: on the client, since {why_client_reads}"
    blocks, parts = spread.block_count, len(spread.parts)
    return f"load: on the workers, which read {blocks} blocks and shuffle them by object into {parts} parts"


def search_line(choice: Choice, plan: Plan, has_few_spellings: bool, is_listing: bool, may_copy: bool) -> str:
    """`may_copy` says that a search of pieces whose shares are too low can move to EVECAN."""
    if has_few_spellings:
        return "search: none is needed, since the shape gives the candidates"
    if choice.scheme is Scheme.C and not is_listing:
        return f"search: {plan.strategy} needs whole objects, so {COUNT_DISTRIBUTION}"
    shared = "the workers share out the prefix subtrees"
    if plan.strategy not in SUBTREE_TASKS_PER_THREAD:
        shared = (
            f"the workers share out {plan.strategy}'s counting; the client makes the candidates, from all the counts"
        )
    if choice.scheme is Scheme.CAN:
        return f"search: {shared}"
    otherwise = f"every worker gets all the data, and {shared}" if may_copy else COUNT_DISTRIBUTION
    return f"search: each piece proposes the patterns with its share of the support\nif too many: {otherwise}"


def count_line(choice: Choice, cuts: list[Cut]) -> str:
    if choice.scheme is Scheme.CAN:
        return "count: every worker has all the data, and takes some of the candidates"
    if choice.cutter is between_objects:
        return f"count: {len(cuts)} pieces of whole objects; their counts add up"
    if choice.memory is not None:
        return f"count: {len(cuts)} pieces cut by time, in a pipeline; each hands on {STATES[choice.memory]}"
    pieces = f"count: {len(cuts)} pieces cut by time, with {sum(cut.overlap for cut in cuts):,} steps of overlap"
    if choice.scheme is Scheme.C:
        return f"{pieces}, in a pipeline; each hands on the points that it has used"
    return f"{pieces}; each counts what starts in it"
