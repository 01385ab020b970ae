"""The options that `SET` and `connect` change."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from fractions import Fraction
from typing import Any

from seqql.errors import Place, QueryError, did_you_mean
from seqql.language.statements import Set
from seqql.runtime import Settings

MAX_THREADS = 1024
LARGEST = 2**62
BYTES = {"": 1, "b": 1} | {
    f"{prefix}{suffix}": base**power
    for power, prefix in enumerate("kmgt", 1)
    for suffix, base in (("b", 1000), ("ib", 1024))
}
TIME_UNITS = {"millisecond": Fraction(1, 1000), "second": Fraction(1), "minute": Fraction(60), "hour": Fraction(3600)}
SECONDS = {unit + plural: size for unit, size in TIME_UNITS.items() for plural in ("", "s")}
SECONDS |= {"": SECONDS["second"], "s": SECONDS["second"], "ms": SECONDS["millisecond"]}
SCHEMES = {"AUTO": None, **{name: name for name in ("EVE-S", "EVE-R", "EVE-C", "EVECAN")}}
LIMITS = [limit.name for limit in fields(Settings)]


@dataclass(frozen=True)
class Options:
    limits: Settings
    escape_formulas: bool = True
    cluster_scheme: str | None = None


def starting_options(**limits: Any) -> Options:
    """The options of a new connection. A limit that is None keeps its default."""
    return Options(Settings(**{name: read_option(name, value) for name, value in limits.items() if value is not None}))


def changed_options(options: Options, statement: Set, start: Options, may_raise_limits: bool) -> Options:
    name, place = statement.option.text.lower(), statement.option.place
    if name not in _READERS:
        hint = did_you_mean(name, _READERS) or f"the options are {', '.join(_READERS)}"
        raise QueryError(f"there is no option {statement.option.text}", place, hint)
    first = getattr(start.limits if name in LIMITS else start, name)
    value = first if str(statement.value).lower() == "default" else read_option(name, statement.value, place)
    if name not in LIMITS:
        return replace(options, **{name: value})
    if not may_raise_limits and first is not None and (value is None or value > first):
        raise QueryError(f"this connection does not allow {name} above {first:,}", place)
    return replace(options, limits=replace(options.limits, **{name: value}))


def read_option(name: str, value: Any, place: Place | None = None) -> Any:
    read, wanted = _READERS[name]
    try:
        return read(value)
    except (ValueError, KeyError, OverflowError, TypeError):
        raise QueryError(f"{name} must be {wanted}", place) from None


def _amount(value: Any, units: Mapping[str, int | Fraction], most: int = LARGEST) -> Fraction:
    """A positive number, or text that holds one and its unit."""
    if isinstance(value, str):
        number, unit = re.sub(r"^\s*([\d.]*)\s*", r"\1:", value).split(":")
        value = Fraction(number) * units[unit.strip().lower()]
    if not 0 < Fraction(value) <= most:
        raise ValueError
    return Fraction(value)


def _whole(value: Any, most: int = LARGEST) -> int:
    amount = _amount(value, {"": 1}, most)
    if amount.denominator != 1:
        raise ValueError
    return int(amount)


def _seconds(value: Any) -> float | None:
    value = value.total_seconds() if isinstance(value, timedelta) else value
    return None if str(value).lower() == "none" else float(_amount(value, SECONDS))


_READERS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "threads": (lambda value: _whole(value, MAX_THREADS), f"a whole number from 1 to {MAX_THREADS}"),
    "max_patterns": (_whole, "a whole number above 0"),
    "memory_limit": (lambda value: math.ceil(_amount(value, BYTES)), "a size such as '2GB'"),
    "timeout": (_seconds, "a number of seconds above 0, a time such as '5 minutes', or none"),
    "escape_formulas": (lambda value: {"true": True, "false": False}[str(value).lower()], "true or false"),
    "cluster_scheme": (lambda value: SCHEMES[str(value).upper()], "'EVE-S', 'EVE-R', 'EVE-C', 'EVECAN' or auto"),
}
OPTION_NAMES = tuple(_READERS)
