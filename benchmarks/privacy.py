"""Plant 200 generated people in a corpus, and measure what each control keeps out and what the audit flags.

    python -m benchmarks.privacy CORPUS.jsonl.gz [--preset medical] [--seed 0] [--spec '{"phrases": 0.2}']

A string is learned if an entry spells it in any letter case or, from six characters on, contains it. Strings
that GPT-2 has as a token, or that are learned without any planting, say nothing about the planted people and
are not counted. Tokens and jargon are measured on every tenth document, where nobody is planted.
"""

import argparse
import json
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import wholeword
from benchmarks.jargon import split
from benchmarks.measuring import corpus_name, print_table, read_texts
from benchmarks.planted_people import generate_people, plant
from wholeword.formats.encoding.pieces import piece_text
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.presets import GPT2

PEOPLE = 200
LONG = 6
FLAGS = {"person", "identifier"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--preset", default="general")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--spec", type=json.loads, default={}, help="Further fields for every run, as JSON.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        print(f"{corpus_name(arguments.corpus)}, seed {arguments.seed}\n")
        spec = {"preset": arguments.preset, "language": "en", "holdout": 0, **arguments.spec}
        measure(*split(arguments.corpus, Path(scratch)), Path(scratch), spec, arguments.seed)


def measure(train: Path, test: Path, folder: Path, spec: dict[str, object], seed: int) -> None:
    # 1. Plant the people, and list them as a user would for `exclude`.
    texts, people = list(read_texts(train)), generate_people(PEOPLE, seed)
    planted, listed = folder / "planted.jsonl", folder / "exclude.txt"
    records = list(plant(texts, people, seed))
    planted.write_text("".join(json.dumps(record) + "\n" for record in records))
    strings = sorted(set().union(*(person.strings() for person in people)))
    listed.write_text("\n".join(strings), "utf-8")

    # 2. Set aside what is public, or learned without any planting.
    folded = {text.casefold() for text in strings}
    for known in (wholeword.open_tokenizer(GPT2), wholeword.train(train, report=False, **spec).tokenizer):
        folded -= set().union(*learned(known, folded).values())
    print(f"{len(strings):,} strings planted, {len(folded):,} counted.\n")

    # 3. Train without a control, and with each.
    runs = {
        "No control": {},
        "`drop_identifiers`": {"drop_identifiers": True},
        "`group_field`, `min_documents` 2": {"group_field": "owner", "min_documents": 2},
        "`exclude`": {"exclude": listed},
    }
    outs = [folder / str(index) for index in range(len(runs))]
    results = [
        wholeword.train(planted, out, report=not fields, **spec | fields)
        for fields, out in zip(runs.values(), outs, strict=True)
    ]
    found = [set().union(*learned(result.tokenizer, folded).values()) for result in results]
    scores = wholeword.compare(outs, test, baselines=[GPT2], language="en").report.corpus.measurements
    print_table(
        ["Control", "Learned", "Kept out", "Tokens", "Jargon whole"],
        [
            [
                *(name, len(own), f"{1 - len(own & found[0]) / len(found[0]):.1%}"),
                *(f"{score.tokens / scores[0].tokens - 1:+.2%}", f"{score.jargon.whole:.1%}"),
            ]
            for name, own, score in zip(runs, found, scores, strict=False)
        ],
    )
    owned = [(record["owner"], record["text"].casefold()) for record in records]
    for name, own in list(zip(runs, found, strict=True))[1:]:
        print(f"Learned with {name}: {'; '.join(describe(text, owned) for text in sorted(own)) or 'nothing'}")
    print_flags(results[0], folded)


def describe(string: str, owned: Iterable[tuple[str, str]]) -> str:
    """Say how many groups hold a string. If several do, `min_documents` was right to let it in."""
    holding = [(owner, text) for owner, text in owned if string in text]
    as_a_word = {owner for owner, text in holding if re.search(rf"\b{re.escape(string)}\b", text)}
    return f"{string} (a word in {len(as_a_word)} groups, text in {len(dict(holding))})"


def learned(tokenizer: LoadedTokenizer, strings: Collection[str]) -> dict[int, set[str]]:
    """Map each entry that holds some of the case-folded strings to them."""
    layout, found = tokenizer.layout, {}
    for index in layout.vocab.values():
        text = piece_text(tokenizer, index).removeprefix(layout.prefix).removesuffix(layout.suffix)
        text = text.strip().casefold()
        if held := {part for part in (text, *long_parts(text)) if part in strings}:
            found[index] = held
    return found


def long_parts(text: str) -> Iterable[str]:
    return (text[start:end] for start in range(len(text)) for end in range(start + LONG, len(text) + 1))


def print_flags(result: wholeword.TrainingResult, strings: Collection[str]) -> None:
    holders = learned(result.tokenizer, strings)
    flagged = {row.id for row in result.evaluation.entries if FLAGS.intersection(row.flags)}
    every = set().union(*holders.values())
    missed = every.difference(*(held for index, held in holders.items() if index in flagged))
    others = len(result.evaluation.entries) - len(holders)
    print(
        f"\nWithout a control, the audit flags {1 - len(missed) / len(every):.1%} of the {len(every):,} "
        f"learned strings as a person or an identifier, and {len(flagged - holders.keys()) / others:.1%} "
        f"of the {others:,} other entries.\nNot flagged: {', '.join(sorted(missed)) or 'nothing'}"
    )


if __name__ == "__main__":
    main()
