"""What a random query and its log can have, and which of those go together."""

from tests.properties.logs import PAST_THE_REFERENCE, SIZES

METHODS = ("WINDOWS", "MINIMAL WINDOWS", "OVERLAPPING OCCURRENCES", "DISTINCT OCCURRENCES")
SHAPES = {"shapes", "edges", "define", "any path"}
FEATURES = (
    *("gap", "span", "spread", "then", "steps", "calendar", "granularities", "absence", "aggregates", "where"),
    *("shapes", "edges", "define", "any path", "all nodes", "node conditions", "serial", "parallel"),
    *("methods", "having", "condense", "order", "limit", "rules", "episode rules", "match"),
    *("classes", "taxonomy", "dimensions", "profile", "sessions", "multiset", "short patterns"),
    *("extreme times", "odd durations"),
)
NEEDS = {
    "node conditions": {"all nodes"},
    "STARTS": {"all nodes"},
    "multiset": {"parallel"},
    "odd durations": {"span"},
    "long objects": {"span"},
    "long": {"methods"},
    "crowded objects": {"short patterns"},
    "many terms": {"many events", "shapes", "short patterns"},
}
# What cannot join a feature: the language forbids it, or the reference would be too slow.
CLASHES = {
    "parallel": {*SHAPES, "all nodes", "serial", "rules", "gap", "spread", "absence", "aggregates"},
    "all nodes": {"shapes", "any path", "serial", "rules", "episode rules", "spread"},
    "rules": {"any path", "serial", "episode rules", "match", "condense", "OVERLAPPING OCCURRENCES"},
    "episode rules": {*SHAPES, *METHODS[2:], "match", "condense", "spread", "absence", "aggregates"},
    "match": {"serial", "having", "condense", "classes", "profile", "WINDOWS", *PAST_THE_REFERENCE},
    "multiset": {"episode rules"},
    "extreme times": {"calendar", *SIZES},
    "long objects": {"taxonomy", "dimensions"},
    "crowded objects": {"dimensions"},
}


def with_needs(features):
    return set(features).union(*(NEEDS.get(feature, ()) for feature in features))


def are_compatible(features):
    return not any(features & CLASHES.get(feature, set()) for feature in features)


def drawn_features(chooser, certain, extras):
    """The `certain` features, and up to `extras` others."""
    features = with_needs(certain)
    for extra in chooser.several(lambda: chooser.pick(*FEATURES), 0, extras):
        if are_compatible(more := features | with_needs([extra])):
            features = more
    return features
