"""Draws a comparison: a bar for each word, beside the words near it in each group."""

from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties

from w2vcli.analysis.comparison.job import LEVEL, Comparison
from w2vcli.analysis.plot.drawing import COLOURS, as_label, measure, save_figure
from w2vcli.files.inputs import StrPath
from w2vcli.files.outputs import open_output
from w2vcli.reporting import Reporter

MOST_WORDS = 60  # which fill a page

# Lengths are in typographic points, 72 to the inch.
_FONT_SIZE = 8
_ROW, _GAP, _BARS, _HEADER, _FOOTER = 13, 8, 90, 20, 46
_NEAR_WORDS = 3
_INK = "0.15"
_DPI = 300


def draw_comparison(comparison: Comparison, path: StrPath, format: str, reporter: Reporter) -> None:
    changes = comparison.changes[:MOST_WORDS]
    if len(changes) < len(comparison.changes):
        reporter.note(f"the figure shows the first {MOST_WORDS} words")
    # Each column starts with its heading.
    columns = [["word", *(as_label(change.word) for change in changes)]]
    columns.append(["p", *(f"{change.p:.3f}" for change in changes)])
    for group in comparison.groups:
        near = [", ".join(map(as_label, one.contexts[group][:_NEAR_WORDS])) for one in changes]
        columns.append(["uses", *(f"{change.counts[group]:,}" for change in changes)])
        columns.append([f"near it in {as_label(group)}", *near])
    labels = [cell for column in columns for cell in column]
    with open_output(path) as stream:
        save_figure(lambda: _figure(comparison, columns), labels, stream, format, _DPI, reporter)


def _figure(comparison: Comparison, columns: list[list[str]]) -> Figure:
    changes = comparison.changes[:MOST_WORDS]
    fonts = [FontProperties(size=_FONT_SIZE, weight=weight) for weight in ("normal", "bold")]
    widths = [
        _GAP + max(measure(cell, fonts[row == 0])[0] for row, cell in enumerate(column))
        for column in columns
    ]
    width, rows_height = _GAP + sum(widths) + _BARS + _GAP, _ROW * len(changes)
    height = _HEADER + rows_height + _FOOTER
    figure = Figure(figsize=(width / 72, height / 72))
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    page.set_axis_off()

    left = float(_GAP)
    colours = [_INK, _INK, COLOURS[0], COLOURS[0], COLOURS[1], COLOURS[1]]
    alignments = ["right", "right", "right", "left", "right", "left"]
    for at, column in enumerate(columns):
        x = left + (widths[at] - _GAP if alignments[at] == "right" else 0)
        for row, cell in enumerate(column):
            y = _HEADER + _ROW * row - (6 if row == 0 else 3.5)
            page.text(x, y, cell, font=fonts[row == 0], color=colours[at], ha=alignments[at])
        left += widths[at] + (_BARS + _GAP if at == 0 else 0)
    page.hlines(_HEADER - 1, _GAP, width - _GAP, color=_INK, linewidth=0.6)
    caption = f"Filled: p ≤ {LEVEL}, allowing for the words tested ({comparison.tested:,})."
    page.text(width - _GAP, height - 6, caption, size=_FONT_SIZE - 1, color="0.4", ha="right")

    box = (_GAP + widths[0]) / width, _FOOTER / height, _BARS / width, rows_height / height
    bars = figure.add_axes(box, facecolor="none")
    sizes = [change.change for change in changes]
    fills = ["0.35" if change.p <= LEVEL else "white" for change in changes]
    bars.barh(range(len(sizes)), sizes, 0.6, color=fills, edgecolor="0.35", linewidth=0.6)
    bars.set(xlim=(0, 1.05 * max(*sizes, 0.01)), ylim=(len(sizes) - 0.5, -0.5), yticks=[])
    bars.set_xlabel("change", size=_FONT_SIZE)
    bars.locator_params(axis="x", nbins=3)
    bars.tick_params(labelsize=_FONT_SIZE - 1)
    bars.spines[["top", "right"]].set_visible(False)
    return figure
