"""PrefixSpan on all the partial matches of a timed automaton."""
