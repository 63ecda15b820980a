"""Small charts as SVG text, which stands alone as a file or goes inline in a page."""

import math
from collections.abc import Mapping, Sequence
from html import escape

import numpy as np
from numpy.typing import ArrayLike

from mt_labels.arrays import Floats

_COLORS = ("#2563eb", "#ea580c", "#059669", "#9333ea", "#dc2626", "#0891b2", "#a16207", "#64748b")
_WIDTH, _HEIGHT = 640, 320
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 620, 40, 270
_MOST_POINTS = 2000


def line_chart(
    series: Mapping[str, tuple[ArrayLike, ArrayLike]], *, x_label: str, y_label: str
) -> str:
    """One line for each named (xs, ys). Points that are not finite are left out."""
    lines = [np.column_stack([xs, ys]).astype(float) for xs, ys in series.values()]
    lines = [line[np.isfinite(line).all(axis=1)] for line in lines]
    points = np.concatenate([np.zeros((0, 2)), *lines])
    x_ticks, y_ticks = _ticks(points[:, 0]), _ticks(points[:, 1])
    marks = [_text(_x(tick, x_ticks), _BOTTOM + 18, f"{tick:,g}") for tick in x_ticks]
    for number, line in enumerate(lines):
        color = _COLORS[number % len(_COLORS)]
        placed = [(_x(x, x_ticks), _y(y, y_ticks)) for x, y in _thinned(line)]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in placed)
        marks.append(f'<polyline points="{path}" fill="none" stroke="{color}" stroke-width="2"/>')
        if len(placed) <= 30:
            marks += [
                f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{color}"/>' for x, y in placed
            ]
    return _chart(marks, y_ticks, list(series), x_label, y_label)


def bar_chart(
    groups: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    *,
    x_label: str,
    y_label: str,
) -> str:
    """For each group, one bar of each named series, with its value on top. None draws no bar."""
    values = [value for column in series.values() for value in column if value is not None]
    y_ticks = _ticks(np.array([0, 1, *values], float))
    slot = (_RIGHT - _LEFT) / max(len(groups), 1)
    width = min(0.8 * slot / len(series), 56)
    marks = [_text(_LEFT + (n + 0.5) * slot, _BOTTOM + 18, name) for n, name in enumerate(groups)]
    for number, column in enumerate(series.values()):
        for group, value in enumerate(column):
            if value is not None:
                x = _LEFT + (group + 0.5) * slot + (number - len(series) / 2) * width
                y = _y(value, y_ticks)
                marks += [
                    f'<rect x="{x + 1:.1f}" y="{y:.1f}" width="{width - 2:.1f}" '
                    f'height="{_BOTTOM - y:.1f}" rx="2" fill="{_COLORS[number % len(_COLORS)]}"/>',
                    _text(
                        x + width / 2, y - 5, format(value, "," if type(value) is int else ".2f")
                    ),
                ]
    return _chart(marks, y_ticks, list(series), x_label, y_label)


def _thinned(line: Floats) -> Floats:
    """A long line as the lowest and highest point of each stretch, so that spikes survive."""
    if len(line) <= _MOST_POINTS:
        return line
    parts = np.array_split(line, _MOST_POINTS // 2)
    return np.concatenate([p[sorted((p[:, 1].argmin(), p[:, 1].argmax()))] for p in parts])


def _ticks(values: Floats) -> Floats:
    """Round numbers that span the values."""
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    if math.isclose(low, high):
        low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
    unit = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * n for n in (1, 2, 5, 10, 20) if (high - low) / (unit * n) <= 6)
    return np.arange(math.floor(low / step), math.ceil(high / step) + 1) * step


def _x(value: float, ticks: Floats) -> float:
    return float(np.interp(value, ticks[[0, -1]], [_LEFT, _RIGHT]))


def _y(value: float, ticks: Floats) -> float:
    return float(np.interp(value, ticks[[0, -1]], [_BOTTOM, _TOP]))


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _chart(marks: list[str], y_ticks: Floats, names: list[str], x_label: str, y_label: str) -> str:
    parts = [f'<rect width="{_WIDTH}" height="{_HEIGHT}" fill="#fff"/>']
    for tick in y_ticks:
        y = _y(tick, y_ticks)
        parts.append(f'<path d="M{_LEFT} {y:.1f}H{_RIGHT}" stroke="#e2e8f0"/>')
        parts.append(_text(_LEFT - 8, y + 4, f"{tick:,g}", "end"))
    x = _LEFT
    for number, name in enumerate(names if names != [y_label] else []):
        color = _COLORS[number % len(_COLORS)]
        parts.append(f'<rect x="{x}" y="8" width="10" height="10" rx="2" fill="{color}"/>')
        parts.append(_text(x + 15, 17, name, "start"))
        x += 34 + 7 * len(name)
    parts.append(_text((_LEFT + _RIGHT) / 2, _HEIGHT - 10, x_label))
    parts.append(f'<g transform="rotate(-90)">{_text(-(_TOP + _BOTTOM) / 2, 14, y_label)}</g>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" '
        f'width="{_WIDTH}" height="{_HEIGHT}" role="img" font-family="system-ui, sans-serif" '
        f'font-size="12" fill="#334155"><title>{escape(y_label)} by {escape(x_label)}</title>'
        f"{''.join(parts + marks)}</svg>\n"
    )
