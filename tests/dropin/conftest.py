import warnings

import pytest


@pytest.fixture(autouse=True)
def quiet_diagnosis():
    """Random cases often look misread. Tests that want a warning ask for it."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        yield
