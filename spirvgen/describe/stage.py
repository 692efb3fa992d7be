"""The stage's passes, in order."""

from __future__ import annotations

from typing import Final

from spirvgen.describe.imports import check_imports
from spirvgen.describe.reflect import reflect
from spirvgen.driver.passes import Stage

DESCRIBE: Final = Stage("describe", [reflect, check_imports])
