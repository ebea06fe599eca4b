"""Check the playground's layout and the forms' values without a browser."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import wholeword
from support.service import general_tokenizer
from wholeword.formats.encoding.pieces import encode
from wholeword.presets import fill_defaults
from wholeword.spec import Spec
from wholeword_service.dashboard.views.fields import chosen_values
from wholeword_service.dashboard.views.text_layout import lay_out
from wholeword_service.dashboard.views.wording import prose


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    (path := tmp_path_factory.mktemp("base") / "tokenizer.json").write_bytes(general_tokenizer())
    return wholeword.open_tokenizer(path)


@given(text=st.text(st.sampled_from("the \n\t1.مر患छु"), max_size=40))
def test_the_playground_draws_every_token_once_and_in_order(base, text):
    encoded = encode(base, text)
    words = [word for line in lay_out(text, encoded.pieces) for _, run in line.runs for word in run]
    assert [token.id for word in words for chip in word.chips for token in chip.tokens] == encoded.ids
    assert all(word.text in text for word in words)


def test_training_again_offers_only_what_was_chosen():
    spec = fill_defaults(Spec(algorithm="wordpiece", preset="legal", min_documents=3))
    assert chosen_values(spec) == {"algorithm": "wordpiece", "preset": "legal", "min_documents": 3}
    assert chosen_values(fill_defaults(Spec(glossary="terms"))) == {"glossary": "terms"}
    assert chosen_values(fill_defaults(Spec(extend="base", focus=0.2))) == {"extend": "base", "focus": 0.2}


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Leave out `word_entries`.", "Leave out <b>Word entries</b>."),
        (
            "Set `text_field` to one of: `format`, `<b>`.",
            "Set <b>Text field</b> to one of: <code>format</code>, <code>&lt;b&gt;</code>.",
        ),
        (f"The job needs glo_{'0' * 26}, which was deleted.", "The job needs a glossary, which was deleted."),
        (
            f"The corpus cor_{'0' * 26}, which it needs, was deleted.",
            "The corpus, which it needs, was deleted.",
        ),
    ],
)
def test_a_message_has_labels_and_no_ids_but_keeps_the_names_of_columns(message, shown):
    assert prose(message) == shown
