"""Estimators for scikit-learn's pipelines and model selection. Both take one feature."""

import copy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from ._arrays import Floats
from ._errors import DataError
from ._fitting import density, regress

__all__ = ["DensityEstimator", "Regressor"]


class _OneFeature(BaseEstimator):  # type: ignore[misc]
    def _only_feature(self, X: Any) -> Any:
        if X.shape[1] != 1:
            raise DataError(
                f"ebayes fits one feature, but X has {X.shape[1]}; choose it with a ColumnTransformer"
            )
        return X[:, 0]

    def _points(self, X: Any) -> Any:
        """The column at which a fitted estimator is asked."""
        check_is_fitted(self)
        return self._only_feature(validate_data(self, X, reset=False))


def _check_weights(sample_weight: Any) -> Any:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight)
    if not weights.any():
        raise DataError("sample_weight must hold at least one weight that is not zero")
    return weights


class Regressor(RegressorMixin, _OneFeature):  # type: ignore[misc]
    """`ebayes.regress` as an estimator. The parameters are its options; `fit_` is its result."""

    def __init__(
        self,
        *,
        noise: str | None = None,
        response: str | None = None,
        sigma: float | None = None,
        period: float | None = None,
        prior: str = "auto",
        alpha: float | None = None,
        tau: float | None = None,
        gamma: float | None = None,
        knee: float | None = None,
        offset: float | None = None,
        terms: int | None = None,
        g: str | None = None,
        method: str | None = None,
        keep_sentinels: bool = False,
    ) -> None:
        self.noise = noise
        self.response = response
        self.sigma = sigma
        self.period = period
        self.prior = prior
        self.alpha = alpha
        self.tau = tau
        self.gamma = gamma
        self.knee = knee
        self.offset = offset
        self.terms = terms
        self.g = g
        self.method = method
        self.keep_sentinels = keep_sentinels

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Regressor":
        """Fit the curve. Weights are relative precisions, not repeat counts."""
        X, y = validate_data(self, X, y, y_numeric=True, ensure_min_samples=2)
        fit = regress(self._only_feature(X), y, weights=_check_weights(sample_weight), **self.get_params())
        # A copy holds no reference to the training rows.
        self.fit_ = copy.copy(fit)
        return self

    def predict(self, X: Any, return_std: bool = False) -> Floats | tuple[Floats, Floats]:
        """The curve, and with `return_std` its posterior standard deviation."""
        x = self._points(X)
        return (self.fit_.predict(x), self.fit_.sd(x)) if return_std else self.fit_.predict(x)


class DensityEstimator(DensityMixin, _OneFeature):  # type: ignore[misc]
    """`ebayes.density` as an estimator. The parameters are its options; `fit_` is its result."""

    def __init__(
        self,
        *,
        min: float | None = None,
        max: float | None = None,
        period: float | None = None,
        error_sd: float | None = None,
        prior: str = "auto",
        alpha: float | None = None,
        tau: float | None = None,
        gamma: float | None = None,
        knee: float | None = None,
        offset: float | None = None,
        terms: int | None = None,
        g: str | None = None,
        method: str | None = None,
        keep_sentinels: bool = False,
    ) -> None:
        self.min = min
        self.max = max
        self.period = period
        self.error_sd = error_sd
        self.prior = prior
        self.alpha = alpha
        self.tau = tau
        self.gamma = gamma
        self.knee = knee
        self.offset = offset
        self.terms = terms
        self.g = g
        self.method = method
        self.keep_sentinels = keep_sentinels

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> "DensityEstimator":
        """Fit the density. Weights are relative, not repeat counts; `y` is ignored."""
        x = self._only_feature(validate_data(self, X, ensure_min_samples=2))
        self.fit_ = copy.copy(density(x, weights=_check_weights(sample_weight), **self.get_params()))
        return self

    def score_samples(self, X: Any) -> Floats:
        """The log density of each row."""
        x = self._points(X)
        return np.asarray(self.fit_.logpdf(x))

    def score(self, X: Any, y: Any = None) -> float:
        """The log likelihood of all rows."""
        return float(self.score_samples(X).sum())

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Floats:
        """New observations, as one column."""
        check_is_fitted(self)
        seed = check_random_state(random_state).randint(2**31)
        return np.reshape(self.fit_.sample(n_samples, seed=seed), (-1, 1))
