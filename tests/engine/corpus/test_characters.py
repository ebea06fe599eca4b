import numpy as np

from support.character_table import derive_classes
from wholeword.corpus.characters import character_classes


def test_the_shipped_character_table_is_that_of_the_tokenizers_library():
    assert np.flatnonzero(character_classes() != derive_classes()).tolist() == []
