"""Draws a map, and saves any figure, with no display. Needs the extra `analysis`."""

import math
import warnings
from collections.abc import Callable
from typing import IO

import matplotlib.style
import numpy as np
from matplotlib import font_manager
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyArrowPatch
from matplotlib.textpath import text_to_path

from w2vcli.analysis.plot.labels import Pairs, place_labels
from w2vcli.analysis.plot.maps import WordMap
from w2vcli.reporting import SILENT, Reporter
from w2vcli.words.printable import printable

MAX_LABEL = 40  # characters

# Dark enough to read as text on white.
COLOURS = (
    "#1f5fa8", "#c2500a", "#1e7b34", "#b3202c", "#7442a8",
    "#7a4b2e", "#c02d8a", "#444444", "#77700a", "#087f8c",
)  # fmt: skip
_FONT = "DejaVu Sans"  # comes with matplotlib
_STYLE = {
    "text.parse_math": False,
    "text.hinting": "no_hinting",  # hinted text is wider than it measures
    "svg.fonttype": "none",  # so that a browser can search the labels
    "pdf.fonttype": 42,  # TrueType; journals refuse the default
    "svg.hashsalt": "w2v",  # so that the same map is the same file
}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# Lengths are in typographic points, 72 to the inch.
_SMALLEST_PAGE = 640, 440
_PAGE_TO_LABELS = 7  # the ratio of their areas
_MARGINS = np.array([80, 40])  # room for the outermost labels
_FOOTER = 16
_LEADER_GAP = 5  # a label farther than this from its point gets a line to it
_ARROWS_AVOIDED = 50  # more would leave labels no room near their points
_DPI = 144


def draw_map(
    word_map: WordMap, stream: IO[bytes], format: str, reporter: Reporter = SILENT
) -> None:
    labels = [as_label(word) for word in word_map.words]
    save_figure(
        lambda: build_figure(word_map, labels, reporter), labels, stream, format, _DPI, reporter
    )


def save_figure(
    build: Callable[[], Figure],
    labels: list[str],
    stream: IO[bytes],
    format: str,
    dpi: int,
    reporter: Reporter,
) -> None:
    """Builds it in our style, with fonts for its `labels`."""
    families, lacking = _fonts_for(labels)
    if lacking and format != "svg":
        reporter.warn(
            f"no installed font has {''.join(sorted(lacking)[:5])}, so such characters are boxes; "
            "write an .svg, which uses its viewer's fonts"
        )
    # The user's matplotlibrc is set aside: it could, for one, send the labels through LaTeX.
    style = _STYLE | {"font.family": [*families, "sans-serif"]}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = build()
        reporter.progress("drawing", 0, None, "labels")
        figure.savefig(stream, format=format, dpi=dpi, metadata=_NO_DATE.get(format))


def build_figure(word_map: WordMap, labels: list[str], reporter: Reporter = SILENT) -> Figure:
    """A page that grows with its labels, so that they never need to shrink or overlap."""
    size = 11 if len(labels) <= 100 else 9
    fonts = [FontProperties(size=size, weight="bold" if b else "normal") for b in word_map.bold]
    sizes = np.array([measure(label, font) for label, font in zip(labels, fonts, strict=True)])
    (width, height), points, centres = _lay_out(word_map, sizes, reporter)
    colours = [COLOURS[group % len(COLOURS)] for group in word_map.groups]

    figure = Figure(figsize=(width / 72, (height + _FOOTER) / 72))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(-_FOOTER, height))
    axes.set_axis_off()
    edges = np.clip(points, centres - sizes / 2, centres + sizes / 2)
    far = np.flatnonzero(np.hypot(*(edges - points).T) > _LEADER_GAP)
    leaders = [np.array([points[at], edges[at]]) for at in far]
    axes.add_collection(
        LineCollection(leaders, colors=[colours[at] for at in far], linewidths=0.5, alpha=0.5)
    )
    for tail, head in word_map.arrows:
        ends = tuple(points[tail]), tuple(points[head])
        axes.add_patch(
            FancyArrowPatch(*ends, arrowstyle="-|>", mutation_scale=12, color="0.55", shrinkB=4)
        )
    areas = np.where(word_map.bold, 28, 10)
    axes.scatter(points[:, 0], points[:, 1], s=areas, c=colours, linewidths=0, zorder=2)
    for label, (x, y), font, colour in zip(labels, centres, fonts, colours, strict=True):
        axes.text(x, y - 0.3 * size, label, font=font, color=colour, ha="center")
    axes.text(width - 6, 6 - _FOOTER, word_map.caption, size=8, color="0.4", ha="right")
    return figure


def _lay_out(word_map: WordMap, sizes: Pairs, reporter: Reporter) -> tuple[Pairs, Pairs, Pairs]:
    """The page's size, and the places of the points and of their labels on it."""
    growth = math.sqrt(_PAGE_TO_LABELS * sizes.prod(axis=1).sum() / math.prod(_SMALLEST_PAGE))
    page = np.array(_SMALLEST_PAGE) * max(1.0, growth)
    arrows = word_map.arrows[:_ARROWS_AVOIDED]
    while True:
        points = _fit(word_map.points, page)
        shafts = [np.linspace(points[tail], points[head], 500) for tail, head in arrows]
        centres = place_labels(points, sizes, page, np.reshape(shafts, (-1, 2)), reporter)
        if centres is not None:
            return page, points, centres
        page *= 1.5


def _fit(points: Pairs, page: Pairs) -> Pairs:
    """Stretches the points over the page. Arrows that were parallel stay so."""
    low, high = points.min(axis=0), points.max(axis=0)
    # Only real spread is stretched, not the rounding errors of points on one line.
    spans = np.maximum(high - low, max((high - low).max() / 4, 1e-6))
    centred = (points - (low + high) / 2) / spans  # from -0.5 to 0.5
    return np.asarray(page / 2 + centred * (page - 2 * _MARGINS))


def measure(label: str, font: FontProperties) -> tuple[float, float]:
    width, height, _ = text_to_path.get_text_width_height_descent(label, font, ismath=False)
    return width + 4, max(height, 1.25 * font.get_size_in_points())


def as_label(word: str) -> str:
    text = printable(word[: MAX_LABEL + 1])
    return text if len(text) <= MAX_LABEL else text[: MAX_LABEL - 1] + "…"


def _fonts_for(labels: list[str]) -> tuple[list[str], set[str]]:
    """The font families that the labels' scripts need, and the characters that none has."""
    families, lacking = [], set("".join(labels))
    paths = {
        font.name: font.fname
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and not font.name.startswith("Last Resort")
    }
    for family in sorted(paths, key=lambda name: (name != _FONT, "Sans" not in name, name)):
        if not lacking:
            break
        try:
            font = font_manager.get_font(paths[family])
        except OSError, RuntimeError:  # removed since matplotlib listed it
            continue
        codes = font.get_charmap()
        if found := {character for character in lacking if ord(character) in codes}:
            families.append(family)
            lacking -= found
    return families, lacking
