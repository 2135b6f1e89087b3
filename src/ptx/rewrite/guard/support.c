/* The functions that guarded code calls, in PTX 3.1 for sm_30. Each takes a thread's frame. */
#include "ptx/rewrite/guard/writer.h"

#include <inttypes.h>

#define FRAME(member) offsetof(prt_guard_frame, member)
#define MAILBOX(member) offsetof(prt_guard_mailbox, member)

/* `#name` in the text below stands for one of these. */
static const struct {
    const char *name;
    int64_t value;
} constants[] = {
    {"state", FRAME(launch.state)},
    {"table", FRAME(launch.table)},
    {"epoch", FRAME(launch.epoch)},
    {"dynamic_shared", FRAME(launch.dynamic_shared)},
    {"shared_end", FRAME(launch.shared_end)},
    {"manner", FRAME(launch.manner)},
    {"address", FRAME(query.address)},
    {"low", FRAME(query.low)},
    {"high", FRAME(query.high)},
    {"key", FRAME(query.key)},
    {"span", FRAME(query.span)},
    {"site", FRAME(query.site)},
    {"fault", FRAME(query.fault)},
    {"alignment_mask", FRAME(query.alignment_mask)},
    {"skew", FRAME(query.skew)},
    {"passed", FRAME(passed)},
    {"mailbox", offsetof(prt_guard_state, mailbox)},
    {"looked_at", offsetof(prt_guard_state, looked_at)},
    {"stopped", offsetof(prt_guard_state, stopped)},
    {"hint", offsetof(prt_guard_state, hint)},
    {"cancelled", MAILBOX(cancelled)},
    {"faulted", MAILBOX(faulted)},
    {"recorded", MAILBOX(recorded)},
    {"depth", MAILBOX(depth)},
    {"block", MAILBOX(block)},
    {"thread", MAILBOX(thread)},
    {"frame", MAILBOX(frame)},
    {"texts", MAILBOX(texts)},
    {"ranges", offsetof(prt_guard_table, ranges)},
    {"start", offsetof(prt_guard_range, start)},
    {"end", offsetof(prt_guard_range, end)},
    {"limit", offsetof(prt_guard_range, limit)},
    {"RANGE_SIZE", sizeof(prt_guard_range)},
    {"NULL", PRT_KEY_NULL},
    {"UNKNOWN", PRT_KEY_UNKNOWN},
    {"BUFFER", PRT_KEY_BUFFER},
    {"SHARED", PRT_KEY_SHARED},
    {"LOOSE", PRT_KEY_LOOSE},
    {"GUESSED", PRT_KEY_GUESSED},
    {"INTERIOR", PRT_KEY_INTERIOR},
    {"KINDS", -PRT_KEY_STEP},
    {"NULL_PAGE", PRT_NULL_PAGE},
    {"NULL_REACH", INT64_C(1) << 36},
    {"ADDRESS_END", INT64_C(1) << 57},
    {"NO_END", PRT_NO_END},
    {"NEARBY", PRT_NEARBY},
    {"NOT_RANK", ~(int64_t)PRT_CLUSTER_RANK},
    {"ASSERT", PRT_FAULT_ASSERT},
    {"TEXT_BITS", PRT_ASSERT_TEXT_BITS},
    {"TEXT_SIZE", PRT_ASSERT_TEXT},
    {"SLOWLY", PRT_STOP_SLOWLY},
    {"BY_TRAP", PRT_STOP_BY_TRAP},
    {"LOOK_NS", 250000},
    {"LINGER_NS", 100000},
};

/* A kernel needs the registers of all that it calls, and more than 32 cost it occupancy. So these
 * functions keep little at hand, and read the frame `again` in a way that is not optimised out. */
#define FUNCTION(name, params)                                                                     \
    ".func __ptxrt_" name "(" params ".param .b64 given) {"                                        \
    ".reg .pred p, q; .reg .b64 passed, f, again, d<4>; .reg .b32 r<4>;"                           \
    "ld.param.b64 passed, [given]; and.b64 f, passed, 0xffffffff; cvta.local.u64 again, f;"

