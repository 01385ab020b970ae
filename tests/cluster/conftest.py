"""One real cluster of two worker processes, and a way to hold it to one machine's answer."""

import warnings

import pytest
from distributed import Client

import seqql
from seqql.cluster.local import local_cluster


@pytest.fixture(scope="package")
def client():
    with local_cluster(2) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def outcome(connection, script):
    """The rows in order, or the error, and the warnings."""
    with warnings.catch_warnings(record=True, action="always", category=seqql.QueryWarning) as caught:
        try:
            answer = connection.execute(script).to_dicts()
        except seqql.Error as error:
            answer = str(error)
    return answer, [str(each.message) for each in caught if each.category is seqql.QueryWarning]


@pytest.fixture
def agreed(client):
    """Runs a query here and on the cluster, checks that they agree, and gives the answer and the cluster's plan."""

    def run(query, scheme="auto", setup=""):
        with seqql.connect() as alone, seqql.connect(cluster=client) as together:
            for connection in (alone, together):
                connection.execute(f"SET cluster_scheme = '{scheme}'; {setup}")
            answer, warned = outcome(alone, query)
            assert answer
            assert outcome(together, query) == (answer, warned)
            plan, _ = outcome(together, f"EXPLAIN {query}")
        return answer, plan if isinstance(plan, str) else "\n".join(row["plan"] for row in plan)

    return run
