"""On middling logs buffers grow, threads share work and fast paths switch on. The answers must still fit together."""

from contextlib import suppress
from itertools import islice

import pytest

import seqql
from tests.properties.choosers import SeededChooser
from tests.properties.comparison import reproducible
from tests.properties.hunt import SCALE, SEED, scaled
from tests.properties.queries import drawn_query
from tests.properties.relations import Relations

pytestmark = pytest.mark.filterwarnings("ignore")

FAMILIES = (
    *("dense, condense", "dense, condense, gap", "dense, rules, short patterns", "dense, aggregates, short patterns"),
    *("sparse, condense, classes", "sparse, shapes, where", "sparse, taxonomy, profile", "sparse, absence"),
    *("long, parallel, short patterns", "long, episode rules, short patterns", "long, edges, short patterns"),
    *("wide, all nodes", "wide, spread, short patterns"),
)


@pytest.fixture(scope="module")
def connections():
    """Some random queries are runaways, which these limits end."""
    limits = {"max_patterns": 30_000, "memory_limit": "60MB", "timeout": 120}
    with seqql.connect(threads=1, **limits) as single, seqql.connect(threads=4, **limits) as several:
        yield {1: single, 4: several}


def is_telling(query, connections):
    """Checks the relations, and says whether there were rows to check."""
    with reproducible(query), suppress(seqql.LimitError):
        relations = Relations(query, connections, most_rows=150)
        relations.check()
        return bool(relations.rows)
    return False


@pytest.mark.parametrize("features", FAMILIES)
def test_answers_fit_together(features, connections):
    chooser, wanted = SeededChooser(f"{SEED} {features}"), scaled(1)
    queries = (drawn_query(chooser, features.split(", "), extras=3 * (SCALE > 1)) for _ in range(8 * wanted))
    telling = (query for query in queries if is_telling(query, connections))
    assert len(list(islice(telling, wanted))) == wanted
