import unicodedata

import pytest

from stringbp.phonetics import features


@pytest.mark.parametrize(
    ("symbol", "expected"),
    [
        ("ɡ", "voiced velar stop consonant +dorsal +voi"),
        ("kʷʰ", "voiceless velar labialized aspirated"),
        ("t͡ʃ", "post-alveolar affricate"),
        ("ʦʰ", "alveolar affricate aspirated"),
        ("ˈɑ", "open back vowel primary-stress"),
        ("ɔː˞", "open-mid vowel long rhotacized"),
        ("á", "open vowel accented"),
        ("n̩", "nasal syllabic +syl"),
        ("ai", "vowel diphthong open to-close"),
        ("ɒʊə", "vowel diphthong open to-mid"),
        ("²¹⁴", "tone contour"),
        ("˧˥", "tone rising"),
        ("ː", "diacritic long"),
        ("ʲ", "diacritic palatalized"),
        ("ˀ", "diacritic glottalized"),
        ("i/j", "palatal approximant"),
    ],
)
def test_sounds_have_the_features_of_the_ipa_chart(symbol, expected):
    assert set(expected.split()) <= set(features(symbol))
    assert features(unicodedata.normalize("NFD", symbol)) == features(symbol)


def test_a_minimal_pair_differs_in_one_respect():
    assert set(features("p")) ^ set(features("b")) == {"voiceless", "voiced", "+voi"}


@pytest.mark.parametrize("symbol", [*"жйλάかー字한कि्بK7+ -/", "", "AH0", "aж", "<pl>"])
def test_other_symbols_have_none(symbol):
    assert features(symbol) == ()
