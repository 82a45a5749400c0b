"""What the pages of the dashboard share."""

from pathlib import Path

_INSTALLED = Path(__file__).parent / "site"
SITE = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[1]
"""The folder of app.py, pages/ and the theme."""
