import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "doc", [doc for doc in DOCS if "```python" in doc.read_text("utf-8")], ids=lambda doc: doc.name
)
def test_examples_run_and_print_what_they_say(doc, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    variables = {}
    for example in re.findall(r"```python\n(.*?)```", doc.read_text("utf-8"), re.S):
        exec(example, variables)
        printed = capsys.readouterr().out
        for claimed in re.findall(r"^print\(.*\)  # (.*)$", example, re.M):
            assert claimed in printed


@pytest.mark.parametrize("doc", DOCS, ids=lambda doc: doc.name)
def test_links_lead_somewhere(doc):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", doc.read_text("utf-8")):
        target = doc.parent / (file or doc.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)$", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
