"""Which clauses each statement takes, and in what order."""

from __future__ import annotations

from seqql.language.binder.values import Syntax, Values

_OCCURRENCES = ("define", "where", "count_by")
_ROWS = ("order_by", "limit", "using")

CLAUSES = {
    "MINE": (
        *("batches", "period", "with_taxonomy", "dimensions", "profile", "matching"),
        *(*_OCCURRENCES, "group_by", "having", *_ROWS),
    ),
    "MATCH": ("with_taxonomy", "dimensions", *_OCCURRENCES, *_ROWS),
    "MINE DEPENDENCIES": ("over", "lag", "block", "where", "limit"),
    "CREATE STREAM": ("with_taxonomy", "matching", "define", "where"),
}


def clauses_by_kind(values: Values, tree: Syntax, statement: str) -> dict[str, Syntax]:
    order = CLAUSES[statement]
    found: dict[str, Syntax] = {}
    for clause in tree.children:
        kind = str(clause.data)
        if kind not in order:
            raise values.error(f"{statement} takes no {spelt(kind)}", clause)
        if kind in found:
            hint = "join the conditions with AND" if kind in ("where", "having") else None
            raise values.error(f"{spelt(kind)} is given twice", clause, hint)
        later = [other for other in found if order.index(other) > order.index(kind)]
        if later:
            raise values.error(f"{spelt(kind)} is out of order", clause, f"move it before {spelt(later[0])}")
        found[kind] = clause
    return found


def spelt(kind: str) -> str:
    """A clause or a role, from its name in the grammar."""
    return "BETWEEN" if kind == "period" else kind.upper().replace("_", " ")
