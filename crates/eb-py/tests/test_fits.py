"""Fits agree with the command, survive saving, and draw themselves."""

import multiprocessing
import os
import pickle
import signal
import threading

import matplotlib
import numpy as np
import pytest

import ebayes

matplotlib.use("agg")

AT = np.array([0.1, 0.5, 0.9])


def test_regress_matches_the_command(wave, command):
    x, y = wave
    expected, fit = command("regress", "-", "--level", 0.8, x=x, y=y), ebayes.regress(x, y)
    at = np.array(expected["x"])
    np.testing.assert_allclose(fit.predict(at), expected["mean"], atol=1e-12)
    for prefix, limits in [
        ("", fit.interval(at, level=0.8)),
        ("band_", fit.interval(at, level=0.8, simultaneous=True)),
        ("predict_", fit.prediction_interval(at, level=0.8)),
    ]:
        np.testing.assert_array_equal(limits, [expected[f"{prefix}lower"], expected[f"{prefix}upper"]])
    assert (fit.prior, fit.log_evidence, fit.sigma) == (
        expected["prior"],
        expected["log_evidence"],
        expected["sigma"],
    )
    assert fit.to_frame()["sd"].tolist() == expected["sd"]


def test_density_matches_the_command(wave, command):
    expected, fit = command("density", "-", "--quantile", 0.3, x=wave[1]), ebayes.density(wave[1])
    np.testing.assert_allclose(fit.pdf(expected["x"]), expected["mean"], rtol=1e-9)
    np.testing.assert_allclose(fit.logpdf(expected["x"]), np.log(expected["mean"]), atol=1e-6)
    assert fit.cdf(expected["x"]).tolist() == expected["cdf"]
    assert fit.quantile(0.3) == expected["quantiles"]["0.3"]
    assert abs(np.mean(fit.sample(4000, seed=1) < fit.quantile(0.3)) - 0.3) < 0.03
    assert fit.sample(1) != fit.sample(1)


def test_denoise_matches_the_command(wave, command):
    y = 3 / np.arange(1, 201) + wave[1] - np.sin(2 * np.pi * wave[0])
    expected = command("denoise", "-", "--n", 11, "--prior", "regularity", y=y)
    fit = ebayes.denoise(y, n=11, prior="regularity")
    assert (fit.mean.tolist(), fit.sd.tolist(), fit.radius) == (
        expected["mean"],
        expected["sd"],
        expected["radius"],
    )
    assert fit.interval()[0].tolist() == expected["lower"]
    assert fit.draws(3, seed=1).shape == (3, 200)


def test_results_take_the_shape_of_the_points(wave):
    fit = ebayes.regress(*wave)
    assert isinstance(fit.predict(0.5), float)
    assert fit.predict(np.zeros((2, 3))).shape == fit.interval(np.zeros((2, 3)))[0].shape == (2, 3)
    assert fit.predict([]).shape == (0,)
    draws = fit.draws(AT, 2000, seed=1)
    np.testing.assert_array_equal(draws, fit.draws(AT, 2000, seed=1))
    np.testing.assert_allclose(draws.std(axis=0), fit.sd(AT), rtol=0.15)


def test_options_of_the_report_become_defaults(wave):
    plain, slope = ebayes.regress(*wave), ebayes.regress(*wave, derivative=1, level=0.5, at=AT)
    np.testing.assert_array_equal(slope.interval(AT), plain.interval(AT, level=0.5, derivative=1))
    assert slope.report().mean.tolist() == plain.predict(AT, derivative=1).tolist()
    assert len(slope.to_frame(grid=7)) == 7


@pytest.mark.parametrize("kind", ["regress", "density"])
def test_saved_and_pickled_fits_predict_the_same_digits(kind, wave, command, tmp_path):
    fit = ebayes.regress(*wave) if kind == "regress" else ebayes.density(wave[1])
    fit.save(tmp_path / "fit")
    for loaded in (ebayes.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert type(loaded) is type(fit)
        np.testing.assert_array_equal(loaded.interval(AT), fit.interval(AT))
    assert command("predict", tmp_path / "fit", "--at", "-", x=AT)["lower"] == fit.interval(AT)[0].tolist()
    (tmp_path / "fit").write_bytes((tmp_path / "fit").read_bytes()[:-3])
    with pytest.raises(ebayes.DataError, match="truncated"):
        ebayes.load(tmp_path / "fit")


def test_pictures(wave, tmp_path):
    import matplotlib.pyplot as plt

    x, y = wave
    days = np.datetime64("2024-01-01") + np.arange(6000)
    fits = [
        ebayes.regress(x, y),
        ebayes.regress(days, np.repeat(y, 30) + np.random.default_rng(1).normal(0, 3, 6000)),
        ebayes.density(y),
        ebayes.denoise(1 / np.arange(1, 100), sigma=0.1),
        ebayes.regress(x, y, by=np.tile(["$a^{$", "_b"], 100)),
    ]
    for fit in fits:
        ax = plt.subplots()[1]
        assert fit.plot(ax=ax) is ax
        ax.figure.canvas.draw()
        assert fit._repr_svg_().startswith("<svg")
    assert [text.get_text() for text in ax.get_legend().get_texts()][:2] == [r"\$a^{\$", "_b"]
    main, evidence = fits[0].plot().figure.axes
    np.testing.assert_array_equal(main.lines[0].get_xydata(), np.c_[x, y])
    assert "evidence" in evidence.get_ylabel()
    fits[0].save_plot(tmp_path / "fit.png")
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    plt.close("all")


def test_theory_matches_the_command(command):
    options = {"prior": "regularity", "alpha": 1.0, "beta": 1.0}
    arguments = [word for name, value in options.items() for word in (f"--{name}", value)]
    eps = ebayes.theory.radius(n=1e6, **options)
    assert eps == command("theory", "radius", "--n", 1e6, *arguments)["eps"]
    assert ebayes.theory.small_ball(radius=eps, **options) == pytest.approx(-1e6 * eps**2, rel=1e-6)
    assert "<svg" in ebayes.theory.sets(n=1e4, truth=np.array([1.0, 0.5]))._repr_svg_()
    simulated = ebayes.simulate("sequence", n=[100, 1000], replicates=5, seed=3)
    assert simulated.to_frame()["n"].tolist() == [100, 1000]


def test_ctrl_c_stops_long_work():
    # Hours of work; the timer's thread can only send the signal if the GIL is released.
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        ebayes.simulate("regression", n=[1e5] * 10, replicates=100_000)


def _median(seed):
    return ebayes.density(np.random.default_rng(seed).normal(size=300_000)).quantile(0.5)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit():
    expected = _median(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(_median, (1,)).get(timeout=60) == expected
