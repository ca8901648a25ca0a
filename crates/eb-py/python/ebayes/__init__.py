"""Curves, densities and denoised signals with honest uncertainty and nothing to tune.

>>> import numpy as np, ebayes
>>> x = np.linspace(0, 1, 200)
>>> y = np.sin(6 * x) + np.random.default_rng(1).normal(0, 0.3, 200)
>>> fit = ebayes.regress(x, y)
>>> lower, upper = fit.interval([0.25, 0.5])
"""

import os

from . import _core, theory
from ._core import __version__
from ._errors import DataError, Error, FitWarning, UsageError
from ._fits import DenoiseFit, DensityFit, Fit, Groups, RegressionFit, load
from ._fitting import denoise, density, regress
from ._report import Report
from .theory import simulate

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_core.note_fork)

__all__ = [
    "DataError",
    "DenoiseFit",
    "DensityFit",
    "Error",
    "Fit",
    "FitWarning",
    "Groups",
    "RegressionFit",
    "Report",
    "UsageError",
    "__version__",
    "denoise",
    "density",
    "load",
    "regress",
    "simulate",
    "theory",
]
