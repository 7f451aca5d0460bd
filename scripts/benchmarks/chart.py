"""Draws accuracy against time from the benchmark's output: chart.py PICTURE < OUTPUT."""

import sys

from matplotlib.figure import Figure

MODELS = {
    "train/sg": "skip-gram",
    "train/cbow": "CBOW",
    "models/subwords": "CBOW with subwords",
    "best/default": "default",
    "best/words": "longer recipe",
    "best/subwords": "with subwords",
}

figure = Figure(figsize=(7.5, 4), layout="constrained")
axes = figure.subplots()
for line in sys.stdin:
    job, program, figures = line[:30].strip(), line[30:44].strip(), line[44:].split()
    if job in MODELS and program not in ("w2v on AVX2", "ft-mod"):
        point = float(figures[0]), float(figures[3].rstrip("%"))
        colour = "#c2410c" if program.startswith("w2v") else "#475569"
        label = (
            program
            if program in ("fastText", "pWord2Vec", "w2v quickest")
            else f"{program} {MODELS[job]}"
        )
        offset = (0, -13) if job == "train/cbow" else (0, 7)
        axes.plot(*point, "o", color=colour)
        axes.annotate(label, point, offset, textcoords="offset points", ha="center", color=colour)
axes.set(xscale="log", xlabel="seconds, whole process", ylabel="Google analogies, %")
axes.xaxis.set_major_formatter("{x:g}")
axes.margins(0.12)
axes.spines[["top", "right"]].set_visible(False)
figure.savefig(sys.argv[1], dpi=110)
