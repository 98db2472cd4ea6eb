"""Talks to a page's frames, any of which may hang, navigate or vanish at any moment."""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Frame, Page
from pydantic import ValidationError

from app.media.browser.frame_report import FrameReport, PageText, Place

_ANSWER_S = 1.0
_CLICK_S = 3.0

FrameState = tuple[Frame, FrameReport, Place | None]


class Frames:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._asked: dict[Frame, asyncio.Task[FrameState | None]] = {}

    async def report(self, with_documents: bool) -> list[FrameState]:
        """Ask every frame. One that is slow is not asked again until it has answered."""
        fresh = {
            frame: asyncio.ensure_future(_report(frame, with_documents))
            for frame in self._page.frames
            if frame not in self._asked
        }
        self._asked |= fresh
        if fresh:
            await asyncio.wait(fresh.values(), timeout=_ANSWER_S)
        answered = [frame for frame, task in self._asked.items() if task.done()]
        return [seen for frame in answered if (seen := self._asked.pop(frame).result())]

    @property
    def are_all_answering(self) -> bool:
        return not self._asked

    def close(self) -> None:
        for task in self._asked.values():
            task.cancel()

    async def call(self, frame: Frame, method: str, argument: Any = None) -> Any:
        with suppress(Error, TimeoutError):
            script = f"argument => window.__tugline.{method}(argument)"
            return await asyncio.wait_for(frame.evaluate(script, argument), _ANSWER_S)

    async def texts(self) -> list[PageText]:
        answers = await asyncio.gather(*(self.call(frame, "signs") for frame in self._page.frames))
        return [PageText.model_validate(answer) for answer in answers if answer]

    async def press_play(self, frame: Frame, least_area: float, most: int) -> bool:
        """Click the likeliest control not yet clicked `most` times. False if there is none."""
        with suppress(Error, TimeoutError):
            async with asyncio.timeout(_CLICK_S):
                found = await frame.evaluate_handle(
                    "limits => window.__tugline.nextButton(limits)",
                    {"leastArea": least_area, "most": most},
                )
                if button := found.as_element():
                    await button.click(force=True, no_wait_after=True)
                    return True
                return bool(await found.json_value())
        return False


async def _report(frame: Frame, with_documents: bool) -> FrameState | None:
    with suppress(Error, ValidationError):
        answer = await frame.evaluate("all => window.__tugline.look(all)", with_documents)
        return frame, FrameReport.model_validate(answer), await _place(frame)
    return None


async def _place(frame: Frame) -> Place | None:
    """Where a frame is in the frames around it."""
    if frame.parent_frame is None:
        return None
    element = await frame.frame_element()
    place = Place.model_validate(await element.evaluate("e => window.__tugline.placeOf(e)"))
    await element.dispose()
    place.put_within(await _place(frame.parent_frame))
    return place
