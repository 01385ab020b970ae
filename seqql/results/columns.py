"""The column types of a result, laid out as Arrow lays them out."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Texts:
    """Many strings in one buffer: string i is the UTF-8 bytes `data[offsets[i]:offsets[i + 1]]`."""

    offsets: NDArray[np.int64]
    data: NDArray[np.uint8]

    @classmethod
    def of(cls, strings: Iterable[str]) -> Texts:
        encoded = [string.encode() for string in strings]
        offsets = np.zeros(len(encoded) + 1, np.int64)
        np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=offsets[1:])
        return cls(offsets, np.frombuffer(bytearray().join(encoded), np.uint8))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self.data[self.offsets[index] : self.offsets[index + 1]].tobytes().decode()

    def tolist(self) -> list[str]:
        data = self.data.tobytes()
        return [data[begin:end].decode() for begin, end in pairwise(self.offsets.tolist())]


@dataclass(frozen=True)
class Labels:
    """Strings that repeat: row i is `names[codes[i]]`."""

    codes: NDArray[Any]
    names: Texts


@dataclass(frozen=True)
class Instants:
    """Timestamps in microseconds since the epoch. `zone` is None where the data named no zone or offset."""

    microseconds: NDArray[np.int64]
    zone: str | None


@dataclass(frozen=True)
class Lists:
    """Row i is `values[offsets[i]:offsets[i + 1]]`."""

    offsets: NDArray[np.int64]
    values: Column


# An array holds int64, datetime64[D], or float64 with NaN for null.
Column: TypeAlias = NDArray[Any] | Texts | Labels | Instants | Lists
LazyColumn: TypeAlias = Column | Callable[[], Column]


@dataclass(frozen=True)
class Elements:
    """Patterns before they are printed: row i holds the events `offsets[i]:offsets[i + 1]`, as codes into `names`."""

    offsets: NDArray[np.int64]
    event: NDArray[np.int32]
    starts_element: NDArray[np.bool_]
    names: Texts
