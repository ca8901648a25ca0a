"""Write the example tables in this folder. All are simulated. Usage: python3 examples/generate.py"""

import datetime
import math
import random
from collections.abc import Iterator
from pathlib import Path

Rows = Iterator[str]


def curve(rng: random.Random) -> Rows:
    """A slow wave with one narrow peak, which no single bandwidth suits."""
    yield "time,signal"
    for time in sorted(rng.uniform(0, 10) for _ in range(400)):
        signal = math.sin(0.8 * time) + 2.2 * math.exp(-(((time - 6.2) / 0.25) ** 2))
        yield f"{time:.3f},{signal + rng.gauss(0, 0.25):.3f}"


def weather(rng: random.Random) -> Rows:
    """Three years at two stations, every other day, with noise that lingers and a few readings missing."""
    yield "date,station,temperature"
    for station, mean, swing in (("coast", 12, 5), ("inland", 9, 11)):
        noise = 0.0
        for day in range(0, 1096, 2):
            noise = 0.6 * noise + rng.gauss(0, 1.6)
            value = mean - swing * math.cos(2 * math.pi * (day - 20) / 365.25) + noise
            reading = "NA" if rng.random() < 0.01 else f"{value:.1f}"
            yield f"{datetime.date(2021, 1, 1) + datetime.timedelta(day)},{station},{reading}"


def waits(rng: random.Random) -> Rows:
    """A skewed sample with a second, narrow mode."""
    yield "minutes"
    for _ in range(800):
        yield f"{rng.gauss(30, 1.5) if rng.random() < 0.25 else rng.gammavariate(3, 4):.2f}"


def coefficients(rng: random.Random) -> Rows:
    """A sequence of smoothness 1, seen with standard error 0.01."""
    yield "value"
    for index in range(1, 301):
        yield f"{math.sin(index) * index**-1.5 + rng.gauss(0, 0.01):.5f}"


if __name__ == "__main__":
    for table in (curve, weather, waits, coefficients):
        rows = table(random.Random(1))
        Path(__file__).with_name(f"{table.__name__}.csv").write_text("".join(f"{row}\n" for row in rows))
