import unicodedata
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.corpus.test_tokens import lines_of
from w2vcli.vectors.matching import WordFinder
from w2vcli.words._prose import rewrite_prose
from w2vcli.words.index import WordIndex


def test_catalans_middle_dot_and_hebrews_gershayim_stay_within_words():
    found = rewrite_prose("Col·legi · a· צה״ל ״שלום״".encode(), True, True).decode()
    assert found.split() == ["col·legi", "a", "צה״ל", "שלום"]


@pytest.mark.parametrize(
    "text", ["ג׳ירפה צה״ל צה\"ל ג'ירפה", "פרופ׳ פרופ' מַנְכָּ\"ל", '"שלום" a"b א"b א""ב 1"2', "בית־ספר"]
)
def test_hebrew_abbreviations_are_split_as_icu_splits_them(text):
    breakers = pytest.importorskip("icu4py.breakers")
    expected = [word for word in breakers.WordBreaker(text, "und") if word[0].isalnum()]
    assert rewrite_prose(text.encode(), False, True).decode().split() == expected


# Letters with accents, and what else changes under normalisation or beside it.
prose = st.text("aIİiJǰéÉÅåΣσΌάёЙ한ো\u0301\u0307\u030c '’.1\n", max_size=30)


def tokens_of(text, lowercase):
    Path("text").write_text(text, "utf-8")
    return lines_of("text", lowercase=lowercase, tokenize="words")


@given(prose, st.booleans())
def test_words_do_not_depend_on_how_accents_are_encoded(text, lowercase):
    composed, decomposed = (unicodedata.normalize(form, text) + "\n" for form in ("NFC", "NFD"))
    lines = tokens_of(composed, lowercase)
    assert tokens_of(composed + decomposed, lowercase) == lines * 2
    assert all(unicodedata.is_normalized("NFC", word.decode()) for line in lines for word in line)


@given(st.text("aIİiJéÉßẞΣσΌ한\u0301\u0307\u00ad’", max_size=8), st.sampled_from(["NFC", "NFD"]))
def test_a_word_finds_the_row_that_training_gave_it(middle, form):
    word = f"a{middle}Σ".replace("’", "’a").replace("\u00ad’", "’")
    Path("text").write_text(word, "utf-8")
    for lowercase, tokenize in product([False, True], ["whitespace", "words"]):
        ((token,),) = lines_of("text", lowercase=lowercase, tokenize=tokenize)
        finder = WordFinder(WordIndex(b"other\n" + token + b"\n"))
        assert finder.find(unicodedata.normalize(form, word)) == 1