/* Both slow ways of stopping give the others time: to stop too, or to finish the record. */
static const char stop[] =
    ".func __ptxrt_stop(.param .b32 given) { .reg .pred p; .reg .b32 manner, r; .reg .b32 then;"
    "ld.param.b32 manner, [given]; and.b32 r, manner, #SLOWLY+#BY_TRAP; setp.eq.u32 p, r, 0; @p "
    "exit;"
    "mov.u32 then, %globaltimer_lo;"
    "linger: mov.u32 r, %globaltimer_lo; sub.u32 r, r, then;"
    "setp.lt.u32 p, r, #LINGER_NS; @p bra linger;"
    "and.b32 r, manner, #BY_TRAP; setp.ne.u32 p, r, 0; @p trap;"
    "exit; }";

/* The host hears of the fault before any other kernel can, since that one may end first. */
static const char report[] = FUNCTION("report", "") //
    "ld.local.u64 d0, [f+#state]; ld.local.u32 r1, [f+#epoch];"
    "ld.volatile.global.u32 r0, [d0+#stopped]; setp.ge.u32 p, r0, r1; @p bra done;"
    "ld.global.u64 d1, [d0+#mailbox]; st.volatile.global.u32 [d1+#faulted], r1; membar.sys;"
    "atom.global.max.u32 r0, [d0+#stopped], r1; setp.ge.u32 p, r0, r1; @p bra done;"

    "mov.b64 {r0, r1}, passed; st.volatile.global.u32 [d1+#depth], r1;"
    "mov.u32 r0, %ctaid.x; st.volatile.global.u32 [d1+#block], r0;"
    "mov.u32 r0, %ctaid.y; st.volatile.global.u32 [d1+#block+4], r0;"
    "mov.u32 r0, %ctaid.z; st.volatile.global.u32 [d1+#block+8], r0;"
    "mov.u32 r0, %tid.x; st.volatile.global.u32 [d1+#thread], r0;"
    "mov.u32 r0, %tid.y; st.volatile.global.u32 [d1+#thread+4], r0;"
    "mov.u32 r0, %tid.z; st.volatile.global.u32 [d1+#thread+8], r0;"
    "mov.u32 r1, 0;"
    "copy: .pragma \"nounroll\"; mad.wide.u32 d0, r1, 4, f; ld.local.u32 r0, [d0];"
    "mad.wide.u32 d0, r1, 4, d1; st.global.u32 [d0+#frame], r0;"
    "add.u32 r1, r1, 1; setp.lt.u32 p, r1, #passed/4; @p bra copy;"

    /* r1 counts the letters of all three texts. */
    "ld.local.u8 r0, [f+#fault]; setp.ne.u32 p, r0, #ASSERT; @p bra publish; mov.u32 r1, 0;"
    "letter: .pragma \"nounroll\"; shr.u32 r0, r1, #TEXT_BITS; mad.wide.u32 d0, r0, 8, f;"
    "ld.local.u64 d0, [d0+#address]; setp.ne.u64 p, d0, 0;"
    "and.b32 r0, r1, #TEXT_SIZE-1; mad.wide.u32 d0, r0, 1, d0; mov.u32 r0, 0; @p ld.u8 r0, [d0];"
    "mad.wide.u32 d0, r1, 1, d1; st.global.u8 [d0+#texts], r0;"
    "setp.eq.u32 p, r0, 0; @p or.b32 r1, r1, #TEXT_SIZE-1;"
    "add.u32 r1, r1, 1; setp.lt.u32 p, r1, 3*#TEXT_SIZE; @p bra letter;"

    "publish: membar.sys; ld.volatile.u32 r1, [again+#epoch]; ld.volatile.u64 d0, [again+#state];"
    "st.volatile.global.u32 [d1+#recorded], r1; membar.sys;"
    "done: st.global.u32 [d0+#hint], r1;"
    "ld.volatile.u16 r0, [again+#manner]; call __ptxrt_stop, (r0); }";

