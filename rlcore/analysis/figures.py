"""Learning curves as a Plotly figure, and as SVG or PNG from Matplotlib, which needs no browser."""

import html
import io
import textwrap
import unicodedata
import warnings
from dataclasses import dataclass
from itertools import cycle
from threading import Lock
from typing import Any

import numpy as np

# The first four are the app's.
ARM_COLOURS = ("#2f7fe0", "#e8791a", "#cc5fa8", "#0fa37a", "#7b61d1", "#b59a00", "#8c5a3c", "#626d80")
TEXT, MUTED, LINE = "#1c2330", "#626d80", "#e3e7ee"
_BAND_OPACITY = 0.18
_DASHES = (("dash", "--"), ("dot", ":"), ("dashdot", "-."), ("longdash", (0, (9, 2))))  # Plotly's and Matplotlib's
_LEVEL_REACH = 2  # how far below the curves a level may widen the chart, as a multiple of their range
_TITLE_WIDTH = 66  # letters
_MATPLOTLIB = Lock()  # its settings are global


@dataclass(frozen=True, eq=False)
class Curve:
    name: str
    colour: str
    x: np.ndarray
    band: np.ndarray  # rows: middle, low, high


@dataclass(frozen=True)
class Level:
    """A baseline's return, as a horizontal line."""

    label: str
    y: float | None  # None if only the legend can tell of it


