"""Workers that do each task at once in this process, so that many random queries can be cut in many ways."""

import pickle
from dataclasses import dataclass, replace

import seqql
from seqql.cluster.workers import Capacity, TaskRun, Workers


@dataclass(eq=False)
class Done:
    value: object

    def cancelled(self):
        return False


class InlineWorkers(Workers):
    def __init__(self, capacity):
        self.capacity, self.rounds, self.kept = capacity, 0, (None, None)
        self.answers = []  # each task's function and what it returned

    def close(self):
        pass

    def muster(self):
        return self.capacity

    def ask_each(self, function, *arguments):
        return {"inline": function(*arguments)}

    def start(self, run, function, *inputs, **given):
        task_run = TaskRun(replace(run.settings, threads=1))
        value = function(task_run, *(each.value for each in inputs), **pickle.loads(pickle.dumps(given)))
        self.answers.append((function, value))
        return Done(value)

    def gather(self, run, futures, stage, inspect=id):
        self.rounds += 1
        for future in futures:
            inspect(future.value)
        return [future.value for future in futures]


def connect_inline(threads, scheme="auto", bytes_per_thread=2**30):
    connection = seqql.connect(threads=1)
    connection._workers = InlineWorkers(Capacity(threads, threads, bytes_per_thread))
    connection.execute(f"SET cluster_scheme = '{scheme}'")
    return connection
