"""This module lists the few words that say something about the word after them. All are case-folded."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


TITLES = _words("""mr mrs ms mx miss dr prof sir madam dear name surname lastname firstname
    herr herrn frau vorname nachname mme mlle monsieur madame sra srta señor señora dra dott dhr mevr
    """)
"""What follows one of these is a name, in any letter case."""

ROLES = _words("""patient pt doctor nurse physician attending surgeon resident professor mother father son
    daughter wife husband spouse sister brother named client plaintiff defendant appellant appellee
    petitioner respondent claimant witness attorney counsel judge officer detective attn signed
    patientin patienten arzt ärztin schwester mutter vater sohn tochter ehefrau ehemann mandant mandantin
    mandanten kläger klägers klägerin beklagte beklagten zeuge zeugen zeugin richterin rechtsanwalt
    patiente paciente paziente cliente пациент пациентка клиент
    """)
"""What follows one of these is a name if it has a capital."""

LOGINS = _words(
    """login logon user username userid uid account id handle
    benutzer benutzername kennung usuario"""
)

GERMAN_ARTICLES = _words("""der die das dem den des ein eine einem einen einer eines
    im am ins zum zur vom beim kein keine keinem keinen keiner dieser diese dieses diesem diesen
    jede jeder jedes jedem jeden seine seiner seines seinem seinen ihre ihrer ihres ihrem ihren
    alle aller mehrere einige morbus
    """)
ARTICLES = GERMAN_ARTICLES | _words("the a an this these any each such its no")
"""What follows one of these is a noun. They matter where nouns have capitals: in German, and in contracts."""

PRONOUNS = _words("sie ihnen ihr")
"""Polite German writes these with a capital, but they are nobody's name."""

ABBREVIATING = _words("z u")
"""A capital after one of these and a dot is no initial: `z. B.`, `u. U.`"""

EPONYMOUS = _words(
    """disease syndrome lymphoma sarcoma tumor tumour palsy anomaly test scale criteria reflex cells
    syndrom krankheit doctrine"""
)
"""What stands before one of these names a thing, as an article shows of a noun: `Crohn's disease`."""

PARTICLES = _words("van von der den de del della di da dos du la le al el bin ibn ben ter")
"""These stand inside a name."""

NOUN_ENDINGS = tuple(
    _words("ung ungen heit heiten keit keiten schaft tion tionen tät itis ismus ämie pathie therapie")
)
SURNAME_ENDINGS = tuple(_words("mann berg burg bach stein feld wald thal dorf haus hausen bauer meister"))
"""These are nouns, but a German word that ends in one is often a surname."""
STREET_ENDINGS = ("strasse", "gasse", "allee", "straat", "gatan")
