import csv
import io
import os
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fda_core import Refusal
from fda_core.data.writing import as_csv, escaped, replacing, unescaped, write


@pytest.fixture
def earlier(tmp_path):
    (path := tmp_path / "out.csv").write_text("earlier")
    return path


@pytest.mark.parametrize("has_unnamed_files", [True, False])
def test_a_file_is_replaced_whole_or_not_at_all(earlier, monkeypatch, has_unnamed_files):
    if not has_unnamed_files:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    earlier.chmod(0o600)
    mode = earlier.stat().st_mode
    with pytest.raises(Refusal, match="No space left"), replacing(earlier) as stream:
        stream.write(b"half")
        raise OSError(28, "No space left on device")
    assert earlier.read_text() == "earlier"
    write(earlier, "é\n")
    assert earlier.read_bytes() == "é\n".encode() and earlier.stat().st_mode == mode
    assert list(earlier.parent.iterdir()) == [earlier]


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has files without a name.")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_killed_write_leaves_nothing_behind(earlier):
    if not (child := os.fork()):
        os.fsync = lambda file: os.kill(os.getpid(), 9)
        try:
            write(earlier, bytes(10**6))
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -9
    assert list(earlier.parent.iterdir()) == [earlier] and earlier.read_text() == "earlier"


@settings(max_examples=100)
@given(st.text("'=+-@ \t\r\n1.v,\"é", min_size=1, max_size=5))
def test_a_cell_is_no_formula_and_can_be_had_back(cell):
    content = as_csv(pd.DataFrame([[cell, cell]], columns=[cell, cell])).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(content, newline=""))) == [[escaped(cell)] * 2] * 2
    assert unescaped(escaped(cell)) == cell
    if escaped(cell).lstrip().startswith(tuple("=+-@")):
        float(cell)
