"""Compare `like` with `train_new_from_iterator` in tokens and training time.

    python -m benchmarks.retraining TRAIN HELD_OUT [--base NAME]... [--vocab-size N] [--out DIR]

Both tools load the base, read TRAIN and write a folder. They are timed in process, without imports. The CPU
time includes that of child processes.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from tokenizers import Tokenizer
from transformers import AutoTokenizer

import wholeword
from benchmarks.measuring import Timing, hardware, print_table, read_texts

_BASES = ["openai-community/gpt2", "google-bert/bert-base-uncased", "FacebookAI/xlm-roberta-base"]
_BATCH = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("held_out", type=Path)
    parser.add_argument("--base", action="append", help="Default: GPT-2, BERT and XLM-R.")
    parser.add_argument("--vocab-size", type=int, default=32_000)
    parser.add_argument("--out", type=Path, help="Keep the tokenizers in this folder.")
    options = parser.parse_args()
    wholeword.warm_up()
    print(hardware(), end="\n\n")
    held_out, rows = list(read_texts(options.held_out)), []
    with tempfile.TemporaryDirectory() as scratch:
        for base in options.base or _BASES:
            folder = (options.out or Path(scratch)) / Path(base).name
            theirs, ours = (
                _measure(train, base, options, folder / train.__name__.strip("_"), held_out)
                for train in (_transformers, _wholeword)
            )
            rows.append([base, "transformers", *theirs, "", ""])
            rows.append([base, "Wholeword", *ours, f"{ours[0] / theirs[0]:.4f}", theirs[1] / ours[1]])
    print_table(["Base", "Tool", "Tokens", "Seconds", "CPU seconds", "Token ratio", "Times as fast"], rows)


def _transformers(base: str, train: Path, size: int, out: Path) -> None:
    texts = read_texts(train)
    batches = iter(lambda: list(islice(texts, _BATCH)), [])
    AutoTokenizer.from_pretrained(base).train_new_from_iterator(
        batches, size, show_progress=False
    ).save_pretrained(out)


def _wholeword(base: str, train: Path, size: int, out: Path) -> None:
    wholeword.train(train, out, like=base, vocab_size=size, focus=0, holdout=0, report=False)


def _measure(
    train: Callable[[str, Path, int, Path], None],
    base: str,
    options: argparse.Namespace,
    out: Path,
    texts: list[str],
) -> tuple[int, float, float]:
    start, cpu_start = time.perf_counter(), sum(os.times()[:4])
    train(base, options.train, options.vocab_size, out)
    timing = Timing(time.perf_counter() - start, sum(os.times()[:4]) - cpu_start)
    encodings = Tokenizer.from_file(str(out / "tokenizer.json")).encode_batch_fast(
        texts, add_special_tokens=False
    )
    return sum(map(len, encodings)), *timing


if __name__ == "__main__":
    main()
