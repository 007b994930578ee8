# SPDX-License-Identifier: MIT
"""Memory instructions and their range checks, and the packets that move memory."""

import pytest
from machine import DATA, Launch, address, lanes, packet, run, set_registers

WORDS = [0x80818283 + 0x04040404 * i for i in range(8)]
OFFSETS = "v_lshlrev_b32 v2, 2, v0;"
SCRATCH = """s_add_u32 s6, s6, s9; s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s6
   s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s7;"""


@pytest.mark.parametrize("code, expected", [
    ("buffer_load_dword v1, v2, s[0:3], 0 offen", [*WORDS[:3], 0]),
    ("buffer_load_dword v1, v2, s[0:3], 4 offen offset:4", [WORDS[2], 0, 0, 0]),
    ("buffer_load_dwordx2 v[4:5], v2, s[0:3], 0 offen; s_waitcnt 0; v_mov_b32 v1, v4",
     [*WORDS[:3], 0]),
    ("buffer_load_dwordx2 v[4:5], v2, s[0:3], 0 offen; s_waitcnt 0; v_mov_b32 v1, v5",
     [*WORDS[1:3], 0, 0]),
    ("v_add_nc_u32 v2, -8, v2; buffer_load_dword v1, v2, s[0:3], 0 offen offset:4",
     [0, *WORDS[:3]]),
    ("buffer_load_sbyte v1, v0, s[0:3], 0 offen offset:10", [0xffffff89, 0xffffff88, 0, 0]),
    ("buffer_load_ubyte_d16_hi v1, v0, s[0:3], 0 offen offset:11", [0x88ffff] + [0xffff] * 3),
    ("buffer_store_dword v0, v2, s[0:3], 0 offen; global_load_dword v1, v2, s[4:5]",
     [0, 1, 2, WORDS[3]]),
    ("buffer_atomic_add v1, v2, s[0:3], 0 offen glc", [*WORDS[:3], 0]),
    ("s_buffer_load_dwordx2 s[20:21], s[0:3], 10; s_waitcnt 0; v_mov_b32 v1, s20", WORDS[2:3] * 4),
    ("s_buffer_load_dwordx2 s[20:21], s[0:3], 8; s_waitcnt 0; v_mov_b32 v1, s21", [0] * 4),
    # Two records of eight bytes, checked by index.
    ("s_or_b32 s1, s1, 8 << 16; s_mov_b32 s2, 2; s_bitset0_b32 s3, 29;"
     "buffer_load_dword v1, v0, s[0:3], 0 idxen offset:4", [WORDS[1], WORDS[3], 0, 0]),
    ("tbuffer_load_format_x v1, v0, s[0:3], 0 format:[BUF_FMT_8_SINT] offen offset:11",
     [0xffffff88, 0, 0, 0]),
])
def test_a_buffer_of_twelve_bytes(code, expected):
    assert lanes(OFFSETS + code, WORDS, Launch(threads=4, buffer_size=12)) == expected


@pytest.mark.parametrize("code, expected", [
    ("v_add_nc_u32 v2, 8, v2; global_load_dword v1, v2, s[4:5] offset:-4", WORDS[1:5]),
    ("v_add_nc_u32 v2, s4, v0; v_mov_b32 v3, s5; global_load_ushort v1, v[2:3], off",
     [0x8283, 0x8182, 0x8081, 0x8780]),
    ("s_add_u32 s20, s4, 16; s_mov_b32 s21, s5; s_load_dword s20, s[20:21], -4; s_waitcnt 0;"
     "v_mov_b32 v1, s20", WORDS[3:4] * 4),
    ("s_add_u32 s20, s4, 7; s_mov_b32 s21, s5; s_load_dword s20, s[20:21], 5; s_waitcnt 0;"
     "v_mov_b32 v1, s20", WORDS[2:3] * 4),
    ("ds_write2_b32 v2, v0, v1 offset0:4 offset1:0; ds_read_b32 v1, v2 offset:8",
     [0xffffffff, 0xffffffff, 0, 1]),
    ("ds_write_b32 v2, v0 offset:256; ds_read2st64_b32 v[4:5], v2 offset1:1; s_waitcnt 0;"
     "v_mov_b32 v1, v5", [0, 1, 2, 3]),
    ("ds_write_b32 v2, v1 offset:1016; ds_read_b32 v1, v2 offset:1016", [0xffffffff] * 2 + [0] * 2),
    ("s_mov_b32 m0, 4; ds_write_addtid_b32 v0 offset:4; ds_read_b32 v1, v2 offset:8", [0, 1, 2, 3]),
    ("v_mov_b32 v3, 0; ds_write_b32 v3, v3; ds_append v4; ds_append v1", [4] * 4),
    (SCRATCH + "scratch_store_dword v2, v0, off; scratch_store_dword off, v1, off offset:16;"
     "scratch_load_dword v1, v2, off", [0, 1, 2, 3]),
])
def test_addressing(code, expected):
    assert lanes(OFFSETS + code, WORDS, Launch(threads=4)) == expected


