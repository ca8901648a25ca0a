"""Fitted models."""

import json
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np

from . import _core
from ._arrays import Floats, as_dates, flat, group_name, numbers
from ._errors import DataError, UsageError
from ._report import Drawable, Path, Report

Limits = tuple[Floats, Floats]


class _Fitted(Drawable):
    """What one fit and a set of groups have in common."""

    def __init__(self, core: _core.Fitted, rows: Any, defaults: dict[str, Any]) -> None:
        self._core = core
        # Held only so that a picture can show them; neither saved nor pickled.
        self._rows = rows
        self._defaults = defaults
        if defaults:
            core.check(*self._request({}))

    def _request(self, options: dict[str, Any]) -> tuple[dict[str, Any], Floats | None]:
        chooses_points = options.get("at") is not None or options.get("grid") is not None
        merged = {
            name: value
            for name, value in self._defaults.items()
            if not (chooses_points and name in ("at", "grid"))
        }
        merged.update(options)
        at = merged.pop("at", None)
        if merged.get("quantile") is not None:
            merged["quantile"] = np.ravel(merged["quantile"])
        return merged, None if at is None else flat(self._points(at))

    def _points(self, x: Any) -> Floats:
        points, dates = numbers(x, "x")
        if dates != self._core.dates and points.size:
            fitted, given = ("numbers", "dates") if dates else ("dates", "numbers")
            raise DataError(f"x holds {fitted}, but these points are {given}")
        return points

    @property
    def warnings(self) -> list[str]:
        """What to know before trusting the fit."""
        return self._core.warnings()

    def report(self, **options: Any) -> Report:
        """What the command's `--json` gives, under the same keys.

        The options are `level`, `grid` or `at`, `derivative`, `quantile`, `blow_up`, `draws` and `seed`.
        """
        return Report(self._core.report(*self._request(options)))

    def to_frame(self, at: Any = None, **options: Any) -> Any:
        """The curve and its bands as a pandas data frame, at the points `at` or on a grid."""
        return self.report(**options, **({} if at is None else {"at": at})).to_frame()

    def save(self, path: Path) -> None:
        """Write the fit for `load` and `ebayes predict`. A failure leaves an existing file whole."""
        self._core.save(path)

    def _figure(self) -> _core.Figure:
        return self._core.figure(self._rows, *self._request({}))

    def __repr__(self) -> str:
        return self._core.summary(self._request({"grid": None, "draws": None})[0]).rstrip()

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (self._core.to_bytes(), self._defaults)


class Fit(_Fitted):
    """A fitted model. Each fact of the command's JSON is an attribute."""

    @cached_property
    def _facts(self) -> dict[str, Any]:
        return dict(json.loads(self._core.facts()))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._facts:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return self._facts[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._facts]

    @property
    def n(self) -> int:
        """The number of rows used."""
        return int(self._facts["n"])

    @property
    def dropped(self) -> int:
        """The number of rows with a missing or infinite value."""
        return int(self._facts["dropped"])

    @property
    def prior(self) -> dict[str, Any]:
        """The chosen prior: its `family`, and its hyper-parameters by option name."""
        return dict(self._facts["prior"])

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood of the data."""
        return float(self._facts["log_evidence"])

    def _option(self, name: str, given: Any, usual: Any) -> Any:
        value = next(value for value in (given, self._defaults.get(name), usual) if value is not None)
        if isinstance(usual, int):
            return _count(name, value)
        return value


def _count(name: str, value: Any) -> int:
    if not (isinstance(value, int | float | np.number) and 0 <= value < 2**63 and value == int(value)):
        raise UsageError(f"{name}: must be a whole number from 0, not {value!r}")
    return int(value)


class _Curve(Fit):
    """A fit that is a function of x. Results have the shape of the points given."""

    def _at(self, x: Any, evaluate: Callable[[Floats], Floats]) -> Floats:
        points = self._points(x)
        return evaluate(flat(points)).reshape(points.shape)[()]

    def _limits(self, x: Any, level: float | None, kind: str, derivative: int) -> Limits:
        points = self._points(x)
        lower, upper = self._core.limits(flat(points), self._option("level", level, 0.95), kind, derivative)
        return lower.reshape(points.shape)[()], upper.reshape(points.shape)[()]

    def draws(self, x: Any, count: int = 1, seed: int | None = None) -> Floats:
        """Curves drawn from the posterior, one a row."""
        points, count = self._points(x), _count("count", count)
        return self._core.draws(flat(points), count, self._option("seed", seed, 0)).reshape(
            count, *points.shape
        )


class RegressionFit(_Curve):
    """A curve through points. It also has `sigma`, `edf`, `outliers` (indices), `cycles` and `jumps`."""

    def predict(self, x: Any, derivative: int | None = None) -> Floats:
        """The curve at `x`, or a derivative of it (with dates, per day)."""
        order = self._option("derivative", derivative, 0)
        return self._at(x, lambda points: self._core.evaluate("mean", points, order))

    def sd(self, x: Any, derivative: int | None = None) -> Floats:
        """The posterior standard deviation of what `predict` gives."""
        order = self._option("derivative", derivative, 0)
        return self._at(x, lambda points: self._core.evaluate("sd", points, order))

    def interval(
        self, x: Any, level: float | None = None, simultaneous: bool = False, derivative: int | None = None
    ) -> Limits:
        """Credible limits, 95% by default: at each point, or for the whole curve at once."""
        kind = "simultaneous" if simultaneous else "pointwise"
        return self._limits(x, level, kind, self._option("derivative", derivative, 0))

    def prediction_interval(self, x: Any, level: float | None = None) -> Limits:
        """Limits for a new observation at each point."""
        return self._limits(x, level, "prediction", 0)


class DensityFit(_Curve):
    """A density. Point masses are in `atoms`; the density is that of the rest, and the cdf has the steps."""

    def pdf(self, x: Any) -> Floats:
        """The density at `x`."""
        return self._at(x, lambda points: self._core.evaluate("mean", points, 0))

    predict = pdf

    def logpdf(self, x: Any) -> Floats:
        """The logarithm of the density, finite far into the tails."""
        return self._at(x, lambda points: self._core.evaluate("logpdf", points, 0))

    def cdf(self, x: Any) -> Floats:
        """The probability of a value up to `x`."""
        return self._at(x, lambda points: self._core.evaluate("cdf", points, 0))

    def quantile(self, p: Any) -> Any:
        """The values below which the shares `p` lie; dates if the sample was."""
        shares = numbers(p, "p")[0]
        return self._as_x(self._core.evaluate("quantile", flat(shares), 0).reshape(shares.shape))[()]

    def sample(self, count: int = 1, seed: int | None = None) -> Any:
        """New observations. Without a seed, here or in the fit's options, each call gives others."""
        fresh = int(np.random.default_rng().integers(2**63))
        return self._as_x(self._core.sample(_count("count", count), self._option("seed", seed, fresh)))

    def interval(self, x: Any, level: float | None = None, simultaneous: bool = False) -> Limits:
        """Credible limits for the density, 95% by default: at each point, or at all points at once."""
        return self._limits(x, level, "simultaneous" if simultaneous else "pointwise", 0)

    def _as_x(self, values: Floats) -> Any:
        return as_dates(values) if self._core.dates else values


