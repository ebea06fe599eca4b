"""This module makes tiny random models. A test that imports it is skipped without torch."""

import pytest

from support.bases import edited, small
from support.corpora import clinical_notes
from wholeword.formats.transformers_config import special_token_roles

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
# On a busy machine torch's threads spend their time waiting for each other.
torch.set_num_threads(1)

NOTES = clinical_notes(3, seed=5)
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}


def save_tiny(folder, architecture, config, tokenizer):
    torch.manual_seed(0)
    model = architecture(config).eval()
    with torch.no_grad():
        for tensor in model.state_dict().values():
            if tensor.is_floating_point() and config.vocab_size in tensor.shape:
                tensor.normal_()
    model.save_pretrained(folder)
    roles = special_token_roles(tokenizer)
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer.tokenizer, **roles).save_pretrained(
        folder
    )
    return model


def with_new_merges(count):
    """Joins ` patient` to single letters."""

    def change(document):
        for index, letter in enumerate("qwxyz"[:count], 600):
            document["model"]["vocab"]["Ġpatient" + letter] = index
            document["model"]["merges"].append(["Ġpatient", letter])

    return edited(small("bpe"), change)


def pieces(tokenizer, *entries):
    return [tokenizer.tokenizer.token_to_id(entry) for entry in entries]
