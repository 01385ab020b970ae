"""Comparisons in any of their spellings, and the timing limits that they state."""

from __future__ import annotations

from dataclasses import replace
from typing import Literal, TypeAlias, cast

from seqql.language.binder.values import Syntax, Values, as_duration, keywords
from seqql.language.conditions import Operator
from seqql.language.timing import Limit, Measure

Inequality: TypeAlias = Literal["<", "<=", ">=", ">"]

_MIRRORED = str.maketrans("<>", "><")


def operand_of(comparison: Syntax) -> Syntax:
    return comparison.children[-1 if comparison.data == "mirrored" else 0]


def is_negated(comparison: Syntax) -> bool:
    """NOT BETWEEN and NOT IN."""
    return comparison.data in ("between", "one_of") and comparison.children[1] is not None


def bounds(comparison: Syntax) -> list[tuple[Operator, Syntax]]:
    """Each operator and quantity, as if the operand were on the left."""
    if comparison.data == "between":
        return [(">=", comparison.children[2]), ("<=", comparison.children[3])]
    if comparison.data == "one_of":
        return [("=", quantity) for quantity in comparison.children[2:]]
    left, sign, right = comparison.children
    operator = keywords(sign).replace("<>", "!=")
    if comparison.data == "mirrored":
        return [(cast(Operator, operator.translate(_MIRRORED)), left)]
    return [(cast(Operator, operator), right)]


def inequalities(values: Values, comparison: Syntax) -> list[tuple[Inequality, Syntax]]:
    """The bounds of a limit, with `=` as two of them."""
    found: list[tuple[Inequality, Syntax]] = []
    for operator, quantity in bounds(comparison):
        if operator == "!=" or comparison.data == "one_of" or is_negated(comparison):
            raise values.error("a limit takes only <, <=, =, >=, > or BETWEEN", comparison)
        found += [(">=", quantity), ("<=", quantity)] if operator == "=" else [(operator, quantity)]
    return found


def timing_limits(values: Values, measure: Measure, comparison: Syntax) -> list[Limit]:
    stated = [(operator, values.quantity(quantity)) for operator, quantity in inequalities(values, comparison)]
    last_unit = stated[-1][1].unit
    limits = [
        Limit(measure, operator, as_duration(replace(quantity, unit=quantity.unit or last_unit)))
        for operator, quantity in stated
    ]
    return upper_bounds(values, limits, "spread", comparison) if measure == "spread" else limits


def upper_bounds(values: Values, limits: list[Limit], subject: str, comparison: Syntax) -> list[Limit]:
    """For a measure that takes no lower bound, but for the 0 that `= 0` and `BETWEEN 0 AND` state."""
    upper = [limit for limit in limits if limit.is_upper]
    if not upper or any(limit.duration.amount for limit in limits if not limit.is_upper):
        raise values.error(f"{subject} takes only an upper bound", comparison, "write <= or <")
    return upper
