"""The theory of empirical Bayes posteriors, computed exactly, and simulations to compare it with.

Each function takes the options of its command as keywords; `ebayes theory NAME --help` lists them. All take
`prior` with its hyper-parameters, and the truth as `beta` (for i^(-1/2-beta)) or as the sequence `truth`.
"""

from typing import Any

import numpy as np

from . import _core
from ._report import Report, warn

__all__ = ["compute", "conditions", "radius", "rate", "sets", "simulate", "small_ball", "truth"]


def _run(command: str, options: dict[str, Any]) -> Report:
    threads = options.pop("threads", None)
    report = Report(_core.compute(command, options, threads))
    warn(report.warnings, stacklevel=4)
    return report


def compute(command: str, **options: Any) -> Report:
    """All that `ebayes theory COMMAND --json` gives, where `radius` and `small_ball` give one number."""
    return _run(command.replace("_", "-"), options)


def small_ball(*, radius: float, **options: Any) -> float:
    """The log of the prior probability of the ball of this radius about the truth."""
    return float(_run("small-ball", {"radius": radius, **options})["log_p"])


def radius(*, n: float, **options: Any) -> float:
    """The radius eps_n at which the log prior probability of the ball of radius k eps is -n eps^2."""
    return float(_run("radius", {"n": n, **options})["eps"])


def sets(*, n: float, **options: Any) -> Report:
    """The radius along a family's hyper-parameter, its least value, and the sets Lambda_n and Lambda_0."""
    return _run("sets", {"n": n, **options})


def rate(**options: Any) -> Report:
    """The rate at which the empirical Bayes posterior contracts, as powers of n and log n."""
    return _run("rate", options)


def conditions(*, n: float, **options: Any) -> Report:
    """The conditions of the theorems at this n, each exact, bounded or only stated."""
    return _run("conditions", {"n": n, **options})


def truth(**options: Any) -> Report:
    """The classes that a truth belongs to, and whether its tail is polished."""
    return _run("truth", options)


def simulate(model: str | None = None, *, n: Any, **options: Any) -> Report:
    """Fit many simulated data sets at each size in `n`, and compare with the theory.

    `model` is "sequence", "regression" or "density". The same `seed` gives the same result.
    """
    return _run("simulate", {"model": model, "n": np.ravel(n), **options})
