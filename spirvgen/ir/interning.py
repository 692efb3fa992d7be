"""One object for each distinct list of parts. Leave this module out of mypyc, whose classes take no weak reference."""

from __future__ import annotations

import os
from threading import Lock
from typing import Any, Final, TypeVar
from weakref import WeakValueDictionary


class Interned:
    """A base that can be weakly referenced."""


_T = TypeVar("_T", bound=Interned)
# Weak, so that a long-lived process doesn't keep the types of every module that it has seen.
_interned: Final[WeakValueDictionary[tuple[Any, ...], Any]] = WeakValueDictionary()
_interning: Final = Lock()
if hasattr(os, "register_at_fork"):  # a child must not inherit the lock from a thread that it doesn't have
    os.register_at_fork(
        before=_interning.acquire, after_in_parent=_interning.release, after_in_child=_interning.release
    )


def intern(kind: type[_T], *parts: Any) -> _T:
    key = (kind, *parts)
    found: _T | None = _interned.get(key)
    if found is None:
        made = kind(*parts)
        with _interning:
            found = _interned.setdefault(key, made)
    return found
