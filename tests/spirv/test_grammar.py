import pytest

from spirvgen import Target
from spirvgen.spirv import grammar
from spirvgen.spirv.encoder import encode
from spirvgen.spirv.requirements import Requirements
from spirvgen.spirv.sections import Sections
from spirvgen.tablegen_data.extensions import EFFECTS
from tools import module_checks, toolchain
from tools.tables.grammar import OUTPUT, generate


def test_the_generated_tables_are_current():
    generated = generate(toolchain.grammar_folder())
    assert OUTPUT.read_text() == generated, "run python -m tools.tables.grammar"


def test_an_entry_is_found_by_name_alias_and_number():
    assert grammar.find("Op", "OpSDot") == grammar.find("Op", "OpSDotKHR") == grammar.find("Op", 4450)
    assert grammar.find("Op", "OpNothing") is grammar.find("Op", 65535) is None
    assert grammar.get("OpenCL.std", "fma").number == 26


def test_masks():
    mask = grammar.mask_of("MemoryAccess", "Nontemporal", "Volatile", "Volatile")
    assert (mask, [entry.name for entry in grammar.bits_of("MemoryAccess", mask)]) == (5, ["Volatile", "Nontemporal"])


def test_a_capability_implies_others_at_any_depth():
    assert grammar.implied_capabilities("ImageReadWrite") == ("ImageReadWrite", "ImageBasic", "Kernel")


@pytest.mark.parametrize(
    ("extension", "capabilities"),
    [
        ("SPV_KHR_bit_instructions", {"BitInstructions"}),
        ("SPV_EXT_shader_atomic_float_add", {"AtomicFloat32AddEXT", "AtomicFloat64AddEXT"}),
        ("SPV_INTEL_subgroups", {"SubgroupShuffleINTEL", "SubgroupBufferBlockIOINTEL", "SubgroupImageBlockIOINTEL"}),
        ("SPV_KHR_non_semantic_info", set()),
    ],
)
def test_the_capabilities_that_an_extension_enables(extension, capabilities):
    assert set(grammar.capabilities_enabled_by(extension)) == capabilities


def test_the_spellings_of_an_extension():
    expected = ["SPV_ALTERA_arbitrary_precision_integers", "SPV_INTEL_arbitrary_precision_integers"]
    assert [grammar.spellings(name) for name in expected] == [expected, expected]


@pytest.mark.parametrize("version", ["1.0", "1.6"])
def test_the_capabilities_of_the_extensions_that_we_use_are_declared_validly(version):
    """spirv-val has its own copy of the rules on versions and extensions."""
    made = Requirements(Target(extensions=list(EFFECTS), spirv_version=version).limits_for(""))
    sections = Sections(made, keep_names=False)
    sections.emit(sections.memory_model, "OpMemoryModel", "Physical64", "OpenCL")
    made.capability("Linkage")
    for extension in EFFECTS:
        for name in grammar.capabilities_enabled_by(extension):
            made.capability(name if made.allows("Capability", name) else None)
    module_checks.validate(encode(sections))
    assert len(made.declared.extensions) > 20
