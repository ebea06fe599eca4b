import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.inputs.files import read_terms
from support.inputs.vocabularies import (
    CONCEPTS,
    SKOS,
    WRITERS,
    mesh,
    obo,
    rrf,
    skos_turtle,
    skos_xml,
    terms_of,
)
from wholeword.errors import ReadError

WORD = st.text('abé漢<&>"\\!{}=:,[', max_size=6).map("term{}x".format)
TERM = st.lists(WORD, min_size=1, max_size=3).map(" ".join)
ANY_CONCEPTS = st.dictionaries(TERM, st.lists(TERM, max_size=2), min_size=1, max_size=4)


def texts(*arguments, **options):
    return [term.text for term in read_terms(*arguments, **options).terms]


@pytest.mark.parametrize("name", WRITERS)
def test_names_and_synonyms_are_the_terms_whatever_the_file_is_called(name):
    content = "\ufeff" + WRITERS[name](CONCEPTS).replace("\n", "\r\n")
    assert texts("download", gzip.compress(content.encode())) == terms_of(CONCEPTS)


@pytest.mark.parametrize("write", [obo, mesh, rrf])
@settings(max_examples=40)
@given(concepts=ANY_CONCEPTS)
def test_any_terms_come_back(write, concepts):
    options = {"term_field": "15"} if write is rrf else {}
    assert texts("terms", write(concepts), **options) == terms_of(concepts)


@pytest.mark.parametrize("write", [skos_turtle, skos_xml])
@settings(max_examples=3)
@given(concepts=ANY_CONCEPTS)
def test_any_labels_come_back(write, concepts):
    assert texts("terms", write(concepts)) == terms_of(concepts)


@pytest.mark.parametrize(("write", "field"), [(obo, "name"), (mesh, "name"), (skos_turtle, "prefLabel")])
def test_term_field_is_obeyed_or_refused(write, field):
    assert texts("terms", write(CONCEPTS), term_field=field) == list(CONCEPTS)
    with pytest.raises(ReadError, match=f"no field `colour`.*`{field}"):
        read_terms("terms", write(CONCEPTS), term_field=f"{field},colour")


def test_umls_has_no_categories_and_any_of_its_columns_can_be_chosen():
    assert {term.category for term in read_terms("MRCONSO.RRF", rrf(CONCEPTS)).terms} == {None}
    assert texts("MRCONSO.RRF", rrf(CONCEPTS), term_field="13") == ["SY", "PT"]


def test_obo_gives_categories_and_leaves_obsolete_terms_out():
    glossary = read_terms("terms.obo", obo({"gout": []}) + "[Term]\nid: T:9\nname: dropsy\nis_obsolete: true")
    assert [(term.text, term.category) for term in glossary.terms] == [("gout", "clinical")]
    assert "Obsolete" in glossary.warnings[0]


def test_skos_in_several_languages_and_with_labels_as_resources():
    content = f"""PREFIX s: <{SKOS}>
        PREFIX xl: <http://www.w3.org/2008/05/skos-xl#>
        <urn:a> s:prefLabel "tort"@en, "délit"@fr ; s:hiddenLabel "tortt"@en ; xl:altLabel <urn:b> .
        <urn:b> xl:literalForm "civil wrong"@en ."""
    glossary = read_terms("terms.ttl", content)
    assert [term.text for term in glossary.terms] == ["tort", "délit", "civil wrong"]
    assert "`@en`, `@fr`" in glossary.warnings[0]
    assert texts("terms.ttl", content, term_field="@en") == ["tort", "civil wrong"]


def test_rdf_may_declare_another_encoding():
    content = skos_xml(CONCEPTS).replace('"1.0"', '"1.0" encoding="ISO-8859-1"').encode("latin-1")
    assert texts("terms.rdf", content) == terms_of(CONCEPTS)


@pytest.mark.parametrize(("write", "cause"), [(skos_turtle, "not valid RDF"), (mesh, "not well-formed")])
def test_a_file_that_is_cut_short_is_refused(write, cause):
    with pytest.raises(ReadError, match=cause):
        read_terms("terms", write(CONCEPTS)[:-8])


def test_other_xml_gives_its_term_elements_or_asks():
    assert texts("a.xml", "<tbx><term>H<sub>2</sub>O</term><note>Water.</note></tbx>") == ["H2O"]
    content = "<codes><diag><name>I50</name><desc>Heart failure</desc></diag></codes>"
    with pytest.raises(ReadError, match="`term_field` to one of: `name`, `desc`"):
        read_terms("a.xml", content)
    assert texts("a.xml", content, term_field="desc") == ["Heart failure"]
