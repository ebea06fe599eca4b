import json
import shutil

import pytest
from huggingface_hub import ModelInfo

from support.bases import edited, small
from support.tiny_models import NOTES, TINY, save_tiny, torch, transformers, with_new_merges
from wholeword.adaptation.adapt import adapt_model
from wholeword.adaptation.model import companions

KEPT = [
    "LICENSE",
    "NOTICE.txt",
    "USE_POLICY.md",
    "preprocessor_config.json",
    "video_preprocessor_config.json",
]
STALE = ["merges.txt", "vocab.json", "tokenizer.model", "special_tokens_map.json", "pytorch_model.bin"]
LEFT_OUT = ["model.gguf", "modeling_own.py", "onnx/model.onnx", "tf_model.h5"]


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def old(tmp_path):
    folder, config = tmp_path / "old", transformers.LlamaConfig(vocab_size=600, **TINY)
    save_tiny(folder, transformers.LlamaForCausalLM, config, small("bpe"))
    (folder / "onnx").mkdir()
    for name in [*KEPT, *STALE, *LEFT_OUT, "README.md"]:
        (folder / name).write_text("{}")
    return folder


def test_what_is_still_true_comes_along_and_the_rest_is_named(old, tmp_path):
    # save_pretrained refuses a temperature without sampling, which published models have.
    (old / "generation_config.json").write_text('{"temperature": 0.6, "max_new_tokens": 7}')
    (old / "preprocessor_config.json").write_text('{"size": 9, "auto_map": {"AutoProcessor": "own.Own"}}')
    new = tmp_path / "new"
    (warning,) = adapt_model(str(old), with_new_merges(1), new).warnings
    assert "left out: model.gguf, modeling_own.py, onnx/, tf_model.h5." in warning
    written = {"config.json", "generation_config.json", "model.safetensors", "BASE_MODEL_CARD.md"}
    assert files_in(new) == {*KEPT, *written, "tokenizer.json", "tokenizer_config.json", "adaptation.json"}
    assert json.loads((new / "preprocessor_config.json").read_text()) == {"size": 9}
    generation = transformers.AutoModelForCausalLM.from_pretrained(new).generation_config
    assert (generation.temperature, generation.max_new_tokens) == (0.6, 7)


def test_only_the_files_to_copy_are_downloaded_and_offline_says_what_may_be_missing(old, monkeypatch):
    fetched = set()

    def download(_, name, **options):
        if not options.get("local_files_only"):
            fetched.add(name)
        return old / name

    monkeypatch.setattr(companions, "hf_hub_download", download)
    listed = [{"rfilename": name} for name in [".gitattributes", *files_in(old)]]
    monkeypatch.setattr(companions, "model_info", lambda name: ModelInfo(id=name, siblings=listed))
    files, _ = companions.find_companions("clinic/model", offline=False)
    assert fetched == {*KEPT, "README.md"}
    fetched.clear()
    cached, warnings = companions.find_companions("clinic/model", offline=True)
    assert (cached, fetched) == (files, set())
    assert "may be missing" in warnings[0]


def test_a_published_sentence_transformer_keeps_its_modules_when_it_is_given_by_name():
    name = "sentence-transformers/all-MiniLM-L6-v2"
    transformers.AutoConfig.from_pretrained(name)
    files, warnings = companions.find_companions(name, offline=False)
    assert {"modules.json", "1_Pooling/config.json", "sentence_bert_config.json"} <= files.keys()
    assert not any("may be missing" in warning for warning in warnings)


def test_weights_that_the_class_does_not_use_get_a_warning(old, tmp_path):
    config = json.loads((old / "config.json").read_text()) | {"architectures": ["LlamaModel"]}
    (old / "config.json").write_text(json.dumps(config))
    warnings = adapt_model(str(old), with_new_merges(1), tmp_path / "new").warnings
    assert any("left out: lm_head.weight" in warning for warning in warnings)


@pytest.mark.parametrize("is_published_layout", [False, True])
def test_a_sentence_transformer_gives_the_same_vectors(tmp_path, is_published_layout):
    library = pytest.importorskip("sentence_transformers")
    modules = pytest.importorskip("sentence_transformers.sentence_transformer.modules")
    old, new = tmp_path / "old", tmp_path / "new"
    config = transformers.BertConfig(vocab_size=600, pad_token_id=3, **TINY)
    save_tiny(tmp_path / "bert", transformers.BertModel, config, small("wordpiece"))
    encoder = modules.Transformer(str(tmp_path / "bert"), max_seq_length=12)
    steps = [encoder, modules.Pooling(16, "max"), modules.Dense(16, 8), modules.Normalize()]
    library.SentenceTransformer(modules=steps, device="cpu", prompts={"query": "Find: "}).save(
        str(old), create_model_card=False, safe_serialization=not is_published_layout
    )
    if is_published_layout:
        # Older releases kept the length limit apart, and git does not store an empty folder.
        (old / "sentence_bert_config.json").write_text('{"max_seq_length": 10, "do_lower_case": false}')
        shutil.rmtree(old / "3_Normalize")
    extended = edited(small("wordpiece"), lambda document: document["model"]["vocab"].update(zzyzx=600))
    assert adapt_model(str(old), extended, new).warnings == []
    before, after = (library.SentenceTransformer(str(each), device="cpu") for each in (old, new))
    vectors = [each.encode(NOTES, prompt_name="query", convert_to_tensor=True) for each in (before, after)]
    assert torch.allclose(*vectors, atol=1e-6)
    assert torch.allclose(vectors[1].norm(dim=1), torch.ones(3)) and vectors[1].shape == (3, 8)
    assert after.max_seq_length == (10 if is_published_layout else 12)
    assert after.tokenizer.tokenize("zzyzx") == ["zzyzx"]
