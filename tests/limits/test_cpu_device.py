"""The limits of the CPU device."""

import os

import pytest
from capped import SANITIZED, launch, refuses, save, start, stored, succeeds
from inputs import GIB, HEADER, MIB, lines, module

KIB = 1024


def check(make, limit, phrase, *words, **options):
    """`make(n)` is a module whose kernel stores n."""
    assert stored(make(limit), *words, **options) == limit
    assert phrase in refuses(*launch(make(limit + 1), *words), **options)


def touches_last_byte(space, n):
    return f"st.{space}.u8 [v+{n - 1}], 1; mov.u32 %x, {n};"


def test_threads_in_a_block():
    assert stored(module(), block=1024) == 0
    assert "1024" in refuses(*launch(module(), block=1025))


def test_static_shared_memory():
    check(
        lambda n: module(f".shared .b8 v[{n}];", touches_last_byte("shared", n)),
        227 * KIB,
        "232448 bytes",
    )


def test_dynamic_shared_memory():
    text = module(".extern .shared .b8 v[];", touches_last_byte("shared", 227 * KIB))
    assert stored(text, "--shared", str(227 * KIB)) == 227 * KIB
    assert "232448" in refuses(*launch(text, "--shared", str(227 * KIB + 1)))


def test_size_of_a_kernels_parameters():
    def words(n):
        name = save(f"{HEADER}.entry f(.param .b8 p[{n}]) {{ ret; }}")
        return ["run", name, "f", "--block", "1", "bytes:" + "00" * n]

    succeeds(*words(32764))
    assert "32764 bytes" in refuses(*words(32765))


def test_size_of_a_constant_variable():
    check(lambda n: module(f".const .b8 v[{n}];", f"mov.u32 %x, {n};"), 64 * KIB, "65536 bytes")


def test_count_of_constant_variables():
    def make(n):
        return module(lines(n, ".const .u16 c@ = #;"), f"ld.const.u16 %x, [c{n - 1}];")

    check(make, 32768, "32768 constant variables")


def test_large_global_array_works():
    n = 512 * MIB
    assert stored(module(f".global .b8 v[{n}];", touches_last_byte("global", n))) == n


def test_range_of_registers_costs_only_what_is_used():
    last = "%r4294967294"
    assert (
        stored(module("", f".reg .b32 %r<4294967295>; mov.u32 {last}, 5; mov.u32 %x, {last};")) == 5
    )


def keeps(count):
    """Statements that keep `count` registers of 8 bytes across a branch."""
    return (
        f".reg .b64 %k<{count}>;\n"
        + lines(count, "mov.u64 %k@, 1;")
        + "bra kept; kept:\n"
        + lines(count, "add.u64 %k0, %k0, %k@;")
    )