static const char assertion[] =
    FUNCTION("assert", ".param .b64 text, .param .b64 file, .param .b32 line,"
                       ".param .b64 function, .param .b64 size,") //
    "ld.param.b64 d0, [text]; st.local.b64 [f+#address], d0;"
    "ld.param.b64 d0, [file]; st.local.b64 [f+#low], d0;"
    "ld.param.b64 d0, [function]; st.local.b64 [f+#high], d0;"
    "ld.param.b32 r0, [line]; st.local.b32 [f+#span], r0;"
    "call __ptxrt_report, (passed); }";

/* It needs no frame, whose stores would cost more than most kernels' own. Reading the host's memory
 * is slow, so whichever thread finds that it is due does so for all. */
static const char poll[] =
    ".func __ptxrt_poll(.param .b64 its_state, .param .b32 its_epoch, .param .b32 its_manner) {"
    ".reg .pred p; .reg .b64 state, box; .reg .b32 epoch, manner, now, r<2>;"
    "ld.param.b64 state, [its_state]; ld.param.b32 epoch, [its_epoch];"
    "ld.param.b32 manner, [its_manner]; and.b32 r0, manner, #BY_TRAP; setp.ne.u32 p, r0, 0; @p ret;"
    "ld.global.u32 r0, [state+#hint]; setp.ge.u32 p, r0, epoch; @p bra done;"
    "ld.volatile.global.v2.u32 {r0, r1}, [state+#stopped]; setp.ge.u32 p, r0, epoch; @p bra tell;"
    "mov.u32 now, %globaltimer_lo; sub.s32 r1, now, r1; abs.s32 r1, r1;"
    "setp.lt.u32 p, r1, #LOOK_NS; @p ret;"
    "st.volatile.global.u32 [state+#looked_at], now; ld.global.u64 box, [state+#mailbox];"
    "ld.volatile.global.u32 r0, [box+#cancelled]; setp.lt.u32 p, r0, epoch; @p ret;"
    "red.global.max.u32 [state+#stopped], epoch;"
    "tell: st.global.u32 [state+#hint], epoch;"
    "done: call __ptxrt_stop, (manner); }";

#define LOAD_ACCESS                                                                                \
    "ld.volatile.u64 at, [again+#address]; ld.volatile.u32 r0, [again+#span];"                     \
    "mad.wide.u32 past, r0, 1, at; setp.eq.u32 finds, r0, 0;"

/* Judges an access that may have left its bounds, and leaves in the query those that it lies in.
 * The device's addresses are as wide as the state's own. */
