"""Choosing a device among those of both APIs."""

from __future__ import annotations

from importlib import import_module
from typing import Any, Final

from spirvgen.runtime.resources import Driver, LaunchError, Offer

_APIS: Final = ("opencl", "vulkan")  # among equal devices, the earlier wins


def open_driver(which: Any) -> Driver:
    if isinstance(which, str):
        return _best_offer(which).open()
    driver: Driver = _import("opencl").OpenCL(which)
    return driver


def _import(api: str) -> Any:
    try:
        return import_module(f"spirvgen.runtime.{api}")
    except ImportError as missing:
        raise LaunchError(f"running on OpenCL needs pyopencl ({missing}): install spirvgen[opencl]") from missing


def _best_offer(name: str) -> Offer:
    words = name.lower().split()
    offers: list[Offer] = []
    failures = []
    for api in [api for api in _APIS if api in words] or _APIS:
        try:
            offers += _import(api).offers()
        except LaunchError as failure:
            failures.append(str(failure))
    if not offers:
        raise LaunchError(". And ".join(failures))
    matching = [offer for offer in offers if all(word in offer.label.lower() for word in words)]
    if not matching:
        raise LaunchError(f"no device has {name!r} in its name; there are {'; '.join(one.label for one in offers)}")
    return min(matching, key=lambda offer: (not offer.takes_spirv, offer.rank))
