import shutil

import pytest

from support.service import Service

MARK = "confidential-alpha"


@pytest.fixture(scope="session")
def _filled_folder(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("filled")).serve() as service:
        ids = service.http.one_of_each(MARK)
        service.processes[0].stop()
    return service.settings.data_dir, ids


@pytest.fixture(scope="module")
def filled(_filled_folder, tmp_path_factory):
    """An API with no worker, on a data folder of its own. It has one resource of each kind: `ids`, `mark`."""
    with Service(tmp_path_factory.mktemp("api")) as service:
        shutil.copytree(_filled_folder[0], service.settings.data_dir)
        service.ids, service.mark = _filled_folder[1], MARK
        yield service.api_only()
