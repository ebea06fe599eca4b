"""`drop_identifiers`, `exclude`, `group_field` and masks, from the file to the tokenizer and its report."""

import json
from collections import defaultdict

import pytest

import wholeword
from support.corpora import JARGON, clinical_notes
from support.people import IDENTIFIERS, NAMES, entry_texts, learned_of, planted_notes
from wholeword.corpus.counting.count import CountPlan, count_corpus
from wholeword.corpus.counting.pre_tokenizer import split_words
from wholeword.corpus.cutting import BARRIER
from wholeword.corpus.holdout import holdout_threshold, is_held_out
from wholeword.corpus.shards import Shard
from wholeword.errors import ReadError
from wholeword.limits import Limits
from wholeword.operations.group_counts import count_groups
from wholeword.progress import silent
from wholeword.reading import collecting
from wholeword.reading.local import open_corpus
from wholeword.reading.options import ReadOptions
from wholeword.training.text import TrainingText

PLANTED = (*NAMES, *IDENTIFIERS)
CONTROLS = {
    "drop_identifiers": {"drop_identifiers": True},
    "exclude": {
        "exclude": ["Oriabelle Kwiatkowczyk", "THADDEO", "vanterpoolen", "tvanter77", "k4821", "Hope Young"]
    },
    "group_field": {"group_field": "patient", "min_documents": 2},
}
WAYS = {
    **{
        name: {"algorithm": name} for name in ("bpe", "char-bpe", "wordpiece", "sentencepiece-bpe", "unigram")
    },
    "lowercase": {"lowercase": True},
    "phrases": {"phrases": 0.3},
    "like": {"like": "base"},
    "extend": {"extend": "base", "new_tokens": 600, "vocab_size": None},
    "extend with phrases": {"extend": "base", "new_tokens": 600, "phrases": 0.5, "vocab_size": None},
}


def train(files, **fields):
    usual = {"vocab_size": 1200, "focus_reference": "none", "baselines": [], "report": False, "holdout": 0}
    return wholeword.train(files, **usual | fields)


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    return planted_notes(tmp_path_factory.mktemp("notes") / "notes.jsonl")


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("base") / "base"
    train(wholeword.Texts(clinical_notes(50, seed=1)), vocab_size=500).save(folder)
    return folder


@pytest.mark.parametrize("way", WAYS)
def test_each_control_keeps_people_out_of_each_way_to_train(notes, base, way):
    fields = {name: base if value == "base" else value for name, value in WAYS[way].items()}
    planted = (*PLANTED, "Hope Young")
    leaked = learned_of(train(notes, min_documents=2, **fields).tokenizer, planted)
    assert leaked >= {*NAMES, *["Hope Young"] * ("phrases" in fields)}
    for control in CONTROLS.values():
        tokenizer = train(notes, **fields | control).tokenizer
        assert not learned_of(tokenizer, planted), control
        assert len(entry_texts(tokenizer).intersection(JARGON.split())) >= 12
        assert not learned_of(tokenizer, [BARRIER])


@pytest.mark.parametrize("control", CONTROLS)
def test_the_report_quotes_nobody_and_measures_the_text_as_it_is(notes, base, control):
    def evaluation(**fields):
        return train(notes, extend=base, new_tokens=600, vocab_size=None, report=True, **fields).evaluation

    def quoted(evaluation):
        text = evaluation.report.model_dump_json() + " ".join(row.term for row in evaluation.terms)
        return {each for each in PLANTED if each.lower() in text.lower()}

    plain, screened = evaluation(), evaluation(**CONTROLS[control])
    assert quoted(plain) >= {*NAMES, "okwiatkowczyk"}
    assert "K4821" not in [row.term for row in plain.terms]
    assert not quoted(screened)
    assert screened.report.corpus.bytes == plain.report.corpus.bytes


