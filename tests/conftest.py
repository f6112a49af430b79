import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded, so that a failure repeats. HYPOTHESIS_PROFILE=thorough searches afresh, and for longer.
COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", derandomize=True, max_examples=120, **COMMON)
settings.register_profile("thorough", max_examples=3000, **COMMON)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(scope="session")
def data():
    """The folder of public datasets, which is not part of the project."""
    beside_checkout = Path(__file__).resolve().parents[2] / "shared" / "data"
    folder = Path(os.environ.get("BOXSCORE_TEST_DATA", beside_checkout))
    if not folder.is_dir():
        pytest.skip("the public datasets are absent; set BOXSCORE_TEST_DATA to their folder")
    return folder


@pytest.fixture
def cli(capsys):
    """Runs the command in this process, giving (exit status, stdout, stderr)."""
    from boxscore.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return stopped.value.code, *capsys.readouterr()

    return run
