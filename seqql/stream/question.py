"""What a query may ask of a stream, and which of its windows answer."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction

from seqql.data.timeline import MICROSECONDS
from seqql.errors import QueryError
from seqql.language.columns import SHARE_OF
from seqql.language.conditions import And, Compare, Condition, Contains, Not, Or
from seqql.language.printer import printed
from seqql.language.query import Batches, LastBatches, Method, Period, Query, Target
from seqql.language.shapes import ANY_PATTERN, AllNodes
from seqql.language.timing import Duration, Limit, Scale
from seqql.mining.search import UNBOUNDED, Goal
from seqql.planner.goal import NEGATED, goal_of
from seqql.planner.syntax import conjuncts, parts_of
from seqql.planner.timing import whole_bound
from seqql.runtime import Run
from seqql.stream.stream import Stream
from seqql.stream.times import moment
from seqql.stream.windows import Window

UPPER_BOUND_OF = {"support": "support_max", "frequency": SHARE_OF["support_max"]}


@dataclass(frozen=True)
class Question:
    """`query` is the stream's own, with the asker's conditions and order. Its HAVING passes all that may be true."""

    stream: Stream
    query: Query
    windows: list[Window]
    objects: int
    goal: Goal

    @property
    def min_support(self) -> int:
        return self.goal.min_support


def question_of(asked: Query, stream: Stream, run: Run) -> Question:
    query = standing_query(asked, stream)
    longest, longest_asked = (goal_of(each, 0).max_length for each in (stream.definition.query, asked))
    if longest < longest_asked < UNBOUNDED:
        run.warn(f"{stream.name} keeps only the patterns of length {longest} or less")
    windows = _covering(asked, stream, run)
    objects = sum(window.objects for window in windows)
    _require_threshold(query, stream, objects)
    goal = goal_of(replace(query, having=asked.having), objects)
    min_support = max(goal.min_support, math.ceil(_threshold(query.having, objects) * objects))
    return Question(stream, query, windows, objects, goal._replace(min_support=min_support))


def standing_query(asked: Query, stream: Stream) -> Query:
    """Makes every check that does not depend on the batches."""
    own = stream.definition.query
    _refuse_other_kinds(asked, stream)
    _refuse_other_occurrences(asked, own, stream)
    if isinstance(own.shape, AllNodes) and _asks_of_elements(asked):
        raise QueryError(f"the patterns of {stream.name} are graphs, which have no elements in order", asked.place)
    query = replace(
        own,
        episodes=asked.episodes,
        condense=asked.condense,
        where=And(tuple(conjuncts(own.where, asked.where))),
        having=_possibly(asked.having),
        order=asked.order,
        limit=asked.limit,
        strategy=asked.strategy,
        place=asked.place,
    )
    _require_threshold(query, stream, 0)
    return query


def _refuse_other_kinds(asked: Query, stream: Stream) -> None:
    refused = {
        "CLOSED patterns, as its supports are not exact": asked.condense == "closed",
        "RULES, as its supports are not exact": asked.target in (Target.RULES, Target.EPISODE_RULES),
        "occurrences, as it keeps only counts": asked.target is Target.MATCHES,
        "PARALLEL EPISODES": asked.episodes == "parallel",
        f"counts by {asked.method.value}, as it counts by OBJECTS": asked.method is not Method.OBJECTS,
        "classes, profiles or dimensions, as it keeps no columns": asked.group_by or asked.profile or asked.dimensions,
    }
    for what, is_asked in refused.items():
        if is_asked:
            hint = f"write MINE [MAXIMAL] PATTERNS FROM {stream.name}, or mine the rows themselves"
            raise QueryError(f"a stream cannot give {what}", asked.place, hint)


def _refuse_other_occurrences(asked: Query, own: Query, stream: Stream) -> None:
    """The stream's own shape and limits may be written again."""
    own_limits = set(map(_in_one_unit, own.limits))
    others = [
        *(printed(limit) for limit in asked.limits if _in_one_unit(limit) not in own_limits),
        *(printed(absence) for absence in asked.absences if absence not in own.absences),
        *(printed(aggregate) for aggregate in asked.aggregates if aggregate not in own.aggregates),
        *(condition.sql for condition in asked.node_conditions if condition not in own.node_conditions),
        *(f"${name}" for name, value in asked.parameters if (name, value) not in own.parameters),
    ]
    if asked.shape not in (ANY_PATTERN, own.shape):
        others.append(f"MATCHING {printed(asked.shape)}")
    if asked.taxonomy and (not own.taxonomy or asked.taxonomy.text.casefold() != own.taxonomy.text.casefold()):
        others.append(f"WITH TAXONOMY {asked.taxonomy.text}")
    if others:
        reason = f"{stream.name} was counted under its own shape and timing limits, and not under {others[0]}"
        hint = "a query may add conditions on length, size, width and CONTAINS; anything else goes in CREATE STREAM"
        raise QueryError(reason, asked.place, hint)


