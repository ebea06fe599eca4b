"""A deployment is a service whose parts can be broken.

It is either `embedded` on SQLite, or `production` on PostgreSQL, Redis and S3.
"""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import psycopg

from support.gates import Gates
from support.servers import PostgreSQL, Redis, SeaweedFS
from support.service import Service
from wholeword_service.startup import migrate

SET_UPS = ("embedded", "production")
LEASE_SECONDS = 3


def small_disk(stack):
    """Mount a small file system. A user who may not mount gets a plain folder, which cannot be filled."""
    disk = Path(tempfile.mkdtemp(prefix="wholeword-disk-"))
    stack.callback(shutil.rmtree, disk, ignore_errors=True)
    with suppress(OSError, subprocess.CalledProcessError):
        mount = ["mount", "-t", "tmpfs", "-o", "size=128m", "none", disk]
        subprocess.run(mount, check=True, capture_output=True)
        stack.callback(subprocess.run, ["umount", "--lazy", disk], check=True)
    disk.chmod(0o755)
    return disk


class Deployment:
    def __init__(self, set_up, folder, slots):
        self.is_embedded, self.folder, self.slots = set_up == "embedded", folder, slots
        # With such small shards, even a small corpus is counted in parts. With one retry, S3 need
        # not stay down for long before that is an outage.
        self.gates = Gates(folder / "gates", shard_documents=50, s3_retries=1)
        self.workers, self._stack = [], ExitStack()

    def __enter__(self):
        with ExitStack() as self._stack:
            self.disk = small_disk(self._stack)
            settings = self._embedded_settings() if self.is_embedded else self._production_settings()
            # Every job goes to the long lane, which spares a process. A busy machine may cost it attempts.
            settings |= {"short_job_bytes": 0, "lease_seconds": LEASE_SECONDS, "job_attempts": 20}
            self.service = self._stack.enter_context(
                Service(self.folder, self.gates, data_dir=self.disk / "data", **settings)
            )
            self.backend, self.http = self.service.backend, self.service.http
            migrate(self.service.settings)
            self.start_worker(self.slots)
            self.api = self.service.start("api")
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    @property
    def can_fill_disk(self):
        return self.disk.is_mount()

    def _embedded_settings(self):
        # The storage is behind a link, so that it can disappear as an unmounted volume does.
        (self.disk / "volume").mkdir()
        self.storage_link = self.folder / "storage"
        self.storage_link.symlink_to(self.disk / "volume")
        return {"storage_url": str(self.storage_link)}

    def _production_settings(self):
        servers = (self._stack.enter_context(server()) for server in (SeaweedFS, Redis, PostgreSQL))
        self.s3, self.redis, self.postgresql = servers
        tables, owner = self.disk / "tables", self.postgresql.folder.stat()
        tables.mkdir()
        os.chown(tables, owner.st_uid, owner.st_gid)
        with psycopg.connect(self.postgresql.url(), autocommit=True) as connection:
            connection.execute(f"CREATE TABLESPACE small LOCATION '{tables}'")
            connection.execute("CREATE DATABASE wholeword TABLESPACE small")
        database = self.postgresql.url("wholeword")
        return {"database_url": database, "broker_url": self.redis.url, **self.s3.new_bucket()}

    def start_worker(self, slots):
        own_folder = (
            {} if self.is_embedded else {"data_dir": self.disk / f"worker-{len(self.service.processes)}"}
        )
        self.workers.append(self.service.start("worker", "['long']", long_job_slots=slots, **own_folder))
        return self.workers[-1]

    def end_worker(self, worker):
        self.workers.remove(worker)
        worker.kill()
