"""When two names are the same, and what people call the columns that are not measurements."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

_LABEL = r"(class|label|target)(e?s|e)?( (name|label|id|code))?|gnd|klasse|clase"
_LIKELY_LABEL = (
    r"y|species|variety|cultivar|diagnosis|outcome|category|condition|phenotype|treatment|status|response"
    r"|groups?|groupe|gruppe|grupo|(\w+ )?(sub)?type|\w+ (class|label|group)"
)
_SERIAL = r"(id|no|nr|num|number|code|key)s?"
_SUBJECT = rf"(subject|subj|patient|participant|donor|speaker|animal|individual) ?({_SERIAL})?"
_THING = r"sample|specimen|row|record|case|client|cust(omer)?|acc(oun)?t|user|member|respondent|serial|tube"
_ID = rf"(.* )?id|id .*|({_THING}) ?({_SERIAL}|names?)|sample code number|{_SUBJECT}"
_COUNTER = (
    rf"|unnamed \d+|index( level \d+)?|level \d+|idx|{_THING}|samples|names?|obs|{_SERIAL}"
    r"|.* (no|nr|code|key)|barcode|accession|identifier|mrn|seqn|[pu]id"
)
_DATE = (
    r"(.* )?(?<!per )(?<!to )(date|datum|fecha|datetime|timestamp|day|dob|born|when)( .*)?|\w+date"
    r"|\w+ed (on|at)|created|collected|sampled|measured|recorded|updated"
)
_SIDE = r"test(ing)?|train(ing)?|val(id(ation)?)?|dev|hold ?out|held ?out|cal(ibration)?"
_SPLIT = (
    rf"(is|in|for) ?({_SIDE})( set)?|({_SIDE}|data|cv) (set|flag|split)|train|train(ing)? (or )?test( split)?"
    r"|(cv|k|strat\w*|\d+)? ?folds?( (id|no|nr|number|index|\d+))?|split|partition"
)
_NUMERAL = re.compile(r"[-+]?\d+([.,]\d+)?(e[-+]?\d+)?")


def squeezed(text: str) -> str:
    """What is left of a name when spacing, the width of letters and a closing full stop are ignored."""
    return "".join(unicodedata.normalize("NFKC", text).split()).rstrip(".。")


def loosely(text: str) -> str:
    """As `squeezed`, and with case ignored too."""
    return squeezed(text).casefold()


def name_key(name: str) -> str | float:
    """A column's name as it compares. A wavelength is the same however many zeros it is written with."""
    key = loosely(name)
    return float(key.replace(",", ".")) if _NUMERAL.fullmatch(key) else key


@lru_cache(4096)
def _is(pattern: str, name: str) -> bool:
    words = re.sub(r"[\W_]+", " ", re.sub("(?<=[a-z])(?=[A-Z])", " ", name[:80].replace("#", " no")))
    return re.fullmatch(pattern, words.strip().lower()) is not None


def are_positions(names: Collection[str]) -> bool:
    """Whether these are the names that columns get when their file has no header."""
    return len(names) > 0 and all(re.fullmatch(r"column \d+", name) for name in names)


def label_rank(name: str) -> int:
    """2 for a name that only a label has, 1 for one that a label often has, else 0."""
    return 2 if _is(_LABEL, name) else int(_is(_LIKELY_LABEL, name))


def names_a_subject(name: str) -> bool:
    return _is(_SUBJECT, name)


def names_a_sample(name: str) -> bool:
    return _is("sample|specimen", name)


def names_an_id(name: str) -> bool:
    return _is(_ID, name)


def names_an_index(name: str) -> bool:
    return _is(r"unnamed 0( \d+)*|index level \d+", name)


def may_name_an_id(name: str) -> bool:
    """True also of names that a measurement could have, so the values must agree."""
    return _is(_COUNTER, name)


def ends_like_an_id(name: str) -> bool:
    """True of ORDERNUM, but also of "cell number" and "lipid", so the values must leave little doubt."""
    return _is(f".*{_SERIAL}", name)


def may_name_a_date(name: str) -> bool:
    return _is(_DATE, name)


def names_a_split(name: str) -> bool:
    return _is(_SPLIT, name)


def names_a_side(cell: str) -> bool:
    """True of "train" and "test"."""
    return _is(_SIDE, cell)
