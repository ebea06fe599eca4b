"""This module writes terms in the formats of published vocabularies. Each takes names with their synonyms."""

import json
from xml.sax.saxutils import escape

SKOS = "http://www.w3.org/2004/02/skos/core#"
CONCEPTS = {"heart failure": ["cardiac failure", "CHF"], "Sjögren syndrome": [], "naloxone": ["Narcan"]}


def terms_of(concepts):
    return list(dict.fromkeys(term for name, synonyms in concepts.items() for term in (name, *synonyms)))


def obo(concepts):
    def escaped(text):
        return "".join(f"\\{each}" if each in '\\"!{}' else each for each in text)

    stanzas = [
        f"[Term]\nid: T:{number:07}\nname: {escaped(name)} ! a comment\nnamespace: clinical\n"
        + "".join(f'synonym: "{escaped(each)}" EXACT [PMID:1]\n' for each in synonyms)
        + 'def: "Not a term." []\nis_a: T:0000000 ! root\n'
        for number, (name, synonyms) in enumerate(concepts.items(), 1)
    ]
    return "\n".join(["format-version: 1.4\n", *stanzas, "[Typedef]\nid: part_of\nname: part of\n"])


def mesh(concepts):
    def term(text, is_permuted="N"):
        return f'<Term IsPermutedTermYN="{is_permuted}"><String>{escape(text)}</String></Term>'

    records = "".join(
        f"<DescriptorRecord><DescriptorUI>D01</DescriptorUI>\n<DescriptorName><String>{escape(name)}</String>"
        "</DescriptorName><AllowableQualifiersList><AllowableQualifier><QualifierReferredTo><QualifierName>"
        "<String>therapy</String></QualifierName></QualifierReferredTo></AllowableQualifier>"
        "</AllowableQualifiersList><ConceptList><Concept><ScopeNote>Not a term.</ScopeNote><TermList>\n"
        f"{''.join(map(term, [name, *synonyms]))}{term('Failure, Heart', 'Y')}"
        "</TermList></Concept></ConceptList></DescriptorRecord>\n"
        for name, synonyms in concepts.items()
    )
    doctype = '<?xml version="1.0"?>\n<!DOCTYPE DescriptorRecordSet SYSTEM "descriptors.dtd">\n'
    return f'{doctype}<DescriptorRecordSet LanguageCode="eng">\n{records}</DescriptorRecordSet>'


def rrf(concepts):
    row = "C{0:07}|ENG|P|L{0:07}|PF|S{0:07}|Y|A{0:07}||||LOCAL|{2}|{0}|{1}|0|N||\n"
    return "".join(
        row.format(n, term, "PT" if n % 2 else "SY") for n, term in enumerate(terms_of(concepts), 10)
    )


def _labels(concepts):
    for number, (name, synonyms) in enumerate(concepts.items()):
        yield f"urn:concept:{number}", [("prefLabel", name), *(("altLabel", each) for each in synonyms)]


def skos_turtle(concepts):
    lines = [
        f"@prefix skos: <{SKOS}> .",
        '<urn:scheme> skos:prefLabel "Our list"@en ; a skos:ConceptScheme .',
    ]
    for subject, labels in _labels(concepts):
        written = [f"skos:{field} {json.dumps(text, ensure_ascii=False)}@en" for field, text in labels]
        lines.append(
            f'<{subject}> a skos:Concept ;\n  {" ; ".join(written)} ; skos:definition "Not a term." .'
        )
    return "\n".join(lines)


def skos_xml(concepts):
    body = "".join(
        f'<skos:Concept rdf:about="{subject}">'
        + "".join(f'<skos:{field} xml:lang="en">{escape(text)}</skos:{field}>' for field, text in labels)
        + "</skos:Concept>\n"
        for subject, labels in _labels(concepts)
    )
    return (
        f'<?xml version="1.0"?>\n<!DOCTYPE rdf:RDF [<!ENTITY skos "{SKOS}">]>\n'
        f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:skos="&skos;">'
        f"{body}</rdf:RDF>"
    )


def skos_json(concepts):
    graph = [
        {"@id": subject, "skos:prefLabel": labels[0][1], "skos:altLabel": [text for _, text in labels[1:]]}
        for subject, labels in _labels(concepts)
    ]
    return json.dumps({"@context": {"skos": SKOS}, "@graph": graph})


WRITERS = {
    "terms.obo": obo,
    "desc.xml": mesh,
    "MRCONSO.RRF": rrf,
    "terms.ttl": skos_turtle,
    "terms.rdf": skos_xml,
    "terms.jsonld": skos_json,
}
