"""Settings and fixtures for all tests."""

from __future__ import annotations

import gc
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import pytest
from hypothesis import HealthCheck, settings

if TYPE_CHECKING:
    import pandas as pd

# Test workers already fill the cores. NumPy reads these once, when it is first imported.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
    os.environ[variable] = "1"

# Only the tests that look at the page's slow extras pay for them.
os.environ["UFA_WIDGETS_REST_SECONDS"] = "600"

# The same examples on every run, and no failure just because the machine is busy.
settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")

CHECKOUT = Path(__file__).resolve().parents[1]
PUBLIC_DATA = Path(os.environ.get("UFA_DATA") or CHECKOUT.parent / "shared" / "data").resolve()

# The collector would walk all the libraries and tests again and again. Served kernels are set up alike.
gc.set_threshold(50_000)


def pytest_collection_finish() -> None:
    gc.freeze()


@pytest.fixture(scope="session")
def public_path() -> Callable[[str], Path]:
    """`public_path("pima")` is that table's CSV file. The test is skipped where the file is absent."""

    def find(name: str) -> Path:
        path = PUBLIC_DATA / f"{name.removesuffix('.csv')}.csv"
        if not path.is_file():
            pytest.skip(f"{path.name} is absent; set UFA_DATA to the folder that holds it")
        return path

    return find


@pytest.fixture(scope="session")
def public_table(public_path: Callable[[str], Path]) -> Callable[[str], pd.DataFrame]:
    """`public_table("pima")` is a fresh copy of that table."""
    import pandas as pd

    return lambda name: pd.read_csv(public_path(name))


@pytest.fixture(autouse=True)
def _private_home(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> None:
    """No test may read or change the studies of the person who runs it."""
    # `mktemp` would list every earlier test's folder to number this one.
    monkeypatch.setenv(
        "UFA_WIDGETS_HOME", tempfile.mkdtemp(prefix="home-", dir=tmp_path_factory.getbasetemp())
    )
