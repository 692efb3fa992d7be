"""One object for each distinct list of parts. Leave this module out of mypyc, whose classes take no weak reference."""

from __future__ import annotations

import os
from functools import lru_cache
from threading import Lock
from typing import Any, Final, Protocol, TypeVar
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


def _find_or_make(kind: type[Interned], *parts: Any) -> Any:
    key = (kind, *parts)
    found = _interned.get(key)
    if found is None:
        made = kind(*parts)
        with _interning:
            found = _interned.setdefault(key, made)
    return found


class _Intern(Protocol):
    def __call__(self, kind: type[_T], /, *parts: Any) -> _T: ...


# Faster than the weak table, and it keeps the common types alive from one module to the next.
intern: Final[_Intern] = lru_cache(maxsize=1024)(_find_or_make)
