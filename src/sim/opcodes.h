/* SPDX-License-Identifier: MIT
 *
 * What is known of an opcode before any operand is decoded. gen_opcodes.py fills the tables.
 */

#ifndef SIM_OPCODES_H
#define SIM_OPCODES_H

#include <stdbool.h>
#include <stdint.h>

#include "util/macros.h"

enum sim_format {
   SIM_SOP1,
   SIM_SOP2,
   SIM_SOPK,
   SIM_SOPC,
   SIM_SOPP,
   SIM_SMEM,
   SIM_VOP1,
   SIM_VOP2,
   SIM_VOPC,
   SIM_VOP3,
   SIM_VOP3P,
   SIM_DS,
   SIM_MUBUF,
   SIM_MTBUF,
   SIM_MIMG,
   SIM_FLAT,
   SIM_GLOBAL,
   SIM_SCRATCH,
   SIM_NUM_FORMATS,
};

/* ACO's instruction classes. */
enum sim_cost {
   SIM_COST_VALU32,
   SIM_COST_VALU_CONVERT32,
   SIM_COST_VALU_FMA,
   SIM_COST_VALU64,
   SIM_COST_VALU_QUARTER_RATE32,
   SIM_COST_VALU_TRANSCENDENTAL32,
   SIM_COST_VALU_DOUBLE,
   SIM_COST_VALU_DOUBLE_ADD,
   SIM_COST_VALU_DOUBLE_CONVERT,
   SIM_COST_VALU_DOUBLE_TRANSCENDENTAL,
   SIM_COST_SALU,
   SIM_COST_SMEM,
   SIM_COST_BRANCH,
   SIM_COST_SENDMSG,
   SIM_COST_DS,
   SIM_COST_VMEM,
   SIM_COST_BARRIER,
   SIM_COST_WAITCNT,
   SIM_COST_OTHER,
   SIM_NUM_COSTS,
};

enum sim_kind {
   SIM_NO_OPERAND,
   SIM_UINT,
   SIM_INT,
   SIM_FLOAT,
   SIM_FLOAT_BITS, /* 16-bit floats in pairs, or a float whose exact bits the operation needs */
   SIM_MASK,       /* one bit a lane, in scalar registers */
};

struct sim_type {
   uint8_t kind; /* enum sim_kind */
   uint8_t bits;
};

enum sim_access_kind {
   SIM_NO_ACCESS,
   SIM_LOAD,
   SIM_STORE,
   SIM_ATOMIC,
   SIM_FORMAT_LOAD,
   SIM_FORMAT_STORE,
   SIM_SCALAR_LOAD,
   SIM_INVALIDATE_SCALAR,
   SIM_INVALIDATE_VECTOR,
   /* These return a value like a load, but touch no memory. */
   SIM_CLOCK,
   SIM_IMAGE_SIZE,
   SIM_SWIZZLE,
   SIM_PERMUTE,
   SIM_BPERMUTE,
};

enum sim_atomic {
   SIM_ATOMIC_SWAP,
   SIM_ATOMIC_ADD,
   SIM_ATOMIC_SUB,
   SIM_ATOMIC_RSUB,
   SIM_ATOMIC_CSUB,
   SIM_ATOMIC_SMIN,
   SIM_ATOMIC_UMIN,
   SIM_ATOMIC_SMAX,
   SIM_ATOMIC_UMAX,
   SIM_ATOMIC_AND,
   SIM_ATOMIC_OR,
   SIM_ATOMIC_XOR,
   SIM_ATOMIC_INC,
   SIM_ATOMIC_DEC,
   SIM_ATOMIC_FMIN,
   SIM_ATOMIC_FMAX,
   SIM_ATOMIC_FADD,
   SIM_ATOMIC_CMPSWAP,
   SIM_ATOMIC_FCMPSWAP,
   SIM_ATOMIC_MSKOR,
   SIM_ATOMIC_APPEND,
   SIM_ATOMIC_CONSUME,
};

enum sim_opcode_flag {
   SIM_OP_ACCUMULATES = 1 << 0, /* the destination is also the third source */
   SIM_OP_LITERAL_FACTOR = 1 << 1,
   SIM_OP_LITERAL_ADDEND = 1 << 2,
   SIM_OP_SCALAR_DST = 1 << 3,
   SIM_OP_WRITES_EXEC = 1 << 4,
   SIM_OP_SAVES_EXEC = 1 << 5,
   SIM_OP_PACKED = 1 << 6,
   SIM_OP_MIXED = 1 << 7, /* each source is a 16-bit or a 32-bit float, as the instruction says */
   SIM_OP_HIGH_HALF = 1 << 8,
   SIM_OP_CARRY_OUT = 1 << 9,
   SIM_OP_WRITES_SCC = 1 << 10,
   SIM_OP_READS_SCC = 1 << 11,
   SIM_OP_READS_M0 = 1 << 12,
   SIM_OP_D16 = 1 << 13,
   SIM_OP_SIGNED = 1 << 14,
   SIM_OP_RETURNS = 1 << 15,
   SIM_OP_TWO_ADDRESSES = 1 << 16,
   SIM_OP_STRIDE_64 = 1 << 17,
   SIM_OP_ADDS_LANE = 1 << 18,
   SIM_OP_BUFFER = 1 << 19,
   SIM_OP_MIP = 1 << 20, /* the address ends with a level */
   SIM_OP_SAMPLES = 1 << 21,
   SIM_OP_GATHERS = 1 << 22,
   SIM_OP_TEXEL_OFFSET = 1 << 23,
   /* A sample's level follows from derivatives: between the lanes of a quad, or in its address. */
   SIM_OP_QUAD_SLOPES = 1 << 24,
   SIM_OP_GIVEN_SLOPES = 1 << 25,
   SIM_OP_HALF_SLOPES = 1 << 26,
};

struct sim_opcode {
   const char *name;
   enum sim_format format;
   enum sim_cost cost;
   uint32_t flags;

   /* Arithmetic and control: the name without its types, such as "fadd" or "cmp_lt". */
   const char *operation;
   struct sim_type dst, src[3];

   /* Memory: a lane moves `pieces` runs of `size` bytes, each with its own range check. */
   enum sim_access_kind access;
   enum sim_atomic atomic;
   uint8_t size, pieces;
};

struct sim_opcode_table {
   const struct sim_opcode *opcodes; /* by number; gaps have no name */
   unsigned count;
};

extern const struct sim_opcode_table sim_gfx10_opcodes[SIM_NUM_FORMATS];

static inline bool
sim_is_float(struct sim_type type)
{
   return type.kind == SIM_FLOAT || type.kind == SIM_FLOAT_BITS;
}

static inline bool
sim_format_is_valu(enum sim_format format)
{
   return format >= SIM_VOP1 && format <= SIM_VOP3P;
}

static inline bool
sim_format_is_vector(enum sim_format format)
{
   return format >= SIM_VOP1;
}

/* How many values an atomic takes from each lane. */
static inline unsigned
sim_atomic_operands(enum sim_atomic atomic)
{
   return atomic >= SIM_ATOMIC_APPEND ? 0 : atomic >= SIM_ATOMIC_CMPSWAP ? 2 : 1;
}

#endif
