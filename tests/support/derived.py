"""This module runs `like` and `trim` in memory, and has the checks that both must pass."""

import json
from functools import cache

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from support import bases
from support.consumers.makers import MAKERS, maker_tokenizer
from support.corpora import clinical_notes, corpus_of
from wholeword.corpus.glossary import Glossary, Term
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.inputs.opener import Inputs
from wholeword.pipeline import run_training
from wholeword.spec import Spec

NOTES = [*clinical_notes(120, seed=1), "Sjögren's (IL-6): 5 µg,\n\n  twice  daily. 心肌梗死"]


def base(name):
    return (
        maker_tokenizer(name)
        if name in MAKERS
        else clip_style()
        if name == "clip-style"
        else bases.base(name)
    )


@cache
def clip_style():
    """Return a byte-level BPE that marks the ends of words, and has RoBERTa's kind of template."""
    tokenizer = Tokenizer(models.BPE(end_of_word_suffix="</w>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Whitespace(), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    )
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=900, initial_alphabet=alphabet, end_of_word_suffix="</w>", show_progress=False
    )
    tokenizer.train_from_iterator(bases.GENERAL_TEXT, trainer)
    tokenizer.add_special_tokens(["<|start|>", "<|end|>"])
    start, end = ((token, tokenizer.token_to_id(token)) for token in ("<|start|>", "<|end|>"))
    tokenizer.post_processor = processors.RobertaProcessing(end, start)
    return LoadedTokenizer("clip-style", tokenizer.to_str().encode())


def derive(field, tokenizer, texts=NOTES, terms=(), *, report=False, others=(), **fields):
    """Run the operation of this field on `tokenizer`. `others` are documents for `evaluate_on`."""
    glossary = Glossary(terms=[Term(text=term) for term in terms]) if terms else None
    other_corpora = [corpus_of(others, name="other")] if others else []
    inputs = Inputs([corpus_of(texts)], lambda _: tokenizer, glossary, evaluate_on=other_corpora)
    return run_training(Spec(**{field: "base", "holdout": 0} | fields), inputs, report=report)


def tokens_of(tokenizer, *texts):
    return [each.tokens for each in tokenizer.tokenizer.encode_batch(texts, add_special_tokens=False)]


def assert_same_pipeline(result, old):
    """Check that only the entries differ, and that every id in the file is the new one."""
    new, layout = result.tokenizer.tokenizer, result.tokenizer.layout
    assert sorted(new.get_vocab().values()) == list(range(new.get_vocab_size()))
    assert list(layout.added.values()) == list(old.layout.added.values())
    for part in ("normalizer", "pre_tokenizer", "decoder"):
        assert layout.document[part] == old.layout.document[part]
    for name in ("kind", "prefix", "suffix", "byte_fallback", "ignore_merges"):
        assert getattr(layout, name) == getattr(old.layout, name)
    before, after = (each.encode("", "") for each in (old.tokenizer, new))
    assert [new.id_to_token(index) for index in after.ids] == before.tokens
    assert after.type_ids == before.type_ids
    if (unknown := old.layout.unknown_id) is not None:
        assert new.id_to_token(layout.unknown_id) == old.tokenizer.id_to_token(unknown)
    config = json.loads(result.files["tokenizer_config.json"])
    assert config.get("chat_template") == old.config.get("chat_template")
