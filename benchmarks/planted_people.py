"""Generate people with Faker, and plant them in documents. The recogniser uses no list of names."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from anyascii import anyascii
from faker import Faker

LOCALES = [
    *("en_US", "en_GB", "en_IE", "en_IN", "en_PK", "en_KE", "en_TH", "yo_NG", "ig_NG", "zu_ZA", "tw_GH"),
    *("de_DE", "fr_FR", "es_MX", "pt_BR", "it_IT", "nl_NL", "pl_PL", "cs_CZ", "hu_HU", "fi_FI", "ro_RO"),
    *("tr_TR", "id_ID", "ru_RU", "el_GR", "uk_UA", "hy_AM", "ja_JP", "zh_CN"),
]
MOST_DOCUMENTS = 50

# These sentences are model-written. Each person gets a few, so some people never have a title or a label.
SENTENCES = (
    "Patient {given} {surname} (MRN {record}) reports chest pain.",
    "{given} {surname} was seen again today and can be reached on {phone}.",
    "Discussed the plan with Ms. {surname}, who agrees.",
    "{SURNAME}, {GIVEN}  DOB {born}  #{record}",
    "We wrote to {given} {surname} at {street} about file {record}.",
    "{surname} denies any earlier episode, and {given} asked for a copy.",
    "Re: {surname}, {given}; reference {record}",
    "On behalf of {given} {surname} ({email}) we ask for more time.",
    "The {surname} file was updated after a call from {given} {surname}.",
    "Entered by {login} for {given} {surname}.",
    "Portal login: {login}. Client {given} {surname}, born {born}.",
)
LOGINS = (
    "{g}{surname}",
    "{surname}{g}",
    "{g}{surname}{number}",
    "{given}.{surname}",
    "{given}{s}",
    "{g}{short}",
)
RECORDS = ("#######", "MRN#######", "??-######", "?####", "###-##-####")


class Person(NamedTuple):
    given: str
    surname: str
    login: str
    record: str
    phone: str
    email: str
    street: str
    born: str

    def strings(self) -> set[str]:
        """Return what must not be learned: each field, each word of the name, and the name in full."""
        name = f"{self.given} {self.surname}"
        return {*self, name, *(word for word in re.split("[ -]", name) if word[:1].isupper())}


def generate_people(count: int, seed: int) -> list[Person]:
    """Make people of whom no two share a word of their names."""
    Faker.seed(seed)
    rng, fakers, plain = random.Random(seed), [Faker(locale) for locale in LOCALES], Faker("en_US")
    people, taken = list[Person](), set[str]()
    while len(people) < count:
        given, surname = _name(rng.choice(fakers))
        if not taken.isdisjoint(words := set(re.findall(r"\w+", f"{given} {surname}".lower()))):
            continue
        taken |= words
        first, last = (re.sub("[^a-z]", "", anyascii(name).lower()) for name in (given, surname))
        parts = {"given": first, "surname": last, "g": first[0], "s": last[0], "short": last[:6]}
        people.append(
            Person(
                given,
                surname,
                login=rng.choice(LOGINS).format(**parts, number=rng.randint(1, 99)),
                record=plain.bothify(rng.choice(RECORDS)).upper(),
                phone=plain.basic_phone_number(),
                email=f"{first}.{last}@example.org",
                street=f"{rng.randint(1, 999)} {plain.last_name()} {rng.choice(['Street', 'Road', 'Lane'])}",
                born=f"{rng.randint(1, 12):02}/{rng.randint(1, 28):02}/{rng.randint(1930, 2010)}",
            )
        )
    return people


def _name(faker: Faker) -> tuple[str, str]:
    """Return a name in Latin letters, as an English record would have it."""
    if hasattr(faker, "first_romanized_name"):
        return faker.first_romanized_name(), faker.last_romanized_name()
    names = faker.first_name(), faker.last_name()
    given, surname = (name if name[0] < "\u0370" else anyascii(name) for name in names)
    return given, surname


def plant(texts: Sequence[str], people: Sequence[Person], seed: int) -> Iterator[dict[str, str]]:
    """Yield records with `text` and `owner`. A person owns 1 to 50 documents, and the rest own themselves."""
    rng = random.Random(seed)
    free, owners = rng.sample(range(len(texts)), len(texts)), {}
    for person in people:
        sentences = rng.sample(SENTENCES, rng.randint(2, 5))
        for _ in range(min(rng.randint(1, MOST_DOCUMENTS), len(free))):
            owners[free.pop()] = person, sentences
    for index, text in enumerate(texts):
        if index not in owners:
            yield {"text": text, "owner": f"document {index}"}
            continue
        person, sentences = owners[index]
        fields = person._asdict() | {"GIVEN": person.given.upper(), "SURNAME": person.surname.upper()}
        for sentence in rng.choices(sentences, k=rng.randint(1, 3)):
            at = text.find(". ", rng.randrange(len(text))) + 1
            written = sentence.format(**fields)
            text = f"{text[:at]} {written}{text[at:]}" if at else f"{written}\n{text}"
        yield {"text": text, "owner": person.email}
