"""These tests cover what added entries do to other words."""

from support.bases import edited
from support.measuring import glossary_of, report_of, warns, wordpiece


def test_words_inside_which_a_term_matches_are_listed():
    subject = wordpiece("stat", "##ing", "statin")
    report = report_of(
        subject, ["statin stating reinstating"], glossary=glossary_of("statin"), terms=["statin"]
    )
    (word,) = report.disturbed_words.examples
    assert (word.word, word.before, word.after) == ("stating", ["stat", "##ing"], ["statin", "##g"])
    assert report.disturbed_words.checked == 2 and warns(report, "inside other words")


def test_an_extension_is_compared_with_its_base():
    old = wordpiece("stat", "##ing", name="old")
    new = wordpiece("stat", "##ing", "statin", "dose")
    extension = report_of(new, ["dose stating statin ab"], [old], base=old, spec={"hidden_size": 8}).extension
    assert (extension.entries_added, extension.ids_moved, extension.parameters_added) == (2, 0, 16)
    assert [word.word for word in extension.other_words.examples] == ["stating"]

    swapped = edited(new, lambda document: document["model"]["vocab"].update(a=2, b=1))
    report = report_of(swapped, ["ab"], [old], base=old)
    assert report.extension.ids_moved == 2 and warns(report, "ids of the base have moved")