@dataclass(frozen=True)
class Chart:
    title: str
    subtitle: str
    x_label: str
    y_label: str
    curves: list[Curve]
    marks: tuple[tuple[float, str], ...] = ()  # where along x the experiment was changed, and how
    levels: tuple[Level, ...] = ()

    @property
    def x_end(self) -> float:
        return float(max(curve.x[-1] for curve in self.curves))

    def label_of(self, level: Level) -> str:
        return level.label + ", below the chart" * (level.y is not None and level.y < self.y_range[0])

    @property
    def y_range(self) -> tuple[float, float]:
        """The first, very poor episodes may run off the chart, as may a poor baseline. They would flatten the rest."""
        whole = np.hstack([curve.band for curve in self.curves])
        later = np.hstack([curve.band[:, len(curve.x) // 10 :] for curve in self.curves])
        room = np.ptp(later) / 2 or max(abs(later.max()) / 2, 1)
        low, high = max(whole.min(), later.min() - room), min(whole.max(), later.max() + room)
        lowest = low - _LEVEL_REACH * ((high - low) or room)
        levels = [level.y for level in self.levels if level.y is not None and level.y >= lowest]
        low, high = min([low, *levels]), max([high, *levels])
        margin = (high - low) / 20 or 1
        return float(low - margin), float(high + margin)


def interactive(chart: Chart) -> Any:
    import plotly.graph_objects as go  # type: ignore[import-untyped]

    figure = go.Figure()
    for curve in chart.curves:
        x, (middle, low, high) = curve.x.tolist(), curve.band.tolist()
        shared = {"name": _literal(curve.name), "legendgroup": curve.colour, "mode": "lines"}
        outline = {"x": x + x[::-1], "y": high + low[::-1], "line": {"width": 0}, "hoverinfo": "skip"}
        figure.add_scatter(
            **shared | outline, fill="toself", fillcolor=curve.colour, opacity=_BAND_OPACITY, showlegend=False
        )
        figure.add_scatter(**shared, x=x, y=middle, line={"color": curve.colour, "width": 2.2}, showlegend=True)
    for level, (dash, _) in zip(chart.levels, cycle(_DASHES)):
        line, name = {"color": MUTED, "width": 1.6, "dash": dash}, _literal(chart.label_of(level))
        figure.add_scatter(x=[0, chart.x_end], y=[level.y] * 2, name=name, mode="lines", line=line, hoverinfo="skip")
    for place, label in chart.marks:
        figure.add_vline(place, line={"color": MUTED, "width": 1, "dash": "dot"}, annotation_text=_literal(label))
    return figure.update_layout(
        template="none",
        title={"text": _literal(chart.title), "subtitle": {"text": _literal(chart.subtitle)}, "x": 0, "xref": "paper"},
        font={"family": "system-ui, sans-serif", "size": 14, "color": TEXT},
        xaxis={"title": chart.x_label, "showgrid": False, "rangemode": "tozero", "zeroline": False, "ticks": "outside"},
        yaxis={"title": chart.y_label, "range": chart.y_range, "gridcolor": LINE, "zeroline": False},
        yaxis_hoverformat=".4~g",
        modebar_remove=["sendChartToCloud"],  # in the figure itself, since a notebook shows it with its own config
        hovermode="x unified",
        hoverlabel={"namelength": -1},
    )


def still(chart: Chart, suffix: str) -> bytes:
    """As "svg" or "png". An SVG keeps its text as text."""
    import matplotlib
    from matplotlib.figure import Figure

    from rlcore.analysis.fonts import font_families

    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "rlcore", "text.parse_math": False, "text.usetex": False}
    words = "".join([chart.subtitle, *(curve.name for curve in chart.curves), *(label for _, label in chart.marks)])
    words += "".join(level.label for level in chart.levels)
    with _MATPLOTLIB, matplotlib.rc_context(style), warnings.catch_warnings():
        matplotlib.rcParams["font.family"] = [*font_families(words), "sans-serif"]
        if suffix == "svg":  # whatever shows it brings its own fonts
            warnings.filterwarnings("ignore", "Glyph .* missing")
        figure, file = Figure((8, 4.5), dpi=200), io.BytesIO()
        figure.set_layout_engine("constrained", h_pad=0.1, w_pad=0.15)
        _draw(chart, figure)
        figure.savefig(file, format=suffix, metadata={"Date": None} if suffix == "svg" else None)
    return file.getvalue()


def _draw(chart: Chart, figure: Any) -> None:
    axes, lines = figure.subplots(), []
    for curve in chart.curves:
        axes.fill_between(curve.x, *curve.band[1:], color=curve.colour, alpha=_BAND_OPACITY, linewidth=0)
        lines += axes.plot(curve.x, curve.band[0], color=curve.colour, marker="o" if len(curve.x) == 1 else "")
    for level, (_, dash) in zip(chart.levels, cycle(_DASHES)):
        lines += axes.plot([0, chart.x_end], [level.y] * 2, color=MUTED, linewidth=1.2, linestyle=dash)
    for place, label in chart.marks:
        axes.axvline(place, color=MUTED, linewidth=0.8, linestyle=":")
        axes.annotate(
            label, (place, 0), (3, 4), ("data", "axes fraction"), "offset points", color=MUTED, size=8, rotation=90
        )
    axes.set(xlim=(0, None), ylim=chart.y_range, axisbelow=True)
    axes.set_title(_wrapped(chart.title), loc="left", color=TEXT, pad=22, **_title_font(chart.title))
    axes.annotate(chart.subtitle, (0, 1), (0, 8), "axes fraction", "offset points", color=MUTED, size=9)
    axes.set_xlabel(chart.x_label, color=MUTED)
    axes.set_ylabel(chart.y_label, color=MUTED)
    axes.xaxis.set_major_formatter("{x:,.10g}")
    axes.locator_params("x", nbins=6, integer=True)
    axes.tick_params(colors=MUTED, labelsize=9, left=False)
    axes.grid(axis="y", color=LINE)
    axes.spines[["top", "left", "right"]].set_visible(False)
    axes.spines["bottom"].set_color(MUTED)
    names = [*(curve.name for curve in chart.curves), *map(chart.label_of, chart.levels)]
    columns = int(np.clip(90 // (max(map(_width, names)) + 8), 1, 4))
    figure.legend(lines, names, loc="outside lower center", ncols=columns, frameon=False, labelcolor=TEXT)


def _title_font(title: str) -> dict[str, Any]:
    """Bold, unless it needs another font than the default, which may have no bold."""
    from rlcore.analysis.fonts import font_families

    families = font_families(title)
    return {"family": [*families, "sans-serif"], "weight": "bold" if len(families) == 1 else "normal"}


def _width(text: str) -> int:
    """In letters. A Chinese character is as wide as two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def _wrapped(title: str) -> str:
    """Matplotlib's own wrapping takes what stands between dollar signs for a formula, and needs spaces."""
    return textwrap.fill(title, _TITLE_WIDTH * len(title) // _width(title)) if title else ""


def _literal(text: str) -> str:
    """Plotly reads tags in a text, and formulas between dollar signs."""
    return html.escape(text, quote=False).replace("$", "&#36;")
