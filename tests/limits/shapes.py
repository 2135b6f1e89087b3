"""Modules that grow along one axis each. In every one, the kernel k stores `n`."""

from inputs import HEADER, archive, entry, fatbin, lines, module

ADD = "add.u32 %x, %x, 1;"
STEP = ".func (.reg .b32 r) f@(.reg .b32 a)"
SHAPES = {}


def shape(n):
    """`n` is large enough that quadratic work would be far past the tests' caps."""

    def register(make):
        SHAPES[make.__name__] = (make, n)
        return make

    return register


def stores(n):
    return f"mov.u32 %x, {n};"


def call_chain_of(n, last=""):
    """f0 calls f1 and so on, and each adds one."""
    return (
        lines(n + 1, STEP + ";")
        + lines(n, STEP + " { call (r), f#, (a); add.u32 r, r, 1; ret; }")
        + STEP.replace("@", str(n))
        + f" {{ {last} mov.u32 r, a; ret; }}\n"
    )


@shape(100_000)
def kernels(n):
    return module(lines(n, ".visible .entry kernel@(.param .u64 p) { ret; }"), stores(n))


@shape(50_000)
def overloads(n):
    return module(lines(n, ".visible .entry _Z1fPA#_i(.param .u64 p) { ret; }"), stores(n))


@shape(50_000)
def names_that_differ_in_case_and_signs(n):
    spell = str.maketrans("01", "_$")
    names = (f"a{i:b}".translate(spell) + "aA"[i % 2] for i in range(n))
    return module("".join(f".visible .entry {name}() {{ ret; }}\n" for name in names), stores(n))


@shape(50_000)
def kernels_with_shared_variables(n):
    kernel = ".visible .entry kernel@() { .shared .u32 s; st.shared.u32 [s], 1; ret; }"
    return module(lines(n, kernel), stores(n))


@shape(50_000)
def kernels_with_one_variable_in_common(n):
    kernel = ".visible .entry kernel@() { st.global.u32 [v], 1; ret; }"
    top = f".global .u32 v = {n};\n" + lines(n, kernel)
    return module(top, "ld.global.u32 %x, [v];")


@shape(50_000)
def kernels_chained_by_variables(n):
    kernel = ".visible .entry kernel@() { st.global.u32 [v@], 1; st.global.u32 [v#], 1; ret; }"
    top = lines(n + 1, f".global .u32 v@ = {n};") + lines(n, kernel)
    return module(top, "ld.global.u32 %x, [v0];")


@shape(30_000)
def call_chain(n):
    return module(call_chain_of(n), "call (%x), f0, (%x);")


@shape(30_000)
def kernels_that_share_a_call_chain(n):
    kernel = ".visible .entry kernel@() { .reg .b32 x; call (x), f0, (0); ret; }"
    top = ".shared .u32 s;\n" + call_chain_of(n, "st.shared.u32 [s], 1;") + lines(n, kernel)
    return module(top, "call (%x), f0, (%x);")


@shape(50_000)
def function_pointers(n):
    top = lines(n, STEP + " { add.u32 r, a, 1; ret; }")
    call = "mov.u64 %a, f@; call (%x), %a, (%x), type;"
    return module(top, "type: .callprototype (.reg .b32 _) _ (.reg .b32 _);\n" + lines(n, call))


@shape(100_000)
def variables(n):
    use = "ld.global.u32 %y, [v@]; add.u32 %x, %x, %y;"
    return module(lines(n, ".visible .global .u32 v@ = 1;"), lines(n, use))


@shape(100_000)
def variables_in_one_statement(n):
    use = "ld.global.u32 %y, [v@]; add.u32 %x, %x, %y;"
    return module(".global .u32 " + lines(n, "v@ = 1,") + "last;", lines(n, use))


@shape(100_000)
def variables_that_point_to_each_other(n):
    top = ".global .u64 v0;\n" + lines(n, ".global .u64 v# = generic(v@);")
    walk = f"mov.u64 %a, v{n}; L: ld.u64 %a, [%a]; setp.ne.u64 %p, %a, 0; @%p {ADD} @%p bra L;"
    return module(top, walk)