static const char check[] = FUNCTION("check", "") //
    ".reg .pred finds, named, narrow; .reg .b32 found, below, above; .reg .b64 at, past, from, "
    "to;" LOAD_ACCESS
    "ld.volatile.u64 d0, [again+#low]; setp.ge.s64 p, at, d0; ld.volatile.u64 d0, [again+#high];"
    "setp.lt.and.s64 p, at, d0, p; setp.le.and.s64 p, past, d0, p; @p bra aligned;"
    "ld.volatile.u32 r0, [again+#key]; setp.ge.u32 named, r0, #BUFFER;"
    "and.b32 r0, r0, #LOOSE; setp.eq.and.u32 p, r0, 0, named; @p bra fail;"

    "isspacep.local p, at; @!p bra shared;"
    "sub.s64 from, at, #NULL_PAGE; add.s64 to, past, #NULL_PAGE; bra let_be;"
    "shared: isspacep.shared p, at; @!p bra search;"
    "cvta.to.shared.u64 d0, at; and.b64 d0, d0, #NOT_RANK; sub.s64 from, at, d0;"
    "ld.volatile.u32 r0, [again+#shared_end]; mad.wide.u32 to, r0, 1, from;"
    "setp.le.or.s64 p, past, to, finds; @p bra let_be; mov.u32 found, #SHARED; bra blame;"

    "search: ld.volatile.u64 d1, [again+#table]; mov.u32 below, 0; mov.u32 above, 0;"
    "setp.ne.u64 p, d1, 0; @p ld.global.u32 above, [d1];"
    "halve: .pragma \"nounroll\"; setp.ge.u32 p, below, above; @p bra last;"
    "add.u32 r0, below, above; shr.u32 r0, r0, 1; mad.wide.u32 d0, r0, #RANGE_SIZE, d1;"
    "ld.global.s64 d0, [d0+#ranges+#start]; setp.le.s64 p, d0, at;"
    "@p add.u32 below, r0, 1; @!p mov.u32 above, r0; bra halve;"
    "last: setp.eq.u32 p, below, 0; @p bra unknown; mad.wide.u32 d1, below, #RANGE_SIZE, "
    "d1;" LOAD_ACCESS "ld.global.s64 to, [d1+#ranges+#end-#RANGE_SIZE]; setp.le.s64 q, past, to;"
    "ld.global.s64 d0, [d1+#ranges+#limit-#RANGE_SIZE]; setp.lt.or.s64 p, at, d0, q; @!p bra "
    "unknown;"
    "setp.ne.and.s64 p, d0, 0, finds; ld.global.s64 from, [d1+#ranges+#start-#RANGE_SIZE];"
    "and.pred p, p, q; @p bra guess; or.pred p, q, finds; @p bra let_be; mov.u32 found, #BUFFER;"
    "blame: @named bra fail;"
    "st.local.u64 [f+#low], from; st.local.u64 [f+#high], to; st.local.u32 [f+#key], found; bra "
    "fail;"
    "guess: setp.eq.s64 p, at, from;"
    "selp.u32 found, #BUFFER+#LOOSE+#GUESSED, #BUFFER+#LOOSE+#GUESSED+#INTERIOR, p; bra pass;"

    "unknown: ld.volatile.u64 d0, [again+#state]; setp.lt.u64 narrow, d0, #ADDRESS_END;"
    "setp.ge.and.s64 q, at, #ADDRESS_END, narrow; setp.lt.or.s64 q, at, #NULL_PAGE, q;"
    "@!finds bra suspect; @!q bra gap;"
    "setp.eq.s64 p, at, 0; selp.u32 found, #NULL, 0, p; mov.s64 from, 0; mov.s64 to, 0; bra pass;"
    "suspect: ld.volatile.u32 r1, [again+#key]; and.b32 r0, r1, #KINDS; setp.eq.u32 p, r0, #NULL;"
    "setp.lt.and.s64 p, at, #NULL_REACH, p; or.pred p, p, q; @p bra fail; @!named bra gap;"
    "and.b32 r0, r1, #GUESSED; setp.eq.u32 p, r0, 0; and.b32 r0, r1, #INTERIOR; setp.eq.u32 q, r0, "
    "0;"
    "ld.volatile.u64 d0, [again+#low]; sub.s64 d0, d0, at; setp.le.and.s64 q, d0, 0, q;"
    "setp.gt.or.s64 p, d0, #NEARBY, p; or.pred p, p, q; @p bra fail;"
    "ld.volatile.u64 d0, [again+#high]; sub.s64 d0, at, d0; setp.gt.s64 p, d0, #NEARBY; @p bra "
    "fail;"

    /* Once a thread has stopped, an unknown address may be one that it never got to write. */
    "gap: ld.volatile.u64 d0, [again+#state]; ld.global.u32 r0, [d0+#hint];"
    "ld.volatile.u32 r1, [again+#epoch]; setp.ge.u32 p, r0, r1; ld.volatile.u16 r0, "
    "[again+#manner];"
    "and.b32 r0, r0, #BY_TRAP; setp.eq.and.u32 p, r0, 0, p; @p bra fail;"

    /* The bounds become the gap between two buffers. */
    "mov.s64 from, #NULL_PAGE; selp.s64 to, #ADDRESS_END, #NO_END, narrow;"
    "ld.volatile.u64 d1, [again+#table]; setp.eq.u64 p, d1, 0; @p bra let_be;"
    "ld.volatile.global.u32 above, [d1]; mad.wide.u32 d1, below, #RANGE_SIZE, d1;"
    "setp.lt.u32 p, below, above; @p ld.global.s64 to, [d1+#ranges+#start];"
    "setp.eq.u32 p, below, 0; @p bra let_be; ld.volatile.global.s64 from, "
    "[d1+#ranges+#end-#RANGE_SIZE];"
    "ld.volatile.global.s64 d0, [d1+#ranges+#limit-#RANGE_SIZE]; max.s64 from, from, d0;"

    "let_be: mov.u32 found, #UNKNOWN;"
    "pass: st.local.u64 [f+#low], from; st.local.u64 [f+#high], to; st.local.u32 [f+#key], found;"
    "aligned: ld.volatile.u8 r0, [again+#skew]; ld.volatile.u32 r1, [again+#address];"
    "add.u32 r0, r0, r1; ld.volatile.u8 r1, [again+#alignment_mask];"
    "and.b32 r0, r0, r1; setp.eq.u32 p, r0, 0; @p ret;"
    "fail: call __ptxrt_report, (passed); }";

