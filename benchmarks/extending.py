"""Compare extending with `bpe-continue` in quality and training time, and time the result's encoding.

    python -m benchmarks.extending TRAIN HELD_OUT [--base NAME] [--new-tokens N] [--peer-python PYTHON]
    python -m benchmarks.extending TRAIN HELD_OUT [--base NAME] [--new-tokens N] --phrases

Both tools start from the same plain text file, and are timed in process, imports excluded.
With --phrases, it compares extensions with and without phrases instead, and needs no peer.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import median

from tokenizers import Tokenizer

import wholeword
from benchmarks.measuring import (
    Timing,
    hardware,
    print_table,
    read_texts,
    run_process,
    timed,
    write_plain_text,
)

_PEER = """
import json, sys, time
from bpe_continue import continue_training
base, text, size, out = sys.argv[1:]
start, cpu_start = time.perf_counter(), time.process_time()
continue_training(base, files=[text], vocab_size=int(size)).save(out)
print(json.dumps([time.perf_counter() - start, time.process_time() - cpu_start]))
"""
_WORD = re.compile(r"(?<= )[^\W\d_]{4,}(?![^\W_])")
_MANY_TOKENS = 20_000
_WITH_PHRASES: list[dict[str, float]] = [{"phrases": 0}, {"phrases": 0.5}, {"phrases": 1, "focus": 0}]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("held_out", type=Path)
    parser.add_argument("--base", default="openai-community/gpt2")
    parser.add_argument("--new-tokens", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peer-python", default=sys.executable, help="A Python that has bpe-continue.")
    parser.add_argument("--phrases", action="store_true")
    options = parser.parse_args()
    wholeword.warm_up()
    print(hardware(), end="\n\n")
    base, held_out = wholeword.open_tokenizer(options.base), list(read_texts(options.held_out))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "base.json").write_bytes(base.definition)
        write_plain_text([options.train], folder / "train.txt")
        if options.phrases:
            _compare_phrases(folder, base.tokenizer, held_out, options)
            return
        _compare_training(folder, base.tokenizer, held_out, options)
        _extend(folder, _MANY_TOKENS)
        before, after = _encoding_seconds(folder, held_out, options.runs)
        rows = [["The base", before, 1.0], [f"With {_MANY_TOKENS:,} more entries", after, after / before]]
        print_table(["Encoding the held-out text", "CPU seconds", "Ratio"], rows)


def _extend(folder: Path, new_tokens: int, **fields: float) -> None:
    wholeword.train(
        folder / "train.txt",
        folder / "out",
        extend=folder / "base.json",
        new_tokens=new_tokens,
        holdout=0,
        report=False,
        **fields,
    )


def _compare_training(
    folder: Path, base: Tokenizer, held_out: list[str], options: argparse.Namespace
) -> None:
    out, size = folder / "out" / "tokenizer.json", base.get_vocab_size() + options.new_tokens
    peer = [options.peer_python, "-c", _PEER, folder / "base.json", folder / "train.txt", str(size), out]
    out.parent.mkdir()
    tools = {
        "bpe-continue": lambda: Timing(*json.loads(run_process(peer).stdout.splitlines()[-1])),
        "Wholeword, focus 0": lambda: timed(lambda: _extend(folder, options.new_tokens, focus=0)),
        "Wholeword": lambda: timed(lambda: _extend(folder, options.new_tokens)),
    }
    jargon = _jargon(base, held_out)
    rows = [[options.base, *_quality(base, held_out, jargon), "", ""]]
    for name, run in tools.items():
        timings = [run() for _ in range(options.runs)]
        quality = _quality(Tokenizer.from_file(str(out)), held_out, jargon)
        rows.append([name, *quality, *map(median, zip(*timings, strict=True))])
    print_table(["Tokenizer", "Entries", "Tokens", "Jargon whole", "Seconds", "CPU seconds"], rows)


def _compare_phrases(folder: Path, base: Tokenizer, held_out: list[str], options: argparse.Namespace) -> None:
    jargon = _jargon(base, held_out)
    rows = [[options.base, *_quality(base, held_out, jargon), "", 1.0]]
    for fields in _WITH_PHRASES:
        training = timed(partial(_extend, folder, options.new_tokens, **fields))
        quality = _quality(Tokenizer.from_file(str(folder / "out" / "tokenizer.json")), held_out, jargon)
        before, after = _encoding_seconds(folder, held_out, options.runs)
        name = ", ".join(f"{field} {value}" for field, value in fields.items())
        rows.append([name, *quality, training.cpu_seconds, after / before])
    print_table(
        ["Tokenizer", "Entries", "Tokens", "Jargon whole", "Training CPU seconds", "Encoding time"], rows
    )


def _token_counts(tokenizer: Tokenizer, texts: Sequence[str]) -> list[int]:
    return list(map(len, tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)))


def _jargon(base: Tokenizer, texts: list[str]) -> dict[str, int]:
    """Count the lower-case words of four or more letters that the base splits into three or more tokens."""
    words = Counter(f" {word}" for text in texts for word in _WORD.findall(text) if word.islower())
    token_counts = _token_counts(base, list(words))
    return {word: words[word] for word, length in zip(words, token_counts, strict=True) if length >= 3}


def _quality(tokenizer: Tokenizer, texts: list[str], jargon: dict[str, int]) -> list[object]:
    token_counts = _token_counts(tokenizer, list(jargon))
    whole = sum(count for count, length in zip(jargon.values(), token_counts, strict=True) if length == 1)
    share = whole / max(1, sum(jargon.values()))
    return [tokenizer.get_vocab_size(), sum(_token_counts(tokenizer, texts)), f"{share:.3f}"]


def _encoding_seconds(folder: Path, texts: list[str], runs: int) -> tuple[float, float]:
    """Time the base and the extension in turn. Each run loads its file again, to empty the word cache."""

    def encode(path: Path) -> float:
        tokenizer = Tokenizer.from_file(str(path))
        return timed(lambda: tokenizer.encode_batch_fast(texts)).cpu_seconds

    paths = [folder / "base.json", folder / "out" / "tokenizer.json"]
    before, after = map(median, zip(*([encode(path) for path in paths] for _ in range(runs)), strict=True))
    return before, after


if __name__ == "__main__":
    main()
