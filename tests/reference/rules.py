"""The sides and measures of rules and episode rules."""

from dataclasses import replace
from functools import cache

from tests.reference.counting import basis, by_object, counted, ratio, support, window_bound
from tests.reference.occurrences import occurrences
from tests.reference.patterns import Pattern
from tests.reference.shapes import ANY_PATTERN
from tests.reference.timing import bounds_on, extent_holds


class Rules:
    """Gives the rows, less `support` and `frequency`, that a query makes of the occurrences of one whole pattern."""

    def __init__(self, query):
        self.query = query
        self.occurrences_under = cache(self.list_alone)

    def list_alone(self, shape):
        bounds = [bound for limit in self.query.limits for bound in limit.bounds()]
        limits = tuple(bound for bound in bounds if bound.is_upper or bound.measure != "span")
        return occurrences(replace(self.query, shape=shape, limits=limits, absences=(), aggregates=()))

    def alone(self, shape, side):
        return self.occurrences_under(shape).get((side, None), [])

    def rows(self, found, sequences):
        return self.split_rows(found, sequences) if found[0].split else self.episode_rows(found, sequences)

    def confidence(self, found, antecedents, sequences, follows):
        """`follows(s, occurrence)` says whether an occurrence bears out a minimal window that starts at s."""
        query = self.query
        if query.method != "MINIMAL WINDOWS":
            return ratio(support(query, found, sequences), support(query, antecedents, sequences))
        borne_out = [
            any(each.sequence is window.sequence and follows(window.interval[0], each) for each in found)
            for group in by_object(antecedents, sequences)
            for window in counted(query, group)
            if extent_holds("antecedent.span", query.limits, window.points, query.log)
        ]
        return ratio(sum(borne_out), len(borne_out))

    def split_rows(self, found, sequences):
        query, elements, split = self.query, found[0].pattern.elements, found[0].split
        antecedent, consequent = Pattern(elements[:split]), Pattern(elements[split:])
        antecedents = self.alone(query.shape.antecedent, antecedent)
        consequents = self.alone(query.shape.consequent, consequent)
        confidence = self.confidence(found, antecedents, sequences, lambda start, each: each.interval[0] == start)
        by_chance = replace(query, method="WINDOWS") if query.method == "MINIMAL WINDOWS" else query
        whole = basis(by_chance, consequent, sequences)
        yield {
            "antecedent": str(antecedent),
            "consequent": str(consequent),
            "confidence": confidence,
            "lift": ratio(confidence, whole and ratio(support(by_chance, consequents, sequences), whole)),
            "coverage": ratio(support(query, found, sequences), support(query, consequents, sequences)),
        }

    def episode_rows(self, found, sequences):
        episode, ms = found[0].pattern, window_bound(self.query)
        # Without an ms, the window reaches as far as the span limits in other units allow.
        bounds = [ms] if ms else [bound for bound in bounds_on("span", self.query.limits) if bound.is_upper]

        def lies_in_window(start, occurrence):
            first, last = occurrence.interval
            return start <= first and all(bound.holds(start, last, self.query.log) for bound in bounds)

        for antecedent in episode.proper_parts():
            confidence = self.confidence(found, self.alone(ANY_PATTERN, antecedent), sequences, lies_in_window)
            yield {"antecedent": str(antecedent), "consequent": str(episode), "confidence": confidence}
