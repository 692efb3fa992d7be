"""Pausing Python's cyclic collector. Nearly all that a compile allocates lives until its end, so the collector would
walk it in vain, and ever more slowly as the module grows."""

from __future__ import annotations

import gc
import os
from collections.abc import Iterator
from contextlib import contextmanager

_is_paused_by_us = False


@contextmanager
def paused() -> Iterator[None]:
    """Whoever paused it resumes it, even while other threads compile, so that they can't keep it off for good."""
    global _is_paused_by_us
    if not gc.isenabled():
        yield
        return
    try:
        _is_paused_by_us = True
        gc.disable()
        yield
    finally:
        _resume()


def _resume() -> None:
    global _is_paused_by_us
    if _is_paused_by_us:
        _is_paused_by_us = False
        gc.enable()


if hasattr(os, "register_at_fork"):  # a child lacks the thread that would resume it
    os.register_at_fork(after_in_child=_resume)
