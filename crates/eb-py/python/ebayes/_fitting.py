"""The three functions that fit."""

import math
from typing import Any, overload

from . import _core
from ._arrays import column, group_codes, keywords
from ._errors import DataError, UsageError
from ._fits import DenoiseFit, DensityFit, Groups, RegressionFit, wrap
from ._report import warn

_REPORT_OPTIONS = ("level", "grid", "at", "derivative", "quantile", "blow_up", "draws", "seed")
_WEIGHTS = ("se", "weights", "counts")


def _is_dask(values: Any) -> bool:
    return hasattr(type(values), "__dask_graph__")


def _named(columns: dict[str, Any], data: Any) -> dict[str, Any]:
    """The columns that were given, with names looked up in `data`."""
    found = {role: values for role, values in columns.items() if values is not None}
    for role, values in found.items():
        if isinstance(values, str):
            if data is None:
                raise UsageError(f"{role}: {values!r} names a column, so the table must be given as data")
            if values not in getattr(data, "columns", data):
                known = ", ".join(map(str, getattr(data, "columns", data)))
                raise DataError(f"there is no column {values!r}; the columns are {known}")
            found[role] = data[values]
    return found


def _label(given: Any, values: Any, default: str) -> str:
    name = given if isinstance(given, str) else getattr(values, "name", None)
    # A Dask array's name is the key of its graph.
    return name if isinstance(name, str) and name and not hasattr(values, "chunks") else default


def _fit(kind: str, given: dict[str, Any], data: Any, options: dict[str, Any]) -> Any:
    columns = _named(given, data)
    weights = [name for name in _WEIGHTS if name in columns]
    if len(weights) > 1:
        raise UsageError(f"{weights[1]}: give either {weights[0]} or {weights[1]}")
    roles = ("x", "y", weights[0] if weights else "weights", "gain")
    threads = options.pop("threads", None)
    report = {name: options.pop(name) for name in _REPORT_OPTIONS if name in options}
    names = None
    if kind != "denoise" and any(map(_is_dask, columns.values())):
        from ._dask import Cluster

        if "by" in columns:
            raise UsageError("by: does not go with Dask; select each group's rows and fit them")
        cluster = Cluster({role: columns.get(role) for role in roles[:3]})
        source, dates = cluster, cluster.dates
    else:
        converted = {role: column(columns[role], role) for role in roles if role in columns}
        arrays = {role: array for role, (array, _) in converted.items()}
        if "by" in columns:
            names, arrays["by"] = group_codes(columns["by"])
        lengths = {role: len(array) for role, array in arrays.items()}
        if len(set(lengths.values())) > 1:
            raise DataError("the lengths differ: " + ", ".join(f"{r} has {n}" for r, n in lengths.items()))
        source = tuple(arrays.get(role) for role in (*roles, "by"))  # type: ignore[assignment]
        dates = "x" in converted and converted["x"][1]
    labels = _label(given.get("x"), columns.get("x"), "x"), _label(given.get("y"), columns.get("y"), "y")
    rows = (source, names, (*labels, dates))
    fit = wrap(_core.fit(kind, rows, roles[2] if weights else None, keywords(options), threads), rows, report)
    failures = [
        f"group {name!r} could not be fitted: {why}" for name, why in getattr(fit, "failed", {}).items()
    ]
    warn(fit.warnings + failures, stacklevel=4)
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
            `prior`, `alpha`, `tau`, `gamma`, `knee`, `terms`, `g`, `method`, `keep_sentinels` and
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
            `gamma`, `knee`, `terms`, `g`, `method`, `keep_sentinels` and `threads`. The options `level`,
            `grid`, `at`, `quantile`, `draws` and `seed` set the defaults of the fit's methods.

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
            `knee`, `terms`, `g`, `method`, `keep_sentinels` and `threads`. The options `level`, `blow_up`,
            `draws` and `seed` set the defaults of the fit's methods.

    Raises:
        UsageError: An option is unknown, out of range or does not apply.
        DataError: The data cannot be fitted.
    """
    fit: DenoiseFit = _fit("denoise", {"y": y, "se": se, "gain": gain}, data, options)
    return fit
