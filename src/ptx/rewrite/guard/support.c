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
    {"TEXT_SIZE", PRT_ASSERT_TEXT},
    {"SLOWLY", PRT_STOP_SLOWLY},
    {"BY_TRAP", PRT_STOP_BY_TRAP},
    {"LOOK_NS", 250000},
    {"LINGER_NS", 100000},
};

#define FUNCTION(name, params)                                                                     \
    ".func __ptxrt_" name "(" params ".param .b64 given) {"                                        \
    ".reg .pred p, q; .reg .b64 passed, f, d<4>; .reg .b32 r<4>;"                                  \
    "ld.param.b64 passed, [given]; and.b64 f, passed, 0xffffffff;"

/* Both ways of stopping give the others time: to stop too, or to finish the record. */
static const char stop[] = FUNCTION("stop", "") //
    "ld.local.u16 r0, [f+#manner]; and.b32 r1, r0, #SLOWLY+#BY_TRAP; setp.eq.u32 p, r1, 0; @p exit;"
    "mov.u64 d0, %globaltimer;"
    "linger: mov.u64 d1, %globaltimer; sub.u64 d1, d1, d0;"
    "setp.lt.u64 p, d1, #LINGER_NS; @p bra linger;"
    "and.b32 r0, r0, #BY_TRAP; setp.ne.u32 p, r0, 0; @p trap;"
    "exit; }";

/* The host hears of the fault before any other kernel can, since that one may end first. */
static const char report[] = FUNCTION("report", "") //
    ".reg .b64 state, box, from, to, last; .reg .b32 epoch;"
    "ld.local.u64 state, [f+#state]; ld.local.u32 epoch, [f+#epoch];"
    "ld.volatile.global.u32 r0, [state+#stopped]; setp.ge.u32 p, r0, epoch; @p bra done;"
    "ld.global.u64 box, [state+#mailbox];"
    "st.volatile.global.u32 [box+#faulted], epoch; membar.sys;"
    "atom.global.max.u32 r0, [state+#stopped], epoch; setp.ge.u32 p, r0, epoch; @p bra done;"

    "mov.u64 d0, 0;"
    "copy: .pragma \"nounroll\"; add.u64 from, f, d0; add.u64 to, box, d0;"
    "ld.local.u64 d1, [from]; st.global.u64 [to+#frame], d1;"
    "add.u64 d0, d0, 8; setp.lt.u64 p, d0, #passed; @p bra copy;"
    "mov.b64 {r0, r1}, passed; st.global.u32 [box+#depth], r1;"
    "mov.u32 r0, %ctaid.x; st.global.u32 [box+#block], r0;"
    "mov.u32 r0, %ctaid.y; st.global.u32 [box+#block+4], r0;"
    "mov.u32 r0, %ctaid.z; st.global.u32 [box+#block+8], r0;"
    "mov.u32 r0, %tid.x; st.global.u32 [box+#thread], r0;"
    "mov.u32 r0, %tid.y; st.global.u32 [box+#thread+4], r0;"
    "mov.u32 r0, %tid.z; st.global.u32 [box+#thread+8], r0;"

    "ld.local.u8 r0, [f+#fault]; setp.ne.u32 p, r0, #ASSERT; @p bra publish; mov.u64 d0, 0;"
    "text: .pragma \"nounroll\"; mad.lo.u64 d1, d0, 8, f; ld.local.u64 from, [d1+#address];"
    "mad.lo.u64 to, d0, #TEXT_SIZE, box; add.u64 last, to, #TEXT_SIZE-1;"
    "letter: .pragma \"nounroll\"; setp.ne.u64 p, from, 0; setp.lt.and.u64 p, to, last, p;"
    "mov.u32 r0, 0; @p ld.u8 r0, [from]; st.global.u8 [to+#texts], r0;"
    "add.u64 from, from, 1; add.u64 to, to, 1; setp.ne.u32 p, r0, 0; @p bra letter;"
    "add.u64 d0, d0, 1; setp.lt.u64 p, d0, 3; @p bra text;"

    "publish: membar.sys; st.volatile.global.u32 [box+#recorded], epoch; membar.sys;"
    "done: st.global.u32 [state+#hint], epoch; call __ptxrt_stop, (passed); }";

