"""This module trains a new vocabulary of a base's kind, and keeps everything else that the base has."""

from dataclasses import replace

from wholeword.errors import SpecError, TokenizerError
from wholeword.formats.encoding.pieces import BYTE_ENTRY
from wholeword.formats.loaded import LoadedTokenizer
from wholeword.operations.bases.listed_text import without_listed_text
from wholeword.operations.bases.rebuilding import named_tokens, rebuild
from wholeword.operations.bases.special_tokens import with_special_tokens
from wholeword.operations.bases.split import BaseSplit
from wholeword.operations.bases.terms import forms_as_words
from wholeword.operations.fresh import check_size
from wholeword.operations.operation import OperationInputs, Trained, with_algorithm_of
from wholeword.progress import Progress
from wholeword.spec import SENTENCEPIECE_ALGORITHMS, Algorithm, ResolvedSpec, Spec, with_defaults
from wholeword.training.algorithms.bpe import train_character_bpe
from wholeword.training.alphabets import BYTES, CONTINUATION, END_OF_WORD, SPACE_MARK
from wholeword.training.glossary.surface_forms import find_term_forms
from wholeword.training.train import Method, train_vocabulary
from wholeword.training.vocabulary import Merge, MergeList, Vocabulary

_LIST_DROPPED = (
    "The split pattern of {} lists its own terms or phrases. They belong to its vocabulary, so they were "
    "left out. To add phrases, extend the result."
)


def retrain(base: LoadedTokenizer, filled: Spec, inputs: OperationInputs, progress: Progress) -> Trained:
    # 1. Count the words that the base's model sees, and find those of the glossary's terms.
    plain = without_listed_text(base)
    split = BaseSplit(with_special_tokens(plain, filled.special_tokens or []))
    recorded, spec = _resolve(filled, split)
    spec = inputs.restrict(spec)
    texts = split.count(filled, inputs, progress)
    forms, reasons = forms_as_words(split, find_term_forms(inputs.glossary, texts, spec, progress))

    # 2. Train. The split cannot isolate a term, so in BPE merges lead to it unless words are looked up.
    def build(vocabulary: Vocabulary) -> LoadedTokenizer:
        spelled = _with_space_mark(vocabulary, split)
        options = {"ignore_merges": True} if spec.word_entries else {}
        return rebuild(split.base, spelled.entries, spelled.merges.pairs(), spelled.scores, **options)

    method = Method(
        build=lambda draft: build(draft).tokenizer,
        trainer=train_character_bpe if base.layout.kind == "BPE" and not spec.word_entries else None,
        letters="".join(BYTES.entries).replace("Ġ", " ") if base.layout.byte_level else "",
    )
    reference = inputs.focus_reference.tokenizer if inputs.focus_reference else None
    trained = train_vocabulary(spec, texts, forms, reference, inputs.parallel, progress, method)
    vocabulary = replace(_with_space_mark(trained, split), term_reasons=trained.term_reasons | reasons)
    warnings = [_LIST_DROPPED.format(base.name)] if plain is not base else []
    return Trained(
        recorded,
        spec,
        build(trained),
        vocabulary,
        texts,
        smaller=lambda size: build(trained.truncated_to(size)),
        warnings=warnings,
    )


def _resolve(filled: Spec, split: BaseSplit) -> tuple[Spec, ResolvedSpec]:
    """Return the spec to record and the spec to train by, with what the base decides."""
    base, layout, algorithm = split.base, split.base.layout, _training_algorithm(split)
    has_fallback = layout.byte_fallback and algorithm in SENTENCEPIECE_ALGORITHMS
    can_look_up = algorithm == "bpe" and filled.focus > 0
    if algorithm == "unigram" and filled.merge_rule:
        raise SpecError(f"{base.name} is unigram, which makes no merges.", "Leave out `merge_rule`.")
    if layout.byte_level and filled.character_coverage not in (None, 1):
        raise SpecError(
            f"{base.name} covers every character with its bytes.", "Leave out `character_coverage`."
        )
    if filled.word_entries and not can_look_up:
        raise SpecError("`word_entries` needs a byte-level bpe base and a `focus` above 0.", "Leave it out.")
    recorded = with_defaults(
        with_algorithm_of(base, filled),
        # Hugging Face's trainer scores WordPiece by frequency too.
        merge_rule=None if algorithm == "unigram" else "frequency",
        character_coverage=0.9995 if has_fallback else 1.0,
        word_entries=can_look_up and layout.ignore_merges and bool(filled.glossary and filled.glossary_share),
    )
    special = [it for it in named_tokens(base) if not (has_fallback and BYTE_ENTRY.fullmatch(it))]
    spec = ResolvedSpec.of(
        recorded.model_copy(update={"algorithm": algorithm, "special_tokens": special}),
        merge_rule="frequency",
        new_tokens=0,
        normalization="none",
        split_pattern=split.pattern,
        byte_fallback=has_fallback,
    )
    check_size(spec)
    return recorded, spec


def _training_algorithm(split: BaseSplit) -> Algorithm:
    """Return our algorithm whose entries have the base's markers."""
    layout = split.base.layout
    known: dict[tuple[str, str, str], Algorithm] = {
        ("BPE", "", ""): "bpe" if split.is_byte_bpe else "sentencepiece-bpe",
        ("BPE", "", END_OF_WORD): "char-bpe",
        ("WordPiece", CONTINUATION, ""): "wordpiece",
        ("Unigram", "", ""): "unigram",
    }
    if algorithm := known.get((layout.kind, layout.prefix, layout.suffix)):
        return algorithm
    raise TokenizerError(
        f"{split.base.name} ({layout.kind}) marks its pieces with {layout.prefix + layout.suffix!r}. "
        f"Training writes only {CONTINUATION} for WordPiece, and {END_OF_WORD} or no marker for BPE.",
        "Choose another tokenizer for `like`, or `extend` this one.",
    )


def _with_space_mark(vocabulary: Vocabulary, split: BaseSplit) -> Vocabulary:
    """Spell spaces as the base does. The trainers write `▁` for them, or beside a marker a real space."""
    layout, mark = split.base.layout, split.space_mark
    if split.is_byte_bpe or mark == (" " if layout.prefix or layout.suffix else SPACE_MARK):
        return vocabulary
    special, marks = set(named_tokens(split.base)), str.maketrans({" ": mark, SPACE_MARK: mark})

    def respell(entry: str) -> str:
        return entry if entry in special else entry.translate(marks)

    return replace(
        vocabulary,
        entries=list(map(respell, vocabulary.entries)),
        merges=MergeList.of(
            Merge(respell(it.left), respell(it.right), respell(it.result), it.occurrences, it.score)
            for it in vocabulary.merges
        ),
    )
