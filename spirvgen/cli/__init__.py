"""The `spirvgen` command. Loading LLVM takes as long as loading all of spirvgen, so it is begun first."""

from __future__ import annotations

import gc
import sys
from collections.abc import Sequence

_INTERRUPTED = 130
# In objects. Nearly all that an import or a compile allocates lives on, so the collector would walk it in vain.
_COLLECTION_THRESHOLD = 2_000_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command on `argv`, or else on this process's arguments, and return its exit status."""
    try:
        if (
            argv is None and "spirvgen.frontend.llvm.isolation" not in sys.modules
        ):  # else it is too late to gain anything
            gc.set_threshold(_COLLECTION_THRESHOLD)
            from spirvgen.frontend.llvm import launch

            launch.ahead_of_time()
        from spirvgen.cli.command import run

        return run(argv)
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        if argv is None:
            gc.freeze()  # the process is about to end, and need not look for garbage first
