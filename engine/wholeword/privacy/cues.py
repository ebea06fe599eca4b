"""This module lists the few words that say something about the word after them. All are case-folded."""

TITLES = frozenset(
    """mr mrs ms mx miss dr prof sir madam dear name surname lastname firstname
    herr herrn frau vorname nachname mme mlle monsieur madame sra srta señor señora dra dott dhr mevr
    """.split()
)
"""What follows one of these is a name, in any letter case."""

ROLES = frozenset(
    """patient pt doctor nurse physician attending surgeon resident professor mother father son daughter wife
    husband spouse sister brother named client plaintiff defendant appellant appellee petitioner respondent
    claimant witness attorney counsel judge officer detective attn signed
    patientin patienten arzt ärztin schwester mutter vater sohn tochter ehefrau ehemann mandant mandantin
    mandanten kläger klägers klägerin beklagte beklagten zeuge zeugen zeugin richter richterin rechtsanwalt
    patiente paciente paziente cliente пациент пациентка клиент
    """.split()
)
"""What follows one of these is a name if it has a capital."""

LOGINS = frozenset(
    "login logon user username userid uid account id handle benutzer benutzername kennung usuario".split()
)

ARTICLES = frozenset(
    """the a an this these any each such its no
    der die das dem den des ein eine einem einen einer eines kein keine keinen keiner im am zum zur vom beim
    dieser diese dieses diesem diesen seine seiner seinen ihre ihrer ihren
    """.split()
)
"""What follows one of these is a noun. They matter where nouns have capitals: in German, and in contracts."""

PARTICLES = frozenset("van von der den de del della di da dos du la le al el bin ibn ben ter".split())
"""These stand inside a name."""

NOUN_ENDINGS = tuple(
    "ung ungen heit heiten keit keiten schaft tion tionen tät itis ismus ämie pathie therapie".split()
)
STREET_ENDINGS = ("strasse", "gasse", "allee", "straat", "gatan")
