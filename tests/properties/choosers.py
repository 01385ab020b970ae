"""The two sources of chance. The first option is always the plainest, so that failures shrink towards it."""

from random import Random

from hypothesis import strategies as st


class Chooser:
    def one_in(self, count):
        return self.number(1, count) == count

    def several(self, make, least, most):
        return tuple(make() for _ in range(self.number(least, most)))


class HypothesisChooser(Chooser):
    def __init__(self, draw):
        self.draw = draw

    def pick(self, *options):
        return self.draw(st.sampled_from(options))

    def number(self, least, most):
        return self.draw(st.integers(least, most))


class SeededChooser(Chooser):
    """For logs too long to be drawn cell by cell."""

    def __init__(self, seed):
        self.random = Random(seed)

    def pick(self, *options):
        return self.random.choice(options)

    def number(self, least, most):
        return self.random.randint(least, most)
