"""A second set of densities, mostly not normal mixtures, with other seeds."""

from scipy import stats as s

SEED = 777
REPLICATES = {100: 20, 1000: 10, 10000: 5}


def normals(*parts: tuple[float, float, float]) -> list:
    return [(weight, s.norm(mean, sd)) for weight, mean, sd in parts]


CASES = {
    "laplace": ("uni", [(1, s.laplace())], 0),
    "logistic": ("uni", [(1, s.logistic())], 0),
    "gumbel": ("uni", [(1, s.gumbel_r())], 0),
    "skewnorm": ("uni", [(1, s.skewnorm(6))], 0),
    "triangular": ("bounded", [(1, s.triang(0.3))], 0),
    "beta-pole": ("bounded", [(1, s.beta(0.75, 2))], 0),
    "weibull-1.5": ("bounded", [(1, s.weibull_min(1.5))], 0),
    "pareto": ("bounded", [(1, s.pareto(2.5))], 0),
    "halfnorm": ("bounded", [(1, s.halfnorm())], 0),
    "semicircle": ("bounded", [(1, s.semicircular())], 0),
    "truncnorm": ("bounded", [(1, s.truncnorm(-1, 2))], 0),
    "steps": ("jump", [(0.5, s.uniform(0, 3)), (0.3, s.uniform(1, 0.7)), (0.2, s.uniform(2.2, 0.8))], 0),
    "exp+norm": ("mix", [(0.7, s.expon()), (0.3, s.norm(3, 0.4))], 0),
    "gammas": ("mix", [(0.5, s.gamma(2)), (0.5, s.gamma(30, scale=0.25))], 0),
    "laplaces": ("mix", [(0.6, s.laplace(0, 1)), (0.4, s.laplace(4, 0.5))], 0),
    "ts": ("mix", [(0.4, s.t(4, -2, 0.7)), (0.6, s.t(4, 1.5, 1))], 0),
    "betas": ("mix", [(0.4, s.beta(3, 12)), (0.35, s.beta(20, 18)), (0.25, s.beta(14, 2.5))], 0),
    "lognorms": ("mix", [(0.65, s.lognorm(0.5)), (0.35, s.lognorm(0.25, scale=5))], 0),
    "cosines": (
        "mix",
        [(0.25, s.cosine(0, 1)), (0.3, s.cosine(4, 1)), (0.2, s.cosine(7, 0.6)), (0.25, s.cosine(11, 1.2))],
        0,
    ),
    "line": ("mix", [(0.9, s.gamma(2.5)), (0.07, s.cauchy(3, 0.05)), (0.03, s.logistic(5, 0.04))], 0),
    "shoulder": ("norm", normals((0.7, 0, 1), (0.3, 2, 0.8)), 0),
    "four": ("norm", normals((0.3, -3, 0.8), (0.2, -0.5, 0.3), (0.35, 1.5, 1), (0.15, 4, 0.5)), 0),
    "r-lognorm": ("rounded", [(1, s.lognorm(0.5, scale=10))], 1),
    "r-logistics": ("rounded", [(0.5, s.logistic(0, 1)), (0.5, s.logistic(6, 1.3))], 1),
}
