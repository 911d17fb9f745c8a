"""The examples of docs/python.md. Those of docs/dask.md are in test_dask.py."""

import doctest

import kadray


def test_the_manual(run_examples, tmp_path):
    run_examples("python.md")
    assert kadray.load(tmp_path / "forest.kpack").info()["counts"]["instances"] == 1_000_000


def test_the_packages_own_example():
    assert doctest.testmod(kadray) == (0, 4)
