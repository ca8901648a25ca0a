"""A command's result as a mapping, a table and a picture."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from . import _core
from ._arrays import as_dates
from ._errors import FitWarning, UsageError

Path = str | os.PathLike[str]

_SHOWN_WARNINGS = 20


def warn(messages: list[str], stacklevel: int) -> None:
    """Send the first few messages through `warnings`."""
    for message in messages[:_SHOWN_WARNINGS]:
        warnings.warn(message, FitWarning, stacklevel=stacklevel)


class Drawable:
    """Something with a picture."""

    def _figure(self) -> _core.Figure | None:
        raise NotImplementedError

    def _required_figure(self) -> _core.Figure:
        figure = self._figure()
        if figure is None:
            raise UsageError("plot: this result has no picture")
        return figure

    def plot(self, ax: Any = None) -> Any:
        """Draw on matplotlib, and return the main axes.

        With `ax`, the main panel alone is drawn on it. Without, a new figure holds every panel.
        """
        from ._matplotlib import draw

        return draw(json.loads(self._required_figure().json()), ax)

    def save_plot(self, path: Path) -> None:
        """Write the command's picture as SVG or PNG. This needs no matplotlib."""
        self._required_figure().save(path)

    def _repr_svg_(self) -> str | None:
        figure = self._figure()
        return None if figure is None else figure.svg()


class Report(Drawable, Mapping[str, Any]):
    """The keys of a command's JSON, as items and as attributes. Columns are numpy arrays."""

    def __init__(self, parts: "_core.ReportParts") -> None:
        facts, columns, groups, self._text, messages, self._picture = parts
        self._columns = {name: as_dates(values) if dates else values for name, values, dates in columns}
        self._items = {**json.loads(facts), "warnings": messages, **self._columns}
        if groups is not None:
            self._items["groups"] = {name: Report(group) for name, group in groups}

    def __getitem__(self, key: str) -> Any:
        return self._items[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._items:
            raise AttributeError(name)
        return self._items[name]

    def __repr__(self) -> str:
        return self._text.rstrip() or f"Report({', '.join(self)})"

    def _figure(self) -> _core.Figure | None:
        return self._picture

    def to_frame(self) -> Any:
        """The columns as a pandas data frame; those of groups one below the other, after a column `group`."""
        import numpy as np
        import pandas as pd

        groups = self._items.get("groups")
        if not groups:
            return pd.DataFrame(self._columns)
        tables = [group._columns for group in groups.values()]
        names = np.repeat(list(groups), [len(table["x"]) for table in tables])
        columns = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return pd.DataFrame({"group": names, **columns})
