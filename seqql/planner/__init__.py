"""A query and its data to a plan: automaton, limits, relaxation and strategy."""
