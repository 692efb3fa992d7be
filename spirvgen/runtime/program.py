"""A module that is loaded on a device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from spirvgen.reflection import Reflection, Variable
from spirvgen.runtime.arrays import bytes_of
from spirvgen.runtime.backend import Allocation, Module
from spirvgen.runtime.grids import Size
from spirvgen.runtime.launches import Launcher
from spirvgen.runtime.queue import Event, Queue
from spirvgen.runtime.resources import Array, LaunchError, about
from spirvgen.runtime.variables import array_for, bytes_for, find_variable


class Program:
    """A module that is ready to run, its constructors included. `Device.load` makes one."""

    def __init__(self, queue: Queue, binary: bytes, reflection: Reflection, reached: Sequence[Allocation]) -> None:
        self.kernels = reflection.kernels
        self.variables = {variable.name: variable for variable in reflection.variables}
        self._queue = queue
        self._module: Module | None = queue.driver.build(binary, reflection)
        self._module.reached = reached
        self._launchers: dict[str, Launcher] = {}
        self._destructors = list(reflection.destructors)
        if initialize := self._module.initializer():
            queue.submit("loading a module", initialize).wait()
        for constructor in reflection.constructors:
            self._run_alone(constructor)

    def __enter__(self) -> Program:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Run the module's destructors, and free it. A program that is just dropped is freed without them."""
        destructors, self._destructors = self._destructors, []
        try:
            for destructor in destructors:
                self._run_alone(destructor)
        finally:
            self._module, self._launchers = None, {}

    def read(self, variable: str, dtype: Any = None) -> Array:
        """A copy of one of the module's variables: by default in its own shape and type, or else as bytes."""
        found = find_variable(self.variables, variable)
        with about(f"variable {variable!r}"):
            contents = array_for(found, dtype)
            event = self._copy(found, 0, bytes_of(contents), is_write=False)
        event.wait()
        return contents

    def write(self, variable: str, contents: object, *, offset: int | None = None) -> None:
        """Set one of the module's variables from an array, numbers or bytes. With an `offset` in bytes, set a part."""
        found = find_variable(self.variables, variable)
        with about(f"variable {variable!r}"):
            if isinstance(contents, np.ndarray):
                self._queue.finish_writes_to(contents)
            data = bytes_for(found, contents, offset)
            event = self._copy(found, int(offset or 0), data, is_write=True)
        event.wait()

    def launch(
        self,
        kernel: str,
        *arguments: object,
        global_size: Size,
        workgroup_size: Size | None = None,
        offset: Size | None = None,
    ) -> None:
        """Run a kernel and wait for it. What it wrote to an array is in that array afterwards.

        A trap or a failed assertion raises a `TrapError`, once the arrays are updated.

        global_size: how many work-items there are in all, in one to three dimensions.
        workgroup_size: by default the one that the kernel fixes, or one in its bounds that divides `global_size`.
        offset: the global id of the first work-item.
        """
        launcher = self._launchers.get(kernel) or self._launcher(kernel)
        launcher.start(arguments, (global_size, workgroup_size, offset), False).wait()

    def enqueue(
        self,
        kernel: str,
        *arguments: object,
        global_size: Size,
        workgroup_size: Size | None = None,
        offset: Size | None = None,
    ) -> Event:
        """Queue what `launch` does, and return at once. Arrays are read now, and updated by the end of a wait."""
        launcher = self._launchers.get(kernel) or self._launcher(kernel)
        return launcher.start(arguments, (global_size, workgroup_size, offset), True)

    def _launcher(self, kernel: str) -> Launcher:
        if kernel not in self.kernels:
            raise LaunchError(f"the module has no kernel {kernel!r}; it has {', '.join(self.kernels) or 'none'}")
        with about(f"kernel {kernel!r}"):
            return self._launchers.setdefault(kernel, Launcher(self._queue, self._open(), self.kernels[kernel]))

    def _copy(self, variable: Variable, start: int, data: Array, is_write: bool) -> Event:
        subject, module = f"variable {variable.name!r}", self._open()
        if not data.size:
            return self._queue.submit(subject, self._queue.driver.mark)
        return self._queue.submit(subject, module.copy_variable, (variable, start, data, is_write))

    def _open(self) -> Module:
        if (module := self._module) is None:
            raise LaunchError("the program is closed")
        return module

    def _run_alone(self, kernel: str) -> None:
        found = self.kernels[kernel]
        self.launch(kernel, global_size=1 if found.is_resizable else found.workgroup_size or 1)
