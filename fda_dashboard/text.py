"""Users' text stays text: escapes for each place that would interpret it."""

import re

from fda_core.estimators import METHODS

# Streamlit makes links, emoji and arrows of these even when they are escaped, so a word joiner splits them.
_REWRITTEN = re.compile(r":(?=//|[\w+/-]+[:\[])|www(?=\.)|@|(?<!\S)(?:[-<>~](?=[-=>]))", re.IGNORECASE)


def plain(text: object) -> str:
    """For Markdown: captions, alerts, headings and labels."""
    split = _REWRITTEN.sub("\\g<0>\u2060", " ".join(str(text).split()))
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", split)


def in_dashboard_terms(message: object) -> str:
    """The core speaks to programmers. Here a class goes by its method's title, and arguments go."""
    text = re.sub(r" \([a-z_]+=(?:False|True|None)\)", "", str(message))
    return re.sub(r"\b(\w+FDA)\b(\(.*?\))?", _title, text)


def _title(call: re.Match[str]) -> str:
    """Of a class's methods, the one that the arguments name, or else its first."""
    methods = [method for method in METHODS.values() if method.estimator.__name__ == call[1]]
    named = [method for method in methods if any(f'"{value}"' in call[0] for value in method.fixed.values())]
    return f"“{(named or methods)[0].title}”" if methods else call[0]
