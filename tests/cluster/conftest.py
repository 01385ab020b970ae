"""One real cluster of two worker processes, and a way to hold it to one machine's answer."""

import logging
import warnings

import pytest
from distributed import Client, LocalCluster

import seqql


@pytest.fixture(scope="package")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, silence_logs=logging.CRITICAL, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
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
