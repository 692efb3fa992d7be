"""The size of our modules beside llc's, both without names, and the instructions that make the difference."""

from __future__ import annotations

from collections import Counter

import spirvgen
from spirvgen.spirv import grammar
from spirvgen.spirv.binary import HEADER, MODULE
from tools.benchmark.report import Row, compare, print_table
from tools.benchmark.settings import Settings
from tools.benchmark.turns import llc_command, output_of

_NAMES = {"OpName", "OpMemberName", "OpString", "OpLine", "OpNoLine", "OpModuleProcessed"}
_NAMES |= {"OpSource", "OpSourceContinued", "OpSourceExtension"}
_SHOWN_OPCODES = 6  # at each end


def bytes_by_opcode(binary: bytes) -> Counter[str]:
    sizes = Counter({"header": HEADER.sizeof()})
    for instruction in MODULE.parse(binary).instructions:
        sizes[grammar.get("Op", instruction.opcode).name] += 4 * instruction.word_count
    return sizes


def without_names(sizes: Counter[str]) -> Counter[str]:
    return Counter({opcode: size for opcode, size in sizes.items() if opcode not in _NAMES})


def measure(settings: Settings) -> list[Row]:
    """Our side is all that `--strip` writes, so whatever it keeps counts against us."""
    ours, theirs = {}, {}
    for program in settings.programs:
        path = settings.ir(program)
        if module := output_of(*llc_command(), path, "-o", "-"):
            theirs[program.name] = without_names(bytes_by_opcode(module))
            ours[program.name] = bytes_by_opcode(spirvgen.compile(path, strip=True).binary)
    our_sizes, their_sizes = ({name: sizes.total() for name, sizes in side.items()} for side in (ours, theirs))
    both = compare(our_sizes, their_sizes)
    larger = sum(size > their_sizes[name] for name, size in our_sizes.items())
    header = ["files", "llc fails on", "ours is larger", "bytes", "llc's bytes", "ratio of totals", "geometric mean"]
    counts = [both.files, len(settings.programs) - both.files, larger]
    figures = [both.our_total, both.their_total, both.total_ratio, both.mean]
    print_table("Size without names", header, [[*counts, *figures]], labels=0)
    _print_differences(sum(ours.values(), Counter()), sum(theirs.values(), Counter()))
    return [Row("module size without names", "llc-22 -O0", both.mean, 1)]


def _print_differences(ours: Counter[str], theirs: Counter[str]) -> None:
    ends = (ours - theirs).most_common(_SHOWN_OPCODES), (theirs - ours).most_common(_SHOWN_OPCODES)[::-1]
    lines = ([name, ours[name], theirs[name], ours[name] - theirs[name]] for end in ends for name, _ in end)
    print_table("The opcodes that differ most", ["", "bytes", "llc's bytes", "difference"], lines)
