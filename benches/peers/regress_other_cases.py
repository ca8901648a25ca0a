"""A second set of regression cases, with other curves, noise laws, sizes and seeds."""

import runpy
from pathlib import Path

import numpy as np
from numpy import cos, exp, pi, sin

FIRST = runpy.run_path(str(Path(__file__).with_name("regress_cases.py")))
bell, autoregression = FIRST["bell"], FIRST["autoregression"]
SEED = 77
WANDER = autoregression(np.random.default_rng(5), 4097, 0.995)
MESH = np.linspace(0, 1, WANDER.size)
FLARES = [(0.2, 2, 0.03), (0.55, 1, 0.08), (0.8, 3, 0.01)]


def rare(rng: np.random.Generator, n: int, share: float) -> np.ndarray:
    return rng.random(n) < share


NOISES = {
    "normal": FIRST["NOISES"]["normal"],
    "switch": ("varying", lambda r, x: np.where(x > 0.55, 1.6, 0.4) * r.standard_normal(x.size)),
    "wave": ("varying", lambda r, x: exp(0.8 * sin(7 * x)) * r.standard_normal(x.size)),
    "laplace": ("robust", lambda r, x: r.laplace(size=x.size)),
    "t2": ("robust", lambda r, x: r.standard_t(2, x.size)),
    "onesided": ("robust", lambda r, x: r.standard_normal(x.size) + 15 * rare(r, x.size, 0.03)),
    "expo": ("robust", lambda r, x: r.exponential(size=x.size) - 1),
    "lognormal": ("robust", lambda r, x: (r.lognormal(size=x.size) - exp(0.5)) / 2),
    "fant3": ("varying", lambda r, x: (0.2 + 1.6 * x) * r.standard_t(3, x.size)),
    "ar0.6": ("correlated", lambda r, x: autoregression(r, x.size, 0.6)),
    "arfan": ("correlated", lambda r, x: (0.3 + 1.4 * x) * autoregression(r, x.size, 0.6)),
    "arout": (
        "correlated",
        lambda r, x: autoregression(r, x.size, 0.7) + 10 * rare(r, x.size, 0.02) * r.standard_normal(x.size),
    ),
}

CURVES = {
    "quad": lambda x: (x - 0.4) ** 2,
    "sqrt": lambda x: np.sqrt(x + 0.01),
    "damped": lambda x: exp(-3 * x) * cos(14 * x),
    "sinc": lambda x: np.sinc(7 * (x - 0.45)),
    "gompertz": lambda x: exp(-6 * exp(-7 * x)),
    "gammapk": lambda x: x * exp(-9 * x),
    "mexican": lambda x: (1 - (8 * (x - 0.6)) ** 2) * bell(x, 0.6, 0.125) + x,
    "twosine": lambda x: sin(5 * x) + 0.4 * sin(13 * x + 1),
    "chirp": lambda x: sin(14 * x * x),
    "menten": lambda x: x / (x + 0.08),
    "cubic": lambda x: 4 * (x - 0.3) * (x - 0.5) * (x - 0.9),
    "mcycle": lambda x: -sin(14 * (x - 0.2)) * exp(-9 * (x - 0.2)) * np.expm1(-25 * (x - 0.2).clip(0)) ** 2,
    "heavisine": lambda x: 4 * sin(4 * pi * x) - np.sign(x - 0.3) - np.sign(0.72 - x),
    "kinks": lambda x: np.interp(x, [0, 0.2, 0.35, 0.7, 0.75, 1], [0, 1, -1, 0.5, 2, 1.5]),
    "saw": lambda x: (x * 6.3) % 1,
    "lorentz": lambda x: (
        1 / (1 + ((x - 0.3) / 0.01) ** 2) + 0.6 / (1 + ((x - 0.62) / 0.03) ** 2) + 0.3 * x**2
    ),
    "fastchirp": lambda x: sin(120 * x**3),
    "flare": lambda x: sum(h * np.where(x > c, exp(-(x - c) / w), 0) for c, h, w in FLARES),
    "seasonal": lambda x: 3 * x * x + sin(2 * pi * 23 * x) + 0.4 * cos(2 * pi * 46 * x),
    "packet": lambda x: bell(x, 0.6, 0.06) * sin(150 * x) + 0.3 * cos(3 * x),
    "ou": lambda x: np.interp(x, MESH, WANDER),
    "iw": lambda x: np.interp(x, MESH, np.cumsum(WANDER - WANDER.mean())),
    "cusp": lambda x: np.abs(x - 0.37) ** 0.5,
}

DESIGNS = FIRST["DESIGNS"]
CELLS = [
    ("smooth", curve, n, DESIGNS[(i + j) % 3], "normal", (2, 5)[(i + j) % 2], replicates)
    for i, curve in enumerate(list(CURVES)[:12])
    for j, (n, replicates) in enumerate([(100, 16), (700, 10), (8000, 6)])
]
CELLS += [
    ("rough", curve, n, DESIGNS[(i + j) % 2], "normal", ratio, replicates)
    for i, curve in enumerate(list(CURVES)[12:])
    for j, (n, ratio, replicates) in enumerate([(400, 5, 5), (2500, 3, 3)])
]
CELLS += [
    ("noise", curve, n, "even" if noise.startswith("ar") else "uniform", noise, 3, replicates)
    for noise in list(NOISES)[1:]
    for curve, n, replicates in [("twosine", 250, 10), ("damped", 1200, 6)]
]
