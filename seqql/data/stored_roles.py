"""The roles of `CREATE SEQUENCES`, as JSON."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from seqql.language.sources import Name, Roles
from seqql.language.timing import Duration, Scale

PLAIN = ("time_is_row", "time_format", "then_row", "split", "timezone")


def roles_to_json(roles: Roles) -> dict[str, Any]:
    """An open OBJECT or TIME is settled here for good. The roles that say how to read a file have done their work."""
    gap = roles.session_gap
    return {role: getattr(roles, role) for role in PLAIN} | {
        "object": [name.text for name in roles.object or ()],
        "event": [name.text for name in roles.event or ()],
        "time": roles.time and roles.time.text,
        "time_is_row": roles.time is None,
        "then": roles.then and roles.then.text,
        "session_gap": gap and [str(gap.amount), gap.scale.value, gap.unit, gap.strict],
    }


def roles_from_json(stored: dict[str, Any]) -> Roles:
    gap = stored["session_gap"]
    return Roles(
        object=tuple(map(Name, stored["object"])),
        event=tuple(map(Name, stored["event"])),
        time=stored["time"] and Name(stored["time"]),
        then=stored["then"] and Name(stored["then"]),
        session_gap=gap and Duration(Fraction(gap[0]), Scale(gap[1]), gap[2], gap[3]),
        **{role: stored[role] for role in PLAIN},
    )
