"""Where uploads wait, in memory, for the browser that sent them to come back."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Collection
from time import monotonic
from typing import Any, NamedTuple

from .cache import array_sizes

KEPT_SECONDS = 30 * 60


class Ticket(NamedTuple):
    """It takes both to claim an upload, so a URL that is passed on gives nothing away."""

    browser: str
    """From a cookie."""
    token: str
    """From the URL."""


class Shelf:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._uploads: dict[Ticket, Any] = {}
        self._unused_since: dict[Ticket, float] = {}
        self.waiting_bytes = 0
        """Of the uploads that no open tab is using, at the last `tidy`."""

    def put(self, browser: str, upload: object) -> Ticket:
        with self._lock:
            self._uploads[ticket := Ticket(browser, secrets.token_urlsafe(9))] = upload
        return ticket

    def get(self, ticket: Ticket | None) -> Any:
        """None if there is no such upload, or no longer."""
        return self._uploads.get(ticket) if ticket else None

    def tidy(self, in_use: Collection[Ticket | None], room: float) -> None:
        """Of those not in use, drop any whose time is up, and the oldest until the rest fit `room`."""
        with self._lock:
            now, total = monotonic(), 0
            since = {t: self._unused_since.get(t, now) for t in self._uploads if t not in in_use}
            for ticket in sorted(since, key=since.__getitem__, reverse=True):
                size = sum(array_sizes(self._uploads[ticket]).values())
                if now - since[ticket] > KEPT_SECONDS or total + size > room:
                    del self._uploads[ticket]
                else:
                    total += size
            self._unused_since, self.waiting_bytes = since, total
