"""The output rows are fitted on examples of where a term is written again, and of where it is not."""

from random import Random

import pytest

from support.bases import run_spec, small
from support.corpora import clinical_notes
from support.tiny_models import TINY, transformers
from wholeword.adaptation.fitting import predictions
from wholeword.adaptation.fitting.alignment import Aligner
from wholeword.adaptation.fitting.contexts import find_contexts
from wholeword.adaptation.fitting.network import Network, OriginalRows
from wholeword.adaptation.model.chat import chat_frame
from wholeword.formats.id_map import map_ids
from wholeword.formats.loaded import LoadedTokenizer

NOTES = clinical_notes(40, seed=5)
TEMPLATE = "{% for it in messages %}<{{ it.role }}>\n{{ it.content }}</end>{% endfor %}<assistant>:"


def with_template(template):
    return LoadedTokenizer("chat", small("bpe").definition, {"chat_template": template})


def test_a_chat_frame_is_the_template_around_a_message():
    assert chat_frame(with_template(TEMPLATE)) == ("<user>\n", "</end><assistant>:")
    assert chat_frame(with_template("{{ raise_exception('A system message must come first.') }}")) is None
    assert chat_frame(small("bpe")) is None


@pytest.mark.parametrize("chat", [None, ("<user>\n", "</end><assistant>:")])
def test_a_repeat_follows_its_mention_and_only_a_chat_model_opens_an_answer_with_it(monkeypatch, chat):
    monkeypatch.setattr(predictions, "ROUNDS", 1)
    monkeypatch.setattr(predictions, "FEWEST_REPEATS_PER_ROUND", 100)
    monkeypatch.setattr(predictions, "_OWN_TEXTS", 1)
    old, new = small("bpe"), run_spec(NOTES, extend=small("bpe"), new_tokens=20).tokenizer
    pieces = map_ids(new, old)
    contexts = find_contexts(Aligner(new.tokenizer, old.tokenizer), pieces, NOTES, chat, lambda done: done)
    model = transformers.LlamaForCausalLM(transformers.LlamaConfig(vocab_size=620, **TINY))
    batches = predictions._batches(
        Network(model, OriginalRows.of(model)), contexts, False, Random(0), lambda done: done
    )
    repeats = [it for batch, _ in batches for it in batch if predictions.REPEAT in it.positions.values()]
    assert len(repeats) == 100
    opened_answers = 0
    for ids, positions in repeats:
        *between, last = positions
        assert ids[last] in pieces and ids[between[0] - 1] == ids[last]
        assert between == list(range(between[0], last))
        assert {positions[at] for at in between} == {predictions.NO_REPEAT}
        opened_answers += new.tokenizer.decode(ids[:last]).endswith("<assistant>:")
    assert (opened_answers > 10) if chat else (opened_answers == 0)
