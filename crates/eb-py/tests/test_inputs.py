"""Every kind of column gives the fit of plain doubles."""

import datetime
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

import ebayes

AT = np.array([20.0, 100.0, 150.0])
X = np.arange(200)
DAYS = np.datetime64("2024-01-01") + X


@pytest.fixture(scope="module")
def y(wave):
    return np.round(20 * wave[1])


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda v: v.astype(np.int16),
        lambda v: v.astype(np.float32),
        lambda v: v.astype(">f8"),
        lambda v: np.repeat(v.astype(float), 2)[::2],
        lambda v: v[::-1].astype(float)[::-1],
        lambda v: v.reshape(-1, 1),
        lambda v: np.frombuffer(b"_" + v.astype(float).tobytes(), offset=1),
        pd.Series,
        lambda v: pd.Series(v, dtype="Int64"),
        lambda v: pd.DataFrame({"v": v}),
        pl.Series,
    ],
)
def test_numbers(convert, y):
    expected = ebayes.regress(X.astype(float), y).predict(AT)
    np.testing.assert_array_equal(
        ebayes.regress(convert(X), convert(y)).predict(convert(AT)).ravel(), expected
    )


@pytest.mark.parametrize(
    "convert",
    [
        lambda d: d,
        lambda d: d.astype("datetime64[ns]"),
        lambda d: d.tolist(),
        lambda d: d.astype(str).tolist(),
        pd.Series,
        lambda d: pd.Series(d).dt.tz_localize("UTC").dt.tz_convert("America/New_York"),
        lambda d: pl.Series(d),
        lambda d: pl.Series(d.astype("datetime64[us]")).dt.replace_time_zone("UTC"),
    ],
)
def test_dates(convert, y):
    fit = ebayes.regress(convert(DAYS), y)
    np.testing.assert_allclose(
        fit.predict(convert(DAYS[[20, 100, 150]])), ebayes.regress(X, y).predict(AT), atol=1e-5
    )
    assert fit.report(grid=2).x.tolist() == [datetime.datetime(2024, 1, 1), datetime.datetime(2024, 7, 18)]
    with pytest.raises(ebayes.DataError, match="x holds dates"):
        fit.predict(AT)


def test_dates_and_durations_as_options(y):
    weekly = ebayes.regress(DAYS, y, period=datetime.timedelta(weeks=1))
    assert weekly.log_evidence == ebayes.regress(DAYS, y, period=7).log_evidence
    median = ebayes.density(DAYS, min="2023-12-31").quantile(0.5)
    assert abs(median - DAYS[100]) < np.timedelta64(10, "D")


@pytest.mark.parametrize(
    "with_gap",
    [
        lambda v: [None, *v[1:]],
        lambda v: pd.Series([pd.NA, *v[1:]], dtype="Float64"),
        lambda v: pl.Series([None, *v[1:]]),
        lambda v: np.ma.masked_array(v, mask=X == 0),
    ],
)
def test_missing_values_are_dropped_and_counted(with_gap, y):
    fit = ebayes.regress(X, with_gap(y))
    assert (fit.n, fit.dropped) == (199, 1)


def test_columns_by_name_and_groups(wave):
    x, y = wave
    table = {"t": np.tile(x, 2), "v": np.r_[y, -y], "g": np.repeat([7, 3], 200)}
    for data in (table, pd.DataFrame(table), pl.DataFrame(table)):
        fits = ebayes.regress("t", "v", by="g", data=data)
        assert list(fits) == ["7", "3"]
        assert fits[7].predict(0.3) == ebayes.regress(x, y).predict(0.3)
        assert repr(fits).startswith("Regression of v on t, in 2 groups")
    assert fits.to_frame(grid=5).groupby("group").size().tolist() == [5, 5]


def test_a_bad_group_is_named_and_a_missing_one_dropped(wave):
    x, y = wave
    with pytest.warns(ebayes.FitWarning, match="'tiny' could not be fitted"):
        fits = ebayes.regress(x, y, by=["tiny", None, *["main"] * 198])
    assert (list(fits), list(fits.failed), fits.report().dropped) == (["main"], ["tiny"], 1)


def test_contiguous_doubles_are_not_copied():
    x = np.random.default_rng(1).random(300_000)
    series = pd.Series(x)
    tracemalloc.start()
    ebayes.density(x)
    ebayes.density(series)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 10


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ebayes.regress([1, 2, 3], [1, 2]), ebayes.DataError, "x has 3, y has 2"),
        (lambda: ebayes.regress([], []), ebayes.DataError, "rows"),
        (lambda: ebayes.regress(np.ones((5, 2)), X[:5]), ebayes.DataError, "one column"),
        (lambda: ebayes.regress(X, X * 1j), ebayes.DataError, "real numbers"),
        (lambda: ebayes.regress(X, DAYS), ebayes.DataError, "only x may hold dates"),
        (lambda: ebayes.density(["a", "b"]), ebayes.DataError, "real numbers"),
        (lambda: ebayes.density([1, 2, -3, 4], min=0), ebayes.DataError, "index 2"),
        (lambda: ebayes.density("z", data={"x": X}), ebayes.DataError, "no column 'z'"),
        (lambda: ebayes.density(X, error_sd=-1), ebayes.UsageError, "^error_sd: "),
        (lambda: ebayes.density(X, derivative=1), ebayes.UsageError, "^derivative: does not apply"),
        (lambda: ebayes.regress(X, X, bandwidth=1), ebayes.UsageError, "^bandwidth: is not an option"),
        (lambda: ebayes.regress(X, X, period="long"), ebayes.UsageError, "^period: "),
        (lambda: ebayes.regress(X, X, period=np.nan), ebayes.UsageError, "^period: "),
        (lambda: ebayes.regress(X, X, noise="pink"), ebayes.UsageError, "^noise: must be one of"),
        (lambda: ebayes.regress(X, X, se=X, weights=X), ebayes.UsageError, "either se or weights"),
        (lambda: ebayes.denoise(X), ebayes.UsageError, "exactly one of n, sigma and se"),
    ],
)
def test_bad_input_names_its_cause(call, error, message):
    with pytest.raises(error, match=message) as raised:
        call()
    assert isinstance(raised.value, ValueError)


def test_a_sentinel_goes_through_warnings(wave):
    x, y = wave
    with pytest.warns(ebayes.FitWarning, match="-999 in y.*keep_sentinels") as caught:
        fit = ebayes.regress(x, np.where(X % 20 == 5, -999, y))
    assert fit.dropped == 10
    assert caught[0].filename == __file__
