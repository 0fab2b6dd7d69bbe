"""A picture of one pair's alignment."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pwim_keras.evaluation.predictions import Alignment

_LONGEST_LABEL, _SMALL_EFFECT = 18, 0.02
# Matplotlib's own font has no Chinese, Japanese, Thai or emoji. Those of these that are installed
# fill in.
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Noto Sans Thai", "Noto Emoji", "Arial Unicode MS")


def heat_map(
    alignment: Alignment,
    title: str,
    format: str = "png",
    effects: Sequence[Sequence[float]] | None = None,
) -> bytes:
    """The cosine of every word pair in context, with a ring on the pairs that focus chose.

    `effects` has a number for each word of each text, to write beside the word.
    """
    rows, columns = alignment.cosine.shape
    cell = min(0.28, 12 / max(rows, columns, 1))
    margin = 0 if effects is None else 0.7
    size = (max(columns * cell + 2.4, 4) + margin, max(rows * cell + 1.7, 2.6) + margin)
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    axes.set_title(title, fontsize=10, parse_math=False)
    if rows and columns:
        image = axes.imshow(alignment.cosine, cmap="Blues", vmin=0, vmax=1)
        figure.colorbar(image, label="cosine", shrink=0.8)
        chosen_rows, chosen_columns = np.nonzero(alignment.aligned)
        ring: dict[str, Any] = {"facecolors": "none", "edgecolors": "darkorange", "linewidths": 1.6}
        axes.scatter(chosen_columns, chosen_rows, s=(cell * 40) ** 2, **ring)
    installed = set(font_manager.get_font_names())
    text: dict[str, Any] = {
        "fontfamily": [name for name in _FONTS if name in installed],
        "fontsize": min(9, cell * 55),
        "parse_math": False,
    }
    axes.set_yticks(range(rows), _labels(alignment.tokens_a), **text)
    slanted: dict[str, Any] = {"rotation": 60, "ha": "right", "rotation_mode": "anchor"}
    axes.set_xticks(range(columns), _labels(alignment.tokens_b), **slanted, **text)
    if effects is not None:
        _write_effects(axes, effects[0], effects[1], text["fontsize"])
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(picture, format=format, dpi=100, bbox_inches="tight")
    return picture.getvalue()


def _write_effects(axes: Axes, of_a: Sequence[float], of_b: Sequence[float], size: float) -> None:
    right, top = axes.secondary_yaxis("right"), axes.secondary_xaxis("top")
    top.set_xlabel("each word's effect on the score", fontsize=8)
    for axis, effects, rotation in ((right.yaxis, of_a, 0), (top.xaxis, of_b, 90)):
        labels = [f"{effect:+z.2f}" for effect in effects]
        axis.set_ticks(range(len(effects)), labels, fontsize=size * 0.9, rotation=rotation)
        for label, effect in zip(axis.get_ticklabels(), effects, strict=True):
            small = abs(effect) < _SMALL_EFFECT
            label.set_color("grey" if small else "darkgreen" if effect > 0 else "firebrick")


def _labels(tokens: list[str]) -> list[str]:
    return [
        token if len(token) <= _LONGEST_LABEL else token[: _LONGEST_LABEL - 1] + "…"
        for token in tokens
    ]
