import pytest

import wholeword
from support.corpora import clinical_notes
from support.files import jsonl, records_of

# Model-written.
TEXTS = {
    "Turkish": "İnsülin verildi. IŞIN tedavisi başladı.",
    "Greek": "Ο ΑΣΘΕΝΉΣ ΕΞΉΛΘΕ.",
    None: "Σ is a sum.",
}


@pytest.mark.parametrize("language", TEXTS)
def test_lowercase_warns_of_the_languages_that_it_gets_wrong(language, tmp_path):
    path = tmp_path / "notes.jsonl"
    path.write_text(jsonl(records_of(f"{note} {TEXTS[language]}" for note in clinical_notes(20))), "utf-8")
    result = wholeword.train(path, vocab_size=300, lowercase=True, focus=0, report=False)
    warned = [
        warning.split()[4].rstrip(":") for warning in result.warnings if "`lowercase` is wrong" in warning
    ]
    assert warned == ([language] if language else [])