class DenoiseFit(Fit):
    """A denoised sequence."""

    @cached_property
    def mean(self) -> Floats:
        """The posterior mean of each coordinate."""
        return self._core.evaluate("mean", _NO_POINTS, 0)

    @cached_property
    def sd(self) -> Floats:
        """The posterior standard deviation of each coordinate."""
        return self._core.evaluate("sd", _NO_POINTS, 0)

    @property
    def radius(self) -> float:
        """The radius of the credible ball about the mean, at the fit's `level` and times its `blow_up`."""
        return float(self.report(draws=None)["radius"])

    def interval(self, level: float | None = None, simultaneous: bool = False) -> Limits:
        """Credible limits, 95% by default: for each coordinate, or for all at once."""
        kind = "simultaneous" if simultaneous else "pointwise"
        return self._core.limits(_NO_POINTS, self._option("level", level, 0.95), kind, 0)

    def draws(self, count: int = 1, seed: int | None = None) -> Floats:
        """Sequences drawn from the posterior, one a row."""
        count = _count("count", count)
        return self._core.draws(_NO_POINTS, count, self._option("seed", seed, 0)).reshape(
            count, len(self.mean)
        )


_NO_POINTS = np.empty(0)
F = TypeVar("F", bound=Fit)


class Groups(_Fitted, Mapping[str, F], Generic[F]):
    """A fit for each group, by name. A label finds its group whether or not it is text."""

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self._core.groups() or [])}

    @property
    def failed(self) -> dict[str, str]:
        """The groups that could not be fitted, each with the reason."""
        return dict(self._core.failures())

    def __getitem__(self, label: Any) -> F:
        fit: F = wrap(self._core.group(self._positions[group_name(label)]), None, self._defaults)
        return fit

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._positions)


_CLASSES = {"regress": RegressionFit, "density": DensityFit, "denoise": DenoiseFit, "groups": Groups}


def wrap(core: _core.Fitted, rows: Any, defaults: dict[str, Any]) -> Any:
    """The Python object for a fit of the Rust core."""
    return _CLASSES[core.kind](core, rows, defaults)


def _from_bytes(saved: bytes, defaults: dict[str, Any]) -> Any:
    return wrap(_core.from_bytes(saved), None, defaults)


def load(path: Path) -> Any:
    """Read a fit written by `save` or by `ebayes --save`. It predicts the same digits.

    Raises:
        DataError: The file is truncated, is not a fit, or comes from a newer release.
    """
    return wrap(_core.load(path), None, {})
