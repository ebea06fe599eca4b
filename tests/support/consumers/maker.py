"""This script runs beside the packages of Meta, Alibaba and Mistral. It does not need Wholeword.

Usage: python maker.py convert FOLDER    writes each tokenizer as transformers converts it for the hub
       python maker.py encode NAME       reads a JSON list of texts, and prints the maker's own ids
"""

import json
import sys
from functools import partial
from pathlib import Path
from sysconfig import get_path

FILES = {
    "llama3": "llama_models/llama3/tokenizer.model",
    "llama4": "llama_models/llama4/tokenizer.model",
    "qwen": "dashscope/resources/qwen.tiktoken",
    "mistral": "mistral_common/data/tekken_240911.json",
    "mistral-v3": "mistral_common/data/mistral_instruct_tokenizer_240323.model.v3",
}
CHAT_TEMPLATE = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"


def path_of(name):
    return Path(get_path("purelib"), FILES[name])


def own_encoder(name):
    """Return the maker's encoder, which adds no BOS. Mistral's never finds special tokens in a text."""
    if name.startswith("llama"):
        from llama_models.llama3.tokenizer import Tokenizer as Llama3
        from llama_models.llama4.tokenizer import Tokenizer as Llama4

        tokenizer = (Llama3 if name == "llama3" else Llama4)(path_of(name))
        return partial(tokenizer.encode, bos=False, eos=False, allowed_special="all")
    if name == "qwen":
        from dashscope.tokenizers.qwen_tokenizer import QwenTokenizer

        return QwenTokenizer(path_of(name)).encode
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    tokenizer = MistralTokenizer.from_file(path_of(name)).instruct_tokenizer.tokenizer
    return partial(tokenizer.encode, bos=False, eos=False)


def converted_llama3():
    from llama_models.llama3.tokenizer import Tokenizer
    from transformers.convert_slow_tokenizer import TikTokenConverter

    special = Tokenizer(path_of("llama3")).special_tokens
    backend = TikTokenConverter(str(path_of("llama3")), Tokenizer.pat_str, False, list(special)).converted()
    return starting_with("<|begin_of_text|>", backend), {
        "bos_token": "<|begin_of_text|>",
        "eos_token": "<|eot_id|>",
    }


def converted_qwen():
    from dashscope.tokenizers.qwen_tokenizer import PAT_STR, SPECIAL_TOKENS
    from tokenizers import normalizers
    from transformers.convert_slow_tokenizer import TikTokenConverter

    special = [token for _, token in SPECIAL_TOKENS[:3]]
    backend = TikTokenConverter(str(path_of("qwen")), PAT_STR, False, special).converted()
    backend.normalizer, backend.model.ignore_merges = normalizers.NFC(), False
    roles = {"bos_token": None, "unk_token": None, "eos_token": "<|im_end|>", "pad_token": "<|endoftext|>"}
    return backend, roles | {"tokenizer_class": "Qwen2Tokenizer"}


def converted_mistral():
    from transformers.integrations.mistral.tokenizer import MistralConverter

    backend = MistralConverter(str(path_of("mistral"))).converted()
    return starting_with("<s>", backend), {"bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}


def starting_with(token, backend):
    from tokenizers import processors

    special = [(token, backend.token_to_id(token))]
    template = processors.TemplateProcessing(f"{token} $A", f"{token} $A {token}:1 $B:1", special)
    backend.post_processor = processors.Sequence([backend.post_processor, template])
    return backend


def convert(root):
    for name, make in {
        "llama3": converted_llama3,
        "qwen": converted_qwen,
        "mistral": converted_mistral,
    }.items():
        backend, settings = make()
        config = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": CHAT_TEMPLATE} | settings
        Path(root, name).mkdir(parents=True, exist_ok=True)
        backend.save(str(Path(root, name, "tokenizer.json")), pretty=False)
        Path(root, name, "tokenizer_config.json").write_text(json.dumps(config))


if __name__ == "__main__":
    if sys.argv[1] == "convert":
        convert(sys.argv[2])
    else:
        print(json.dumps(list(map(own_encoder(sys.argv[2]), json.load(sys.stdin)))))
