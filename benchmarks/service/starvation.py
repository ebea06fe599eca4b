"""Measure what one workspace can take from another, with followers, many jobs, and requests that stall.

`python -m benchmarks.service.load CORPUS --only starvation` runs this.
"""

import asyncio
import random
import resource
import socket
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection
from multiprocessing import get_context
from multiprocessing.synchronize import Event
from statistics import median, quantiles

import psutil
from sqlalchemy import update

from benchmarks.measuring import print_table
from benchmarks.service.deployments import Service, notes, running
from wholeword_service.database.rows import JobRow
from wholeword_service.web.connections import allow_many_connections

FOLLOWERS, FLOODING_JOBS, STALLED = 1000, 24, 400
_USUAL_OPEN_FILES = 1024
_MIN_WAIT_SECONDS, _LEAVING_SECONDS = 10, 3


def _head(method: str, path: str, authorization: str, *more: str) -> bytes:
    lines = [f"{method} {path} HTTP/1.1", "Host: localhost", f"Authorization: {authorization}", *more]
    return "\r\n".join([*lines, "", ""]).encode()


@contextmanager
def _following(service: Service, authorization: str, job_ids: Sequence[str], streams: bool) -> Iterator[None]:
    """Keep the followers connected, from another process, so that they do not slow the measuring one."""
    context = get_context("spawn")
    joined = context.Event()
    arguments = service.settings.port, authorization, job_ids, streams, joined
    (process := context.Process(target=_follow, args=arguments)).start()
    try:
        if not joined.wait(600):
            raise RuntimeError("The followers could not connect.")
        # By then the first waits are ending and being sent again.
        time.sleep(_MIN_WAIT_SECONDS)
        yield
        if not process.is_alive():
            raise RuntimeError("A follower lost its connection.")
    finally:
        process.kill()
        process.join()


def _follow(port: int, authorization: str, job_ids: Sequence[str], streams: bool, joined: Event) -> None:
    async def follow(job_id: str, everyone: asyncio.Barrier) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)

        async def get(ending: str) -> None:
            writer.write(
                _head("GET", f"/v1/jobs/{job_id}{ending}", authorization, "Accept: text/event-stream")
            )
            # This skips the body of the answer before, too.
            await reader.readuntil(b"HTTP/1.1 ")
            assert await reader.readexactly(3) == b"200"

        await get("/events" if streams else "")
        await everyone.wait()
        joined.set()
        while True:
            if streams:
                assert await reader.read(1 << 16)
            else:
                # The client waits 20 seconds at a time. Its users would not all have begun together.
                await get(f"?wait={random.uniform(_MIN_WAIT_SECONDS, 3 * _MIN_WAIT_SECONDS):.2f}")

    async def follow_all() -> None:
        everyone = asyncio.Barrier(FOLLOWERS)
        await asyncio.gather(*(follow(job_ids[each % len(job_ids)], everyone) for each in range(FOLLOWERS)))

    asyncio.run(follow_all())


def _probe(
    service: Service, authorization: str, seconds: float, meanwhile: Callable[[], None]
) -> list[float]:
    """Return the median and 95th percentile of listing jobs, in ms, and the API's share of a core."""
    api, times = psutil.Process(service.processes[0].popen.pid), []
    api.cpu_percent()
    end = time.monotonic() + seconds
    with closing(HTTPConnection("127.0.0.1", service.settings.port, timeout=60)) as connection:
        while time.monotonic() < end or len(times) < 20:
            meanwhile()
            time.sleep(random.uniform(0.05, 0.1))
            start = time.perf_counter()
            connection.request("GET", "/v1/jobs", headers={"Authorization": authorization})
            with connection.getresponse() as response:
                assert response.read() and response.status == 200
            times.append((time.perf_counter() - start) * 1000)
    return [median(times), quantiles(times, n=20)[-1], api.cpu_percent()]


