"""Extend a model's tokenizer, fit the model to it, and print the time and the checks.

    python -m benchmarks.adapting MODEL TRAIN [--new-tokens N] [--phrases X] [--light-training]

The checks are those of `wholeword adapt`, on documents that are held out from the fit.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import wholeword
from benchmarks.measuring import hardware, print_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("train", type=Path)
    parser.add_argument("--new-tokens", type=int, default=1000)
    parser.add_argument("--phrases", type=float, default=0)
    parser.add_argument("--general", type=Path, nargs="*", default=[])
    parser.add_argument("--light-training", action="store_true")
    options = parser.parse_args()
    print(hardware(), end="\n\n")
    with TemporaryDirectory() as name:
        tokenizer, model = Path(name, "tokenizer"), Path(name, "model")
        wholeword.train(
            options.train,
            tokenizer,
            extend=options.model,
            new_tokens=options.new_tokens,
            phrases=options.phrases,
            report=False,
        )
        started = time.perf_counter()
        result = wholeword.adapt(
            options.model,
            tokenizer,
            model,
            train_on=options.train,
            general=options.general,
            light_training=options.light_training,
        )
        minutes = (time.perf_counter() - started) / 60
    figures = [
        [each.name, "unknown" if each.value is None else f"{each.value:.3f}"]
        for each in result.verdict.criteria
    ]
    growth = result.parameters_after / result.parameters_before
    rows = [*figures, ["Parameters, against the original", growth], ["Minutes", minutes]]
    print_table([options.model, result.verdict.level], rows)


if __name__ == "__main__":
    main()
