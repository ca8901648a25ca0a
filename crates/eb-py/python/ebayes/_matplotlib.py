"""Draws the core's figure on matplotlib."""

from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from ._arrays import as_dates


def draw(figure: dict[str, Any], ax: Any) -> Any:
    """Draw the main panel on `ax`, or every panel on a new figure. Returns the main axes."""
    panels = figure["panels"]
    if ax is None:
        widths = [7.2] + [2.8] * (len(panels) - 1)
        axes = plt.subplots(
            1,
            len(panels),
            figsize=(sum(widths), 4.4),
            width_ratios=widths,
            layout="constrained",
            squeeze=False,
        )[1][0]
    else:
        axes = [ax]
    for panel, target in zip(panels, axes, strict=False):
        _panel(panel, target)
    return axes[0]


def _literal(text: str) -> str:
    """A user's text, which must not be read as mathematics."""
    return text.replace("$", r"\$")


def _panel(panel: dict[str, Any], ax: Any) -> None:
    def across(values: Any) -> Any:
        values = np.array(values, dtype=float)
        return as_dates(values) if panel["x"]["scale"] == "date" else values

    for name in "xy":
        if panel[name]["scale"] == "log":
            getattr(ax, f"set_{name}scale")("log")
        getattr(ax, f"set_{name}label")(_literal(panel[name]["label"]))
    entries = {}
    for layer in panel["layers"]:
        style = {"color": tuple(part / 255 for part in layer["colour"]), "alpha": layer["opacity"]}
        artist = _mark(layer["mark"], ax, across, style)
        if layer["label"] is not None:
            artist.set_label(_literal(layer["label"]))
            entries[artist] = artist.get_label()
    if panel["x"]["scale"] == "date":
        ax.xaxis.set_major_locator(AutoDateLocator(minticks=3, maxticks=8))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator()))
    if panel["x"]["range"]:
        ax.set_xlim(*across(panel["x"]["range"]))
    if panel["y"]["range"]:
        ax.set_ylim(*panel["y"]["range"])
    if entries:
        above = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 3, "frameon": False}
        # Above the axes a legend hides no data, but it would hide a title.
        place = {} if ax.get_title() else above
        ax.legend(list(entries), list(entries.values()), fontsize="small", **place)


def _mark(mark: dict[str, Any], ax: Any, across: Any, style: dict[str, Any]) -> Any:
    def up(key: str) -> Any:
        return np.array(mark[key], dtype=float)

    match mark["kind"]:
        case "line":
            dashes = {"linestyle": "--", "linewidth": 0.9} if mark["dashed"] else {}
            return ax.plot(across(mark["x"]), up("y"), **style, **dashes)[0]
        case "band":
            return ax.fill_between(across(mark["x"]), up("lower"), up("upper"), linewidth=0, **style)
        case "points":
            size = np.clip(7 / max(len(mark["x"]), 1) ** 0.17, 1.5, 4)
            return ax.plot(
                across(mark["x"]), up("y"), "o", markersize=size, markeredgewidth=0, zorder=0.9, **style
            )[0]
        case "error_bars":
            return ax.vlines(across(mark["x"]), up("lower"), up("upper"), linewidth=0.9, **style)
        case "bars":
            heights = np.append(up("heights"), 0)
            return ax.fill_between(across(mark["edges"]), heights, step="post", linewidth=0, **style)
        case "rug":
            return ax.vlines(
                across(mark["x"]), 0, 0.025, transform=ax.get_xaxis_transform(), linewidth=0.5, **style
            )
        case "image":
            opacity = up("shades").reshape(-1, mark["columns"]) / 255 * style["alpha"]
            pixels = np.dstack([*(np.full_like(opacity, part) for part in style["color"]), opacity])
            ax.xaxis.update_units(across(mark["x"]))
            extent = (*ax.convert_xunits(across(mark["x"])), *mark["y"])
            ax.imshow(pixels, extent=extent, origin="lower", aspect="auto")
            # A legend cannot show an image, so an empty patch stands for it.
            return ax.fill_between(across([]), [], color=style["color"], alpha=0.5, linewidth=0)
        case "span":
            return ax.axvspan(*across([mark["from"], mark["to"]]), linewidth=0, **style)
        case _:
            return ax.axvline(across([mark["x"]])[0], linestyle="--", linewidth=0.9, **style)
