"""Mutate IR at random, and report each input that gets anything but a module or a plain error.

`python -m tools.fuzzers.mutations --count 20000 FILE...` takes text and bitcode as seeds. Whatever LLVM accepts,
the reader must read as LLVM does, all metadata included, and the compiler must turn into a valid module or refuse.
"""

from __future__ import annotations

import argparse
import random
import re
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import spirvgen
from spirvgen.driver.job import Options
from spirvgen.driver.pipeline import start_job
from spirvgen.frontend.llvm.compat.respelling import drop_debug_info
from spirvgen.frontend.llvm.reader import read_module
from spirvgen.frontend.llvm.source import parse_with_llvm
from spirvgen.frontend.llvm.worker import BITCODE_MAGIC
from spirvgen.ir.metadata import Reference
from spirvgen.ir.ops import DEBUG_RECORDS
from spirvgen.ir.values import Instruction

_TOKEN = re.compile(rb'[%@!c]?"[^"\n]*"|[%@!#]?[-+\w.$]+')
# A token is replaced by another of its kind, or few mutants would get past LLVM.
_KINDS = {
    rb"i\d+": b"i1 i3 i8 i16 i32 i33 i64 i65 i128",
    rb"half|bfloat|float|double": b"half bfloat float double fp128",
    rb"-?\d+": b"0 1 2 3 4 5 7 16 17 64 -1 255 65536 4294967295",
    rb"null|undef|poison|zeroinitializer": b"undef poison zeroinitializer",
    rb"add|sub|mul|[su]div|[su]rem|shl|[la]shr|and|or|xor": b"add sub mul sdiv urem shl lshr ashr and xor",
    rb"internal|private|external|weak\w*|linkonce\w*|dso_local": b"internal private weak linkonce_odr external",
    rb"spir_func|spir_kernel": b"spir_func spir_kernel fastcc ptx_kernel",
}
# Of the instructions whose operands we keep in another way: how many types to compare, the result's first.
_COMPARED_TYPES = {
    **dict.fromkeys(["alloca", "invoke", "callbr", "landingpad", "br", "switch", "indirectbr"], 1),
    **dict.fromkeys(["resume", "catchswitch", "catchpad", "catchret", "cleanuppad", "cleanupret"], 0),
}
_ODD_NAMES = (b"a b", b"\\22", b"a,b", b"\\0A", b"(", b"}", b"!dbg !0", b"\\FF", b"0", b"=", b";", b"label", b"a:")


def mutate(seed: bytes, rng: random.Random) -> bytes:
    if seed.startswith(BITCODE_MAGIC):
        at = rng.randrange(4, len(seed))
        return seed[:at] + bytes([seed[at] ^ 1 << rng.randrange(8)]) + seed[at + 1 :]
    text = re.sub(rb"(?m)^;.*\n", b"", seed)
    for _ in range(rng.choice([1, 1, 2, 3])):
        text = rng.choice([_swap_token, _swap_token, _swap_token, _rename, _move_line])(text, rng)
    return text


def _swap_token(text: bytes, rng: random.Random) -> bytes:
    tokens = list(_TOKEN.finditer(text))
    if not tokens:
        return text
    old = rng.choice(tokens)
    kind = next((words.split() for pattern, words in _KINDS.items() if re.fullmatch(pattern, old[0])), None)
    if kind and rng.random() < 0.5:  # everywhere, so that types still agree
        new = rng.choice(kind)
        return _TOKEN.sub(lambda token: new if token[0] == old[0] else token[0], text)
    alike = kind or [b"", b"undef", *(token[0] for token in rng.choices(tokens, k=60) if token[0][0] == old[0][0])]
    return text[: old.start()] + rng.choice(alike) + text[old.end() :]


def _rename(text: bytes, rng: random.Random) -> bytes:
    old = rng.choice(re.findall(rb"[%@][A-Za-z_][\w.]*", text) or [b"%none"])
    new = b'"' + rng.choice(_ODD_NAMES) + b'"'
    text = _TOKEN.sub(lambda token: old[:1] + new if token[0] == old else token[0], text)
    return text.replace(b"\n" + old[1:] + b":", b"\n" + new + b":")


