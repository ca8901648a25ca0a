"""The estimators in scikit-learn's own checks, pipelines and cross-validation."""

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator

import ebayes
from ebayes.sklearn import DensityEstimator, Regressor

pytestmark = pytest.mark.filterwarnings("ignore::ebayes.FitWarning")


class OnOneFeature:
    """Reduces the checks' features to one. Their regression data have ten, with the signal in the fifth."""

    def _only_feature(self, X):
        return X[:, 4] if X.shape[1] == 10 else X.sum(axis=1)


class AnyRegressor(OnOneFeature, Regressor):
    pass


class AnyDensity(OnOneFeature, DensityEstimator):
    pass


# Weights are relative precisions, so a weight of 2 is not two rows.
NOT_COUNTS = "check_sample_weight_equivalence_on_dense_data"
CHECKS = [
    pytest.param(estimator, check, id=f"{type(estimator).__name__}-{check.func.__name__}")
    for original in (AnyRegressor(), AnyDensity())
    for estimator, check in estimator_checks_generator(original)
    if check.func.__name__ not in (NOT_COUNTS, "check_array_api_input")
]


@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_a_pipeline_cross_validates(wave):
    x, y = wave
    scores = cross_val_score(
        make_pipeline(StandardScaler(), Regressor()), x[:, None], y, cv=KFold(4, shuffle=True, random_state=1)
    )
    # The noise leaves 1 - 0.09 / 0.59 to explain.
    assert scores.mean() > 0.8
    mean, sd = Regressor().fit(x[:, None], y).predict([[0.25]], return_std=True)
    assert (mean[0], sd[0]) == (ebayes.regress(x, y).predict(0.25), ebayes.regress(x, y).sd(0.25))


def test_a_density_is_scored_by_its_likelihood():
    X = np.random.default_rng(1).exponential(size=(600, 1))
    search = GridSearchCV(DensityEstimator(), {"min": [None, 0.0]}, cv=3).fit(X)
    assert search.best_score_ / 200 == pytest.approx(-X.mean(), abs=0.05)
    assert search.best_estimator_.sample(5, random_state=1).shape == (5, 1)


def test_more_features_are_refused():
    with pytest.raises(ValueError, match="one feature, but X has 2"):
        Regressor().fit(np.eye(5, 2), np.arange(5))