@shape(200_000)
def unused_declarations(n):
    return module(lines(n, ".extern .func f@();"), stores(n))


@shape(2_000_000)
def initialiser(n):
    top = ".global .u32 v[] = {" + "0, " * n + f"{n}}};"
    return module(top, f"ld.global.u32 %x, v[{n}];")


@shape(200_000)
def one_long_line(n):
    return module("", f"{ADD} /* comment */ " * n).replace("\n", " ")


@shape(200_000)
def comments_and_names(n):
    top = ".shared .u32 s;\n" + lines(1, STEP + " { mov.u32 r, s; ret; }")
    return module(top, f"{ADD} // f0 s / \n" * n)


@shape(100_000)
def source_files(n):
    return module("", lines(n, ".loc 1 # 1\n" + ADD)) + lines(n, '.file # "file@.cu"')


@shape(200_000)
def registers(n):
    body = lines(n, "add.u32 %r#, %r@, 1;")
    return module("", f".reg .b32 %r<{n + 1}>; mov.u32 %r0, 0;\n{body}mov.u32 %x, %r{n};")


@shape(100_000)
def registers_declared_singly(n):
    return module("", lines(n, ".reg .b32 r@; add.u32 r@, %x, 1; mov.u32 %x, r@;"))


@shape(20_000)
def functions_with_large_ranges(n):
    top = lines(n, STEP + " { .reg .b32 %r<4000000>; add.u32 r, a, 1; ret; }")
    return module(top, lines(n, "call (%x), f@, (%x);"))


@shape(100_000)
def blocks(n):
    return module("", "{ .reg .b32 %r<2>; bra L; L: add.u32 %r1, %x, 1; mov.u32 %x, %r1; }\n" * n)


@shape(200_000)
def constants(n):
    return module("", lines(n, "mov.u32 %x, #;"))


@shape(100_000)
def branches(n):
    return module("", lines(n, f"L@: {ADD} bra L#;") + f"L{n}:")


@shape(100_000)
def branches_to_one_label(n):
    return module("", "setp.eq.u32 %p, 0, 1;\n" + f"{ADD} @%p bra L;\n" * n + "L:")


@shape(100_000)
def nested_loops(n):
    ends = "".join(f"@%p bra L{i};\n" for i in reversed(range(n)))
    return module("", "setp.eq.u32 %p, 0, 1;\n" + lines(n, f"L@: {ADD}") + ends)


@shape(100_000)
def jump_table(n):
    table = "T: .branchtargets " + lines(n, "L@,") + "L0; brx.idx %x, T;\n"
    return module("", table + lines(n, f"L@: {ADD}"))


@shape(30_000)
def parameters(n):
    params = lines(n, ".param .u32 p@,")
    return module(f".visible .entry wide({params} .param .u32 last) {{ ret; }}", stores(n))


def unit(i):
    return fatbin(entry(f"{HEADER}.visible .entry kernel{i}() {{ ret; }}\n\0".encode()))


def main_unit(n):
    return fatbin(entry(module("", stores(n)).encode() + b"\0"))


@shape(50_000)
def fatbins(n):
    return b"".join(map(unit, range(n))) + main_unit(n)


@shape(50_000)
def archive_members(n):
    return archive([*((b"%d.o" % i, unit(i)) for i in range(n)), (b"k.o", main_unit(n))])


@shape(50_000)
def images_of_one_kernel(n):
    return fatbin(*[entry(module("", stores(n)).encode() + b"\0")] * n)


@shape(20_000)
def linked_units(n):
    def link(i):
        body = f"{{ call (r), f{i + 1}, (a); add.u32 r, r, 1; ret; }}"
        text = f".extern {STEP.replace('@', str(i + 1))};\n" if i < n else ""
        text += f".visible {STEP.replace('@', str(i))}"
        text += body if i < n else "{ mov.u32 r, a; ret; }"
        return fatbin(entry(f"{HEADER}{text}\n\0".encode()))

    main = module(f".extern {STEP.replace('@', '0')};", "call (%x), f0, (%x);")
    return fatbin(entry(main.encode() + b"\0")) + b"".join(map(link, range(n + 1)))
