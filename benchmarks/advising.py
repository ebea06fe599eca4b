"""Time `wholeword advise` for three models against one default `wholeword train`, as whole processes.

    python -m benchmarks.advising CORPUS [--model NAME ...] [--build]

`--build` also builds the recommended option, and prints its figures beside the promised ones.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import MEGABYTE, hardware, print_table, run_process

_MODELS = ["HuggingFaceTB/SmolLM2-135M-Instruct", "openai-community/gpt2", "google-bert/bert-base-cased"]
_COMMAND = [sys.executable, "-m", "wholeword_cli"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--model", action="append")
    parser.add_argument("--build", action="store_true")
    options = parser.parse_args()
    run_process([sys.executable, "-c", "import wholeword; wholeword.warm_up()"])
    print(hardware(), end="\n\n")
    with tempfile.TemporaryDirectory() as folder:
        default = run_process([*_COMMAND, "train", options.corpus, "--quiet", "--out", folder])
    models = [f"--model={name}" for name in options.model or _MODELS]
    advised = run_process([*_COMMAND, "advise", options.corpus, "--quiet", "--json", *models])
    rows = [
        [
            name,
            it.seconds,
            it.seconds / default.seconds,
            it.cpu_seconds,
            it.cpu_seconds / default.cpu_seconds,
            it.peak_bytes // MEGABYTE,
        ]
        for name, it in [("train", default), ("advise", advised)]
    ]
    print_table(["Command", "Seconds", "Ratio", "CPU seconds", "Ratio", "Peak MB"], rows)
    advice = json.loads(advised.stdout)
    rows = [[it["model"], it["label"], it["tokens"], f"{it['saving']:.1%}"] for it in advice["options"]]
    print_table(["Model", "Option", "Tokens", "Saved"], rows)
    print(advice["recommendation"], end="\n\n")
    if options.build and (promised := advice["options"][advice["recommended"]])["spec"]:
        import wholeword

        report = wholeword.train(options.corpus, **promised["spec"]).report
        built = report.corpus.measurements[0]
        figures = [
            ["Promised", promised["tokens"], str(promised["jargon_whole"])],
            ["Built", built.tokens, str(built.jargon.whole)],
        ]
        print_table(["", "Tokens", "Jargon whole"], figures)


if __name__ == "__main__":
    main()
