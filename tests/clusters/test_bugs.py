"""What the CPU device reports of wrong uses of clusters and bulk copies."""

import re

import pytest
from case import CLUSTER_SYNC, DATA, TILE, Case, expect, run, wait
from forms import BYTES, DRAIN, NEXT, PAIR, build_map, load_tile, store_tile

import ptxrt

LOAD = f"@%first cp.async.bulk.shared::cluster.global.{BYTES}"
STORE = """mov.u32 %r0, %ctaid.x; mad.wide.u32 %d0, %r0, 64, %data;
    @%first cp.async.bulk.global.shared::cta.bulk_group [%d0], [%tile], 64;"""
COMMIT = "cp.async.bulk.commit_group;"
READ, WRITE = "ld.shared.u32 %o1, [%tile];", "st.shared.u32 [%tile], 7;"
ONLY_IN = "setp.eq.u32 %p2, %rank, {}; @%p2 "
SECOND = "setp.eq.u32 %p2, %t, 1; @%p2 "


FAULTS = {
    "past the end of dynamic shared": f"{NEXT} ld.shared::cluster.u32 %o0, [%r8 + {TILE}];",
    "the shared variable barriers": f"{NEXT} red.shared::cluster.add.u32 [%r7 + 16], 1;",
    "a block that the cluster does not have": "mapa.shared::cluster.u32 %r0, %tile, 99;"
    "ld.shared::cluster.u32 %o0, [%r0];",
    "reaches only its own": f"{NEXT} ld.shared.u32 %o0, [%r8];",
    "a block that has exited": f"{NEXT} {ONLY_IN.format(1)} exit; {CLUSTER_SYNC}"
    "ld.shared::cluster.u32 %o0, [%r8];",
    "the cluster's barrier can never complete": f"{ONLY_IN.format(1)} barrier.cluster.wait;",
    "a barrier can never complete": f"{ONLY_IN.format(1)} bar.sync 1, 64;",
    "a second arrival": "barrier.cluster.arrive; barrier.cluster.arrive;",
    "can count up to": expect(1 << 20),
    "multiple of 16 bytes, not 24": f"{LOAD} [%tile], [%data], 24, [%bar];",
    "misaligned read of 32": f"{LOAD} [%tile], [%data + 8], 32, [%bar];",
    "out-of-bounds read of 32": f"{LOAD} [%tile], [%data + {DATA - 16}], 32, [%bar];",
    "out-of-bounds write of 32": f"{LOAD} [%tile + {TILE - 16}], [%data], 32, [%bar];",
    "that the cluster does not": f"{LOAD}.multicast::cluster [%tile], [%data], 16, [%bar], 4;",
    "misaligned atomic update of 16": "red.global.add.v4.f32 [%data + 8], {%r0, %r0, %r0, %r0};",
    "is not a tensor map": "mov.u64 %map, %scratch;" + load_tile((0,), 16),
    "it is 1D, but the instruction is 2D": load_tile((0, 0), 16),
    "must be in global or constant": "mov.u64 %map, draft; cvta.shared.u64 %map, %map;"
    + load_tile((0,), 16),
    "out-of-bounds write of 16": build_map("u8", [16, 9], [DATA], [16, 2]) + store_tile((0, 0)),
    "larger than shared memory": build_map("u8", [16] * 3, [16, 16], [256] * 3)
    + load_tile((0, 0, 0), 16),
    "no interleaved layouts": build_map("u8", [16], [], [16], interleave_layout=1)
    + load_tile((0,), 16),
}


@pytest.mark.parametrize("words", FAULTS)
def test_a_fault_is_explained(cpu, words):
    with pytest.raises(ptxrt.FaultError, match=re.escape(words)):
        run(cpu, Case("", FAULTS[words], PAIR))


def test_a_launch_without_clusters_has_no_other_block(cpu):
    body = "mapa.shared::cluster.u32 %r0, %tile, 1; ld.shared::cluster.u32 %o0, [%r0];"
    with pytest.raises(ptxrt.FaultError, match="a launch with no clusters"):
        run(cpu, Case("", body, {"grid": 2}))


def test_im2col_is_refused_by_name(cpu):
    body = f"""cp.async.bulk.tensor.3d.shared::cluster.global.im2col.{BYTES}
        [%tile], [%map, {{%t, %t, %t}}], [%bar], {{%h0}};"""
    with pytest.raises(ptxrt.UnsupportedError, match="no im2col"):
        run(cpu, Case("", body))


# Each has a place for what orders the two accesses, something too weak, and what is enough.
RACES = {
    "of block (": (
        f"{NEXT} @%first {WRITE} ? ld.shared::cluster.u32 %o0, [%r8];",
        "bar.sync 0;",
        CLUSTER_SYNC,
    ),
    "no barrier between it and a write": (
        f"{NEXT} barrier.cluster.arrive; @%first {WRITE} barrier.cluster.wait; ?"
        "ld.shared::cluster.u32 %o0, [%r8];",
        "",
        CLUSTER_SYNC,
    ),
    "between it and a write by thread (1,0,0)": (
        f"""{NEXT} {SECOND} {WRITE} ?
        @%first mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%r7];
        {wait()} ld.shared::cluster.u32 %o1, [%r8];""",
        "",
        "bar.sync 0;",
    ),
    "before any wait on the mbarrier": (
        f"{expect(64)} {LOAD} [%tile], [%data], 64, [%bar]; ? {READ}",
        "bar.sync 0;",
        wait(),
    ),
    "no barrier between it and a read": (
        f"{READ} ? {expect(64)} {LOAD} [%tile], [%data], 64, [%bar]; {wait()}",
        "",
        "bar.sync 0;",
    ),
    "before the wait for the group": (
        f"{STORE} {COMMIT} {COMMIT} cp.async.bulk.wait_group.read ?; @%first {WRITE}",
        "2",
        "1",
    ),
    "between it and a read by thread (0,0,0)": (
        f"{STORE} bar.sync 0; {DRAIN} ? {SECOND} {WRITE}",
        "",
        "bar.sync 0;",
    ),
    "between it and a write by": (f"{SECOND} {WRITE} ? {STORE} {DRAIN}", "", "bar.sync 0;"),
}


@pytest.mark.parametrize("words", RACES)
def test_a_race_is_found_until_it_is_mended(cpu, words):
    body, weak, enough = RACES[words]
    with pytest.raises(ptxrt.FaultError, match=f"race on shared memory.*{re.escape(words)}"):
        run(cpu, Case("", body.replace("?", weak), PAIR), check=True)
    run(cpu, Case("", body.replace("?", enough), PAIR), check=True)


def test_a_bulk_store_writes_until_the_whole_wait(cpu):
    body = f"{STORE} {COMMIT} cp.async.bulk.wait_group? 0; @%first ld.u32 %o0, [%d0];"
    with pytest.raises(ptxrt.FaultError, match="before the wait for a bulk copy"):
        run(cpu, Case("", body.replace("?", ".read"), PAIR), check=True)
    run(cpu, Case("", body.replace("?", ""), PAIR), check=True)


@pytest.mark.parametrize("use", [WRITE, "ld.u32 %o0, [%data];"])
def test_a_tile_store_lasts_until_its_wait(cpu, use):
    store = build_map("u8", [16], [], [16]) + store_tile((0,))
    with pytest.raises(ptxrt.FaultError, match="comes before the wait for"):
        run(cpu, Case("", f"{store.replace(DRAIN, COMMIT)} @%first {use}"), check=True)
    run(cpu, Case("", f"{store} @%first {use}"), check=True)