@pytest.mark.parametrize("algorithm", ["bpe", "char-bpe", "wordpiece", "sentencepiece-bpe", "unigram"])
def test_a_short_name_is_no_entry_and_harms_no_ordinary_word(algorithm):
    words = ("annual", "annex", "annoy", "planning", "émilion", "émilie")
    texts = [f"{note} {' '.join(words)} Ann ÉMIL Émilion" for note in clinical_notes(40)]
    fields = {"algorithm": algorithm, "vocab_size": 900, "glossary": ["annulus", "Ann Arbor"]}
    result = train(wholeword.Texts(texts), exclude=["ANN", "Émil"], **fields)
    entries = entry_texts(result.tokenizer)
    assert entries >= {*words, "annulus"}
    assert entries.isdisjoint({"ann", "émil", "ann arbor"})
    assert [it for it in result.warnings if "`exclude`" in it] == [
        "Glossary terms left out because they hold text from `exclude`: 1."
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("names.txt", "Oriabelle Kwiatkowczyk\n4839201\n4839202\n4839203\n12 K4821\n"),
        ("names.txt", "Kwiatkowczyk,Oriabelle\nRoe,Jane\nK4821\n"),
        ("names.csv", "first,last,mrn\nJane,Roe,4839201\nOriabelle,Kwiatkowczyk,K4821\n"),
        ("names.jsonl", '{"given": "Oriabelle", "family": "Kwiatkowczyk", "numbers": ["K4821"]}\n'),
        ("names.json", '{"Oriabelle Kwiatkowczyk": "K4821", "Jane Roe": "4839201"}'),
    ],
)
def test_no_line_or_cell_of_the_list_is_lost(notes, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    result = train(notes, exclude=tmp_path / name, preset="medical")
    assert learned_of(result.tokenizer, [*NAMES, "K4821"]) == {"Thaddeo", "Vanterpoolen"}
    assert not result.warnings


def test_trimming_drops_an_excluded_entry_and_extending_warns_that_it_cannot(notes, tmp_path):
    train(notes).save(tmp_path / "leaky")
    trimmed = train(notes, trim=tmp_path / "leaky", vocab_size=1190, exclude=NAMES)
    assert not learned_of(trimmed.tokenizer, NAMES)
    extended = train(notes, extend=tmp_path / "leaky", vocab_size=None, new_tokens=10, exclude=NAMES)
    assert any("still hold text from `exclude`" in warning for warning in extended.warnings)


def test_groups_are_counted_exactly_and_held_out_together_across_shards(notes, monkeypatch):
    monkeypatch.setattr(collecting, "SHARD_DOCUMENTS", 16)
    records = [json.loads(line) for line in notes.read_text().splitlines()]
    owner_of = {record["text"]: record["patient"] for record in records}
    with open_corpus([notes], ReadOptions(group_field="patient"), Limits()) as corpus:
        assert (corpus.summary.shards, corpus.summary.groups) == (10, 108)
        plan = CountPlan("wholeword", holdout_threshold=holdout_threshold(corpus, 0.3))
        sides, owners = defaultdict(set), defaultdict(set)
        for shard in (Shard.from_bytes(shard.to_bytes()) for shard in corpus.shards()):
            for document, is_out in zip(shard, is_held_out(shard, plan.holdout_threshold), strict=True):
                sides[bool(is_out)].add(owner_of[document.text])
                for word in () if is_out else split_words(document.text, "wholeword"):
                    owners[word].add(owner_of[document.text])
        text = TrainingText(corpus, 1.0, plan.holdout_threshold, count_corpus(corpus, plan))
        counts = count_groups([text], plan, 1, silent)[0].counts.in_one_language()
    assert sides[True] and sides[True].isdisjoint(sides[False])
    assert dict(zip(counts.words(), counts.documents, strict=True)) == {
        word: len(groups) for word, groups in owners.items()
    }


@pytest.mark.parametrize("extends", [False, True])
def test_phrases_are_learned_and_audited_by_groups(base, extends):
    """The words of both phrases are in every group, and each mask cuts its note in two."""
    records = [
        {"text": f"{note} [**Name 1**] {'blood week signs' if at < 20 else 'week signs. blood'}.", "who": "x"}
        for at, note in enumerate(clinical_notes(90, seed=2))
    ]
    for at, record in enumerate(records[20:]):
        record["who"], record["text"] = f"p{at % 3}", f"{record['text']} So dose after history." * 2

    def groups_of_phrases(least):
        way = {"extend": base, "new_tokens": 900, "vocab_size": None} if extends else {}
        result = train(iter(records), group_field="who", min_documents=least, phrases=0.5, report=True, **way)
        return {row.text.strip(): row.documents for row in result.evaluation.entries}

    every, shared = groups_of_phrases(1), groups_of_phrases(2)
    assert (every["blood week signs"], every["So dose after history"]) == (1, 3)
    assert "blood week signs" not in shared and "So dose after history" in shared
    assert min(count for text, count in shared.items() if " " in text) >= 2


def test_the_controls_warn_that_a_base_counts_as_public(notes, tmp_path):
    train(notes).save(tmp_path / "leaky")
    trusting = train(notes, like=tmp_path / "leaky", drop_identifiers=True, focus_reference=None)
    assert "leaky counts as public" in trusting.warnings[0] and learned_of(trusting.tokenizer, NAMES)


def test_a_group_field_is_never_ignored(notes, tmp_path):
    with pytest.raises(ReadError, match="has no field `client`"):
        train(notes, group_field="client")
    (tmp_path / "plain.txt").write_text("Some plain text has no fields.")
    with pytest.raises(ReadError, match="group_field"):
        train(tmp_path / "plain.txt", group_field="patient")
    (tmp_path / "gap.csv").write_text("text,patient\nThe first note is here,7\nThe second note is here,\n")
    assert "a group of its own" in train(tmp_path / "gap.csv", group_field="patient").warnings[0]


def test_masks_are_neither_learned_nor_mined():
    masks = "[**Known lastname 12**] saw [**First Name8 (NamePattern2) **] and <PATIENT_SURNAME> xxxxxxx"
    result = train(wholeword.Texts([f"{note} {masks}" for note in clinical_notes(60)]), report=True)
    assert learned_of(result.tokenizer, ["lastname", "Pattern", "[**", "**]"]) == {"[**", "**]"}
    mined = " ".join(row.term for row in result.evaluation.terms)
    assert "thrombocytopenia" in mined
    assert not [label for label in ("lastname", "Pattern", "SURNAME", "xxx") if label in mined]
