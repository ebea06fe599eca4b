import gc
import os
import socket

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# The tests keep every core busy, so the threads of torch and OpenBLAS would only wait for each other.
os.environ["OMP_NUM_THREADS"] = "1"
# Without keys, the S3 library asks the cloud's instance-metadata address for them. With these it never does.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ.update(AWS_ACCESS_KEY_ID="dummy", AWS_SECRET_ACCESS_KEY="dummy-secret")
# A test that names no S3 server is refused by this port, which is held and never listens.
_no_s3 = socket.socket()
_no_s3.bind(("127.0.0.1", 0))
os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{_no_s3.getsockname()[1]}"
# Each full collection walks torch, transformers and the merges of every large tokenizer that is kept.
gc.set_threshold(200_000)


def pytest_configure(config):
    config.addinivalue_line("markers", "kernel: tests a Numba kernel; `make test-bounds` runs it again.")


def pytest_collection_modifyitems(items):
    """Run the engine's files last. They are short and never wait, so all processes finish together."""
    items.sort(key=lambda item: item.nodeid.startswith("tests/engine"))


def pytest_collection_finish():
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_a_skip_in_ci((yield))


def fail_a_skip_in_ci(report):
    """CI installs every server, browser and model, so a skip there means that something went untested."""
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"Skipped in CI: {report.longrepr}"
    return report
