"""Ordinary C++ that needs the simplify stage, run on each driver and compared with the host."""

import pytest

from tests.simplify.programs import ir_of, on_driver, on_host, run
from tests.support import compile_ir

PROGRAMS = {
    "recursion": """
        struct Span { u32 low, high, weights[5]; };
        u32 odd(u32 n);
        u32 even(u32 n) { return n ? 3 * odd(n - 1) ^ n : 1; }
        u32 odd(u32 n) { return n ? even(n - 1) * even(n / 4) + 7 : 0; }
        Span widen(Span span, u32 *calls, int depth) {
          u32 mine[3] = {span.low, span.high, 0};
          for (int i = 0; i < depth; i++)
            if (span.weights[i % 5] & 1 << i) mine[i % 3] += widen(span, &mine[2], depth - 1 - i).high;
          *calls += mine[2] + 1;
          span.high = mine[0] * 31 + mine[1];
          return span;
        }
        KERNEL {
          out[0] = even(in[0] % 16), out[1] = odd(in[1] % 16);
          out[3] = widen({in[0], in[1], {in[2], in[3], in[4], ~0u, in[6]}}, &out[2], 6).high;
        }""",
    "virtual methods that call each other": """
        struct Shape {
          virtual u32 area(u32 scale) const = 0;
          virtual u32 cost(u32 scale) const { return 5 * area(scale) + 1; }
        };
        struct Square : Shape {
          u32 side;
          u32 area(u32 scale) const override { return side * side * scale; }
        };
        struct Framed : Shape {
          const Shape *inner;
          u32 area(u32 scale) const override { return inner->area(scale + 1) + inner->cost(2); }
        };
        KERNEL {
          Square square;
          Framed once, twice;
          square.side = in[0], once.inner = &square, twice.inner = &once;
          const Shape *shapes[] = {&square, &once, &twice};
          for (u32 i = 0; i < 6; i++) out[i] = shapes[in[i] % 3]->cost(i);
        }""",
    "virtual destructors, with no heap": """
        struct Base { u32 *log; virtual ~Base() { *log = *log * 10 + 1; } };
        struct Derived : Base { ~Derived() override { *log = *log * 10 + 2; } };
        KERNEL {
          union Slot { Derived object; Slot() : object() {} ~Slot() {} } slot;
          Base *volatile base = &slot.object;
          base->log = out;
          base->~Base();
        }""",
    "variadic functions through pointers": """
        static u32 twice(u32 n, ...) { return 2 * n; }
        static u32 minus(u32 n, ...) { return -n; }
        static u32 decoy(u32 n, double, long) { return 99; }
        KERNEL {
          u32 (*volatile other)(u32, double, long) = decoy;
          u32 (*volatile chosen)(u32, ...) = in[0] & 1 ? twice : minus;
          out[0] = chosen(in[0], 2.0, 9L), out[1] = other(1, 2, 3);
        }""",
    "addresses as integers": """
        union Pun { u32 *pointer; unsigned long bits; u32 halves[2]; };
        struct Span { u32 *start; long size; };
        static const u32 table[] = {11, 22, 33, 44};
        #define KEPT __attribute__((noinline))
        KEPT u32 by_union(unsigned long bits) { volatile Pun pun; pun.bits = bits; return *pun.pointer; }
        KEPT u32 by_halves(u32 low, u32 high) {
          volatile Pun pun;
          pun.halves[0] = low, pun.halves[1] = high;
          return *pun.pointer;
        }
        KEPT u32 by_struct(Span span) { return span.start[span.size - 1]; }
        KEPT u32 is_mine(unsigned long other) { u32 mine; volatile Pun p; p.pointer = &mine; return p.bits == other; }
        KERNEL {
          u32 own[2] = {in[0], in[1]};
          u32 *places[] = {own, in + 2, (u32 *)table + (in[0] & 1)};
          for (int i = 0; i < 3; i++) {
            Pun pun = {places[i]};
            out[4 * i] = by_union(pun.bits), out[4 * i + 1] = by_halves(pun.halves[0], pun.halves[1]);
            out[4 * i + 2] = by_struct({places[i], 2}), out[4 * i + 3] = is_mine(pun.bits);
          }
        }""",
    "atomics through pointers of no known address space": """
        KERNEL {
          u32 own = in[0], *volatile places[] = {&own, out + 8};
          for (int i = 0; i < 2; i++) {
            __atomic_store_n((char *)places[i], 7, __ATOMIC_RELAXED);
            u32 expected = __atomic_add_fetch(places[i], in[1], __ATOMIC_RELAXED);
            out[i] = __atomic_compare_exchange_n(places[i], &expected, in[2], 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
            out[2 + i] = __atomic_load_n(places[i], __ATOMIC_ACQUIRE) + expected;
          }
        }""",
    "a switch of strings": """
        __attribute__((noinline)) const char *name(u32 n) {
          switch (n) { case 0: return "zero"; case 1: return "one"; case 2: return "two"; case 3: return "three"; }
          return "many";
        }
        KERNEL { for (int i = 0; i < 8; i++) out[i] = name(in[i] % 5)[i % 3]; }""",
    "weak symbols": """
        extern "C" __attribute__((weak)) u32 spirvgen_hook(u32), spirvgen_setting;
        KERNEL { out[0] = spirvgen_hook ? spirvgen_hook(1) : 5, out[1] = &spirvgen_setting ? spirvgen_setting : 6; }""",
    "a weak function that is passed on": """
        extern "C" __attribute__((weak)) u32 spirvgen_hook(u32);
        __attribute__((noinline)) u32 apply(u32 (*hook)(u32), u32 n) { return hook ? hook(n) : n + 1; }
        KERNEL { out[0] = apply(spirvgen_hook, in[0]); }""",
    "an alloca in a loop that serves one iteration": """
        __attribute__((noinline)) u32 *fill(u32 *pair, u32 n) { pair[0] = n, pair[1] = n * n; return pair; }
        KERNEL {
          for (u32 i = 0; i < (in[0] & 15); i++) {
            u32 *pair = fill((u32 *)__builtin_alloca(8), in[i]);
            out[i] = pair[i & 1];
          }
        }""",
}
CONSTRUCTED = """
    static u32 square(u32 n) { return n * n; }
    static const u32 primes[] = {2, 3, 5, 7};
    struct Table {
      u32 entries[16]; float scale; short offset; const u32 *second; u32 (*apply)(u32);
      Table(int seed) : scale(seed / 4.0f + 1), offset(-seed / 2), second(primes + 1), apply(square) {
        for (int i = 0; i < 16; i++) entries[i] = i % 3 ? apply(i + seed) : primes[i / 4] << i;
      }
    };
    Table first(7), second(first.entries[1]);
    KERNEL {
      for (u32 i = 0; i < 32; i++) {
        const Table &t = i < 16 ? first : second;
        out[i] = t.entries[i % 16] + u32(8 * t.scale) + t.offset + t.second[1] + t.apply(i);
      }
    }"""
FRONT_ENDS = {"x86-64-O0": "-target x86_64-linux-gnu -O0 -g", "aarch64-O2": "-target aarch64-linux-gnu -O2 -fPIC"}


@pytest.mark.parametrize("options", FRONT_ENDS.values(), ids=FRONT_ENDS)
@pytest.mark.parametrize("source", PROGRAMS.values(), ids=PROGRAMS)
def test_it_agrees_with_the_host(any_driver, source, options):
    assert on_driver(any_driver, source, *options.split()) == on_host(source)


def test_a_table_of_relative_addresses(any_driver):
    source, options = PROGRAMS["a switch of strings"], ["-target", "x86_64-linux-gnu", "-O2", "-fPIC"]
    assert b"llvm.load.relative" in ir_of(source, *options)
    assert on_driver(any_driver, source, *options) == on_host(source)


def test_constructors_are_folded(any_driver):
    ir = ir_of(CONSTRUCTED, "-target", "x86_64-linux-gnu", "-O0")
    assert b"llvm.global_ctors" in ir
    result = compile_ir(ir, any_driver.target, entries=["main_kernel"])
    assert "__global_ctors" not in result.disassemble()
    assert run(any_driver, result) == on_host(CONSTRUCTED)
