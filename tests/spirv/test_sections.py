"""Operands, as the grammar turns them into words, and what the encoder settles last."""

from array import array

import pytest

from spirvgen import CompileError, Target
from spirvgen.spirv.disassembler import disassemble
from spirvgen.spirv.encoder import MAX_ID_BOUND, encode
from spirvgen.spirv.requirements import Requirements
from spirvgen.spirv.sections import Sections, number_words, string_words


def new_sections(**target):
    return Sections(Requirements(Target(**target).limits_for("")), keep_names=True)


def test_a_string_always_ends_in_a_nul():
    assert [string_words(text) for text in ("", "abc", "abcd", "é")] == [(0,), (0x636261,), (0x64636261, 0), (0xA9C3,)]


def test_a_number_has_its_low_word_first():
    assert (number_words(255, 8), number_words(1 << 32 | 2, 64)) == ([255], [2, 1])


@pytest.mark.parametrize(
    ("instruction", "words"),
    [
        (("OpDecorate", 9, "Alignment", 16), [4 << 16 | 71, 9, 44, 16]),
        (("OpDecorate", 9, "LinkageAttributes", "f", "Import"), [5 << 16 | 71, 9, 41, 0x66, 1]),
        (("OpStore", 7, 8), [3 << 16 | 62, 7, 8]),
        (("OpStore", 7, 8, 3, 4), [5 << 16 | 62, 7, 8, 3, 4]),
        (("OpPhi", 1, 2, 3, 4, 5, 6), [7 << 16 | 245, 1, 2, 3, 4, 5, 6]),
    ],
)
def test_words(instruction, words):
    section = array("I")
    new_sections().emit(section, *instruction)
    assert section.tolist() == words


@pytest.mark.parametrize(
    ("instruction", "complaint"),
    [
        (("OpStore", 7), "too few operands"),
        (("OpStore", 7, 8, 2), "too few operands"),
        (("OpPhi", 1, 2, 3), "too few operands"),
        (("OpReturn", 1), "too many operands"),
        (("OpDecorate", 9, 9999), "9999 is no Decoration"),
        (("OpStore", 7, 8, 1 << 30), "is no MemoryAccess"),
        (("OpDecorate", 9, "Alignment", "wide"), "must be a constant number"),
        (("OpName", 9, 5), "must be a string"),
        (("OpName", 9, "a\0b"), "holds a NUL"),
        (("OpTypeStruct", *range(65535)), "needs 65536 words"),
        (("OpDecorate", 9, "Flat"), "only shaders have"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[0],
)
def test_bad_operands(instruction, complaint):
    with pytest.raises(CompileError, match=complaint):
        new_sections().emit(array("I"), *instruction)


@pytest.mark.parametrize(
    ("target", "is_kept"),
    [({}, False), ({"spirv_version": "1.4"}, True), ({"extensions": ["SPV_KHR_no_integer_wrap_decoration"]}, True)],
)
def test_a_hint_is_kept_only_where_it_is_free(target, is_kept):
    sections = new_sections(**target)
    sections.hints["NoSignedWrap"] = [5]
    text = disassemble(encode(sections))
    assert ("NoSignedWrap" in text, f"Version: {target.get('spirv_version', '1.0')}" in text) == (is_kept, True)


@pytest.mark.parametrize(("version", "interface"), [("1.3", '"k" %2\n'), ("1.4", '"k" %2 %3\n')])
def test_the_interface_of_an_entry_point_depends_on_the_version(version, interface):
    sections = new_sections(spirv_version=version)
    sections.kernels.append((1, "k", [2], [3]))
    assert disassemble(encode(sections)).endswith(interface)


def test_too_many_ids():
    sections = new_sections()
    sections.bound = MAX_ID_BOUND + 1
    with pytest.raises(CompileError, match="ids, and SPIR-V allows"):
        encode(sections)
