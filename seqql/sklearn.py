"""Mined patterns as features for scikit-learn."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from seqql.data.database import Database
from seqql.errors import DataError, QueryError
from seqql.execution.features import mine_features, supports
from seqql.extras import require
from seqql.language.query import Query, Target
from seqql.language.script import statements
from seqql.runtime import Run
from seqql.session.connection import Connection


class PatternFeatures(TransformerMixin, BaseEstimator):
    """Mines patterns on `fit`. `transform` gives a sparse matrix of each pattern's support in each object.

    `X` has one item for each object: a list of events or event-sets, or a pandas frame of its rows. The query reads it
    as the table `X`. Statements before the last, such as `CREATE TAXONOMY`, run first.
    """

    def __init__(self, query: str, params: Mapping[str, Any] | None = None, threads: int | None = None) -> None:
        self.query = query
        self.params = params
        self.threads = threads

    def fit(self, X: Any, y: Any = None) -> Self:
        with self._working_on(X) as (query, database, run):
            self.features_ = mine_features(query, database, run)
        return self

    def transform(self, X: Any) -> sparse.csr_matrix:
        check_is_fitted(self)
        with self._working_on(X) as (_, database, run):
            names, objects, patterns, counts = supports(self.features_, database, run)
        rows = np.array([int(name) - 1 for name in names.tolist()], np.int64)
        return sparse.csr_matrix((counts, (rows[objects], patterns)), (len(X), len(self.features_.names)), np.float64)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(self.features_.names, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags

    @contextmanager
    def _working_on(self, X: Any) -> Iterator[tuple[Query, Database, Run]]:
        script = statements(self.query, self.params)
        query = script.pop() if script else None
        if not isinstance(query, Query) or query.target is not Target.PATTERNS:
            raise QueryError("the query of PatternFeatures must end with MINE PATTERNS or MINE ... EPISODES")
        roles = query.source.roles
        if roles.object is not None or roles.session_gap is not None:
            raise QueryError("each item of X is one object", query.place, "leave out OBJECT and SESSION GAP")
        with Connection(threads=self.threads) as connection:
            connection.register("X", _table(X))
            connection.run(script)
            with connection.working() as (database, run):
                yield query, database, run


def _table(X: Any) -> Any:
    """The objects as one table, numbered from 1."""
    if hasattr(X, "columns"):
        hint = "split the frame, as in [rows for _, rows in frame.groupby('customer')]"
        raise DataError("X must have one item for each object, so that it lines up with y", hint=hint)
    items = list(X)
    if items and hasattr(items[0], "columns"):
        table = require("pandas", "a frame in X").concat(items, ignore_index=True)
        return table.assign(object=np.repeat(np.arange(1, len(items) + 1), [len(item) for item in items]))
    return [item.tolist() if isinstance(item, np.ndarray) else item for item in items]
