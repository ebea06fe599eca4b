"""Hold a job at a chosen step, so that a test meets it there however fast or slow the machine is.

A closed gate is a file. The first job to reach it adds its id to the name, and waits until the file is gone.
"""

import os
from pathlib import Path

from support.servers import wait_for

STAGES = (
    "read reading",
    "read finishing",
    "train counting",
    "count counting",
    "train training",
    "train exporting",
    "train evaluating",
    "train finishing",
)
"""Each gate is named by a kind of job and a step of it.

They are listed in the order in which they are passed.
"""
IN_A_TRANSACTION = "train committing"
RUNNER_STARTING = "runner starting"
"""This gate holds a new runner before it has read its first job."""


class Gates:
    def __init__(self, folder, shard_documents=None, s3_retries=None):
        self.folder = folder
        folder.mkdir()
        path = [str(Path(__file__).with_name("gated")), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.environment = {"PYTHONPATH": os.pathsep.join(path), "GATES_FOLDER": str(folder)}
        if shard_documents:
            self.environment["GATES_SHARD_DOCUMENTS"] = str(shard_documents)
        if s3_retries:
            self.environment["GATES_S3_RETRIES"] = str(s3_retries)

    def close(self, gate):
        (self.folder / gate).touch()

    def job_held_at(self, gate):
        # The first job of an installation compiles the kernels.
        (holding,) = wait_for(lambda: list(self.folder.glob(f"{gate}.*")), 600, f"a job to reach {gate!r}")
        return holding.suffix[1:]

    def open_all(self):
        while files := list(self.folder.iterdir()):
            for file in files:
                file.unlink(missing_ok=True)
