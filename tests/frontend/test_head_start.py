"""Reading ahead never changes a result, and no text can make it do harm."""

import random

import pytest
from llvmlite import binding as llvm

import spirvgen
from spirvgen.context import Context, Options
from spirvgen.frontend.head_start import HeadStart
from spirvgen.frontend.source import parse_with_llvm
from tools import clang, fingerprints, fuzz

HEADER = "; ModuleID = 'm'\nsource_filename = \"m\"\n"
LOOP = "kernel void k(global int *p, int n) { for (int i = 0; i < n; i++) if (p[i] > 3) p[i / 2] += p[i] * .5f; }"


def after_llvm(source):
    context = Context(source, spirvgen.Target(), Options())
    parse_with_llvm(context)
    return context


def is_read_ahead(source):
    """As it was given. What LLVM prints names no module."""
    context = after_llvm(source)
    return context.early_module is not None and context.text.startswith("; ModuleID")


def outcome(text):
    return fingerprints.fingerprint(text, spirvgen.Target())


def without_head_start(text):
    return text.replace(b"; ModuleID", b"; moduleID", 1)


@pytest.mark.parametrize("options", [(), ("-g",), ("-fno-discard-value-names",)])
def test_clangs_text_is_read_ahead(options):
    text = clang.emit_llvm(LOOP, options=options)
    assert is_read_ahead(text)
    assert not is_read_ahead(without_head_start(text))
    assert outcome(text) == outcome(without_head_start(text))


def test_bitcode_is_read_while_the_verifier_runs():
    with llvm.create_context() as context, llvm.parse_assembly(clang.emit_llvm(LOOP).decode(), context) as module:
        assert after_llvm(module.as_bitcode()).early_module is not None


@pytest.mark.parametrize("header", [HEADER, ""], ids=["as given", "as printed"])
def test_what_was_read_ahead_still_has_to_pass_the_verifier(header):
    text = "\ndefine void @f() {\n  %a = add i32 %b, 1\n  %b = add i32 %a, 1\n  ret void\n}\n"
    with pytest.raises(spirvgen.CompileError, match="does not dominate"):
        spirvgen.compile(header + text)


def test_a_module_ref_is_read_ahead():
    with llvm.create_context() as context, llvm.parse_assembly(clang.emit_llvm(LOOP).decode(), context) as module:
        assert is_read_ahead(module)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"attributes #0 = { ", b"attributes #0 = { nounwind "),
        (b", align 4, !tbaa", b", !tbaa"),
        (b"  ret void", b"  ret void ; preds = %1"),
        (b"i32 0", b"i32 u0x0"),
        (b" {\n", b" {\n; Function Attrs: none\n"),
    ],
)
def test_text_that_llvm_changes_is_read_again(old, new):
    text = clang.emit_llvm(LOOP)
    edited = text.replace(old, new)
    assert edited != text
    assert not is_read_ahead(edited)
    assert outcome(edited) == outcome(text)


@pytest.mark.parametrize(
    "lines",
    ['declare void @f() #0\nattributes #0 = { "form\\0Cfeed" }', '@s = constant [6 x i8] c"a; #1;"'],
    ids=["raw attribute", "string"],
)
def test_what_only_looks_like_a_line_break_or_a_comment(lines):
    text = f"{HEADER}{lines}\n".encode()
    assert spirvgen.compile(text) == spirvgen.compile(without_head_start(text))


def test_mutants_end_as_they_do_without_it(monkeypatch):
    seed = clang.emit_llvm(LOOP)
    mutants = [b"; ModuleID = '-'\n" + fuzz.mutate(seed, random.Random(number)) for number in range(60)]
    outcomes = [outcome(text) for text in mutants]
    assert outcomes == [outcome(without_head_start(text)) for text in mutants]
    monkeypatch.setattr("spirvgen.frontend.head_start._LONGEST", -1)  # now nothing is read before it is verified
    assert outcomes == [outcome(text) for text in mutants]


@pytest.mark.parametrize(
    "text",
    [
        "declare void @f() #0\nattributes #0 = { #0 }",
        "declare void @f() #0\n" + "".join(f"attributes #{n} = {{ #{n + 1} }}\n" for n in range(100_000)),
        "%t = type { %t }\n@g = global %t zeroinitializer",
        "define void @f() {\n  call void @f(" + "metadata " * 200_000 + "i32 0)\n}",
        "define void @f() {\n  shufflevector i8 0, i8 0, [99999999999 x i8] zeroinitializer\n  ret\n}",
        "@g = global <60000 x i8> splat (i8 1)",
        '%"" = type { i8 }\n@g = global %"" zeroinitializer',
        "define void @f() {\n  br label",
    ],
    ids=[
        "own group",
        "chain of groups",
        "own struct",
        "deep metadata",
        "huge mask",
        "long splat",
        "unnamed struct",
        "cut short",
    ],
)
def test_hostile_text_is_given_up(text):
    head_start = HeadStart(f"{HEADER}{text}\n".encode(), {})
    head_start.read_given()
    assert head_start._guess is None
