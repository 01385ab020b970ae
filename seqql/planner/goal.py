"""What `WHERE`, `HAVING` and `LIMIT` let a search assume."""

from __future__ import annotations

from fractions import Fraction

from seqql.language.conditions import And, Compare, Condition, Contains, Not, Or
from seqql.language.query import Query, SortKey
from seqql.language.shapes import ANY_ELEMENT, Element, Repeat, Term
from seqql.mining.search import CLOSED, EVERY, MAXIMAL, UNBOUNDED, Goal
from seqql.planner.syntax import conjuncts
from seqql.planner.timing import whole_bound

NEGATED = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<="}
GROWING = ("length", "size", "width")
BY_SUPPORT = (SortKey("support", descending=True), SortKey("frequency", descending=True))


def goal_of(query: Query, basis: int) -> Goal:
    """`basis` is the least basis of any pattern's frequency, or 0 if there is none."""
    conditions = And((query.where, query.having))
    (min_length, max_length), (min_size, max_size), (min_width, max_width) = (
        _range(conditions, {column: 1}) for column in GROWING
    )
    repeat = free_repeat(query)
    if repeat:
        min_size, max_size = (
            max(min_size, repeat.least),
            min(max_size, UNBOUNDED if repeat.most is None else repeat.most),
        )
    if query.episodes == "serial" or (repeat and repeat.body != ANY_ELEMENT):
        max_width = min(max_width, 1)
    min_support = _range(conditions, {"support": 1, "frequency": basis})[0]
    condense = {"closed": CLOSED, "maximal": MAXIMAL, None: EVERY}[query.condense]
    passes_upward = max_size == UNBOUNDED and all(map(_survives_growth, conjuncts(conditions)))
    return Goal(
        min_support=min_support,
        min_length=min_length,
        max_length=max_length if max_width > 1 else min(max_length, max_size),
        min_size=min_size,
        max_size=max_size,
        min_width=min_width,
        max_width=max_width,
        condense=condense if passes_upward else EVERY,
    )


def free_repeat(query: Query) -> Repeat | None:
    """The shape, if it only repeats `.` or one term. Bounds on size and width and a choice of points then say it."""
    repeat = Repeat(query.shape, 1, 1) if isinstance(query.shape, Element) else query.shape
    if isinstance(repeat, Repeat) and (repeat.body == ANY_ELEMENT or repeated_term(repeat)):
        return repeat
    return None


def repeated_term(repeat: Repeat) -> Term | None:
    match repeat.body:
        case Element((term,), is_open=False, spread=()):
            return term
    return None


def is_top_k(query: Query, basis_varies: bool) -> bool:
    """Whether the first rows are those of most support, whatever the threshold that they are sought with."""
    by_support = not query.order or query.order[0] in (BY_SUPPORT[:1] if basis_varies else BY_SUPPORT)
    return query.limit is not None and by_support and query.condense != "maximal"


def shorter_ties_first(query: Query) -> bool:
    return not query.condense and query.order[1:2] in ((), (SortKey("length"),))


def _range(condition: Condition, scales: dict[str, int], negated: bool = False) -> tuple[int, int]:
    """Bounds on a whole number from 1 up, which is each of these columns times its scale."""
    match condition:
        case Compare(column, operator, Fraction() as value) if scales.get(column):
            sense, scaled = NEGATED[operator] if negated else operator, value * scales[column]
            low = whole_bound(">" if sense == ">" else ">=", scaled) if sense in (">", ">=", "=") else 1
            high = whole_bound("<" if sense == "<" else "<=", scaled) if sense in ("<", "<=", "=") else UNBOUNDED
            return max(low, 1), max(high, 0)
        case Not(part):
            return _range(part, scales, not negated)
        case And(parts) | Or(parts) if parts:
            lows, highs = zip(*(_range(part, scales, negated) for part in parts), strict=True)
            return (max(lows), min(highs)) if isinstance(condition, And) != negated else (min(lows), max(highs))
    return 1, UNBOUNDED


def _survives_growth(conjunct: Condition) -> bool:
    """Whether a frequent pattern passes when one inside it does. A search keeps to a bound on width by itself."""
    if isinstance(conjunct, Compare):
        is_floor = conjunct.operator in (">", ">=")
        if conjunct.column in ("support", "frequency"):
            return is_floor
        if conjunct.column == "width" and conjunct.operator in ("<", "<="):
            return True
    return _grows(conjunct)


def _grows(condition: Condition) -> bool:
    match condition:
        case Compare(column, operator):
            return column in GROWING and operator in (">", ">=")
        case And(parts) | Or(parts):
            return all(map(_grows, parts))
    return isinstance(condition, Contains)
