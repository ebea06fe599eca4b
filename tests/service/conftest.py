import shutil
from contextlib import contextmanager

import pytest

from support.service import Service

MARK = "confidential-alpha"


@pytest.fixture(scope="session")
def start_populated(tmp_path_factory):
    """Return a function that starts an API, with no worker, on its own copy of a populated data folder.

    The folder has one resource of each kind. The service's `ids` has their ids, and its `mark` their name.
    """
    with Service(tmp_path_factory.mktemp("populated")).serve() as original:
        ids = original.http.one_of_each(MARK)
        original.processes[0].stop()

    @contextmanager
    def start():
        with Service(tmp_path_factory.mktemp("api")) as service:
            shutil.copytree(original.settings.data_dir, service.settings.data_dir)
            service.ids, service.mark = ids, MARK
            yield service.api_only()

    return start


@pytest.fixture(scope="module")
def populated(start_populated):
    """A file's tests share this service, so none of them may delete its resources."""
    with start_populated() as service:
        yield service
