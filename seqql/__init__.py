"""SQL for sequences.

>>> import seqql
>>> seqql.query("MINE PATTERNS FROM log WHERE length = 2", tables={"log": [["a", "b"], ["a", "b"]]}).to_dicts()
[{'pattern': 'a -> b', 'support': 2, 'frequency': 1.0, 'length': 2}]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seqql.errors import Cancelled, DataError, Error, LimitError, QueryError, QueryWarning

if TYPE_CHECKING:
    from seqql.results.result import Result
    from seqql.session.connection import Connection, connect, query

__all__ = [
    "Cancelled",
    "Connection",
    "DataError",
    "Error",
    "LimitError",
    "QueryError",
    "QueryWarning",
    "Result",
    "connect",
    "query",
]

# These need numpy, which `seqql --help`, `seqql check` and `seqql fmt` should not wait for.
_HOMES = {
    "Result": "seqql.results.result",
    "Connection": "seqql.session.connection",
    "connect": "seqql.session.connection",
    "query": "seqql.session.connection",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":  # looking it up costs a tenth of a start
        return import_module("importlib.metadata").version("seqql")
    if name not in _HOMES:
        raise AttributeError(f"module 'seqql' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
