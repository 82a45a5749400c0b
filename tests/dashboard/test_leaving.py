from unittest.mock import Mock

from fda_dashboard import server


def test_a_closed_tab_is_emptied_before_streamlit_loses_track_of_it(app, flowers, monkeypatch):
    state = app().upload("flowers.csv", flowers).test.session_state
    runtime = Mock(is_active_session=lambda session: False)
    monkeypatch.setattr(server.Runtime, "instance", lambda: runtime)

    def wait(start, stop):
        for now in range(start, stop, server.TIDYING_SECONDS):
            monkeypatch.setattr(server, "monotonic", Mock(return_value=now))
            server.see_visitors_out()

    wait(10, 70)
    assert "readable_attempt" in state and not runtime.close_session.called
    wait(70, 120)
    assert "readable_attempt" not in state and "memory" not in state
    runtime.close_session.assert_called_once()
