#include "module_maker.h"

#include "subjects.h"

/* Only the first functions, the leaves, are aliased or called by address, so nothing recurses. */
enum { FUNCTIONS = 8, LEAVES = 4, POINTERS = 4, SPARES = 2 };

static prt_text *text;
static unsigned labels;
static uint32_t wanted; /* a bit for each kind of statement that this module has */

#define emit(...) prt_text_printf(text, __VA_ARGS__)

static unsigned any(unsigned count) { return (unsigned)below(count); }
static unsigned any_word(void) { return 4 * any(4); }
static const char *any_linkage(void) { return one_in(2) ? ".visible " : ""; }

static const char *pointer_space(unsigned number) { return number ? "global" : "const"; }

static void emit_words(const char *prefix, unsigned number) {
    emit("%s%u[4] = {", prefix, number);
    for (int i = 0; i < 4; i++)
        emit("%u%s", any(1000), i < 3 ? ", " : "}");
}

static void emit_variables(void) {
    for (unsigned i = 0; i < GLOBAL_COUNT; i++) {
        if (i && one_in(6))
            emit(", ");
        else
            emit("%s%s.global .align 4 .u32 ", i ? ";\n" : "", any_linkage());
        emit_words("g", i);
    }
    for (unsigned i = 0; i < CONSTANT_COUNT; i++) {
        emit(";\n%s.const .align 4 .u32 ", any_linkage());
        emit_words("c", i);
    }
    emit(";\n");
    for (unsigned i = 0; i < POINTERS; i++) {
        emit(".%s .align 8 .u64 p%u = generic(g%u)", pointer_space(i), i, any(GLOBAL_COUNT));
        emit("+%u;\n", any_word());
    }
}

static void emit_spares(unsigned i) {
    emit(".shared .align 4 .u32 s%u;\n", i);
    emit(".extern .shared .align %u .b8 dynamic%u[];\n", 4U << any(3), i);
    emit(".global .align 1 .b8 $str$%u[6] = {%u, 32, 37, 117, 10, 0};\n", i, 'a' + i);
    emit(".global .align 4 .u32 ");
    emit_words("__cudart_table", i);
    emit(";\n.global .align 8 .u64 table%u[2] = {f%u", i, any(LEAVES));
    emit(", f%u};\n", any(LEAVES));
}

/* ---- Statements. Each may change `v`, and clobber `t`, `a` and `q`. -------------------------- */

static void emit_call(const char *callee, unsigned number) {
    emit("{ .param .b32 in; .param .b32 out; st.param.b32 [in], v;\n");
    if (callee) {
        emit("call.uni (out), %s%u, (in);\n", callee, number);
    } else {
        emit("type%u: .callprototype (.param .b32 _) _ (.param .b32 _);\n", labels);
        emit("call (out), a, (in), type%u;\n", labels++);
    }
    emit("ld.param.b32 v, [out]; }\n");
}

static void update_through_pointer(void) {
    emit("ld.volatile.u32 t, [a]; add.u32 v, v, t; st.volatile.u32 [a], v;\n");
}

static void use_global(void) {
    emit("atom.global.add.u32 v, [g%u", any(GLOBAL_COUNT));
    emit("+%u], v;\n", any_word());
}

static void use_constant(void) {
    emit("ld.const.u32 t, [c%u", any(CONSTANT_COUNT));
    emit("+%u]; xor.b32 v, v, t;\n", any_word());
}

static void use_initialised_pointer(void) {
    unsigned which = any(POINTERS);
    emit("ld.%s.u64 a, [p%u];\n", pointer_space(which), which);
    update_through_pointer();
}

static void use_compiler_table(void) {
    emit("ld.global.u32 t, [__cudart_table%u+4]; add.u32 v, v, t;\n", any(SPARES));
}

static void use_dynamic_shared(void) {
    emit("st.volatile.shared.u32 [dynamic%u+8], v;\n", any(SPARES));
    emit("ld.volatile.shared.u32 t, [dynamic%u+8]; add.u32 v, v, t;\n", any(SPARES));
}

static void overwrite_shared(void) { emit("st.volatile.shared.u32 [s%u], v;\n", any(SPARES)); }

static void print(void) {
    emit("{ .local .align 8 .b8 values[8]; .param .b64 format; .param .b64 list;\n"
         ".param .b32 count; st.local.u32 [values], v; cvta.local.u64 a, values;\n"
         "st.param.b64 [list], a; cvta.global.u64 a, $str$%u; st.param.b64 [format], a;\n"
         "call.uni (count), vprintf, (format, list); }\n",
         any(SPARES));
}

static void hide_a_name(void) {
    unsigned hidden = any(GLOBAL_COUNT);
    emit("{ .reg .u32 g%u; not.b32 g%u, v; mov.u32 v, g%u; } // c0 f0\n", hidden, hidden, hidden);
}

static void call_alias(void) { emit_call("alias", any(SPARES)); }

