"""Which constants a function lists, so that the pre-legalizer binds them."""

import pytest

from spirvgen.ir.printer import Printer
from tests.passes import function, named, run

BEFORE = "@v = addrspace(1) global i32 0\ndeclare spir_func float @_Z4fabsf(float)"
TRACKED = {
    "once each, in order": ("%a = add i32 %x, 7\n%b = mul i32 3, %a\n%c = sub i32 %b, 7", ["i32 7", "i32 3"]),
    "a type apart": ("%a = add i32 %x, 1\n%b = add i64 1, 1", ["i32 1", "i64 1"]),
    "a composite, whole": ("%a = add <2 x i32> %w, <i32 1, i32 2>", ["<2 x i32> <i32 1, i32 2>"]),
    "an undefined number": ("%a = add i32 %x, undef", ["i32 undef"]),
    "a variable": ("store i32 %x, ptr addrspace(1) @v", ["ptr addrspace(1) @v"]),
    "a lane is a literal": ("%a = extractelement <2 x i32> %w, i32 1", []),
    "an inserted value is not": ("%a = insertelement <2 x i32> %w, i32 5, i32 1", ["i32 5"]),
    "a value that is also the lane": ("%a = insertelement <2 x i32> %w, i32 1, i32 1", ["i32 1"]),
    "a null pointer waits for its user's type": ("store i32 %x, ptr null", []),
    "so does an undefined one": ("store i32 %x, ptr undef", []),
    "a builtin's number may be a literal": ("%a = call spir_func float @_Z4fabsf(float 2.0)", []),
}


@pytest.mark.parametrize(("body", "expected"), TRACKED.values(), ids=TRACKED)
def test_the_constants_that_need_an_id(body, expected):
    job = run(function(body, "i32 %x, <2 x i32> %w", before=BEFORE), "map-calls", "track-constants")
    assert list(map(Printer().typed, named(job)["f"].constants)) == expected
