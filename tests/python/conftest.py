"""What the tests of the Python package share. Install the package first, as docs/python.md says."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import kadray

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session", autouse=True)
def ctrl_c():
    """Python ignores it if started by a shell in the background, and the tests that send it would never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def scenes():
    return ROOT / "scenes"


@pytest.fixture(scope="session")
def command():
    """Runs the `kadray` command, or another module, and checks its exit status."""

    def run(*arguments, status=0, module="kadray", **keywords):
        line = [sys.executable, "-P", "-m", module, *map(str, arguments)]
        done = subprocess.run(line, check=False, capture_output=True, text=True, timeout=300, **keywords)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def scene():
    return kadray.Scene()


@pytest.fixture
def square():
    """The vertices and faces of a square from -1 to 1 that faces +z."""
    return np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]), np.array([[0, 1, 2], [0, 2, 3]])


@pytest.fixture
def from_above(scene):
    """Renders that square's area, with x to the right and y up."""

    def render(side=8, **options):
        scene.add_camera((0, 0, 5), (0, 0, 0), ortho=2)
        return scene.render(size=(side, side), **{"spp": 16} | options)

    return render


@pytest.fixture
def run_examples(scenes, tmp_path, monkeypatch):
    """Runs a page's Python examples in order, in a folder that has the checkout's scenes."""

    def run(page, skip=lambda example: False, **names):
        (tmp_path / "scenes").symlink_to(scenes)
        monkeypatch.chdir(tmp_path)
        examples = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
        for example in examples:
            code = compile(example, page, "exec")
            if not skip(example):
                exec(code, names)  # noqa: S102
        return names

    return run
