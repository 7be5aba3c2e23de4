import os
from pathlib import Path

import pytest
from hypothesis import settings

from gluepath import Planner
from gluepath.simulate.scene import simulate_scan

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def public_data():
    if not os.environ.get("GLUEPATH_TEST_DATA"):
        pytest.skip("GLUEPATH_TEST_DATA is not set")
    return Path(os.environ["GLUEPATH_TEST_DATA"])


@pytest.fixture(scope="session")
def planner():
    return Planner()


@pytest.fixture(scope="session")
def ordinary():
    """An ordinary simulated sole on a belt, with its truth."""
    return simulate_scan(3, easy=True)
