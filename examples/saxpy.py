"""Compile saxpy.ll for a device and run it: `python examples/saxpy.py`."""

from pathlib import Path

import numpy as np

import spirvgen
from spirvgen.runtime import Device

device = Device()
program = device.load(spirvgen.compile(Path(__file__).with_suffix(".ll"), device.target))

x, y = np.arange(8, dtype=np.float32), np.ones(8, dtype=np.float32)
program.launch("saxpy", y, x, 2.0, len(y), global_size=len(y))
print(y)
