"""The timer of the speed benchmarks."""

import time
from collections.abc import Callable


def best_time(run: Callable[[], object], seconds: float = 1) -> float:
    """The least time of up to 50 runs, which stop once they have taken `seconds` in all."""
    times: list[float] = []
    while len(times) < 50 and sum(times) < seconds:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)