def test_registers_kept_across_branches():
    assert stored(module("", keeps(MIB // 8 - 8) + "cvt.u32.u64 %x, %k0;")) == MIB // 8 - 7
    assert "1 MiB of registers" in refuses(*launch(module("", keeps(MIB // 8 + 8))))


def test_nesting_of_blocks():
    def make(n):
        return module("", "{" * (n - 1) + f"mov.u32 %x, {n};" + "}" * (n - 1))

    check(make, 256, "more than 256 deep")
    assert "more than 256 deep" in refuses(*launch(make(1_000_000)))


def test_entries_of_jump_tables():
    def make(n):
        table = "T: .branchtargets " + "L," * 1023 + "L;\n"
        return module("", table + "brx.idx %x, T;\n" * n + f"L: mov.u32 %x, {n};")

    check(make, 1024, "1048576 entries")
    assert "1048576 entries" in refuses(*launch(make(100_000)))
    for ranges in (
        lines(100_000, "T@: .branchtargets L<4096>;"),
        "T: .branchtargets L<99999999999>;",
    ):
        assert "1048576 entries" in refuses(*launch(module("", ranges)))


def test_count_of_shared_variables():
    def uses(n):
        store, load = "st.shared.u16 [s@], #;", "ld.shared.u16 %y, [s@]; max.u32 %x, %x, %y;"
        return lines(n, store) + lines(n, load)

    declare, phrase = ".shared .u16 s@;", "8000 shared variables"
    check(lambda n: module(lines(n, declare), uses(n)), 8000, phrase)
    check(lambda n: module("", lines(n, declare) + uses(n)), 8032, phrase)


def test_local_memory():
    def fixed(n):
        return module("", f".local .b8 v[{n}];" + touches_last_byte("local", n))

    def allocated(n):
        return module("", f"alloca.u64 %a, {n}; st.local.u8 [%a+{n - 1}], 1; mov.u32 %x, {n};")

    check(fixed, 512 * KIB, "512 KiB of local memory")
    check(allocated, 512 * KIB, "512 KiB of local memory")


def recursion(depth, work=""):
    function = f""".func (.reg .b32 r) f(.reg .b32 n) {{
        .reg .pred p; mov.u32 r, 1; setp.eq.u32 p, n, 1; {work} @p ret;
        sub.u32 n, n, 1; call (r), f, (n); add.u32 r, r, 1; ret; }}"""
    return module(function, f"call (%x), f, ({depth});")


def test_nesting_of_calls():
    check(recursion, 32768, "limit of 32768")


def test_registers_of_nested_calls():
    assert stored(recursion(250, keeps(1024))) == 250
    assert "2 MiB of registers" in refuses(*launch(recursion(257, keeps(1024))))


def test_local_memory_of_nested_calls():
    check(lambda n: recursion(n, ".local .b8 v[1024];"), 512, "512 KiB of local memory")


def test_endless_recursion_in_every_thread_stops_at_the_first():
    assert "stack overflow" in refuses(*launch(recursion(0), "--grid", "1000", block=1024))


@pytest.mark.skipif(SANITIZED, reason="a sanitizer writes to all that is allocated")
def test_stacks_of_all_threads_together():
    quarter = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 4
    if quarter > 15 * GIB:
        pytest.skip("a grid that the device holds at once cannot fill a quarter of this machine")
    # The blocks all wait, so they are all resident. They touch none of their stacks.
    body = ".local .b8 v[524288]; L: ld.volatile.global.u32 %x, [flag]; bra L;"
    words = launch(module(".global .u32 flag;", body), "--grid", "64", block=1024)
    assert f"more than {quarter >> 20} MiB" in refuses(*words, memory=quarter + GIB)


def test_registers_outside_functions():
    def make(n):
        return module(f".reg .b32 %g<{n}>;", f"mov.u32 %g{n - 1}, {n}; mov.u32 %x, %g{n - 1};")

    check(make, 1024, "at most 1024 registers")


def allocations(call, function="malloc(.param .u64 size)"):
    """Counts the calls that succeed before one gives NULL, up to 1000."""
    loop = f"""L: call (%a), {call}; setp.ne.u64 %p, %a, 0; @%p add.u32 %x, %x, 1;
        setp.lt.and.u32 %p, %x, 1000, %p; @%p bra L;"""
    return stored(module(f".extern .func (.param .u64 r) {function};", loop))


@pytest.mark.parametrize(
    ("size", "count"), [(MIB, 256), (MIB + 1, 128), (256 * MIB, 1), (256 * MIB + 1, 0), (2**63, 0)]
)
def test_heap(size, count):
    assert allocations(f"malloc, ({size})") == count


@pytest.mark.parametrize(("alignment", "count"), [(16 * KIB, 1000), (32 * KIB, 0)])
def test_alignment_on_the_heap(alignment, count):
    name = "__cuda_syscall_aligned_malloc"
    function = name + "(.param .u64 size, .param .u64 alignment)"
    assert allocations(f"{name}, (8, {alignment})", function) == count


@pytest.mark.parametrize(
    ("form", "length"),
    [
        ("%65536d", 65536),
        ("%2000000000d", 65536),
        ("%.2000000000f", 65538),
        ("%65536d" * 15, 15 * 65536),
        ("%65535d" * 100, MIB),
    ],
    ids=range(5),
)
def test_printf_is_cut_short(form, length):
    top = f""".extern .func (.param .u32 r) vprintf(.param .u64 form, .param .u64 values);
        .global .b8 form[] = {{{", ".join(map(str, form.encode()))}, 0}};
        .global .align 8 .b8 values[1024];"""
    result = start(*launch(module(top, "call (%y), vprintf, (form, values);")))
    assert result.returncode == 0, result.stderr
    assert result.stdout.index(b"arg0") == length


def test_endless_kernel_ends_at_the_timeout():
    assert "0.1" in refuses(*launch(module("", "L: bra L;"), "--timeout", "0.1"))