/* The hardware would wait for ever for a warp that has stopped. The query has the barrier in
 * `site`, its threads in `span`, and in `key` whether to wait. A word holds the phase above the
 * count. */
static const char barrier[] = FUNCTION("barrier", "") //
    ".reg .pred leads; .reg .b32 warps, old, new; .reg .b64 word;"
    "ld.local.u32 r0, [f+#dynamic_shared]; add.u32 r0, r0, 3; shr.u32 r0, r0, 2;"
    "ld.local.u32 r1, [f+#site]; add.u32 r0, r0, r1;"
    "mov.u64 word, __ptxrt_barriers; mad.wide.u32 word, r0, 4, word;"
    "ld.local.u32 warps, [f+#span]; shr.u32 warps, warps, 5;"
    "membar.cta; setp.eq.u32 p, 0, 0; #BALLOT membar.cta;"
    "mov.u32 r1, %lanemask_lt; and.b32 r0, r0, r1; setp.eq.u32 leads, r0, 0;"
    "mov.u32 old, 0; @!leads bra arrived;"
    "arrive: ld.volatile.shared.u32 old, [word]; add.u32 new, old, 1; and.b32 r0, new, 0xff;"
    "setp.ge.u32 p, r0, warps; @p sub.u32 new, new, r0; @p add.u32 new, new, 0x100;"
    "atom.shared.cas.b32 r0, [word], old, new; setp.ne.u32 p, r0, old; @p bra arrive;"
    "arrived: ld.local.u32 r0, [f+#key]; setp.eq.u32 p, r0, 0; @p ret; mov.u32 r3, 0;"
    "wait: add.u32 r3, r3, 1; and.b32 r0, r3, 255; setp.eq.u32 p, r0, 0;"
    "@!p bra look; ld.local.u64 d0, [f+#state]; ld.local.u32 r0, [f+#epoch];"
    "ld.local.u16 r1, [f+#manner]; call __ptxrt_poll, (d0, r0, r1);"
    "look: ld.volatile.shared.u32 r0, [word]; xor.b32 r0, r0, old; setp.lt.and.u32 p, r0, 0x100, "
    "leads;"
    "#BALLOT setp.ne.u32 p, r0, 0; @p bra wait; membar.cta; }";

static bool skip_word(const char **at, const char *word) {
    size_t length = strlen(word);
    if (strncmp(*at, word, length) != 0 || prt_is_name_character((*at)[length]))
        return false;
    *at += length;
    return true;
}

static void expand(prt_text *out, const char *text, uint32_t version) {
    for (const char *mark; (mark = strchr(text, '#'));) {
        prt_text_append(out, text, (size_t)(mark - text));
        text = mark + 1;
        if (skip_word(&text, "BALLOT")) {
            prt_text_printf(out, version >= 6000 ? "vote.sync.ballot.b32 r0, p, -1;"
                                                 : "vote.ballot.b32 r0, p;");
            continue;
        }
        size_t i = 0;
        while (!skip_word(&text, constants[i].name))
            i++;
        prt_text_printf(out, "%" PRId64, constants[i].value);
    }
    prt_text_printf(out, "%s ", text);
}

void prt_guard_write_support(prt_text *out, uint32_t version, bool has_barriers) {
    const char *const always[] = {stop, report, assertion, poll, check};
    for (size_t i = 0; i < PRT_COUNT(always); i++)
        expand(out, always[i], version);
    if (has_barriers) {
        prt_text_printf(out, ".extern .shared .align 4 .b8 __ptxrt_barriers[]; ");
        expand(out, barrier, version);
    }
}
