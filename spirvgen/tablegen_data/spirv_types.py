"""What IR types become, beyond what the grammar says."""

from typing import Final

STORAGE_CLASSES: Final = {
    0: "Function",
    1: "CrossWorkgroup",
    2: "UniformConstant",
    3: "Workgroup",
    4: "Generic",
    7: "Input",
}

INTEGER_CAPABILITIES: Final = {8: "Int8", 16: "Int16", 32: None, 64: "Int64"}
FLOAT_CAPABILITIES: Final = {"half": "Float16", "float": None, "double": "Float64"}
VECTOR_CAPABILITIES: Final = {2: None, 3: None, 4: None, 8: "Vector16", 16: "Vector16"}
ANY_WIDTH_CAPABILITY: Final = "ArbitraryPrecisionIntegersINTEL"

NULLABLE_HANDLES: Final = frozenset({"Event", "DeviceEvent", "ReserveId", "Queue", "CooperativeMatrixKHR"})
