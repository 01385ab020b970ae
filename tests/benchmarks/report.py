"""Markdown tables."""

from tests.reference.timing import OPERATORS


def seconds_text(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.1 else f"{seconds:.2f} s"


def megabytes_text(megabytes):
    return f"{megabytes:,.0f} MB"


def print_table(header, rows):
    """Prints each row as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()


def figure(what, measured, value, sign, goal, text="{:.3g}x".format):
    return what, measured, text(value), f"{sign} {text(goal)}", "yes" if OPERATORS[sign](value, goal) else "**no**"


def against(ours, theirs):
    return f"{seconds_text(ours.seconds)} against {seconds_text(theirs.seconds)}"


def speedup(what, ours, theirs, at_least):
    return figure(f"{what}: speed", against(ours, theirs), theirs.seconds / ours.seconds, ">=", at_least)


def cost(what, ours, theirs, at_most):
    return figure(f"{what}: cost", against(ours, theirs), ours.seconds / theirs.seconds, "<=", at_most)


def memory(what, megabytes, below):
    return figure(f"{what}: peak memory", "", megabytes, "<", below, megabytes_text)


def print_figures(figures):
    print_table(("What", "Measured", "Figure", "Goal", "Met"), figures)
