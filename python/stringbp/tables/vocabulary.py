"""The words that headers commonly use. They settle what the cells themselves leave in doubt."""

import re

from stringbp.tables.names import words_of

_NOTES = re.compile(
    r"(gloss(es)?|meanings?|translations?|definitions?|concepts?|notes?|comments?|remarks?"
    r"|examples?|references?|dates?|speakers?|consultants?)\d*"
)
_CATEGORY = re.compile(r"gender|genus|class|declension|conjugation|animacy|aux|auxiliary|pos")
_ID = re.compile(r"(.*[\s_.-])?id|cogid")
_GRAMMATICAL = re.compile(
    r"\d?(sg|pl|du)\d?|singular|plural|dual|nom|acc|gen|dat|abl|voc|loc|ins|erg|abs"
    r"|(nomin|accus|gen|d|abl|voc|loc|erg|imper|indic|compar|superl)(ative|itive)|instrumental"
    r"|inf|infinitive|prs|pres|present|pst|past|preterite|fut|future|perfect|imperfect|aorist"
    r"|ptcp|part|participle|gerund|subjunctive|masc|fem|neut|masculine|feminine|neuter"
)
_KINDS_OF_STRING = re.compile(
    r"input|output|source|target|src|tgt|word|form|lemma|stem|root|base|noun|verb|adjective"
    r"|inflected|spelling|orthography|graphemes?|pronunciation|pron|phonemes?|phones|ipa|sounds?"
    r"|transcription|transliteration"
)


def names_notes(header: str) -> bool:
    return any(_NOTES.fullmatch(word) for word in words_of(header.casefold()))


def names_category(header: str) -> bool:
    return any(_CATEGORY.fullmatch(word) for word in words_of(header.casefold())[-1:])


def names_id(header: str) -> bool:
    return bool(_ID.fullmatch(header.casefold()))


def is_grammatical(header: str) -> bool:
    words = words_of(header.casefold())
    return bool(words) and all(word.isdigit() or _GRAMMATICAL.fullmatch(word) for word in words)


def names_forms(header: str) -> bool:
    return is_grammatical(header) or bool(_KINDS_OF_STRING.fullmatch(header.casefold()))
