"""A folder's keys can be listed while workers change it."""

import os
import shutil
from pathlib import Path

from wholeword_service.storage.stores import FolderStorage


def test_a_folder_that_is_deleted_during_the_listing_is_left_out(tmp_path, monkeypatch):
    for name in ("gone", "kept"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "shard").touch()
    scan = os.scandir

    def scan_after_deleting(folder):
        if not isinstance(folder, int) and Path(folder).name == "gone":
            shutil.rmtree(folder)
        return scan(folder)

    monkeypatch.setattr(os, "scandir", scan_after_deleting)
    assert FolderStorage(tmp_path).all_keys() == ["kept/shard"]
