"""The loop behind the page: it takes events, follows the files, draws, and waits for verdicts."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import NoReturn

from perceptron_spec.model.definition import Definition
from perceptron_spec.model.result import Result
from perceptron_spec.runner.check import guarded
from perceptron_spec.serve import page
from perceptron_spec.serve.checker import Checker
from perceptron_spec.serve.exchange import Exchange, Frame
from perceptron_spec.serve.session import RESET, Event, Session
from perceptron_spec.serve.watching import WatchedSpec

_IDLE_SECONDS, _WAITING_SECONDS = 0.1, 0.02
"""Between looks at the files; and between looks for a verdict."""
_VERDICT_SECONDS = 0.06
"""The pictures wait this long for their verdict, so that a quick one does not flicker."""
_STALE_SECONDS = 0.15


def keep_live(source: WatchedSpec, exchange: Exchange) -> NoReturn:
    with closing(Checker(source.timeout)) as checker:
        exchange.amend(page.CHECKING)
        loop = _Loop(Session(source), checker, exchange)
        while True:
            loop.turn()


class _Loop:
    def __init__(self, session: Session, checker: Checker, exchange: Exchange) -> None:
        self._session, self._checker, self._exchange = session, checker, exchange
        self._handled = 0
        self._unjudged: Definition | None = None
        """The spec on the page, until its verdict has come."""

    def turn(self) -> None:
        events = self._exchange.take_events(_WAITING_SECONDS if self._unjudged else _IDLE_SECONDS)
        self._handled += len(events)
        if self._session.source.is_saved():
            self._redraw([*events, RESET])
        elif events:
            self._redraw(events)
        elif self._unjudged:
            if (parts := self._verdict_parts(self._unjudged, 0)) != page.CHECKING:
                self._exchange.amend(parts)
        else:
            self._checker.drop_all_but(None)

    def _redraw(self, events: Sequence[Event]) -> None:
        """Even a bug in pspec is shown as an error, and leaves the page alive."""
        with self._withdrawing_the_verdict():
            frame = guarded(self._session.source.path, None, lambda: self._frame_after(events))
        if isinstance(frame, Result):
            frame, self._unjudged = Frame(page.failure_parts(frame), self._handled, None), None
        self._exchange.publish(frame)

    def _frame_after(self, events: Sequence[Event]) -> Frame:
        for event in events:
            self._session.handle(event)
        current = self._session.current()
        if isinstance(current, Result):
            self._unjudged = None
            return Frame(page.spec_parts(self._session, current), self._handled, None)
        self._checker.verdict(current, 0)  # The proof runs while the pictures are drawn.
        parts = page.spec_parts(self._session, current)
        return Frame(parts | self._verdict_parts(current, _VERDICT_SECONDS), self._handled, current)

    def _verdict_parts(self, definition: Definition, seconds: float) -> page.Parts:
        result = self._checker.verdict(definition, seconds)
        self._unjudged = definition if result is None else None
        return page.verdict_parts(result)

    @contextmanager
    def _withdrawing_the_verdict(self) -> Iterator[None]:
        """If the block is slow, the old verdict must not stand beside sliders that have moved on."""
        timer = threading.Timer(_STALE_SECONDS, self._exchange.amend, [page.CHECKING])
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()
