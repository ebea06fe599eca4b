"""With this folder on PYTHONPATH, a job's process stops at the gates that `support.gates` closes.

Shards are made small too, so that a small corpus is counted in parts.
"""

import os
import sys
import time
from pathlib import Path


def install(folder):
    from wholeword.reading import collecting
    from wholeword_workers.reporter import Reporter

    collecting.SHARD_DOCUMENTS = 50
    report, finish = Reporter.progress, Reporter.finish

    def pass_gate(reporter, gate_name):
        gate = folder / f"{reporter.kind} {gate_name}"
        holding = gate.with_suffix(f".{reporter.attempt.job_id}")
        try:
            gate.rename(holding)
        except FileNotFoundError:
            return
        while holding.exists():
            time.sleep(0.01)

    def gated_report(reporter, stage, done):
        # Only then are the parts on offer.
        if stage != "counting" or done > 0:
            pass_gate(reporter, stage)
        report(reporter, stage, done)

    def gated_finish(reporter, write, warnings):
        def gated_write(session, job):
            result = write(session, job)
            pass_gate(reporter, "committing")
            return result

        pass_gate(reporter, "finishing")
        finish(reporter, gated_write, warnings)

    Reporter.progress, Reporter.finish = gated_report, gated_finish


if "wholeword_workers.runner_main" in sys.orig_argv:
    install(Path(os.environ["GATES_FOLDER"]))
