"""The three functions that fit."""

import math
from typing import Any, overload

from . import _core
from ._arrays import Floats, check_lengths, column, group_codes
from ._errors import DataError, UsageError
from ._fits import DenoiseFit, DensityFit, Groups, RegressionFit, wrap
from ._report import warn

_REPORT_OPTIONS = frozenset(("level", "grid", "at", "derivative", "quantile", "blow_up", "draws", "seed"))
# Each column's place among those that the core takes.
_SLOTS = {"x": 0, "y": 1, "se": 2, "weights": 2, "counts": 2, "gain": 3, "by": 4}


def _look_up(role: str, name: str, data: Any) -> Any:
    if data is None:
        raise UsageError(f"{role}: {name!r} names a column, so the table must be given as data")
    known = getattr(data, "columns", data)
    if name not in known:
        raise DataError(f"there is no column {name!r}; the columns are {', '.join(map(str, known))}")
    return data[name]


def _in_memory(columns: dict[str, Any]) -> tuple[Any, list[str] | None, bool]:
    """The core's five columns, the names of the groups, and whether x holds dates."""
    arrays: list[Floats | None] = [None] * 5
    names, dates, lengths = None, False, {}
    for role, values in columns.items():
        if role == "by":
            names, array = group_codes(values)
        else:
            array, is_date = column(values, role)
            dates |= is_date
        arrays[_SLOTS[role]], lengths[role] = array, len(array)
    check_lengths(lengths)
    return tuple(arrays), names, dates


def _on_dask(columns: dict[str, Any], weights: str | None) -> tuple[Any, None, bool]:
    from ._dask import Cluster

    if "by" in columns:
        raise UsageError("by: does not go with Dask; select each group's rows and fit them")
    cluster = Cluster({role: columns.get(role) for role in ("x", "y", weights or "weights")})
    return cluster, None, cluster.dates


def _fit(kind: str, given: dict[str, Any], data: Any, options: dict[str, Any]) -> Any:
    columns, labels = {}, {"x": "x", "y": "y"}
    weights, is_lazy = None, False
    for role, values in given.items():
        if values is None:
            continue
        if isinstance(values, str):
            labels[role], values = values, _look_up(role, values, data)
        elif isinstance(name := getattr(values, "name", None), str) and not hasattr(values, "chunks"):
            # A column's name; a Dask array's is only the key of its graph.
            labels[role] = name or role
        if _SLOTS[role] == _SLOTS["weights"]:
            if weights:
                raise UsageError(f"{role}: give either {weights} or {role}")
            weights = role
        columns[role] = values
        is_lazy |= hasattr(values, "__dask_graph__")
    source, names, dates = (
        _on_dask(columns, weights) if is_lazy and kind != "denoise" else _in_memory(columns)
    )
    rows = (source, names, (labels["x"], labels["y"], dates))

    threads = options.pop("threads", None)
    report = {}
    for name in _REPORT_OPTIONS.intersection(options):
        report[name] = options.pop(name)
    core = _core.fit(kind, rows, weights, options, threads)
    fit = wrap(core, rows, report)
    if names is not None:
        warn([f"group {name!r} could not be fitted: {why}" for name, why in core.failures()], stacklevel=4)
    if messages := core.warnings():
        warn(messages, stacklevel=4)
    return fit


@overload
def regress(x: Any, y: Any = None, *, by: None = None, **options: Any) -> RegressionFit: ...
@overload
def regress(x: Any, y: Any = None, *, by: Any, **options: Any) -> Groups[RegressionFit]: ...
def regress(
    x: Any,
    y: Any = None,
    *,
    se: Any = None,
    weights: Any = None,
    by: Any = None,
    data: Any = None,
    **options: Any,
) -> Any:
    """Fit a curve to points. The data choose its smoothness and the kind of noise.

    Args:
        x: The predictor, as numbers or dates: a list, a numpy array, a pandas or polars column, or a Dask
            array or column. Alone, it is y at x = 1, 2, ...
        y: The response. Rows with a missing or infinite value are dropped and counted.
        se: Each row's standard error; any scatter beyond it is found and added.
        weights: Relative weights.
        by: Each row's group. The result then maps each group's name to its fit.
        data: A table in which the arguments above may name columns.
        **options: Those of `ebayes regress`: `period` (with dates, in days), `noise`, `response`, `sigma`,
            `prior`, `alpha`, `tau`, `gamma`, `knee`, `offset`, `terms`, `g`, `method`, `keep_sentinels` and
            `threads`. The options `level`, `grid`, `at`, `derivative`, `draws` and `seed` set the defaults
            of the fit's methods.

    Raises:
        UsageError: An option is unknown, out of range or does not apply.
        DataError: The data cannot be fitted.
    """
    if y is None:
        x, y = None, x
    if y is None:
        raise DataError("y must be one column of values, not None")
    return _fit("regress", {"x": x, "y": y, "se": se, "weights": weights, "by": by}, data, options)


@overload
def density(x: Any, *, by: None = None, **options: Any) -> DensityFit: ...
@overload
def density(x: Any, *, by: Any, **options: Any) -> Groups[DensityFit]: ...
def density(
    x: Any, *, counts: Any = None, weights: Any = None, by: Any = None, data: Any = None, **options: Any
) -> Any:
    """Estimate the density of a sample. The data choose its smoothness, edges and atoms.

    Args:
        x: The sample, in any form that `regress` takes.
        counts: How often each value was seen.
        weights: Relative weights.
        by: Each row's group. The result then maps each group's name to its fit.
        data: A table in which the arguments above may name columns.
        **options: Those of `ebayes density`: `min`, `max`, `period`, `error_sd`, `prior`, `alpha`, `tau`,
            `gamma`, `knee`, `offset`, `terms`, `g`, `method`, `keep_sentinels` and `threads`. The options
            `level`, `grid`, `at`, `quantile`, `draws` and `seed` set the defaults of the fit's methods.

    Raises:
        UsageError: An option is unknown, out of range or does not apply.
        DataError: The data cannot be fitted.
    """
    if x is None:
        raise DataError("x must be one column of values, not None")
    for name, unbounded in (("min", -math.inf), ("max", math.inf)):
        bound = options.get(name)
        if isinstance(bound, str):
            options[name] = column([bound], "x")[0][0]
        elif isinstance(bound, float) and bound == unbounded:
            del options[name]
    return _fit("density", {"x": x, "counts": counts, "weights": weights, "by": by}, data, options)


def denoise(y: Any, *, se: Any = None, gain: Any = None, data: Any = None, **options: Any) -> DenoiseFit:
    """Remove the noise from a sequence of coefficients.

    Args:
        y: The observed values, in order. A missing one keeps its place and gets the prior.
        se: Each value's standard error. Give exactly one of `se`, `sigma` (the same for all) and `n` (for
            1/sqrt(n)).
        gain: For an inverse problem, the factor by which each coordinate was multiplied; or give `decay`.
        data: A table in which the arguments above may name columns.
        **options: Those of `ebayes denoise`: `n`, `sigma`, `decay`, `prior`, `alpha`, `tau`, `gamma`,
            `knee`, `offset`, `terms`, `g`, `method`, `keep_sentinels` and `threads`. The options `level`,
            `blow_up`, `draws` and `seed` set the defaults of the fit's methods.

    Raises:
        UsageError: An option is unknown, out of range or does not apply.
        DataError: The data cannot be fitted.
    """
    fit: DenoiseFit = _fit("denoise", {"y": y, "se": se, "gain": gain}, data, options)
    return fit
