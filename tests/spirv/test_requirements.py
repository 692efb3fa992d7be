import pytest

from spirvgen import CompileError, Target
from spirvgen.spirv import grammar
from spirvgen.spirv.requirements import Requirements

WRAP = "SPV_KHR_no_integer_wrap_decoration"


def requirements(*target, **options):
    made = Requirements(Target(*target, **options).limits_for(""))
    made.capability("Kernel")
    return made


def declared(made):
    version, capabilities, extensions = made.settle()
    return version, {entry.name for entry in capabilities} - {"Kernel"}, extensions


def test_the_version_is_the_lowest_that_serves():
    made = requirements()
    made.require("Op", "OpIAdd")
    assert declared(made) == (10, set(), [])
    made.require("Op", "OpGroupNonUniformElect")
    made.require("Op", "OpSizeOf")
    assert declared(made) == (13, {"GroupNonUniform", "Addresses"}, [])


def test_a_stated_version_is_kept():
    assert declared(requirements(spirv_version="1.5"))[0] == 15


def test_an_extension_serves_instead_of_a_version():
    without, with_it = requirements(), requirements(extensions=[WRAP])
    for made in (without, with_it):
        made.require("Decoration", "NoSignedWrap")
    assert (declared(without), declared(with_it)) == ((14, set(), []), (10, set(), [WRAP]))


def test_an_extension_is_not_declared_once_the_version_has_it():
    made = requirements(extensions=[WRAP])
    made.require("Decoration", "NoSignedWrap")
    made.require("Op", "OpCopyLogical")
    assert declared(made) == (14, set(), [])


def test_an_extension_that_is_not_used_is_not_declared():
    assert declared(requirements(extensions=["all"])) == (10, set(), [])


def test_an_instruction_brings_its_capability_and_that_its_extension():
    made = requirements(extensions=["all"])
    made.require("Op", "OpSubgroupShuffleINTEL")
    assert declared(made) == (10, {"SubgroupShuffleINTEL"}, ["SPV_INTEL_subgroups"])


def test_a_choice_of_capabilities_waits_for_one_that_is_needed_anyway():
    made = requirements(extensions=["all"])
    made.require("Op", "OpAtomicFAddEXT")
    made.capability("AtomicFloat64AddEXT")
    assert declared(made)[1] == {"AtomicFloat64AddEXT"}


def test_asking_changes_nothing():
    made = requirements()
    answers = [made.allows("Op", name) for name in ("OpGroupAll", "OpCopyLogical", "OpSubgroupShuffleINTEL", "OpKill")]
    assert (answers, declared(made)) == ([True, False, False, False], (10, set(), []))


@pytest.mark.parametrize(
    ("target", "name", "code", "message", "fix"),
    [
        ({}, "OpSubgroupShuffleINTEL", "extension", "SPV_INTEL_subgroups", "--spirv-extensions=SPV_INTEL_subgroups"),
        ({}, "OpKill", "capability", "only shaders have", ""),
        ({"spirv_version": "1.2"}, "OpCopyLogical", "version", "--spirv-version=1.2", "--spirv-version=1.4"),
        ({"spirv_max_version": "1.2"}, "OpCopyLogical", "version", "--spirv-max-version=1.2", "max-version=1.4"),
        ({"triple": "spirv64v1.1"}, "OpCopyLogical", "version", "the triple's version 1.1", "1.4"),
        ({"environment": "opencl2.2"}, "OpCopyLogical", "version", "--target-env=opencl2.2", "--target-env=opencl"),
        ({"environment": "opencl1.2"}, "OpReadPipe", "capability", "Pipes capability, which opencl1.2", "--target-env"),
    ],
)
def test_a_refusal_names_the_use_the_cause_and_the_fix(target, name, code, message, fix):
    with pytest.raises(CompileError) as refusal:
        requirements(**target).require("Op", name, "the builtin")
    [diagnostic] = refusal.value.diagnostics
    assert (diagnostic.code, diagnostic.message.startswith("the builtin needs")) == (code, True)
    assert message in diagnostic.message and fix in (diagnostic.fix or "")


def test_what_a_later_version_removed_is_refused_at_the_end():
    made = requirements()
    made.require("Op", "OpLessOrGreater")
    made.require("Op", "OpSDot")
    with pytest.raises(CompileError, match=r"OpLessOrGreater ends with SPIR-V 1\.5, but the module needs 1\.6"):
        made.settle()


@pytest.mark.parametrize("target", [{}, {"environment": "opencl1.2"}, {"extensions": ["all"]}], ids=str)
def test_each_entry_is_granted_or_refused_as_it_was_said(target):
    limits = Target(**target).limits_for("")
    for entry in (one for table in ("Op", "Capability", "Decoration", "BuiltIn") for one in grammar.entries(table)):
        made = Requirements(limits)
        is_free = made.allows(entry.table, entry.name)
        try:
            made.require(entry.table, entry.name)
            version = made.settle().version
        except CompileError as refusal:
            assert not is_free and entry.name in str(refusal)
        else:
            assert is_free == (version == 10), entry.name
