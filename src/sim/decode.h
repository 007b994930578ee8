/* SPDX-License-Identifier: MIT
 *
 * A decoded instruction. Execution sees only this form, so another GPU generation needs its own
 * opcode table and decoder, and shares the rest.
 */

#ifndef SIM_DECODE_H
#define SIM_DECODE_H

#include "opcodes.h"

#define SIM_MAX_INSTR_DWORDS 5

/* Operand numbers. 128 to 248 are inline constants. */
enum {
   SIM_NUM_SGPRS = 106,
   SIM_VCC = 106,
   SIM_M0 = 124,
   SIM_NULL = 125,
   SIM_EXEC = 126,
   SIM_ZERO = 128,
   SIM_VCCZ = 251,
   SIM_EXECZ = 252,
   SIM_SCC = 253,
   SIM_LITERAL = 255,
   SIM_VGPR0 = 256,
   SIM_NUM_OPERANDS = 512,
};

struct sim_operand {
   uint16_t reg;
   uint8_t dwords; /* 0 where the instruction has no such operand */
};

/* What the sources of a memory instruction are. */
enum {
   SIM_SRC_ADDRESS,
   SIM_SRC_DATA,
   SIM_SRC_DATA2,                  /* LDS */
   SIM_SRC_OFFSET = SIM_SRC_DATA2, /* a scalar offset */
   SIM_SRC_SAMPLER = SIM_SRC_DATA2,
   SIM_SRC_BASE, /* a scalar address or a descriptor */
   SIM_NUM_SRCS,
};

/* A run of bits in a register. */
struct sim_field {
   uint8_t offset, bits;
   bool sign_extend;
};

enum sim_dpp {
   SIM_NO_DPP,
   SIM_DPP16,
   SIM_DPP8,
};

/* The masks have a bit for each source; bit 3 of opsel is for the destination. */
struct sim_modifiers {
   uint8_t neg, abs, neg_hi, opsel, opsel_hi, omod;
   bool clamp;

   bool sdwa, dst_preserve;
   struct sim_field src_field[2], dst_field;

   enum sim_dpp dpp;
   uint32_t dpp_control;
   uint8_t row_mask, bank_mask;
   bool bound_ctrl, fetch_inactive;
};

/* The values of an image instruction's DIM field. */
enum sim_dim {
   SIM_1D,
   SIM_2D,
   SIM_3D,
   SIM_CUBE,
   SIM_1D_ARRAY,
   SIM_2D_ARRAY,
   SIM_2D_MSAA,
   SIM_2D_MSAA_ARRAY,
};

struct sim_memory_fields {
   int32_t offset, offset2;
   bool glc, offen, idxen, d16, a16, unnormalized;
   uint8_t format, dmask;
   enum sim_dim dim;

   /* The registers of an image address: a texel offset, two sets of derivatives, the position. */
   uint8_t num_coords, slope_dwords, first_position;
   uint16_t coords[10];
};

/* How many axes have derivatives, which the layers of an array and the faces of a cube do not. */
static inline unsigned
sim_sloped_axes(enum sim_dim dim)
{
   return dim == SIM_3D ? 3 : dim == SIM_1D || dim == SIM_1D_ARRAY ? 1 : 2;
}

struct sim_instr {
   const struct sim_opcode *op;
   unsigned dwords;
   struct sim_operand dst, carry, src[SIM_NUM_SRCS];
   uint32_t literal;
   uint16_t simm16;
   struct sim_modifiers mods;
   struct sim_memory_fields mem;
   const char *unsupported; /* names a feature of the encoding that the simulator lacks */
};

/* Returns false if `words` start with no instruction of GFX10.3's compute shaders. */
bool
sim_decode_gfx10(const uint32_t words[SIM_MAX_INSTR_DWORDS], unsigned wave_size,
                 struct sim_instr *instr);

#endif
