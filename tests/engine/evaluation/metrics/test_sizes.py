"""These tests cover the advice on the size of the vocabulary."""

from support.measuring import WORDPIECE_ALPHABET, report_of, wordpiece


def test_the_size_trade_off():
    learned = ["the", "naloxone", "heparin", *(f"unused{at}" for at in range(5))]
    text = "the the naloxone naloxone naloxone heparin"

    def smaller(size):
        return wordpiece(*learned[: size - WORDPIECE_ALPHABET])

    sizes = report_of(
        wordpiece(*learned), [text], [wordpiece()], smaller=smaller, spec={"hidden_size": 10}
    ).sizes
    assert [
        (each.vocab_size, each.extra_tokens, each.jargon_whole, each.parameters) for each in sizes.points
    ] == [
        (57, 1, 0.75, 570),
        (59, 0, 1, 590),
        (61, 0, 1, 610),
        (63, 0, 1, 630),
    ]
    assert sizes.suggested_size == 59 and "save 40 embedding parameters" in sizes.advice
