"""Dask gives the fit of the same rows in memory, on a real cluster of processes that these tests start."""

import os

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import ebayes

ROWS = 60_000
SD = 0.3
AT = np.linspace(0.01, 0.99, 50)
PARTITIONS = {
    "one": (ROWS,),
    "even": (5000,) * 12,
    "empty and uneven": (0, 1, 40_000, 0, 19_999, 0),
}


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(processes=True, **settings) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def rows():
    rng = np.random.default_rng(1)
    x = rng.beta(2, 1.5, ROWS)
    y = np.sin(9 * x) + (x > 0.6) + rng.normal(0, SD, ROWS)
    y[[7, 50_000]] = np.nan, 40
    return x, y


def assert_same(found, expected, scale):
    assert (found.n, found.dropped) == (expected.n, expected.dropped)
    np.testing.assert_allclose(found.interval(AT), expected.interval(AT), rtol=0, atol=1e-4 * scale)


@pytest.mark.parametrize("order", ["shuffled", "sorted"])
@pytest.mark.parametrize("partitions", PARTITIONS)
def test_any_partition_gives_the_same_fit(client, rows, partitions, order):
    picks = np.argsort(rows[0]) if order == "sorted" else np.arange(ROWS)
    x, y = (da.from_array(column[picks], chunks=(PARTITIONS[partitions],)) for column in rows)
    found, expected = ebayes.regress(x, y), ebayes.regress(*rows)
    assert_same(found, expected, SD)
    assert picks[found.outliers].tolist() == expected.outliers == [50_000]
    assert_same(ebayes.density(x), ebayes.density(rows[0]), 1)


def test_the_command_gives_the_same_fit(client, rows, command):
    expected = command("regress", "-", x=rows[0], y=rows[1])
    found = ebayes.regress(da.from_array(rows[0], chunks=7000), da.from_array(rows[1], chunks=11_000))
    np.testing.assert_allclose(found.predict(expected["x"]), expected["mean"], rtol=0, atol=1e-4 * SD)


def test_columns_of_a_frame_with_dates_weights_and_sentinels(client, rows):
    x, y = rows
    frame = pd.DataFrame(
        {"t": pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(x, "D"), "y": y, "w": 1 + x}
    )
    frame.loc[100:110, "y"] = -9999
    parts = dd.from_pandas(frame, npartitions=3)
    with pytest.warns(ebayes.FitWarning, match="-9999"):
        found, expected = (
            ebayes.regress("t", "y", weights="w", data=data[data.w > 1.1]) for data in (parts, frame)
        )
    assert found.n == expected.n
    np.testing.assert_allclose(found.report().mean, expected.report().mean, rtol=0, atol=1e-4 * SD)
    assert "<image" in found._repr_svg_()


def test_the_first_bad_row_is_named(client, rows):
    first = np.flatnonzero(rows[0] > 0.999)[0]
    with pytest.raises(ebayes.DataError, match=f"index {first}:"):
        ebayes.density(da.from_array(rows[0], chunks=500), max=0.999)


def test_the_rows_never_reach_the_client(client, monkeypatch):
    from ebayes._dask import Cluster

    sizes, run = [], Cluster.__call__
    monkeypatch.setattr(
        Cluster, "__call__", lambda self, job: sizes.append(len(answer := run(self, job))) or answer
    )
    x = da.random.default_rng(1).random(4_000_000, chunks=1_000_000)
    assert (
        ebayes.regress(x, x + da.random.default_rng(2).normal(size=x.shape, chunks=x.chunks)).n == 4_000_000
    )
    assert max(sizes) < x.nbytes / 10


def test_a_worker_may_die_mid_run(client, rows, tmp_path):
    workers = set(client.run(os.getpid).values())
    calls = tmp_path / "calls"

    def die_once(block, block_id=None):
        if block_id == (5,):
            with calls.open("a") as log:
                log.write("x")
            if calls.read_text() == "xxx" and os.getpid() in workers:
                os._exit(1)
        return block

    x, y = (da.from_array(column, chunks=5000) for column in rows)
    found = ebayes.regress(x.map_blocks(die_once, meta=x._meta), y)
    assert len(calls.read_text()) > 3
    assert set(client.run(os.getpid).values()) != workers
    assert_same(found, ebayes.regress(*rows), SD)
