import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

# Seeded, and with no deadline: the first example of a test may have to compile a kernel.
settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile("unshrunk", settings.get_profile("quick"), phases=[Phase.generate])
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_make_parametrize_id(val, argname):
    """Keep files' contents out of test names. Parallel workers must agree on every name, and a
    gzip or zip file holds the time that it was made."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def benchmark_data():
    folder = os.environ.get("SCRATCHTOPICS_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the benchmark corpora: set SCRATCHTOPICS_DATA to their folder")
    return Path(folder).resolve()


@pytest.fixture(scope="session", autouse=True)
def ctrl_c_is_heard():
    """A shell starts a background job with SIGINT ignored, and some tests send it."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason='needs pip install ".[browser]"')
    found = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not found:
        pytest.skip("needs Chromium on the PATH, or its path in CHROMIUM")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)
