from pathlib import Path

import pytest

import spirvgen
from spirvgen.cli.extensions import ONLY_ACCEPTED, effects
from tests.support import compile_ir

CASES = sorted((Path(__file__).parent / "files" / "cases").glob("*.ll"))
TARGETS = [
    *(spirvgen.Target(spirv_version=f"1.{minor}") for minor in range(7)),
    *map(spirvgen.Target, ["opencl1.2", "opencl2.0", "opencl2.1", "opencl2.2", "vulkan1.2", "vulkan1.4"]),
    spirvgen.Target(extensions=["all"]),
    spirvgen.Target(extensions=["all"], spirv_version="1.6"),
    spirvgen.Target("vulkan1.3", extensions=["all"]),
]


def test_an_extension_is_described_under_each_spelling_or_only_accepted():
    described = effects()
    assert described["SPV_INTEL_optnone"] == described["SPV_EXT_optnone"] != ONLY_ACCEPTED
    assert described["SPV_INTEL_2d_block_io"] == "allows its `__spirv_*` calls"
    assert described["SPV_KHR_ray_tracing"] == described["SPV_INTEL_joint_matrix"] == ONLY_ACCEPTED


@pytest.mark.parametrize(
    "target", TARGETS, ids=lambda one: f"{one.environment}-{one.spirv_version}-{len(one.extensions)}"
)
@pytest.mark.slow
def test_every_case_is_valid_for_every_target(target):
    assert len(CASES) > 30
    for case in CASES:
        result = compile_ir(case, target)
        assert result.reflection.spirv_version == (target.spirv_version or result.reflection.spirv_version)
