"""The way by which one search finds its patterns on a cluster."""

from __future__ import annotations

from dataclasses import dataclass, replace

from seqql.cluster import searches
from seqql.cluster.growth import grow
from seqql.cluster.holdings import SpreadHolding
from seqql.cluster.periods import has_granularities
from seqql.cluster.rounds import Rounds
from seqql.cluster.schemes import Choice, Scheme, Situation, is_open_ended
from seqql.kernel import Ints
from seqql.language.query import Target
from seqql.mining.search import Crowded, Found, Goal
from seqql.mining.spelling import few_spellings
from seqql.planner.compiler import Compiled
from seqql.planner.strategies import Plan

LEAST_SHARE = 10  # below this support in a piece, chance alone makes it propose patterns without end
MOST_THIN_PROPOSALS = 1 << 18
COUNT_DISTRIBUTION = "the client lengthens the prefixes that the workers find frequent, in a round for each length"


@dataclass(frozen=True)
class Route:
    situation: Situation
    choice: Choice
    plan: Plan
    compiled: Compiled

    def search(self, role: Ints, goal: Goal) -> Found:
        if self._needs_no_data:
            return self.plan.search(replace(self.compiled.problem, role=role), goal, self.situation.holding.run)
        if self.choice.scheme is Scheme.CAN:
            return self._search_copies(role, goal)
        if self._must_grow:
            return self._grow(role, goal)
        found = self._search_pieces(role, goal)
        return Found(found.patterns.in_dictionary_order()) if self._is_listing else found

    def lines(self) -> list[str]:
        """For `EXPLAIN`."""
        strategy, shared = self.plan.strategy, "the workers share out the prefix subtrees"
        if not self._has_subtrees:
            shared = f"the workers share out {strategy}'s counting; the client makes the candidates from all the counts"
        if self._needs_no_data:
            return ["search: none is needed, since the shape gives the candidates"]
        if self.choice.scheme is Scheme.CAN:
            return [f"search: {shared}"]
        if self._must_grow:
            return [f"search: {strategy} needs whole objects, so {COUNT_DISTRIBUTION}"]
        otherwise = f"every worker gets all the data, and {shared}" if self._may_copy else COUNT_DISTRIBUTION
        return ["search: each piece proposes the patterns with its share of the support", f"if too many: {otherwise}"]

    def _search_copies(self, role: Ints, goal: Goal) -> Found:
        search = searches.by_subtrees if self._has_subtrees else searches.by_candidates
        return search(self.situation.holding.rounds(self.compiled, None), self.plan, role, goal)

    def _search_pieces(self, role: Ints, goal: Goal) -> Found:
        """A piece may hold far more patterns at its share of the support than the whole does at all of it."""
        rounds, shares = self._rounds, searches.shares_of(self._rounds, role, goal.min_support)
        wants_all = goal.needed_support(goal.max_length) == 1 and not goal.condense  # that any piece proposes
        is_thin = min(shares.values()) < LEAST_SHARE and not wants_all
        if not (is_thin and self._may_copy and is_open_ended(self.situation.query) and not self.situation.wish):
            capped = goal._replace(capacity=min(goal.capacity, MOST_THIN_PROPOSALS)) if is_thin else goal
            searched = searches.propose(rounds, role, capped, self.compiled.query.strategy, shares)
            if all(each.is_complete for each in searched):
                return searches.recount(rounds, role, goal, searched, shares)
            if wants_all:
                raise Crowded(searches.found_first(searched))
        return self._search_copies(role, goal) if self._may_copy else self._grow(role, goal)

    def _grow(self, role: Ints, goal: Goal) -> Found:
        return grow(self._rounds, role, goal, has_granularities(self.situation.query))

    @property
    def _rounds(self) -> Rounds:
        return self.situation.holding.rounds(self.compiled, self.choice.cutter, self.choice.memory)

    @property
    def _needs_no_data(self) -> bool:
        return not self.compiled.query.strategy and few_spellings(self.compiled.problem) is not None

    @property
    def _is_listing(self) -> bool:
        return self.situation.query.target is Target.MATCHES

    @property
    def _must_grow(self) -> bool:
        """Without the state of the one before, a piece can tell only whether a pattern occurs."""
        return self.choice.scheme is Scheme.C and not self._is_listing

    @property
    def _has_subtrees(self) -> bool:
        return self.plan.strategy in searches.SUBTREE_TASKS_PER_THREAD

    @property
    def _may_copy(self) -> bool:
        """Whether a search of pieces can move to EVECAN. A wish holds it back, unless only that can prune."""
        situation, query = self.situation, self.situation.query
        if not situation.fits_a_worker or (situation.wish and not (query.condense and self.plan.search.prunes_closed)):
            return False
        parts_can_join = not (query.aggregates or query.node_conditions or has_granularities(query))
        return not isinstance(situation.holding, SpreadHolding) or (parts_can_join and self._has_subtrees)