static const char assertion[] =
    FUNCTION("assert", ".param .b64 text, .param .b64 file, .param .b32 line,"
                       ".param .b64 function, .param .b64 size,") //
    "ld.param.b64 d0, [text]; st.local.b64 [f+#address], d0;"
    "ld.param.b64 d0, [file]; st.local.b64 [f+#low], d0;"
    "ld.param.b64 d0, [function]; st.local.b64 [f+#high], d0;"
    "ld.param.b32 r0, [line]; st.local.b32 [f+#span], r0;"
    "call __ptxrt_report, (passed); }";

/* Reading the host's memory is slow, so whichever thread finds that it is due does so for all. */
static const char poll[] = FUNCTION("poll", "") //
    ".reg .b64 state; .reg .b32 epoch;"
    "ld.local.u16 r0, [f+#manner]; and.b32 r0, r0, #BY_TRAP; setp.ne.u32 p, r0, 0; @p ret;"
    "ld.local.u64 state, [f+#state]; ld.local.u32 epoch, [f+#epoch];"
    "ld.volatile.global.u32 r0, [state+#stopped]; ld.volatile.global.u64 d0, [state+#looked_at];"
    "setp.ge.u32 p, r0, epoch; @p bra done;"
    "mov.u64 d1, %globaltimer; sub.s64 d0, d1, d0; abs.s64 d0, d0;"
    "setp.lt.s64 p, d0, #LOOK_NS; @p ret;"
    "st.volatile.global.u64 [state+#looked_at], d1; ld.global.u64 d0, [state+#mailbox];"
    "ld.volatile.global.u32 r0, [d0+#cancelled]; setp.lt.u32 p, r0, epoch; @p ret;"
    "red.global.max.u32 [state+#stopped], epoch;"
    "done: st.global.u32 [state+#hint], epoch; call __ptxrt_stop, (passed); }";

