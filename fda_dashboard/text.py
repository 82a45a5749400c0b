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
    titles = {method.estimator.__name__: method.title for method in reversed(METHODS.values())}
    text = re.sub(r" \([a-z_]+=(?:False|True|None)\)", "", str(message))
    return re.sub(
        r"\b(\w+FDA)\b(\(.*?\))?", lambda name: f"“{titles[name[1]]}”" if name[1] in titles else name[0], text
    )
