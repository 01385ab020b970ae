"""For `EXPLAIN`: where a job loads and counts, and what stays on the client."""

from __future__ import annotations

from seqql.cluster.cutting import between_objects
from seqql.cluster.holdings import Holding
from seqql.cluster.schemes import Choice, Scheme
from seqql.cluster.spread import Spread
from seqql.planner.compiler import Compiled
from seqql.recognizer.handover import LATEST, UNUSED, WAITING

STATES = {
    LATEST: "the points of the latest partial matches",
    WAITING: "the number of partial matches that wait at each event",
    UNUSED: "the unused points that partial matches can still take",
}
LAST_STAGES = "WHERE on patterns, HAVING, CLOSED, MAXIMAL and the order: on the client, since they need no data"


def load_line(spread: Spread | None, why_client_reads: str) -> str:
    if not spread:
        return f"load: on the client, since {why_client_reads}"
    blocks, parts, key = spread.block_count, len(spread.parts), "time" if spread.by_time else "object"
    return f"load: on the workers, which read {blocks} blocks and shuffle them by {key} into {parts} parts"


def count_line(choice: Choice, holding: Holding, compiled: Compiled) -> str:
    if not choice.cutter:
        return "count: every worker has all the data, and takes some of the candidates"
    cuts = [cut for part in holding.cuts(compiled, choice.cutter) for cut in part]
    if choice.cutter is between_objects:
        return f"count: {len(cuts)} pieces of whole objects; their counts add up"
    if choice.memory is not None:
        return f"count: {len(cuts)} pieces cut by time, in a pipeline; each hands on {STATES[choice.memory]}"
    pieces = f"count: {len(cuts)} pieces cut by time, with {sum(cut.overlap for cut in cuts):,} steps of overlap"
    if choice.scheme is Scheme.C:
        return f"{pieces}, in a pipeline; each hands on the points that it has used"
    return f"{pieces}; each counts what starts in it"