def measure_followers(service: Service, seconds: float) -> Iterator[list[object]]:
    """No worker runs, so the jobs stay queued. Progress is written to the database, as a worker writes it."""
    crowd, other = service.with_key("crowd"), service.with_key("other")
    other.submit()
    first = crowd.submit()
    ids = [first["id"], *(crowd.submit(corpora=first["spec"]["corpora"])["id"] for _ in range(FOLLOWERS - 1))]

    def advance() -> None:
        with service.backend.database.writing() as session:
            session.execute(update(JobRow).filter_by(kind="read").values(stage_progress=random.random()))

    def probe(meanwhile: Callable[[], None] = lambda: None) -> list[float]:
        return _probe(service, other.headers["Authorization"], seconds, meanwhile)

    cases = {
        "Streams, one queued job": (ids[:1], True, False),
        "Waits, one queued job": (ids[:1], False, False),
        "Streams, one advancing job": (ids[:1], True, True),
        "Streams, 1,000 advancing jobs": (ids, True, True),
    }
    for name, (job_ids, streams, advances) in cases.items():
        # The idle figures also show whether the last case's followers cost anything after they have left.
        idle = probe()
        with _following(service, crowd.headers["Authorization"], job_ids, streams):
            busy = probe(advance) if advances else probe()
        time.sleep(_LEAVING_SECONDS)
        pairs = [f"{before:.1f}, {during:.1f}" for before, during in zip(idle, busy, strict=True)]
        yield [name, *pairs, busy[0] / idle[0], busy[1] / idle[1]]


def measure_turns(service: Service) -> int:
    """Return how many of one workspace's waiting jobs start before a job that another sends after them."""
    crowd, other = service.with_key("crowd"), service.with_key("other")
    for _ in range(FLOODING_JOBS):
        crowd.submit(notes(30), vocab_size=400, baselines=[], focus_reference="none")
    single = other.submit(notes(30), vocab_size=400, baselines=[], focus_reference="none")
    service.start("worker", "['short']")
    started_at = other.succeeded(single)["started_at"]
    starts = [job["started_at"] for job in crowd.json("GET", "/v1/jobs")["data"]]
    return sum(each < started_at for each in starts if each)


def measure_stalls(service: Service) -> list[object]:
    """Stall uploads and headers against an API that cannot raise the usual limit on open files."""
    api, client = service.processes[0], service.with_key("stalling")
    api.kill()
    api.options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (_USUAL_OPEN_FILES,) * 2)
    api.start().wait_until(lambda: client.get("/healthz").is_success)
    logged, failures, closed = api.log.stat().st_size, 0, 0
    upload = _head(
        "POST", "/v1/corpora?filename=a.txt", client.headers["Authorization"], "Content-Length: 99"
    )
    with ExitStack() as stack:
        address = "127.0.0.1", service.settings.port
        connections = [
            stack.enter_context(socket.create_connection(address, 20)) for _ in range(STALLED * 5 // 4)
        ]
        for number, connection in enumerate(connections):
            connection.sendall(upload + b"Some text" if number < STALLED else upload[:30])
        for _ in range(int(service.settings.request_timeout_seconds) + 20):
            time.sleep(1)
            failures += not client.get("/healthz", headers={"Connection": "close"}).is_success
        for connection in connections:
            connection.setblocking(False)
            with suppress(BlockingIOError):
                while connection.recv(1 << 16):
                    pass
                closed += 1
    return [f"{closed} of {len(connections)}", failures, (api.log.stat().st_size - logged) / 1000]


def print_starvation(set_up: str, seconds: float) -> None:
    allow_many_connections()
    with running(set_up, workers=False) as service:
        columns = ["Median, ms", "95th percentile, ms", "API's CPU, %", "Ratio of medians", "Of percentiles"]
        print(f"{set_up}: another workspace's request, idle and with {FOLLOWERS:,} followers\n")
        print_table(["Followers", *columns], list(measure_followers(service, seconds)))
    with running(set_up, workers=False) as service:
        stalls = measure_stalls(service)
        columns = ["Stalled requests closed", "Failures of /healthz", "Log, kB"]
        print_table(
            [*columns, f"Of {FLOODING_JOBS} jobs, started first"], [[*stalls, measure_turns(service)]]
        )
