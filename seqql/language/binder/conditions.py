"""Conditions that compare columns: `HAVING`, and what `WHERE` shares with it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from fractions import Fraction

from seqql.errors import QueryError
from seqql.language.binder.comparisons import (
    bounds,
    is_negated,
    operand_of,
)
from seqql.language.binder.values import Quantity, Syntax, Values, chosen
from seqql.language.columns import SHARE_OF, result_columns, text_columns
from seqql.language.conditions import (
    And,
    Compare,
    Condition,
    Not,
    Operator,
    Or,
)
from seqql.language.printer import printed
from seqql.language.query import Query, Target
from seqql.language.shapes import AllNodes
from seqql.language.sources import Name
from seqql.language.timing import MEASURES

COMPARISON_RULES = ("comparison", "mirrored", "between", "one_of")
_RATIOS = ("frequency", "other_frequency", "confidence", "coverage", "lift", "growth", "p_value")


class ConditionBinder(ABC):
    """AND, OR and NOT over tests. A clause says what its tests may be."""

    def __init__(self, values: Values) -> None:
        self.values = values

    @abstractmethod
    def test(self, tree: Syntax) -> Condition: ...

    def condition(self, tree: Syntax) -> Condition:
        match tree.data:
            case "conjunction":
                return all_of(list(map(self.condition, tree.children)))
            case "disjunction":
                return Or(tuple(map(self.condition, tree.children)))
            case "negation":
                return Not(self.condition(tree.children[0]))
            case "grouped":
                return self.condition(tree.children[0])
        return self.test(tree)

    def compared(self, column: str, tree: Syntax) -> Condition:
        place = self.values.place(tree)
        parts = [Compare(*self.comparison(column, operator, value), place) for operator, value in bounds(tree)]
        whole = Or(tuple(parts)) if tree.data == "one_of" else all_of([*parts])
        return Not(whole) if is_negated(tree) else whole

    def comparison(self, column: str, operator: Operator, syntax: Syntax) -> tuple[str, Operator, Fraction | str]:
        return column, operator, plain_number(column, self.values.quantity(syntax))

    def column_name(self, tree: Syntax) -> Name | None:
        """The name that a comparison tests, if it tests a plain name."""
        if tree.data in COMPARISON_RULES and operand_of(tree).data == "column":
            return self.values.name(operand_of(tree).children[0])
        return None


class LengthBinder(ConditionBinder):
    """The WHERE of MINE DEPENDENCIES."""

    def test(self, tree: Syntax) -> Condition:
        name = self.column_name(tree)
        if name is None or name.text.lower() != "length":
            raise self.values.error("MINE DEPENDENCIES takes only conditions on length", tree)
        return self.compared("length", tree)


class HavingBinder(ConditionBinder):
    def __init__(self, values: Values, query: Query) -> None:
        super().__init__(values)
        self._column = ColumnResolver(query)
        self._text_columns = frozenset(text_columns(query))

    def test(self, tree: Syntax) -> Condition:
        name = self.column_name(tree)
        if name is None or (name.text.lower() in (*MEASURES, "length") and name not in self._column):
            raise self.values.error("HAVING compares only result columns, size and width", tree, "move this to WHERE")
        return self.compared(self._column.resolve(name), tree)

    def comparison(self, column: str, operator: Operator, syntax: Syntax) -> tuple[str, Operator, Fraction | str]:
        if column in self._text_columns:
            return column, operator, self._text(column, operator, syntax)
        quantity = self.values.quantity(syntax)
        if quantity.unit == ("%",) and column in (*SHARE_OF, *_RATIOS):
            return SHARE_OF.get(column, column), operator, quantity.amount / 100
        if column in SHARE_OF and 0 < quantity.amount < 1:
            hint = f"for a share, write {printed(quantity.amount * 100)}%"
            raise self.values.error(f"{column} is a count, and {printed(quantity.amount)} is not", syntax, hint)
        return column, operator, plain_number(column, quantity)

    def _text(self, column: str, operator: Operator, syntax: Syntax) -> str:
        minus, token, unit = syntax.children
        if unit or (token.type == "NUMBER" and operator not in ("=", "!=")):
            raise self.values.error(f"{column} is text", syntax, "compare it with text in single quotes")
        return "-" * bool(minus) + self.values.text(token)


class ColumnResolver:
    """The columns that HAVING and ORDER BY may name."""

    def __init__(self, query: Query) -> None:
        has_sizes = query.target is not Target.MATCHES and has_elements(query)
        columns = (*result_columns(query), *(("size", "width") if has_sizes else ()))
        self._columns = {column.casefold(): column for column in columns}
        if "lift" in self._columns:
            self._columns.setdefault("significance", "lift")

    def __contains__(self, name: Name) -> bool:
        return name.text.casefold() in self._columns

    def resolve(self, name: Name) -> str:
        return self._columns.get(name.text.casefold()) or chosen(name, self._columns.values(), "column")


def plain_number(subject: str, quantity: Quantity) -> Fraction:
    if quantity.unit:
        raise QueryError(f"{subject} compares with a plain number, without {quantity.unit[-1]}", quantity.place)
    return quantity.amount


def has_elements(query: Query) -> bool:
    return query.episodes != "parallel" and not isinstance(query.shape, AllNodes)


def all_of(parts: list[Condition]) -> Condition:
    flat = [each for part in parts for each in (part.parts if isinstance(part, And) else (part,))]
    return flat[0] if len(flat) == 1 else And(tuple(flat))
