import json
import subprocess
import sys

import numpy as np
import pytest


@pytest.fixture(scope="session")
def wave():
    rng = np.random.default_rng(1)
    x = np.linspace(0, 1, 200)
    return x, np.sin(2 * np.pi * x) + rng.normal(0, 0.3, 200)


@pytest.fixture(scope="session")
def command():
    """Runs the command on columns, and returns its JSON."""

    def run(*arguments, **columns):
        rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
        table = "\n".join([",".join(columns), *(",".join(map(str, row)) for row in rows)])
        call = [sys.executable, "-m", "ebayes", *map(str, arguments), "--json"]
        return json.loads(
            subprocess.run(call, input=table, text=True, stdout=subprocess.PIPE, check=True).stdout
        )

    return run
