import errno
import multiprocessing
import resource
import signal

import pytest

from support.bases import run_spec, small
from support.tiny_models import NOTES, TINY, save_tiny, torch, transformers, with_new_merges
from wholeword.adaptation.adapt import adapt_model
from wholeword.adaptation.model.loading import load_model
from wholeword.adaptation.model.saving import save_model
from wholeword.errors import SpecError, TokenizerError
from wholeword.staging import staged_folder


def test_a_classifier_keeps_its_head_its_precision_and_its_chat_template(tmp_path):
    kind = transformers.LlamaForSequenceClassification
    config = kind.config_class(vocab_size=600, num_labels=3, **TINY)
    old = save_tiny(tmp_path / "old", kind, config, small("bpe")).to(torch.bfloat16)
    old.save_pretrained(tmp_path / "old")
    (tmp_path / "old" / "chat_template.jinja").write_text("<{{ messages[0].content }}>")
    extended = run_spec(NOTES, extend=small("bpe"), new_tokens=5).tokenizer
    result = adapt_model(str(tmp_path / "old"), extended, tmp_path / "new")
    new = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path / "new")
    assert (result.tied, new.dtype, new.config.vocab_size) == (None, torch.bfloat16, 605)
    assert torch.equal(new.score.weight, old.score.weight)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "new")
    assert tokenizer.apply_chat_template([{"role": "user", "content": "hi"}], tokenize=False) == "<hi>"
    assert len({path.stat().st_mode for path in (tmp_path / "new").iterdir()}) == 1


def test_a_model_whose_config_overrides_the_tokenizer_gets_a_warning(tmp_path):
    config = transformers.Qwen2Config(vocab_size=600, num_key_value_heads=2, **TINY)
    save_tiny(tmp_path / "old", transformers.Qwen2ForCausalLM, config, small("bpe"))
    (warning,) = adapt_model(str(tmp_path / "old"), with_new_merges(1), tmp_path / "new").warnings
    assert "Beside a qwen2 config.json" in warning


@pytest.mark.parametrize("exists", [False, True])
def test_the_folder_appears_only_when_the_work_succeeds(tmp_path, exists):
    out = tmp_path / "models" / "new"
    if exists:
        out.mkdir(parents=True)
    before = sorted(tmp_path.rglob("*"))
    full_disk = OSError(errno.ENOSPC, "No space left on device")
    for fault, seen in [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (full_disk, SpecError),
        (FileNotFoundError(errno.ENOENT, "No notes"), FileNotFoundError),
    ]:
        with pytest.raises(seen), staged_folder(out) as folder:
            (folder / "config.json").write_text("half")
            raise fault
        assert sorted(tmp_path.rglob("*")) == before
    with staged_folder(out) as folder:
        (folder / "config.json").write_text("whole")
    assert sorted(tmp_path.rglob("*")) == [out.parent, out, out / "config.json"]


def test_a_place_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").write_text("precious")
    for out, message in [(tmp_path / "file" / "new", "cannot be written"), (tmp_path, "not an empty folder")]:
        with pytest.raises(SpecError, match=message), staged_folder(out):
            pytest.fail("The work began.")


def in_a_fork(work):
    """Return the child's exit code. A fork need not import torch again."""
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    return child.exitcode


def test_sigterm_still_ends_the_process_and_leaves_nothing(tmp_path):
    def work():
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        with staged_folder(tmp_path / "new") as folder:
            (folder / "config.json").write_text("half")
            signal.raise_signal(signal.SIGTERM)

    assert in_a_fork(work) == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_weights_that_do_not_fit_on_the_disk_leave_nothing(tmp_path):
    config = transformers.LlamaConfig(vocab_size=600, **TINY)
    save_tiny(tmp_path / "old", transformers.LlamaForCausalLM, config, small("bpe"))
    source = load_model(str(tmp_path / "old"))

    def work():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
        with (
            pytest.raises(TokenizerError, match="cannot be saved"),
            staged_folder(tmp_path / "new") as folder,
        ):
            save_model(source, small("bpe"), folder)

    assert in_a_fork(work) == 0
    assert list(tmp_path.iterdir()) == [tmp_path / "old"]
