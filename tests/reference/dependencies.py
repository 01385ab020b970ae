"""`MINE DEPENDENCIES`, by scoring every pair of sides that occurs."""

from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from math import log

from tests.reference.log import csv_text, grouped, subsets
from tests.reference.shapes import listed


def g_statistic(both, antecedents, consequents, total):
    observed = [both, antecedents - both, consequents - both, total - antecedents - consequents + both]
    margins = product((antecedents, total - antecedents), (consequents, total - consequents))
    return 2 * sum(o * log(o * total / (row * column)) for o, (row, column) in zip(observed, margins, strict=True) if o)


@dataclass(frozen=True)
class Dependencies:
    rows: list
    over: tuple
    lag: int
    block: int
    longest: int | None
    limit: int
    group_by = None
    sort_keys = (("g", True),)

    def __str__(self):
        where = f"WHERE length <= {self.longest} " if self.longest else ""
        return (
            f"MINE DEPENDENCIES FROM 'steps.csv' OVER ({listed(self.over)}) "
            f"LAG {self.lag} BLOCK {self.block} {where}LIMIT {self.limit}"
        )

    def declarations(self):
        return []

    def files(self):
        return {"steps.csv": csv_text(self.rows[0], [row.values() for row in self.rows])}

    def sides_at(self, steps, start):
        cells = [
            (offset, column, steps[start + offset][column]) for offset in range(self.block) for column in self.over
        ]
        return subsets([cell for cell in cells if cell[2] is not None], least=1)

    def answer(self):
        objects = grouped((row["object"], row) for row in sorted(self.rows, key=lambda row: row["time"]))
        positions = [
            (self.sides_at(steps, start), self.sides_at(steps, start + self.lag))
            for steps in objects.values()
            for start in range(len(steps) - self.lag - self.block + 1)
        ]
        antecedents = Counter(side for sides, _ in positions for side in sides)
        consequents = Counter(side for _, sides in positions for side in sides)
        pairs = Counter(pair for position in positions for pair in product(*position))
        return [
            {
                "support": both,
                "confidence": Fraction(both, antecedents[antecedent]),
                "lift": Fraction(both * len(positions), antecedents[antecedent] * consequents[consequent]),
                "g": g_statistic(both, antecedents[antecedent], consequents[consequent], len(positions)),
            }
            for (antecedent, consequent), both in pairs.items()
            if self.longest is None or len(antecedent + consequent) <= self.longest
        ]