@pytest.mark.parametrize("memory, lds, old, operand, new", [
    ("add", "add_rtn_u32", 0xffffffff, 2, 1), ("sub", "sub_rtn_u32", 1, 2, 0xffffffff),
    ("smin", "min_rtn_i32", 1, 0xffffffff, 0xffffffff), ("umin", "min_rtn_u32", 1, 0xffffffff, 1),
    ("inc", "inc_rtn_u32", 5, 5, 0), ("dec", "dec_rtn_u32", 0, 5, 5),
    ("xor", "xor_rtn_b32", 6, 3, 5), ("swap", "wrxchg_rtn_b32", 6, 3, 3),
    ("fmax", "max_rtn_f32", 0xbf800000, 0x3f000000, 0x3f000000),
])
def test_atomics(memory, lds, old, operand, new):
    outcome = run(f"""v_mov_b32 v1, {operand}; v_mov_b32 v2, {old}
       global_atomic_{memory} v4, v0, v1, s[4:5] glc
       ds_write_b32 v0, v2; ds_{lds} v6, v0, v1; ds_read_b32 v5, v0; s_waitcnt 0
       global_store_dwordx3 v0, v[4:6], s[4:5] offset:4""", [old, 0, 0, 0], Launch(threads=1))
    assert outcome.data == [new, old, new, old]


def test_compare_and_swap_orders_its_operands_differently_in_lds():
    outcome = run("""v_mov_b32 v2, 9; v_mov_b32 v3, 5; global_atomic_cmpswap v0, v[2:3], s[4:5]
       ds_write_b32 v0, v3; ds_cmpst_b32 v0, v3, v2; ds_read_b32 v1, v0; s_waitcnt 0
       global_store_dword v0, v1, s[4:5] offset:4""", [5, 0], Launch(threads=1))
    assert outcome.data == [9, 9]


COUNT_THREADS = """v_lshlrev_b32_e64 v2, 2, s8; v_mov_b32 v1, 1
   global_atomic_add v2, v1, s[4:5]"""


def test_ways_to_dispatch():
    launch = Launch(threads=40)

    def counts(*commands):
        return run(COUNT_THREADS, [0, 0, 0, 0, 90, 1, 1], commands=launch.set_up() + [
            word for command in commands for word in command]).data[:4]

    start_at_zero, partial, by_thread = 4, 2, 32
    direct = launch.initiator()
    assert counts(packet(0x15, 2, 1, 1, direct)) == [40, 40, 0, 0]
    assert counts(packet(0x15, 2, 0, 1, direct)) == [0, 0, 0, 0]
    assert counts(set_registers(0xb810, 2), packet(0x15, 4, 1, 1, direct - start_at_zero)) == [
        0, 0, 40, 40]
    assert counts(set_registers(0xb81c, 40 | 7 << 16), packet(0x15, 2, 1, 1, direct | partial)) == [
        40, 7, 0, 0]
    assert counts(packet(0x16, *address(DATA + 16), direct | by_thread)) == [40, 40, 10, 0]


def test_packets_that_move_memory():
    skipped = packet(0x37, 5 << 8, *address(DATA + 32), 1)
    commands = [
        *packet(0x37, 5 << 8, *address(DATA), 1, 2),
        *packet(0x50, 0, *address(DATA), *address(DATA + 8), 8),
        *packet(0x50, 2 << 29, 7, 0, *address(DATA + 16), 8),
        *packet(0x40, 1 | 5 << 8, *address(DATA + 4), *address(DATA + 24)),
        *packet(0x49, 0, 1 << 29, *address(DATA + 28), 9, 0, 0),
        *packet(0x3c, 3 | 1 << 4, *address(DATA + 28), 9, 0xffffffff, 4),
        *packet(0x22, *address(DATA + 32), 0, len(skipped)), *skipped,
        *packet(0x3f, *address(DATA + 36), len(skipped)),
    ]
    nested = packet(0x37, 5 << 8, *address(DATA), 3)
    assert run("", [0] * 9 + nested, commands=commands).data[:9] == [3, 2, 1, 2, 7, 7, 2, 9, 0]
