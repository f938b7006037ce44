"""Made-up languages: underlying morphemes, and the rules that make words of them."""

import re
from collections.abc import Callable
from random import Random
from typing import NamedTuple

_CONSONANTS, _VOWELS = "ptkbdgmnlrs", "aeiou"


class Word(NamedTuple):
    """`morphemes` names its morphemes in order, and `stem` is the place of the stem among them."""

    morphemes: tuple[str, ...]
    stem: int
    sounds: tuple[str, ...]
    is_held_out: bool
    underlying_stem: tuple[str, ...]


class Language(NamedTuple):
    """`affixes` are (prefix, suffix) pairs. `pronounce` sees no morpheme boundaries."""

    affixes: tuple[tuple[str, str], ...]
    pronounce: Callable[[str], str]
    stem_shapes: tuple[str, ...] = ("CVC", "CVCV", "CVCVC")


def _rules(*rules: tuple[str, str]) -> Callable[[str], str]:
    def pronounce(word: str) -> str:
        for pattern, replacement in rules:
            word = re.sub(pattern, replacement, word)
        return word

    return pronounce


def _suffixes(*suffixes: str) -> tuple[tuple[str, str], ...]:
    return tuple(("", suffix) for suffix in suffixes)


def _devoiced(context: str) -> list[tuple[str, str]]:
    return [(f"{voiced}(?={context})", plain) for voiced, plain in ("bp", "dt", "gk")]


LANGUAGES = {
    # Most forms hide the stem's voicing.
    "devoicing": Language(_suffixes("", "ta", "s", "en", "u"), _rules(*_devoiced("$|[ts]"))),
    # A and I are the affixes' vowels, which agree with the stem's last.
    "harmony": Language(
        _suffixes("", "lAr", "dA", "In", "sIz"),
        _rules(("([ei][^aeiou]*)A", r"\1e"), ("([ei][^aeiou]*)I", r"\1i"), ("A", "a"), ("I", "u")),
    ),
    "epenthesis": Language(
        _suffixes("", "m", "ka", "o", "t"),
        _rules(("([^aeiou])([mt])$", r"\1ə\2"), ("([aeiou])o$", r"\1jo")),
    ),
    # Most forms hide the stem's last vowel.
    "deletion": Language(_suffixes("", "is", "an", "ut", "ko"), _rules(("[aeiou](?=[aeiou])", ""))),
    "prefixes": Language(
        (("", ""), ("aN", ""), ("ku", ""), ("iN", "a"), ("mo", "ni")),
        _rules(
            ("N(?=[pbm])", "m"), ("N(?=[kg])", "ŋ"), ("N", "n"), ("(?<=^ku)p", "f"), ("aa$", "a")
        ),
    ),
    "lenition": Language(
        _suffixes("", "a", "im", "ol", "nu"),
        _rules(*((f"(?<=[aeiou]){stop}(?=[aeiou])", soft) for stop, soft in ("bv", "dz", "gh"))),
        ("CVC", "CVCCVC"),  # A stop between a stem's own vowels would never be heard.
    ),
}


def generate(language: Language, stems: int, seed: int = 0) -> list[Word]:
    """Every word of that many random stems. One word of each stem is held out."""
    random, words = Random(seed), []
    has_prefixes = any(prefix for prefix, _ in language.affixes)
    for number in range(stems):
        shape = random.choice(language.stem_shapes)
        stem = "".join(random.choice(_CONSONANTS if slot == "C" else _VOWELS) for slot in shape)
        held_out = random.choice(language.affixes)
        for affix in language.affixes:
            prefix, suffix = affix
            names = (f"prefix {prefix}",) * has_prefixes + (f"stem {number}", f"suffix {suffix}")
            sounds = tuple(language.pronounce(prefix + stem + suffix))
            words.append(Word(names, has_prefixes, sounds, affix == held_out, tuple(stem)))
    return words
