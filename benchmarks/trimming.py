"""Trim a tokenizer, and measure its tokens, its round trips and the adapted model against the base.

    python -m benchmarks.trimming TRAIN HELD_OUT --base NAME --vocab-size N [--other FILE] [--adapt]

`--other` is text of another kind, such as other languages. `--adapt` needs the base to be a model.
"""

import argparse
import tempfile
from pathlib import Path

from tokenizers import Tokenizer

import wholeword
from benchmarks.measuring import hardware, print_table, read_texts, timed

_PASSAGES, _PASSAGE_CHARACTERS = 24, 400


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("held_out", type=Path)
    parser.add_argument("--base", default="FacebookAI/xlm-roberta-base")
    parser.add_argument("--vocab-size", type=int, default=24_000)
    parser.add_argument("--other", type=Path)
    parser.add_argument("--adapt", action="store_true")
    options = parser.parse_args()
    wholeword.warm_up()
    print(hardware(), end="\n\n")
    with tempfile.TemporaryDirectory() as name:
        folder, fields = Path(name, "trimmed"), {"trim": options.base, "vocab_size": options.vocab_size}
        timing = timed(lambda: wholeword.train(options.train, folder, report=False, **fields))
        print_table(["Seconds to trim", "CPU seconds"], [timing])
        pair = [wholeword.open_tokenizer(each).tokenizer for each in (options.base, folder)]
        rows = [_compare_tokens(pair, path) for path in filter(None, [options.held_out, options.other])]
        print_table(["Text", "Base's tokens", "Tokens", "Ratio", "Round trips that changed"], rows)
        if options.adapt:
            compare_models(options.base, folder, Path(name, "adapted"), options.held_out)


def _compare_tokens(pair: list[Tokenizer], path: Path) -> list[object]:
    texts = list(read_texts(path))
    ids = [[it.ids for it in each.encode_batch_fast(texts, add_special_tokens=False)] for each in pair]
    before, after = (sum(map(len, own)) for own in ids)
    decoded = (each.decode_batch(own) for each, own in zip(pair, ids, strict=True))
    return [str(path), before, after, f"{after / before:.4f}", sum(map(str.__ne__, *decoded))]


def compare_models(base: str, trimmed: Path, out: Path, held_out: Path) -> None:
    """Adapt the model, and compare the last hidden states of passages whose pieces are the same."""
    import torch
    from transformers import AutoModel, AutoTokenizer

    result = wholeword.adapt(base, trimmed, out)
    texts = list(read_texts(held_out))
    passages = [text[:_PASSAGE_CHARACTERS] for text in texts[:: max(1, len(texts) // _PASSAGES)]]
    tokenizers = [AutoTokenizer.from_pretrained(name) for name in (base, out)]
    same = [text for text in passages if tokenizers[0].tokenize(text) == tokenizers[1].tokenize(text)]
    with torch.no_grad():
        before, after = (
            AutoModel.from_pretrained(name)(**tokenizer(same, padding=True, return_tensors="pt"))[0]
            for name, tokenizer in zip((base, out), tokenizers, strict=True)
        )
    share = result.parameters_after / result.parameters_before
    difference = float((after - before).abs().max())
    print_table(
        ["Parameters before", "After", "Share", "Passages with the same pieces", "Largest difference"],
        [
            [
                result.parameters_before,
                result.parameters_after,
                f"{share:.3f}",
                f"{len(same)} of {len(passages)}",
                f"{difference:g}",
            ]
        ],
    )
    print(*result.warnings, sep="\n")


if __name__ == "__main__":
    main()
