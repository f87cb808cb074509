"""Settings in words, and HTML templates, which escape all text."""

from functools import cache
from typing import Any

import numpy as np

from rlcore.analysis.figures import MUTED
from rlcore.analysis.numbers import number, percent
from rlcore.analysis.returns import Figure
from rlcore.analysis.statistics import FALSE_ALARMS
from rlcore.analysis.titles import value_in_words
from rlcore.analysis.verdicts import Measure
from rlcore.core.settings import Settings
from rlcore.exports.run_set import one_line


def settings_in_words(settings: Settings, unset: bool = False) -> dict[str, str]:
    """The values by title, main settings first. Inactive ones are left out, and unset ones unless `unset`."""
    return {
        type(settings).model_fields[name].title or name: one_line(value_in_words(value))
        for name, value in sorted(settings, key=lambda setting: not settings.hints(setting[0])["main"])
        if (unset or value is not None) and settings.matters(name)
    }


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def _rulers(figures: dict[str, Figure]) -> dict[str, list[float]]:
    """Each figure's value and ends, in per cent of one common scale. Infinity lies at its far end."""
    points = np.array([(each.value, each.low, each.high) for each in figures.values()])
    points = np.where(np.isnan(points), points[:, :1], points)
    finite = points[np.isfinite(points)]
    low, span = (finite.min(), np.ptp(finite)) if finite.size else (0, 0)
    width = 80 if np.isinf(points).any() else 100
    places = np.minimum((points - low) / span * width if span else points - low + width / 2, 100)
    return dict(zip(figures, np.nan_to_num(places).round(1).tolist(), strict=True))


def _baseline_rows(measure: Measure) -> list[dict[str, str]]:
    return [{"name": name, "colour": MUTED} for name in measure.baselines]


@cache
def _templates() -> Any:
    import jinja2

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(
        baseline_rows=_baseline_rows,
        number=number,
        rulers=_rulers,
        percent=percent,
        isfinite=np.isfinite,
        false_alarms=FALSE_ALARMS,
    )
    return templates