/* Judges an access that may have left its bounds, and leaves in the query those that it lies in. */
static const char check[] = FUNCTION("check", "") //
    ".reg .pred finds, named; .reg .b32 key, found, below, above;"
    ".reg .b64 at, past, low, high, from, to, table, top;"
    "ld.local.u64 at, [f+#address]; ld.local.u32 r0, [f+#span];"
    "cvt.u64.u32 past, r0; add.s64 past, past, at; setp.eq.u32 finds, r0, 0;"
    "ld.local.u32 key, [f+#key]; setp.ge.u32 named, key, #BUFFER;"
    "ld.local.u64 low, [f+#low]; ld.local.u64 high, [f+#high];"
    "setp.ge.s64 p, at, low; setp.lt.and.s64 p, at, high, p; setp.le.and.s64 p, past, high, p;"
    "@p bra aligned;"
    "and.b32 r0, key, #LOOSE; setp.eq.and.u32 p, r0, 0, named; @p bra fail;"

    "mov.u32 found, #UNKNOWN;"
    "sub.s64 from, at, #NULL_PAGE; add.s64 to, past, #NULL_PAGE; isspacep.local p, at; @p bra pass;"
    "isspacep.shared p, at; @!p bra search;"
    "cvta.to.shared.u64 d0, at; and.b64 d0, d0, #NOT_RANK; sub.s64 from, at, d0;"
    "ld.local.u32 r0, [f+#shared_end]; cvt.u64.u32 to, r0; add.s64 to, to, from;"
    "setp.le.or.s64 p, past, to, finds; @p bra pass; mov.u32 found, #SHARED; bra blame;"

    /* `from` and `to` become the gap around the address. The device's addresses are as wide as the
     * state's own. */
    "search: ld.local.u64 top, [f+#state]; setp.lt.u64 p, top, #ADDRESS_END;"
    "selp.s64 top, #ADDRESS_END, #NO_END, p; mov.s64 from, #NULL_PAGE; mov.s64 to, top;"
    "ld.local.u64 table, [f+#table]; setp.eq.u64 p, table, 0; @p bra unknown;"
    "ld.global.u32 above, [table]; mov.u32 below, 0;"
    "halve: setp.ge.u32 p, below, above; @p bra last;"
    "add.u32 r0, below, above; shr.u32 r0, r0, 1; mad.wide.u32 d0, r0, #RANGE_SIZE, table;"
    "ld.global.s64 d1, [d0+#ranges+#start]; setp.le.s64 p, d1, at;"
    "@p add.u32 below, r0, 1; @!p mov.u32 above, r0; @!p mov.s64 to, d1; bra halve;"
    "last: setp.eq.u32 p, below, 0; @p bra unknown;"
    "sub.u32 below, below, 1; mad.wide.u32 d0, below, #RANGE_SIZE, table;"
    "ld.global.s64 d1, [d0+#ranges+#end]; ld.global.s64 d2, [d0+#ranges+#limit];"
    "max.s64 from, d1, d2; setp.le.s64 q, past, d1; setp.lt.or.s64 p, at, d2, q; @!p bra unknown;"
    "ld.global.s64 from, [d0+#ranges+#start]; mov.s64 to, d1;"
    "setp.ne.and.s64 p, d2, 0, q; and.pred p, p, finds; @!p bra judge;"
    "setp.eq.s64 p, at, from;"
    "selp.u32 found, #BUFFER+#LOOSE+#GUESSED, #BUFFER+#LOOSE+#GUESSED+#INTERIOR, p;"
    "judge: or.pred p, q, finds; @p bra pass; mov.u32 found, #BUFFER;"
    "blame: @named bra fail;"
    "st.local.u64 [f+#low], from; st.local.u64 [f+#high], to; st.local.u32 [f+#key], found;"
    "bra fail;"

    "unknown: setp.lt.s64 q, at, #NULL_PAGE; setp.ge.or.s64 q, at, top, q; @!finds bra suspect;"
    "@!q bra pass; setp.eq.s64 p, at, 0; selp.u32 found, #NULL, 0, p; mov.s64 to, from; bra pass;"
    "suspect: and.b32 r0, key, #KINDS; setp.eq.u32 p, r0, #NULL;"
    "setp.lt.and.s64 p, at, #NULL_REACH, p; or.pred p, p, q; @p bra fail; @!named bra pass;"
    "and.b32 r0, key, #GUESSED; setp.eq.u32 p, r0, 0;"
    "and.b32 r0, key, #INTERIOR; setp.eq.u32 q, r0, 0; setp.ge.and.s64 q, at, low, q;"
    "sub.s64 d0, low, at; sub.s64 d1, at, high; max.s64 d0, d0, d1;"
    "setp.gt.or.s64 p, d0, #NEARBY, p; or.pred p, p, q; @p bra fail;"

    "pass: st.local.u64 [f+#low], from; st.local.u64 [f+#high], to; st.local.u32 [f+#key], found;"
    "aligned: ld.local.u8 r0, [f+#skew]; ld.local.u8 r1, [f+#alignment_mask];"
    "cvt.u32.u64 r2, at; add.u32 r0, r0, r2; and.b32 r0, r0, r1; setp.eq.u32 p, r0, 0; @p ret;"
    "fail: call __ptxrt_report, (passed); }";

/* The hardware would wait for ever for a warp that has stopped. The query has the barrier in `site`,
 * its threads in `span`, and in `key` whether to wait. A word holds the phase above the count. */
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
    "@p call __ptxrt_poll, (passed);"
    "ld.volatile.shared.u32 r0, [word]; xor.b32 r0, r0, old; setp.lt.and.u32 p, r0, 0x100, leads;"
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
