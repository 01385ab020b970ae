"""The headline chart."""

from statistics import geometric_mean


def draw_speedups(speedups, path):
    """Draws a bar for each workload's label and ratio."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    labels = sorted(speedups, key=speedups.get)
    ratios = [speedups[label] for label in labels]
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "seqql", "font.size": 9}):
        figure = Figure(figsize=(8.5, 1.2 + 0.26 * len(labels)), layout="constrained")
        axes = figure.subplots()
        axes.bar_label(axes.barh(labels, ratios, color="#2a6fb0"), fmt="%.1fx", padding=3)
        axes.axvline(1, color="#555555", linewidth=1)
        axes.set_xscale("log")
        axes.set_xlim(min(0.8, 0.8 * ratios[0]), 1.5 * max(1, ratios[-1]))
        axes.xaxis.set_major_formatter("{x:g}x")
        axes.tick_params(which="minor", labelbottom=False)
        axes.set_xlabel("Times as fast as the fastest correct peer, from file to answer (log scale)")
        axes.set_title(f"{geometric_mean(ratios):.1f} times as fast in geometric mean", loc="left")
        axes.spines[["top", "right"]].set_visible(False)
        figure.savefig(path, metadata={"Date": None})
