"""Where the threads that talk to browsers meet the one that computes: events go in, and parts of the page come out."""

import threading
from collections.abc import Mapping
from typing import NamedTuple

from perceptron_spec.model.definition import Definition
from perceptron_spec.serve.session import RESET, Event


class Frame(NamedTuple):
    parts: Mapping[str, str]
    handled: int
    """How many events it takes account of."""
    definition: Definition | None
    """The spec that it shows."""


class Exchange:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._frame = Frame({}, 0, None)
        # The first load counts as an event, so that a download waits for it too.
        self._events, self._posted = [RESET], 1

    def post(self, event: Event) -> int:
        """Gives the event's number, counted from 1."""
        with self._changed:
            self._events.append(event)
            self._posted += 1
            self._changed.notify_all()
            return self._posted

    def take_events(self, seconds: float) -> list[Event]:
        with self._changed:
            self._changed.wait_for(lambda: self._events, seconds)
            events, self._events = self._events, []
            return events

    def publish(self, frame: Frame) -> None:
        """The parts that it lacks stay as they are."""
        with self._changed:
            self._frame = frame._replace(parts={**self._frame.parts, **frame.parts})
            self._changed.notify_all()

    def amend(self, parts: Mapping[str, str]) -> None:
        with self._changed:
            self.publish(self._frame._replace(parts=parts))

    def frame_after(self, known: Frame | None, seconds: float) -> Frame:
        """The latest frame, as soon as that is another than `known`, or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: self._frame is not known, seconds)
            return self._frame

    def settled_frame(self) -> Frame:
        """The latest frame, once it takes account of every event so far."""
        with self._changed:
            posted = self._posted
            self._changed.wait_for(lambda: self._frame.handled >= posted)
            return self._frame
