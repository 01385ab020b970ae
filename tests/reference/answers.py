"""The rows of a query, in no order and before `LIMIT`.

Beside the result's columns a row holds `whole` (its pattern), `values` (its profile), `length`, `size` and `width`.
"""

from fractions import Fraction
from math import comb, inf

from tests.reference.counting import basis, by_object, counted, ratio, support
from tests.reference.log import grouped, quoted, subsets
from tests.reference.occurrences import occurrences
from tests.reference.rules import Rules
from tests.reference.shapes import AllNodes


def answer(query):
    wanted = [found for found in occurrences(query).values() if passes(query.where, described(found), query.log)]
    if query.target == "MATCH":
        return [row for found in wanted for row in match_rows(query, found)]
    classes = grouped((query.group_by and each.attribute(query.group_by), each) for each in query.log.sequences)
    rules = Rules(query)
    answers = []
    for name, members in classes.items():
        if name or not query.group_by:
            answers += kept(query, [row for found in wanted for row in mined_rows(query, found, members, rules)])
    return answers


def kept(query, rows):
    """What `HAVING`, and then `CLOSED` or `MAXIMAL`, leave of the rows of one class."""
    return condensed(query, [row for row in rows if passes(query.having, row, query.log)])


def passes(conditions, row, log):
    return all(condition.holds(row, log) for condition in conditions)


def described(found):
    return {"whole": found[0].pattern, **found[0].pattern.measures()}


def match_rows(query, found):
    for group in by_object(found, query.log.sequences):
        for each in counted(query, group):
            start, end = (moment.time for moment in each.interval)
            times = [moment.time for moment in each.moments]
            yield {
                "object": each.sequence.name,
                "pattern": str(each.pattern),
                "start": start,
                "end": end,
                "times": times,
            }


def profiles_of(query, sequence):
    values = [(column, sequence.attribute(column)) for column in sorted(query.profile)]
    return subsets([(column, value) for column, value in values if value is not None])


def mined_rows(query, found, members, rules):
    """The rows that one pattern gives in one class of objects."""
    pattern = found[0].pattern
    others = [sequence for sequence in query.log.sequences if sequence not in members]
    for profile in {profile for sequence in members for profile in profiles_of(query, sequence)}:
        holders, other_holders = ([s for s in side if profile in profiles_of(query, s)] for side in (members, others))
        row = {**described(found), "values": set(profile), "support": support(query, found, holders)}
        if row["support"] == 0:
            continue
        row["frequency"] = ratio(row["support"], basis(query, pattern, members))
        if query.profile:
            row["profile"] = ", ".join(f"{column}={quoted(value)}" for column, value in profile)
        if query.group_by:
            row[query.group_by] = members[0].attribute(query.group_by)
            row |= contrast(query, row, support(query, found, other_holders), members, others)
        if query.target.endswith("RULES"):
            yield from (row | measures for measures in rules.rows(found, holders))
        elif isinstance(query.shape, AllNodes):
            nodes = {name: event for name, (event,) in zip(query.shape.names, pattern.elements, strict=True)}
            yield row | {"pattern": str(pattern)} | {name: str(e) if e.values else e.name for name, e in nodes.items()}
        else:
            yield row | {"pattern": str(pattern)}


def contrast(query, row, other_support, members, others):
    other_frequency = ratio(other_support, basis(query, row["whole"], others))
    growth = inf if other_frequency == 0 else ratio(row["frequency"], other_frequency)
    columns = {"other_frequency": other_frequency, "growth": growth}
    if query.method == "OBJECTS":
        holders = row["support"] + other_support
        as_extreme = range(row["support"], holders + 1)
        ways = sum(comb(len(members), inside) * comb(len(others), holders - inside) for inside in as_extreme)
        columns["p_value"] = Fraction(ways, comb(len(members) + len(others), holders))
    return columns


def condensed(query, rows):
    def absorbs(other, row):
        return (
            other is not row
            and (query.condense == "MAXIMAL" or other["support"] == row["support"])
            and other["values"] >= row["values"]
            and other["whole"].contains(row["whole"], query.log)
        )

    longest_first = sorted(rows, key=lambda row: -row["length"])
    return [row for row in rows if not (query.condense and any(absorbs(other, row) for other in longest_first))]
