"""Time and peak memory on more rows than fit in memory. Needs the package, the command and dask[distributed].

Usage: scale.py cli|dask [SIZES]    for instance: scale.py dask 1e8,1e9
"""

import os
import resource
import subprocess
import sys
import tempfile
import time

import numpy as np

BLOCK = 1_000_000
PARTITION = 4_000_000
AT = np.linspace(0, 1, 201)


def truth(x):
    """A trend with a narrow peak, cheap to compute, since Dask generates the rows anew in every pass."""
    return x + 1 / (1 + 400 * (x - 0.5) ** 2)


def response(x, uniform):
    return truth(x) + (uniform - 0.5)


def block_of_text(index):
    """A million rows of `0.xxxxxxxx,y.yyyyyyyy`, with y raised by 4 so that it has no sign."""
    rng = np.random.default_rng(index)
    x = rng.random(BLOCK)
    text = np.tile(np.frombuffer(b"0.00000000,0.00000000\n", np.uint8), (BLOCK, 1))
    for start, values in ((0, x), (11, 4 + truth(x) + rng.normal(0, 0.3, BLOCK))):
        digits = (values * 1e8).astype(np.uint32)
        for place in (9, 8, 7, 6, 5, 4, 3, 2, 0):
            digits, last = np.divmod(digits, 10)
            text[:, start + place] += last.astype(np.uint8)
    return text.tobytes()


def measure(command, stdin=None):
    """Seconds, processor seconds and peak resident megabytes, as GNU time reports them."""
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%e %U %S %M", *command],
        stdin=stdin,
        capture_output=True,
        text=True,
        check=True,
    )
    seconds, user, system, kilobytes = map(float, done.stderr.split()[-4:])
    return seconds, user + system, kilobytes / 1024


def cli(rows):

    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        file.writelines(block_of_text(index) for index in range(rows // BLOCK))
        file.flush()
        os.fsync(file.fileno())
        yield "regress FILE", *measure(["ebayes", "regress", file.name, "--json"])
        with subprocess.Popen(["cat", file.name], stdout=subprocess.PIPE) as pipe:
            yield "regress -", *measure(["ebayes", "regress", "-", "--json"], pipe.stdout)
        yield "density FILE", *measure(["ebayes", "density", file.name, "--x", "2", "--json"])


def dask(rows):
    import dask.array as da
    from distributed import Client, LocalCluster

    import ebayes

    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(memory_limit="2GB", **settings) as cluster, Client(cluster) as client:
        x = da.random.default_rng(1).random(rows, chunks=PARTITION)
        y = da.map_blocks(response, x, da.random.default_rng(2).random(rows, chunks=PARTITION))

        def timed(name, work):
            start, before = time.perf_counter(), sum(client.run(time.process_time).values())
            result = work()
            seconds = time.perf_counter() - start
            peaks = client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
            busy = sum(client.run(time.process_time).values()) - before
            return result, (name, seconds, busy, max(peaks.values()))

        yield timed("generating once", lambda: y.sum().compute())[1]
        fit, figures = timed("regress", lambda: ebayes.regress(x, y))
        yield figures
        print(
            f"  root mean square error of the curve: {np.mean((fit.predict(AT) - truth(AT)) ** 2) ** 0.5:.1e}"
        )
        yield timed("density", lambda: ebayes.density(x))[1]


if __name__ == "__main__":
    job = {"cli": cli, "dask": dask}[sys.argv[1]]
    for size in (sys.argv[2] if sys.argv[2:] else "1e7,1e8").split(","):
        for name, seconds, busy, megabytes in job(int(float(size))):
            print(
                f"{size} rows, {name}: {seconds:.1f} s, {busy:.1f} s of CPU, {megabytes:.0f} MB", flush=True
            )
