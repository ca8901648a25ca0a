"""Runs the examples in the README and the guides. (`cargo test` runs those in Rust.)"""

import doctest
import re
import subprocess
from pathlib import Path

import matplotlib
import pytest

import ebayes

matplotlib.use("agg")

ROOT = Path(__file__).parents[3]
PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if page.exists()]
# The ways in which a page may start the program.
PROGRAM = re.compile(
    r"(^|\| )(ebayes|(\./)?target/release/ebayes|cargo run (--release |-r |-q |--quiet )*--) "
)


def blocks(page, *languages):
    return re.findall(
        rf"^```(?:{'|'.join(languages)})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE
    )


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "docs").mkdir()
    monkeypatch.chdir(tmp_path)


def commands(page):
    for block in blocks(page, "sh", "bash", "console"):
        for line in block.replace("\\\n", "").splitlines():
            line = line.removeprefix("$ ")
            if PROGRAM.search(line) or line.startswith("printf "):
                yield PROGRAM.sub(r"\1ebayes ", line)


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name)
def test_commands(page, scratch):
    for command in commands(page):
        done = subprocess.run(command, shell=True, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, f"{command}\n{done.stderr}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python(page, scratch):
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})


def test_docstring():
    assert doctest.testmod(ebayes).failed == 0
