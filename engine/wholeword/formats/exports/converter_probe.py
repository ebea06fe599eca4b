"""This module tells whether llama.cpp's converter, `convert_hf_to_gguf.py`, recognises a tokenizer.

The converter encodes one probe text, and looks the hash of the ids up to learn which split pattern to name.
It refuses a hash that it does not know. The text and the hashes are the converter's, and a test compares them
with the release that `.ci/consumers` installs.
"""

import hashlib

from wholeword.formats.loaded import LoadedTokenizer
from wholeword.formats.untrusted.isolation import library_faults

PROBE = (
    "\n \n\n \n\n\n \t \t\t \t\n  \n   \n    \n     \n🚀 (normal) 😶\u200d🌫\ufe0f "
    "(multiple emojis concatenated) ✅ 🦙🦙 3 33 333 3333 33333 333333 3333333 33333333 3.3 3..3 3...3 "
    "កាន់តែពិសេសអាច😁 ?我想在apple工作1314151天\uff5e ------======= нещо на Български "
    "''''''```````\"\"\"\"......!!!!!!?????? I've been 'told he's there, 'RE you sure? "
    "'M not sure I'll make it, 'D you like some tea? We'Ve a'lL"
)

KNOWN_HASHES = (
    "049ecf76 0876d13b 0a766d03 0e9433cb 0ef9807a 0fe1cf6e 1431a23e 1444df51 16389f0a 169bf029 171aeeed "
    "1994ffd0 1f9825a3 2085e163 27949a24 32d85c31 347715f5 35d91631 36f3066e 3c30d3ad 3ce83efd 3eda48b4 "
    "48f8e02c 49fc0303 4a2e2aba 4b05e02d 4e2b24cc 52df12b4 53e32597 5635e1c8 60476e12 60824e3c 6221ad28 "
    "62f6fb0a 63b97e42 65366022 66b8d4e1 6c81ce32 6e040dfe 6e4d72c6 789696f5 7967bfa4 7b3e7548 7dec8608 "
    "7e57df22 7fc505bd 81212dc7 81d72c73 846deafc 85505942 862f8277 877081d1 8aeee386 8b5a93ed 8e622958 "
    "96a5f08b 972da7b5 9b1be57e 9c2227e4 9ca2dd61 9d032fcb 9d70134b 9dcf830e 9e454714 a023e9fd a0b64b43 "
    "a1336059 a1e163ec a6b57017 a8594e3e a9af07a8 ad851be1 b0a6b1c0 b3d1dd86 b3f499bb b4b8ca1f b53802fb "
    "b6dc8df9 b6e8e151 bba3b336 bc01ce58 bc5108ee c136ed14 c7699093 c7ea5862 ccc2ef01 cdf5f353 d30d75d9 "
    "d353350c d4540891 d4c8f286 d5420e60 d5f1dd6f d772b220 df1bc34a e4d54df1 e636dc30 e6ddf9c6 f2410721 "
    "f4f37b6c f5c965e4 f6791d19 f728162c fcace8b9"
)
"""These are the first eight digits of each hash, with spaces between them."""


def is_recognized(tokenizer: LoadedTokenizer) -> bool:
    with library_faults(f"{tokenizer.name} cannot encode the text by which llama.cpp recognises it"):
        ids = tokenizer.tokenizer.encode(PROBE).ids
    return hashlib.sha256(str(ids).encode()).hexdigest()[:8] in KNOWN_HASHES.split()
