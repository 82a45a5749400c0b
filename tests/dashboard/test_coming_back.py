"""An upload outlasts its tab, for its own browser alone."""

from unittest.mock import Mock

import numpy as np
import pytest

from fda_dashboard import server, shelf


@pytest.fixture
def clock(monkeypatch):
    for module in server, shelf:
        monkeypatch.setattr(module, "monotonic", lambda: now[0])
    now = [0]
    return now


def test_the_url_brings_back_an_upload_and_its_settings_in_the_same_browser_only(app, flowers, monkeypatch):
    first = app("data").upload("flowers.csv", flowers, "data_file")
    first.override("Columns left out", ["d"], "multiselect").go("explore").override("Method", "kernel")
    first.tab("Classify").upload("new.csv", "@a,<i>b</i>,c'\"),x\n5,3.4,1.5,0\n", "new_file")
    again = app(**first.url).tab("Classify")
    assert again.remembered("study").key == first.remembered("study").key
    assert "3 features" in again.text and "1 sample classified" in again.text

    monkeypatch.setattr(server, "browser_name", lambda: "another browser")
    stranger = app(**first.url)
    assert "Upload your file" in stranger.text
    assert (stranger.charts, stranger.metrics, "upload" in stranger.url) == ([], {}, False)
    assert stranger.upload("mine.csv", flowers, "data_file").remembered("study").method_key == "kernel"


def test_a_new_file_with_an_old_name_inherits_nothing(app, flowers):
    page = (
        app("data").upload("t.csv", flowers, "data_file").override("Columns left out", ["d"], "multiselect")
    )
    page.go("explore").override("Method", "kernel").set("toggle", "log", True)
    earlier = page.url
    study = page.upload("t.csv", flowers.replace("5.1", "5.2")).remembered("study")
    assert (study.method_key, study.design.preprocessing, study.data.X.shape[1]) == ("exact", (), 4)
    assert app(**earlier).remembered("study").data.X.shape[1] == 3


def test_a_closed_tab_is_emptied_and_its_upload_kept_for_half_an_hour(app, flowers, clock, monkeypatch):
    page = app().upload("flowers.csv", flowers)
    state, runtime = page.test.session_state, Mock(is_active_session=lambda session: False)
    ticket = state.tab.ticket
    monkeypatch.setattr("fda_dashboard.internals.Runtime.instance", lambda: runtime)

    def wait(until):
        while clock[0] < until:
            clock[0] += server.TIDYING_SECONDS
            server.see_tabs_out()
            server.make_room()

    wait(60)
    assert not state.tab.memory._slots and not runtime.close_session.called
    wait(110)  # Streamlit loses track of it at 120.
    assert "tab" not in state
    runtime.close_session.assert_called_once()
    wait(30 * 60)
    assert server.SHELF.get(ticket)
    wait(32 * 60)
    assert server.SHELF.get(ticket) is None


def test_without_room_the_upload_that_has_waited_longest_goes(clock):
    kept, tickets = shelf.Shelf(), []
    for clock[0] in range(4):
        tickets.append(kept.put("browser", [np.ones(1000, np.uint8)]))
        kept.tidy(in_use=tickets[:1], room=2500)
    assert [kept.get(ticket) is not None for ticket in tickets] == [True, False, True, True]
    assert kept.waiting_bytes == 2000