static void call_through_table(void) {
    emit("and.b32 t, v, 8; cvt.u64.u32 q, t; mov.u64 a, table%u;\n", any(SPARES));
    emit("add.u64 a, a, q; ld.global.u64 a, [a];\n");
    emit_call(NULL, 0);
}

static void call_around_shared(void) {
    unsigned which = any(SPARES);
    emit("st.volatile.shared.u32 [s%u], v;\n", which);
    emit_call("f", any(LEAVES));
    emit("ld.volatile.shared.u32 t, [s%u]; sub.u32 v, v, t;\n", which);
}

static void send_function(void) { emit("mov.u64 a, f%u; st.u64 [box+8], a;\n", any(LEAVES)); }
static void send_global(void) {
    emit("cvta.global.u64 a, g%u; st.u64 [box+16], a;\n", any(GLOBAL_COUNT));
}
static void send_constant(void) {
    emit("cvta.const.u64 a, c%u; st.u64 [box+24], a;\n", any(CONSTANT_COUNT));
}

static void receive(unsigned offset) {
    unsigned label = labels++;
    emit("ld.u64 a, [box+%u]; setp.eq.u64 none, a, 0; @none bra skip%u;\n", offset, label);
    if (offset == offsetof(mailbox, function))
        emit_call(NULL, 0);
    else if (offset == offsetof(mailbox, global))
        update_through_pointer();
    else
        emit("cvta.to.const.u64 a, a; ld.const.u32 t, [a+4]; add.u32 v, v, t;\n");
    emit("skip%u:\n", label);
}
static void receive_function(void) { receive(offsetof(mailbox, function)); }
static void receive_global(void) { receive(offsetof(mailbox, global)); }
static void receive_constant(void) { receive(offsetof(mailbox, constant)); }

/* Leaves may use the first kinds, other functions more, and kernels all. */
enum { FOR_LEAVES = 8, FOR_FUNCTIONS = 11 };
static void (*const statements[])(void) = {
    use_global,
    use_constant,
    use_initialised_pointer,
    use_compiler_table,
    use_dynamic_shared,
    overwrite_shared,
    print,
    hide_a_name,
    call_alias,
    call_through_table,
    call_around_shared,
    send_function,
    send_global,
    send_constant,
    receive_function,
    receive_global,
    receive_constant,
};

/* ---- Functions and kernels ------------------------------------------------------------------- */

static void emit_statements(unsigned count, unsigned kinds, unsigned callees) {
    while (count--) {
        unsigned kind = any(kinds), factor = 2 * any(1000) + 1;
        if (callees && one_in(4))
            emit_call("f", any(callees));
        else if (wanted >> kind & 1)
            statements[kind]();
        emit("mad.lo.u32 v, v, %u, %u;\n", factor, any(1000));
    }
}

static const char registers[] = "{\n.reg .u32 v, t; .reg .u64 a, q, box; .reg .pred none;\n";

static void emit_heading(const char *name, unsigned number) {
    emit(".func (.param .b32 result) %s%u(.param .b32 given)", name, number);
}

static void emit_function(unsigned number) {
    emit_heading("f", number);
    emit("\n%sld.param.u32 v, [given];\n", registers);
    emit_statements(1 + any(2), number < LEAVES ? FOR_LEAVES : FOR_FUNCTIONS, number);
    emit("st.param.b32 [result], v; ret;\n}\n");
}

/* Eager loading deals kernels into batches by their length. */
static void emit_kernel(unsigned number, bool is_long) {
    emit(".visible .entry k%u(.param .u64 p)\n%s", number, registers);
    emit("ld.param.u64 box, [p]; ld.u32 v, [box];%*s\n", is_long ? (int)any(30000) : 0, "");
    emit_statements(1 + any(5), COUNT(statements), FUNCTIONS);
    emit("st.u32 [box], v; ret;\n}\n");
}

void make_module(prt_text *out) {
    text = out;
    /* With every kind at once, all kernels would be tied into one slice. */
    wanted = (uint32_t)random_bits();
    emit(".version 7.0\n.target sm_75\n.address_size 64\n"
         ".extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 list);\n");
    for (unsigned i = 0; i < FUNCTIONS + SPARES; i++) {
        emit_heading(i < FUNCTIONS ? "f" : "alias", i % FUNCTIONS);
        emit(";\n");
    }
    emit_variables();
    for (unsigned i = 0; i < SPARES; i++)
        emit_spares(i);
    bool is_long = one_in(2);
    unsigned count = FUNCTIONS + KERNEL_COUNT, at = any(count), stride = 2 * any(count / 2) + 1;
    for (unsigned i = 0; i < count; i++, at = (at + stride) % count) {
        if (at < FUNCTIONS)
            emit_function(at);
        else
            emit_kernel(at - FUNCTIONS, is_long);
    }
    for (unsigned i = 0; i < SPARES; i++)
        emit(".alias alias%u, f%u;\n", i, any(LEAVES));
}
