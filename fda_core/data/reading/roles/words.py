"""Free text as counts of its words."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from ... import limits

# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han.
_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
_LONGEST_WORD = 40


def words(text: str) -> list[str]:
    """In lower case. A script without spaces gives its characters and their neighbouring pairs."""
    found = []
    for run, word in _pattern().findall(unicodedata.normalize("NFKC", text).casefold()):
        if run:
            found += [*run, *(run[k : k + 2] for k in range(len(run) - 1))]
        else:
            found.append(word[:_LONGEST_WORD])
    return found


def mean_length(texts: np.ndarray) -> float:
    """In words. Pieces of an id such as TCGA-A1-01 are one word, and two Chinese characters about one."""
    spaced = (re.sub(f"[{_UNSPACED}]{{1,2}}", " w ", text[:1000]) for text in texts if text)
    return float(np.mean([sum(part[0].isalpha() for part in text.split()) for text in spaced] or [0]))


def vocabulary_of(texts: np.ndarray) -> list[str]:
    """Every word, in alphabetical order. Which of them to use is learned from the training rows alone."""
    if not any(map(words, texts)):
        return []
    counter = CountVectorizer(analyzer=words, max_features=limits.MAX_FEATURES // 2)
    return counter.fit(texts).get_feature_names_out().tolist()


def word_counts(texts: np.ndarray, vocabulary: Sequence[str]) -> sparse.csr_matrix:
    """Of shape (texts, vocabulary)."""
    counter = CountVectorizer(analyzer=words, vocabulary=vocabulary, dtype=float)
    return sparse.csr_matrix(counter.transform(texts))


@cache
def _pattern() -> re.Pattern[str]:
    """Python's letters lack the marks that are the vowels of Hindi. A currency sign or an emoji is a word."""
    kinds = {sign: unicodedata.category(sign) for sign in map(chr, range(0x10000))}
    marks = "".join(sign for sign, kind in kinds.items() if kind in ("Mn", "Mc") and sign < "\ufe00")
    symbols = "".join(sign for sign, kind in kinds.items() if kind in ("Sc", "So"))
    word = rf"(?:[^\W_{_UNSPACED}][{marks}]*)+|[{re.escape(symbols)}\U0001f300-\U0001faff]"
    return re.compile(f"([{_UNSPACED}]+)|({word})")
