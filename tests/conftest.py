"""Fixtures and settings that all tests share."""

import os
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from hypothesis import settings

# The same examples on every run, and no deadline, since a first call may compile.
settings.register_profile("adjnet", derandomize=True, deadline=None, database=None)
settings.load_profile("adjnet")


@pytest.fixture(scope="session")
def data_folder():
    "The folder of insurance data. A test that asks for it is skipped where there is none."
    folder = os.environ.get("ADJNET_DATA")
    if not (folder and Path(folder).is_dir()):
        pytest.skip("needs the insurance data: set ADJNET_DATA to its folder")
    return Path(folder)


@pytest.fixture(autouse=True)
def no_figure_is_left_open():
    yield
    plt.close("all")
