"""Time every command and option through the crate, Python and the command, on small and large inputs.

Usage: options.py [PATTERN] [--sizes 1e3,1e6] [--seed S] [--through crate,python,command]
Needs `cargo build --release -p eb-cli -p eb-benches` and the Python package. Prints milliseconds, the best of
0.3 s of runs, or 0.5 s for the crate. The crate and Python start from arrays and end with the report; the
command starts from a CSV file and writes JSON.
"""

import argparse
import json
import re
import subprocess
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from peers.timing import best_time

import ebayes

PROGRAMS = Path(__file__).parents[1] / "target" / "release"
REPORT_OPTIONS = ("grid", "derivative", "quantile", "draws")
LONGEST_SECONDS = 120
SECONDS_A_CASE = 0.3
Columns = dict[str, np.ndarray]
Options = dict[str, Any]


def autoregression(noise: np.ndarray, rho: float) -> np.ndarray:
    return np.convolve(noise, rho ** np.arange(200))[: len(noise)] * np.sqrt(1 - rho**2)


def pairs(kind: str, n: int, rng: np.random.Generator) -> Columns:
    """Rows of a regression. The curve is drawn anew for each seed."""
    x, z = rng.random(n), rng.normal(size=n)
    if kind in ("even", "correlated", "random walk", "hourly"):
        x = (np.arange(n) + 0.5) / n
    curve = np.sin(rng.uniform(5, 12) * x + 1) + np.exp(-(((x - rng.uniform(0.2, 0.8)) / 0.08) ** 2))
    spread = 0.1 + 0.5 * x
    makers: dict[str, Callable[[], Columns]] = {
        "varying": lambda: {"y": curve + spread * z},
        "heavy": lambda: {"y": curve + 0.2 * rng.standard_t(2.5, n)},
        "skewed": lambda: {"y": curve + 0.2 * np.exp(z)},
        "correlated": lambda: {"y": curve + 0.3 * autoregression(z, 0.8)},
        "random walk": lambda: {"y": np.cumsum(rng.normal(size=n)) / np.sqrt(n) + 0.05 * z},
        "hourly": lambda: {"y": curve + np.sin(np.arange(n) * np.pi / 12) + 0.3 * autoregression(z, 0.7)},
        "jumps": lambda: {"y": curve + np.floor(6 * x * x) % 2 + 0.3 * z},
        "chirp": lambda: {"y": np.sin(5 / (x + 0.08)) + 0.3 * z},
        "periodic": lambda: {"y": np.exp(np.sin(20 * np.pi * x)) + 0.3 * z},
        "errors": lambda: {"y": curve + spread * z, "se": spread},
        "weighted": lambda: {"y": curve + spread * z, "weights": spread**-2},
        "count": lambda: {"y": rng.poisson(np.exp(1 + curve)).astype(float)},
        "binary": lambda: {"y": (curve > z).astype(float)},
        "groups": lambda: {"y": curve + 0.3 * z, "by": (np.arange(n) // 50).astype(float)},
    }
    return {"x": x, **makers.get(kind, lambda: {"y": curve + 0.3 * z})()}


def sample(kind: str, n: int, rng: np.random.Generator) -> Columns:
    """Rows of a density."""
    x = np.where(rng.random(n) < 0.35, rng.gamma(3, 0.3, n) + 3, rng.normal(rng.uniform(0, 1), 1, n))
    makers: dict[str, Callable[[], Columns]] = {
        "heavy": lambda: {"x": rng.standard_cauchy(n)},
        "bounded": lambda: {"x": rng.beta(0.7, 2.5, n)},
        "rounded": lambda: {"x": np.round(3 * x)},
        "counts of events": lambda: {"x": rng.negative_binomial(0.8, 0.002, n).astype(float)},
        "atom": lambda: {"x": np.where(rng.random(n) < 0.4, 0, rng.exponential(size=n))},
        "angles": lambda: {"x": np.degrees(x) % 360},
        "blurred": lambda: {"x": x + rng.normal(0, 0.3, n)},
        "weighted": lambda: {"x": x, "weights": rng.gamma(2, size=n)},
        "counted": lambda: {"x": x, "counts": rng.integers(1, 5, n).astype(float)},
        "groups": lambda: {"x": x, "by": (np.arange(n) // 50).astype(float)},
    }
    return makers.get(kind, lambda: {"x": x})()


def sequence(kind: str, n: int, rng: np.random.Generator) -> Columns:
    """A sequence in noise of standard deviation 0.003."""
    index = np.arange(1.0, n + 1)
    theta, noise = rng.normal(size=n) * index ** -rng.uniform(1.2, 1.8), 0.003 * rng.normal(size=n)
    factors = rng.uniform(0.5, 2, n)
    if kind == "errors":
        return {"y": theta + factors * noise, "se": 0.003 * factors}
    if kind == "gains":
        return {"y": theta * factors / index + noise, "gain": factors / index}
    return {"y": theta + noise}


DATA = {"regress": pairs, "density": sample, "denoise": sequence}
PRIORS: list[Options] = [
    *({"prior": name} for name in ("regularity", "scale", "sieve", "exponential", "matern")),
    {"prior": "sieve", "g": "laplace"},
    {"prior": "regularity", "method": "hierarchical"},
]
GAUSSIAN_METHODS: list[Options] = [{"prior": "regularity", "method": name} for name in ("moments", "risk")]
VIEWS: list[Options] = [{"at": 100_000}, {"draws": 100}, {"plot": "svg"}, {"plot": "png"}]
ROUGH = ("varying", "heavy", "skewed", "correlated", "random walk", "hourly", "jumps", "chirp")
KNOWN = {"sigma": 0.003}
FITS: list[tuple[str, str, Options]] = [
    *(("regress", kind, {}) for kind in ("smooth", *ROUGH, "errors", "weighted", "groups")),
    *(("regress", kind, {"response": kind}) for kind in ("count", "binary")),
    ("regress", "periodic", {"period": 0.1}),
    *(("regress", "smooth", {"noise": name}) for name in ("constant", "varying", "robust", "correlated")),
    *(("regress", kind, prior) for kind in ("even", "smooth") for prior in PRIORS + GAUSSIAN_METHODS),
    *(("regress", "smooth", view) for view in [{"derivative": 2}, *VIEWS]),
    *(("density", kind, {}) for kind in ("smooth", "heavy", "rounded", "counts of events", "atom")),
    *(("density", kind, {}) for kind in ("weighted", "counted", "groups")),
    ("density", "bounded", {"min": 0, "max": 1}),
    ("density", "angles", {"period": 360}),
    ("density", "blurred", {"error_sd": 0.3}),
    *(("density", "smooth", options) for options in [*PRIORS, {"quantile": [0.1, 0.5, 0.9]}, *VIEWS]),
    *(("denoise", "smooth", KNOWN | options) for options in [{}, *PRIORS, *GAUSSIAN_METHODS]),
    ("denoise", "smooth", KNOWN | {"method": "hierarchical"}),
    ("denoise", "smooth", KNOWN | {"decay": 1}),
    ("denoise", "errors", {}),
    ("denoise", "gains", KNOWN),
    *(("denoise", "smooth", KNOWN | view) for view in ({"draws": 10}, {"plot": "svg"})),
]
TRUTH = {"beta": 1, "n": 1e6}
COMPUTATIONS: list[tuple[str, Options]] = [
    ("small-ball", {"prior": "regularity", "alpha": 1, "beta": 1, "radius": 0.01}),
    ("radius", TRUTH | {"prior": "regularity", "alpha": 1}),
    ("radius", TRUTH | {"prior": "sieve", "g": "laplace", "terms": 50}),
    *(("sets", TRUTH | {"prior": name}) for name in ("regularity", "scale", "sieve", "exponential")),
    *(("sets", TRUTH | {"prior": "sieve", "g": law}) for law in ("laplace", "exp-power:0.5")),
    ("conditions", TRUTH),
    ("rate", TRUTH),
    ("truth", {"beta": 1}),
    *(
        ("simulate", {"model": model, "n": [1e3, 1e4], "replicates": 50})
        for model in ("sequence", "regression", "density")
    ),
]


def flags(options: Options) -> list[str]:
    spelt = {name: ",".join(map(str, np.ravel(value))) for name, value in options.items()}
    return [f"--{name.replace('_', '-')}={value}" for name, value in spelt.items()]


def through_command(arguments: list[str]) -> float:
    call = [str(PROGRAMS / "ebayes"), *arguments, "--json"]
    quiet = subprocess.DEVNULL
    return best_time(lambda: subprocess.run(call, stdout=quiet, stderr=quiet, check=True), SECONDS_A_CASE)


def through_crate(case: Options) -> float:
    call = [str(PROGRAMS / "time-case"), json.dumps(case)]
    return float(subprocess.check_output(call, timeout=LONGEST_SECONDS))


def time_fit(
    command: str, columns: Columns, options: Options, folder: Path
) -> dict[str, Callable[[], float]]:
    model = {name: value for name, value in options.items() if name not in (*REPORT_OPTIONS, "at", "plot")}
    report = {name: value for name, value in options.items() if name in REPORT_OPTIONS}
    at = np.linspace(0, 1, options["at"]) if "at" in options else None
    picture = folder / f"picture.{options['plot']}" if "plot" in options else None

    def crate() -> float:
        for name, column in columns.items():
            column.tofile(folder / name)
        files = {name: str(folder / name) for name in columns}
        views = {"report": report, "at": options.get("at"), "plot": picture and str(picture)}
        return through_crate({"command": command, "columns": files, "options": model, **views})

    def python() -> None:
        fit = getattr(ebayes, command)(**columns, **model)
        fit.report(at=at, **report)
        if picture:
            fit.save_plot(picture)

    def whole_command() -> float:
        pd.DataFrame(columns).to_csv(folder / "rows.csv", index=False, float_format="%.9g")
        files: Options = {"plot": picture} if picture else {}
        if at is not None:
            files["at"] = folder / "at.csv"
            np.savetxt(files["at"], at, fmt="%.9g")
        given = {name: name for name in columns} | model | report | files
        return through_command([command, str(folder / "rows.csv"), *flags(given)])

    return {"crate": crate, "python": lambda: best_time(python, SECONDS_A_CASE), "command": whole_command}


def time_computation(command: str, options: Options) -> dict[str, Callable[[], float]]:
    words = ["simulate"] if command == "simulate" else ["theory", command]
    return {
        "crate": lambda: through_crate({"command": command, "options": options}),
        "python": lambda: best_time(lambda: ebayes.theory.compute(command, **options), SECONDS_A_CASE),
        "command": lambda: through_command(words + flags(options)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--sizes", default="1e3,1e6")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--through", default="crate,python,command")
    args = parser.parse_args()
    sizes, interfaces = args.sizes.split(","), args.through.split(",")
    warnings.simplefilter("ignore", ebayes.FitWarning)

    def cells(timers: dict[str, Callable[[], float]]) -> str:
        return "".join(f"{1e3 * timers[interface]():12.2f}" for interface in interfaces)

    print(" " * 72 + "".join(f"{f'{name} {size}':>12}" for size in sizes for name in interfaces))
    for command, kind, options in FITS:
        if re.search(args.pattern, label := " ".join([command, f"({kind})", *flags(options)])):
            print(f"{label:72}", end="")
            for size in sizes:
                columns = DATA[command](kind, int(float(size)), np.random.default_rng(args.seed))
                with tempfile.TemporaryDirectory() as folder:
                    print(cells(time_fit(command, columns, options, Path(folder))), end="")
            print(flush=True)
    for command, options in COMPUTATIONS:
        if re.search(args.pattern, label := " ".join([command, *flags(options)])):
            print(f"{label:72}{cells(time_computation(command, options))}", flush=True)


if __name__ == "__main__":
    main()
