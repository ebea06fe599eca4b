"""With this folder on PYTHONPATH, a runner stops at the gates that `support.gates` closes."""

import os
import sys
import time
from pathlib import Path


def pass_gate(name, holder):
    gate = Path(os.environ["GATES_FOLDER"], name)
    holding = gate.with_suffix(f".{holder}")
    try:
        gate.rename(holding)
    except FileNotFoundError:
        return
    while holding.exists():
        time.sleep(0.01)


def install():
    from wholeword_workers.reporter import Reporter

    if shard_documents := os.environ.get("GATES_SHARD_DOCUMENTS"):
        from wholeword.reading import collecting

        collecting.SHARD_DOCUMENTS = int(shard_documents)
    progress, finish = Reporter.progress, Reporter.finish

    def pass_job_gate(reporter, step):
        pass_gate(f"{reporter.kind} {step}", reporter.attempt.job_id)

    def gated_progress(reporter, stage, done):
        # A job has offered its parts to other workers only once it has counted something.
        if stage != "counting" or done > 0:
            pass_job_gate(reporter, stage)
        progress(reporter, stage, done)

    def gated_finish(reporter, write, warnings):
        def gated_write(session, job):
            result = write(session, job)
            pass_job_gate(reporter, "committing")
            return result

        pass_job_gate(reporter, "finishing")
        finish(reporter, gated_write, warnings)

    Reporter.progress, Reporter.finish = gated_progress, gated_finish


if retries := os.environ.get("GATES_S3_RETRIES"):
    from wholeword.reading import s3

    s3._PATIENT["max_retries"] = int(retries)
if "wholeword_workers.runner_main" in sys.orig_argv:
    pass_gate("runner starting", os.getpid())
    install()
