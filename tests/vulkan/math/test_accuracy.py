"""A slice of `tools.accuracy.ulp_sweep`."""

import numpy as np
import pytest

from tools.accuracy import ulp_sweep
from tools.tables import coefficients


@pytest.mark.parametrize("type", ["half", "float", "double"])
def test_functions_keep_their_bounds_and_special_values(vulkan, type):
    found = ulp_sweep.sweep(vulkan, type, list(ulp_sweep.FUNCTIONS), 4000)
    # OpenCL gives lgamma no bound. Ours loses precision only beside the roots below -2.
    bounds = {name: 1 if type == "half" else min(ulp_sweep.FUNCTIONS[name].bound, 1000) for name in found}
    assert {name: worst for name, worst in found.items() if worst.ulps > bounds[name]} == {}


@pytest.mark.parametrize(
    ("type", "hardest"),
    [("float", [252.89820861816406, 16367173 * 2.0**72]), ("double", [45.553093477052, 6381956970095103 * 2.0**797])],
)
def test_reduction_survives_the_floats_nearest_to_a_quarter_turn(vulkan, type, hardest):
    a = np.resize(np.array(hardest, ulp_sweep.TYPES[type]), 64)
    [results] = ulp_sweep.evaluate(vulkan, type, ["cos(a)"], {"a": a})
    assert ulp_sweep.worst(ulp_sweep.FUNCTIONS["cos"], [a], results).ulps < 1


@pytest.mark.parametrize(
    ("argument", "result", "ulps"),
    [(0.0, -0.0, np.inf), (np.inf, 1.0, np.inf), (1.0, np.nan, np.inf), (2.0**-30, 2.0**-30 * (1 + 2.0**-21), 4)],
)
def test_the_sweep_sees_wrong_results(argument, result, ulps):
    found = ulp_sweep.worst(ulp_sweep.FUNCTIONS["sinh"], [np.float32([argument])], np.float32([result]))
    assert found.ulps == pytest.approx(ulps)


def test_the_table_is_what_the_tool_derives():
    assert coefficients.TABLE.read_text() == coefficients.generate()
