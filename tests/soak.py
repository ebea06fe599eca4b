"""Inject random faults into a real service, and audit every job: `python tests/soak.py [--faults 200]`.

Each set-up gets half of the faults. A round holds one job at a random gate while another runs freely. It
injects the fault there, or a moment after releasing the job. One round in four has two faults at once. The
held jobs go through every recipe in `support/resilience/recipes.py`. The run stops at the first failed audit.
"""

import argparse
import random
import secrets
import shutil
import signal
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path

from support.resilience import faults
from support.resilience.deployment import LEASE_SECONDS, SET_UPS, Deployment
from support.resilience.ledger import Ledger
from support.resilience.recipes import RECIPES

REQUESTS = ("cancel", "delete the job", "delete the corpus")
EXPECTED_FAILURES = {"full disk": "disk_full", "kill -9 of a job's process": "process_killed"}
# These faults can overlap any other, since repairing them needs no other part to answer.
SECOND_FAULTS = (
    "kill -9 of a worker",
    "kill -9 of Redis",
    "kill -9 of PostgreSQL",
    "storage down",
    "full disk",
    "frozen API",
)


class Soak:
    def __init__(self, ledger, rng):
        self.ledger, self.deployment, self.rng = ledger, ledger.deployment, rng
        self.faults = faults.EVERYWHERE | ({} if self.deployment.is_embedded else faults.IN_PRODUCTION)
        if not self.deployment.can_fill_disk:
            print("No full disk: this user may not mount a small file system.")
            del self.faults["full disk"]

    def choose(self, most):
        first = self.rng.choice([*self.faults, *REQUESTS])
        others = [name for name in SECOND_FAULTS if name in self.faults and name != first]
        is_double = most > 1 and self.rng.random() < 0.25
        return [first, self.rng.choice(others)] if is_double else [first]

    @contextmanager
    def request(self, name, job):
        if name == "cancel":
            answer = self.ledger.request_until_answered("POST", f"/v1/jobs/{job['id']}/cancel")
            assert answer.status_code in (200, 409), answer.text
        else:
            answer = self.ledger.delete(job, name.split()[-1])
            assert answer.is_success, answer.text
        yield

    def run_round(self, names, recipe, gate):
        rng, gates = self.rng, self.deployment.gates
        gates.close(gate)
        job = self.ledger.submit(recipe).result()
        gates.job_held_at(gate)
        self.ledger.submit(rng.choice(list(RECIPES)))
        time.sleep(rng.uniform(0, 0.3))
        # A request would wait for the transaction's lock.
        if rng.random() < 0.5 or (gate.endswith("committing") and names[0] in REQUESTS):
            gates.open_all()
            time.sleep(rng.expovariate(30))
        with ExitStack() as injected:
            for name in names:
                is_request = name in REQUESTS
                injected.enter_context(
                    self.request(name, job) if is_request else self.faults[name](self.deployment)
                )
            gates.open_all()
            time.sleep(rng.choice([0, rng.uniform(0, 1), rng.uniform(1, 2.5) * LEASE_SECONDS]))
        return self.ledger.audit([EXPECTED_FAILURES[name] for name in names if name in EXPECTED_FAILURES])


def soak(set_up, count, rng, folder):
    totals, injected = Counter(), Counter()
    with Deployment(set_up, folder, slots=2) as deployment, Ledger(deployment, RECIPES) as ledger:
        deployment.start_worker(slots=1)
        run, recipes = Soak(ledger, rng), cycle(rng.sample(list(RECIPES), len(RECIPES)))
        while injected.total() < count:
            names, recipe = run.choose(count - injected.total()), next(recipes)
            gate = rng.choice(RECIPES[recipe].gates)
            injected.update(names)
            print(
                f"{set_up} {injected.total()}/{count}: {' and '.join(names)}, {recipe} at {gate}", flush=True
            )
            audit = run.run_round(names, recipe, gate)
            totals.update(jobs=audit.jobs, reruns=audit.reruns)
            totals.update(f"failed as {code}, then retried" for code in audit.failures)
    outcomes = ", ".join(f"{number} {what}" for what, number in totals.items())
    return f"{set_up}: {count} faults of {len(injected)} kinds; {outcomes}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="fixes faults, not timing")
    parser.add_argument("--set-up", choices=SET_UPS, help="only this one")
    arguments = parser.parse_args()
    # SIGTERM raises like Ctrl-C, so that the servers are stopped and the small disk is unmounted.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    set_ups, started = [arguments.set_up] if arguments.set_up else SET_UPS, time.monotonic()
    folder, results = Path(tempfile.mkdtemp(prefix="wholeword-soak-")), []
    print(f"Seed {arguments.seed}. After a failure, the logs stay in {folder}.")
    for index, set_up in enumerate(set_ups):
        (folder / set_up).mkdir()
        share = len(range(index, arguments.faults, len(set_ups)))
        results.append(soak(set_up, share, random.Random(f"{arguments.seed} {set_up}"), folder / set_up))
    shutil.rmtree(folder)
    print(*results, f"Every audit passed, in {(time.monotonic() - started) / 60:.0f} minutes.", sep="\n")


if __name__ == "__main__":
    main()