def _asks_of_elements(asked: Query) -> bool:
    columns = {part.column for part in parts_of((asked.where, asked.having), Compare)}
    columns |= {key.column for key in asked.order}
    several_events = any(sum(map(len, part.elements)) > 1 for part in parts_of(asked.where, Contains))
    return bool(asked.episodes or several_events or columns & {"size", "width"})


def _in_one_unit(limit: Limit) -> Limit:
    duration = limit.duration
    if duration.scale is not Scale.ELAPSED:
        return limit
    return replace(limit, duration=Duration(duration.amount * MICROSECONDS[duration.unit], Scale.ELAPSED))


def _possibly(condition: Condition, negated: bool = False) -> Condition:
    """Whether some support from `support` to `support_max` passes. The answer has no NOT."""
    match condition:
        case Not(part):
            return _possibly(part, not negated)
        case And(parts) | Or(parts):
            joint = And if isinstance(condition, And) != negated else Or
            return joint(tuple(_possibly(part, negated) for part in parts))
    assert isinstance(condition, Compare)
    least = replace(condition, operator=NEGATED[condition.operator]) if negated else condition  # type: ignore[arg-type]
    if least.column not in UPPER_BOUND_OF or least.operator in ("<", "<="):
        return least
    most = replace(least, column=UPPER_BOUND_OF[least.column])
    if least.operator == "=":
        return And((replace(least, operator="<="), replace(most, operator=">=")))
    return Or((least, most)) if least.operator == "!=" else most


def _threshold(condition: Condition, objects: int) -> Fraction:
    """The least share of the objects that `support_max` must reach. Any count is enough of no objects."""
    match condition:
        case And(parts) | Or(parts) if parts:
            return (max if isinstance(condition, And) else min)(_threshold(part, objects) for part in parts)
        case Compare("support_max", ">" | ">=" | "=" as operator, Fraction() as value):
            return Fraction(whole_bound(">" if operator == ">" else ">=", value), max(objects, 1))
        case Compare("frequency_max", ">" | ">=" | "=", Fraction() as value):
            return value
    return Fraction(0)


def _require_threshold(query: Query, stream: Stream, objects: int) -> None:
    threshold, error = _threshold(query.having, objects), stream.definition.error
    if threshold > error:
        return
    percent = f"{printed(error * 100)}%"
    if threshold <= 0:
        reason = f"a query of {stream.name} needs a threshold on support, above its ERROR of {percent}"
    else:
        count = f", which is {printed(error * objects)} of these {objects:,} objects" if objects else ""
        reason = f"the threshold must be above the ERROR of {stream.name}, {percent}{count}"
    example = printed(min(10 * error, (1 + error) / 2) * 100)
    hint = f"rarer patterns may have been dropped; write, say, HAVING support >= {example}%"
    raise QueryError(reason, query.place, hint)


def _covering(asked: Query, stream: Stream, run: Run) -> list[Window]:
    """The fewest windows in a row that hold all that was asked for."""
    windows = stream.windows
    match asked.batches or Batches():
        case Batches(first, last):
            held = [window.last_batch >= first and window.first_batch <= (last or UNBOUNDED) for window in windows]
        case LastBatches(count):
            held = [window.last_batch > stream.batches - count for window in windows]
        case Period(start, end) if not stream.timeline.is_empty:
            ends = [moment(time, stream.timeline, asked.place) for time in (start, end)]
            if ends[0] > ends[1]:
                raise QueryError("BETWEEN takes the earlier time first", asked.place)
            held = [window.times is not None and window.times.meets(*ends) for window in windows]
        case _:
            held = []
    indexes = [index for index, is_held in enumerate(held) if is_held]
    if windows and not indexes:
        run.warn(f"none of the {stream.batches:,} batches of {stream.name} is in that range")
    return windows[indexes[0] : indexes[-1] + 1] if indexes else []
