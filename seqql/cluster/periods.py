"""One sequence with no objects to shuffle by is dealt out by time, so that each part holds a period of it."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from seqql.cluster.blocks import Block, Undealt, opened, rows_of
from seqql.data.dates import read_dates
from seqql.data.numbers import is_numeric, with_point
from seqql.data.sql import identifier
from seqql.data.tables import Table
from seqql.language.query import Query, Target
from seqql.language.shapes import Edge
from seqql.language.sources import Roles, Source
from seqql.language.timing import Duration, Scale
from seqql.planner.syntax import object_columns, parts_of
from seqql.runtime import Run

SAMPLES_PER_BLOCK = 64


def obstacle_to_periods(query: Query) -> str | None:
    """Why a period cannot be compiled alone and then joined to its neighbours."""
    obstacles = {
        "MATCH names its steps in the whole": query.target is Target.MATCHES,
        "its sessions or classes depend on all its rows": query.source.roles.session_gap or object_columns(query),
        "NO looks beyond a period": query.absences or any(edge.absent for edge in parts_of(query.shape, Edge)),
        "tests on rows do not reach across periods": query.aggregates or query.node_conditions,
        "a granularity's holes differ by period": has_granularities(query),
        "a period cannot judge a lower bound on span": any(
            each.measure == "span" and not each.is_upper for each in query.limits
        ),
    }
    return next((obstacle for obstacle, holds in obstacles.items() if holds), None)


def has_granularities(query: Query) -> bool:
    """Only the data tells whether they have holes, so an outline and each part may compile them differently."""
    return any(duration.scale is Scale.NAMED for duration in parts_of(query, Duration))


def rough_time(table: Table, roles: Roles) -> str:
    """SQL for a number that rises with a row's time. The client checks that the periods came out in order."""
    if not roles.time:
        raise Undealt("it is one long sequence, whose times are the places of its rows")
    column = table.column(roles.time)
    if is_numeric(table.types[column]):
        return f"{identifier(column)}::DOUBLE"
    if table.types[column].startswith(("DATE", "TIMESTAMP")):
        return f"epoch({identifier(column)})"
    number = f"try_cast({with_point(table, table.text(column))} AS DOUBLE)"
    if not roles.time_format and table.first(number, f"{number} IS NOT NULL"):
        return number
    return f"epoch({read_dates(table, column, roles.time_format, None).wall})"


def sample_times(run: Run, block: Block, source: Source, used: Collection[str]) -> list[float]:
    """Rough times that divide the block evenly."""
    with opened(run, block, source, used) as (table, roles):
        rows = rows_of(table, block, f"{rough_time(table, roles)} AS rough")
        shares = [(sample + 0.5) / SAMPLES_PER_BLOCK for sample in range(SAMPLES_PER_BLOCK)]
        [(times,)] = table.engine.rows(f"SELECT quantile_disc(rough, {shares}) FROM {rows} WHERE isfinite(rough)")
        return times or []


def period_of(time: str, borders: Sequence[float], first: int = 0) -> str:
    """SQL for the number of borders that the time has reached, by bisection. An empty time is in the first period."""
    if not borders:
        return str(first)
    middle = len(borders) // 2
    earlier, later = (
        period_of(time, borders[:middle], first),
        period_of(time, borders[middle + 1 :], first + middle + 1),
    )
    return f"CASE WHEN {time} >= {borders[middle]!r}::DOUBLE THEN {later} ELSE {earlier} END"