def _move_line(text: bytes, rng: random.Random) -> bytes:
    lines = text.split(b"\n")
    at = rng.randrange(len(lines))
    line = lines.pop(at)
    for _ in range(rng.randrange(3)):
        lines.insert(max(0, at + rng.randint(-3, 3)), line)
    return b"\n".join(lines)


def check_reader(text: str) -> None:
    """Compare what we read in `text`, which LLVM has printed, with what LLVM's own API says is there."""
    import llvmlite.binding as llvm

    module = read_module(text)
    for name in module.metadata.texts:
        module.metadata.resolve(Reference(name))
    # This LLVM is in our process, and aborts on debug info beside a matrix call or an empty loop node.
    text = re.sub(r"(?m)^![a-z].*!DI.*|, !llvm.loop !\d+", "", text).replace('!"Debug Info Version"', '!"Unknown"')
    text = drop_debug_info(text).replace("@llvm.matrix.", "@matrix.")
    with llvm.create_context() as job, llvm.parse_assembly(text, job) as theirs:
        assert len(module.variables) == len(list(theirs.global_variables))
        for function, their_function in zip(module.functions, theirs.functions, strict=True):
            assert len(function.arguments) == len(list(their_function.arguments))
            for block, their_block in zip(function.blocks, their_function.blocks, strict=True):
                instructions = [one for one in block.instructions if one.op not in DEBUG_RECORDS]
                for instruction, their in zip(instructions, their_block.instructions, strict=True):
                    _check_instruction(instruction, their)


def _check_instruction(ours: Instruction, theirs: Any) -> None:
    assert ours.op == theirs.opcode.replace("ptrtoaddr", "ptrtoint"), ours.origin
    operands = [*ours.operands[1:], ours.operands[0]] if ours.op == "call" else ours.operands
    count = _COMPARED_TYPES.get(ours.op)
    if ours.op == "call" and re.search(r' asm |metadata |\[ "', ours.origin):
        count = 1
    for value, other in zip([ours, *operands][:count], [theirs, *theirs.operands][:count], strict=True):
        has_name = "%" in value.type.text or "\\" in str(other.type)  # which LLVM prints in another way
        assert has_name or value.type.text == str(other.type), ours.origin


def examine(source: bytes, validate: bool = True) -> str:
    """The code of the error that `source` gets, or "module". Raises if that is a bug."""
    try:
        job = start_job(source, spirvgen.Target(), Options())
        parse_with_llvm(job)
        check_reader(job.input.text)
        spirvgen.compile(source, validate=validate).disassemble()
    except spirvgen.CompileError as failure:
        if type(failure) is not spirvgen.CompileError:
            raise
        str(failure).encode()
        return failure.diagnostics[0].code
    return "module"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.fuzzers.mutations", description=__doc__)
    parser.add_argument("seeds", nargs="+", type=Path, metavar="FILE")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=Path("build/fuzz"), help="the folder for inputs that show a bug")
    arguments = parser.parse_args(argv)
    outcomes: Counter[str] = Counter()
    bugs: set[str] = set()
    for number in range(arguments.seed, arguments.seed + arguments.count):
        rng = random.Random(number)
        path = rng.choice(arguments.seeds)
        mutant = mutate(path.read_bytes(), rng)
        try:
            outcomes[examine(mutant)] += 1
        except Exception as bug:
            outcomes["BUG"] += 1
            census = f"{type(bug).__name__}: {bug}".split("\n")[0][:300]
            if (kind := re.sub(r"\d+|'[^']*'", "", census)[:100]) not in bugs:
                bugs.add(kind)
                arguments.keep.mkdir(parents=True, exist_ok=True)
                (arguments.keep / f"{number}-{path.name}").write_bytes(mutant)
                print(f"{number}-{path.name}: {census}", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    return bool(bugs)


if __name__ == "__main__":
    sys.exit(main())
