/* SPDX-License-Identifier: MIT
 *
 * The instruction encodings of GFX10.3, after "Microcode Formats" in AMD's RDNA 2 manual.
 */

#include <string.h>

#include "decode.h"
#include "util/u_math.h"

/* Values of a VOP1, VOP2 or VOPC first source that announce another dword. */
enum {
   SRC_DPP8 = 233,
   SRC_DPP8_FETCH_INACTIVE = 234,
   SRC_SDWA = 249,
   SRC_DPP16 = 250,
};

struct decoder {
   const uint32_t *words;
   unsigned mask_dwords;
   struct sim_instr *instr;
};

/* Bits are numbered across the instruction, as in the manual. No field spans two dwords. */
static uint32_t
bits(const struct decoder *d, unsigned high, unsigned low)
{
   return (d->words[low / 32] >> low % 32) & BITFIELD_MASK(high - low + 1);
}

static bool
bit(const struct decoder *d, unsigned index)
{
   return bits(d, index, index);
}

static const struct sim_opcode *
find_opcode(struct decoder *d, enum sim_format format, unsigned number, unsigned dwords)
{
   const struct sim_opcode_table *table = &sim_gfx10_opcodes[format];
   d->instr->dwords = dwords;
   if (number < table->count && table->opcodes[number].name)
      d->instr->op = &table->opcodes[number];
   return d->instr->op;
}

static struct sim_operand
vgprs(unsigned first, unsigned dwords)
{
   return (struct sim_operand){SIM_VGPR0 + first, dwords};
}

static struct sim_operand
typed(const struct decoder *d, unsigned reg, struct sim_type type)
{
   return (struct sim_operand){reg, type.kind == SIM_MASK ? d->mask_dwords
                                                          : DIV_ROUND_UP(type.bits, 32)};
}

static void
set_sources(struct decoder *d, unsigned src0, unsigned src1, unsigned src2)
{
   const unsigned regs[] = {src0, src1, src2};
   for (unsigned i = 0; i < ARRAY_SIZE(regs); i++)
      d->instr->src[i] = typed(d, regs[i], d->instr->op->src[i]);
}

static void
take_literal(struct decoder *d)
{
   struct sim_instr *instr = d->instr;
   for (unsigned i = 0; i < SIM_NUM_SRCS; i++) {
      if (instr->src[i].dwords && instr->src[i].reg == SIM_LITERAL) {
         instr->literal = d->words[instr->dwords++];
         return;
      }
   }
}

static void
decode_sop(struct decoder *d, enum sim_format format, unsigned number)
{
   const struct sim_opcode *op = find_opcode(d, format, number, 1);
   if (!op)
      return;

   /* Where a SOP1 opcode has a second source, that is the old value of its destination. */
   const unsigned sdst = bits(d, 22, 16);
   d->instr->dst = typed(d, sdst, op->dst);
   set_sources(d, bits(d, 7, 0), format == SIM_SOP1 ? sdst : bits(d, 15, 8), 0);
   take_literal(d);
}

/* The immediate becomes a literal source, so that s_addk_i32 runs as s_add_i32 does. */
static void
decode_sopk(struct decoder *d)
{
   struct sim_instr *instr = d->instr;
   const struct sim_opcode *op = find_opcode(d, SIM_SOPK, bits(d, 27, 23), 1);
   if (!op)
      return;

   const unsigned sdst = bits(d, 22, 16);
   const struct sim_operand immediate = {SIM_LITERAL, 1};
   instr->simm16 = bits(d, 15, 0);
   instr->literal = op->src[0].kind == SIM_UINT ? instr->simm16 : (int16_t)instr->simm16;
   instr->dst = typed(d, sdst, op->dst);
   instr->src[0] = typed(d, sdst, op->src[0]);
   instr->src[1] = immediate;

   if (!strcmp(op->operation, "mov") || !strcmp(op->operation, "cmov")) {
      instr->src[1] = instr->src[0];
      instr->src[0] = immediate;
   } else if (!strcmp(op->name, "s_setreg_imm32_b32")) {
      instr->src[0] = immediate;
      take_literal(d);
   }
}

static void
decode_scalar(struct decoder *d)
{
   switch (bits(d, 29, 23)) {
   case 0x7d:
      decode_sop(d, SIM_SOP1, bits(d, 15, 8));
      break;
   case 0x7e:
      decode_sop(d, SIM_SOPC, bits(d, 22, 16));
      break;
   case 0x7f:
      find_opcode(d, SIM_SOPP, bits(d, 22, 16), 1);
      d->instr->simm16 = bits(d, 15, 0);
      break;
   default:
      if (bits(d, 29, 28) == 3)
         decode_sopk(d);
      else
         decode_sop(d, SIM_SOP2, bits(d, 29, 23));
   }
}

static void
set_valu_results(struct decoder *d, unsigned dst, unsigned carry)
{
   struct sim_instr *instr = d->instr;
   const struct sim_opcode *op = instr->op;
   const bool scalar = op->dst.kind == SIM_MASK || op->flags & SIM_OP_SCALAR_DST;

   if (op->flags & SIM_OP_WRITES_EXEC)
      dst = SIM_EXEC;
   instr->dst = typed(d, scalar ? dst : SIM_VGPR0 + dst, op->dst);
   if (op->flags & SIM_OP_CARRY_OUT)
      instr->carry = (struct sim_operand){carry, d->mask_dwords};

   /* Beyond an accumulator, these are the sources by which ACO ties in the destination. */
   if (op->flags & SIM_OP_ACCUMULATES || !strcmp(op->operation, "writelane"))
      instr->src[2] = instr->dst;
   else if (!strcmp(op->operation, "swap") || !strcmp(op->operation, "swaprel"))
      instr->src[1] = instr->dst;
}

static struct sim_field
sdwa_field(struct decoder *d, unsigned select, bool sign_extend)
{
   if (select > 6)
      d->instr->unsupported = "a reserved SDWA field";
   if (select < 4)
      return (struct sim_field){select * 8, 8, sign_extend};
   if (select < 6)
      return (struct sim_field){(select - 4) * 16, 16, sign_extend};
   return (struct sim_field){0, 32, sign_extend};
}

static void
decode_sdwa(struct decoder *d)
{
   struct sim_instr *instr = d->instr;
   struct sim_modifiers *mods = &instr->mods;

   mods->sdwa = true;
   for (unsigned i = 0; i < 2; i++) {
      const unsigned at = 48 + 8 * i;
      mods->src_field[i] = sdwa_field(d, bits(d, at + 2, at), bit(d, at + 3));
      mods->neg |= bit(d, at + 4) << i;
      mods->abs |= bit(d, at + 5) << i;
      if (bit(d, at + 7))
         instr->src[i].reg -= SIM_VGPR0;
   }

   if (instr->op->format != SIM_VOPC) {
      mods->dst_field = sdwa_field(d, bits(d, 42, 40), bits(d, 44, 43) == 1);
      mods->dst_preserve = bits(d, 44, 43) == 2;
      if (bits(d, 44, 43) == 3)
         instr->unsupported = "a reserved SDWA field";
      mods->clamp = bit(d, 45);
      mods->omod = bits(d, 47, 46);
   } else if (bit(d, 47)) {
      set_valu_results(d, bits(d, 46, 40), 0);
   }
}

static void
decode_dpp(struct decoder *d, unsigned kind)
{
   struct sim_modifiers *mods = &d->instr->mods;

   if (kind == SRC_DPP16) {
      mods->dpp = SIM_DPP16;
      mods->dpp_control = bits(d, 48, 40);
      mods->fetch_inactive = bit(d, 50);
      mods->bound_ctrl = bit(d, 51);
      mods->neg = bit(d, 52) | bit(d, 54) << 1;
      mods->abs = bit(d, 53) | bit(d, 55) << 1;
      mods->bank_mask = bits(d, 59, 56);
      mods->row_mask = bits(d, 63, 60);
   } else {
      mods->dpp = SIM_DPP8;
      mods->dpp_control = bits(d, 63, 40);
      mods->fetch_inactive = kind == SRC_DPP8_FETCH_INACTIVE;
      mods->bound_ctrl = true;
      mods->bank_mask = mods->row_mask = 0xf;
   }
}

/* VOP1, VOP2 and VOPC. */
static void
decode_short_valu(struct decoder *d)
{
   const unsigned number = bits(d, 30, 25), kind = bits(d, 8, 0);
   const bool extended =
      kind == SRC_SDWA || kind == SRC_DPP16 || kind == SRC_DPP8 || kind == SRC_DPP8_FETCH_INACTIVE;
   const struct sim_opcode *op =
      number == 0x3f   ? find_opcode(d, SIM_VOP1, bits(d, 16, 9), 1 + extended)
      : number == 0x3e ? find_opcode(d, SIM_VOPC, bits(d, 24, 17), 1 + extended)
                       : find_opcode(d, SIM_VOP2, number, 1 + extended);
   if (!op)
      return;

   const unsigned src0 = extended ? SIM_VGPR0 + bits(d, 39, 32) : kind;
   const unsigned src1 = SIM_VGPR0 + bits(d, 16, 9);
   if (op->flags & SIM_OP_LITERAL_FACTOR)
      set_sources(d, src0, SIM_LITERAL, src1);
   else
      set_sources(d, src0, src1, op->flags & SIM_OP_LITERAL_ADDEND ? SIM_LITERAL : SIM_VCC);
   set_valu_results(d, op->format == SIM_VOPC ? SIM_VCC : bits(d, 24, 17), SIM_VCC);

   if (extended && (!op->src[0].kind || op->src[0].bits == 64 || op->dst.bits == 64))
      d->instr->unsupported = "DPP or SDWA where they do not apply";
   if (op->flags & SIM_OP_PACKED)
      d->instr->mods.opsel_hi = 7;
   if (kind == SRC_SDWA)
      decode_sdwa(d);
   else if (extended)
      decode_dpp(d, kind);
   take_literal(d);
}

static void
decode_long_valu_operands(struct decoder *d)
{
   set_sources(d, bits(d, 40, 32), bits(d, 49, 41), bits(d, 58, 50));
   set_valu_results(d, bits(d, 7, 0), bits(d, 14, 8));
   d->instr->mods.clamp = bit(d, 15);
   d->instr->mods.neg = bits(d, 63, 61);
   take_literal(d);
}

static void
decode_vop3(struct decoder *d)
{
   /* The short encodings' opcodes recur here, each in a range of its own. */
   const unsigned number = bits(d, 25, 16);
   const struct sim_opcode *op = number < 0x100   ? find_opcode(d, SIM_VOPC, number, 2)
                                 : number < 0x140 ? find_opcode(d, SIM_VOP2, number - 0x100, 2)
                                 : number >= 0x180 && number < 0x200
                                    ? find_opcode(d, SIM_VOP1, number - 0x180, 2)
                                    : find_opcode(d, SIM_VOP3, number, 2);
   if (!op)
      return;

   decode_long_valu_operands(d);
   d->instr->mods.omod = bits(d, 60, 59);
   if (!(op->flags & SIM_OP_CARRY_OUT)) {
      d->instr->mods.abs = bits(d, 10, 8);
      d->instr->mods.opsel = bits(d, 14, 11);
   }
}

static void
decode_vop3p(struct decoder *d)
{
   struct sim_modifiers *mods = &d->instr->mods;
   const struct sim_opcode *op = find_opcode(d, SIM_VOP3P, bits(d, 22, 16), 2);
   if (!op)
      return;

   decode_long_valu_operands(d);
   mods->opsel = bits(d, 13, 11) | (op->flags & SIM_OP_HIGH_HALF ? 8 : 0);
   mods->opsel_hi = bits(d, 60, 59) | bit(d, 14) << 2;
   if (op->flags & SIM_OP_MIXED)
      mods->abs = bits(d, 10, 8);
   else
      mods->neg_hi = bits(d, 10, 8);
}

static void
decode_smem(struct decoder *d)
{
   struct sim_instr *instr = d->instr;
   const struct sim_opcode *op = find_opcode(d, SIM_SMEM, bits(d, 25, 18), 2);
   if (!op)
      return;

   instr->dst = (struct sim_operand){bits(d, 12, 6), op->pieces};
   if (op->access != SIM_SCALAR_LOAD)
      return;

   const bool buffer = op->flags & SIM_OP_BUFFER;
   instr->src[SIM_SRC_BASE] = (struct sim_operand){bits(d, 5, 0) * 2, buffer ? 4 : 2};
   instr->src[SIM_SRC_OFFSET] = (struct sim_operand){bits(d, 63, 57), 1};
   instr->mem.offset = util_sign_extend(bits(d, 52, 32), 21);
   instr->mem.glc = bit(d, 16);
   if (buffer && instr->mem.offset < 0)
      instr->unsupported = "a negative offset";
}

static void
decode_ds(struct decoder *d)
{
   struct sim_instr *instr = d->instr;
   const struct sim_opcode *op = find_opcode(d, SIM_DS, bits(d, 25, 18), 2);
   if (!op)
      return;

   const bool two_addresses = op->flags & SIM_OP_TWO_ADDRESSES;
   const unsigned dwords = op->pieces * DIV_ROUND_UP(op->size, 4);
   unsigned inputs = op->access == SIM_PERMUTE || op->access == SIM_BPERMUTE;
   bool returns = true, addressed = !(op->flags & SIM_OP_ADDS_LANE);
   if (op->access == SIM_STORE) {
      inputs = 1 + two_addresses;
      returns = false;
   } else if (op->access == SIM_ATOMIC) {
      inputs = sim_atomic_operands(op->atomic);
      returns = op->flags & SIM_OP_RETURNS;
      addressed = inputs;
   }

   instr->src[SIM_SRC_ADDRESS] = vgprs(bits(d, 39, 32), addressed);
   for (unsigned i = 0; i < inputs; i++)
      instr->src[SIM_SRC_DATA + i] =
         vgprs(bits(d, 47 + 8 * i, 40 + 8 * i), dwords >> two_addresses);
   instr->dst = vgprs(bits(d, 63, 56), returns ? dwords : 0);

   if (two_addresses) {
      const unsigned stride = dwords * 2 * (op->flags & SIM_OP_STRIDE_64 ? 64 : 1);
      instr->mem.offset = bits(d, 7, 0) * stride;
      instr->mem.offset2 = bits(d, 15, 8) * stride;
   } else {
      instr->mem.offset = bits(d, 15, 0);
   }
   if (bit(d, 17))
      instr->unsupported = "GDS";
}

/* Sets the data registers of a vector memory instruction that moves `dwords` a lane. */
static void
set_vmem_data(struct decoder *d, unsigned input, unsigned output, unsigned dwords)
{
   struct sim_instr *instr = d->instr;
   switch (instr->op->access) {
   case SIM_ATOMIC:
      instr->src[SIM_SRC_DATA] = vgprs(input, dwords * sim_atomic_operands(instr->op->atomic));
      instr->dst = vgprs(output, instr->mem.glc ? dwords : 0);
      break;
   case SIM_STORE:
   case SIM_FORMAT_STORE:
      instr->src[SIM_SRC_DATA] = vgprs(input, dwords);
      break;
   default:
      instr->dst = vgprs(output, dwords);
   }
}

static unsigned
vmem_dwords(const struct sim_opcode *op)
{
   return DIV_ROUND_UP(op->pieces * op->size, op->flags & SIM_OP_D16 ? 8 : 4);
}

static void
decode_buffer(struct decoder *d, enum sim_format format, unsigned number)
{
   struct sim_instr *instr = d->instr;
   struct sim_memory_fields *mem = &instr->mem;
   const struct sim_opcode *op = find_opcode(d, format, number, 2);
   if (!op || op->access == SIM_INVALIDATE_VECTOR)
      return;

   mem->offset = bits(d, 11, 0);
   mem->offen = bit(d, 12);
   mem->idxen = bit(d, 13);
   mem->glc = bit(d, 14);
   mem->d16 = op->flags & SIM_OP_D16;
   mem->dmask = BITFIELD_MASK(op->pieces);
   instr->src[SIM_SRC_ADDRESS] = vgprs(bits(d, 39, 32), mem->offen + mem->idxen);
   instr->src[SIM_SRC_BASE] = (struct sim_operand){bits(d, 52, 48) * 4, 4};
   instr->src[SIM_SRC_OFFSET] = (struct sim_operand){bits(d, 63, 56), 1};
   set_vmem_data(d, bits(d, 47, 40), bits(d, 47, 40), vmem_dwords(op));

   if (format == SIM_MTBUF)
      mem->format = bits(d, 25, 19);
   else if (bit(d, 16))
      instr->unsupported = "a load into LDS";
   if (bit(d, 55))
      instr->unsupported = "a residency code";
   if (instr->src[SIM_SRC_OFFSET].reg == SIM_LITERAL)
      instr->unsupported = "a literal offset";
}

static void
decode_flat(struct decoder *d)
{
   static const enum sim_format segments[] = {SIM_FLAT, SIM_SCRATCH, SIM_GLOBAL};
   struct sim_instr *instr = d->instr;
   const unsigned segment = bits(d, 15, 14);
   if (segment >= ARRAY_SIZE(segments) || !find_opcode(d, segments[segment], bits(d, 24, 18), 2))
      return;

   const unsigned saddr = bits(d, 54, 48), vaddr = bits(d, 39, 32);
   const bool scalar = saddr != SIM_NULL;
   if (instr->op->format == SIM_SCRATCH) {
      /* 0x7f asks for neither a scalar nor a vector offset. */
      instr->src[SIM_SRC_OFFSET] = (struct sim_operand){saddr, scalar && saddr != 0x7f};
      instr->src[SIM_SRC_ADDRESS] = vgprs(vaddr, !scalar);
   } else {
      instr->src[SIM_SRC_BASE] = (struct sim_operand){saddr, scalar ? 2 : 0};
      instr->src[SIM_SRC_ADDRESS] = vgprs(vaddr, scalar ? 1 : 2);
   }

   instr->mem.offset = util_sign_extend(bits(d, 11, 0), 12);
   instr->mem.glc = bit(d, 16);
   set_vmem_data(d, bits(d, 47, 40), bits(d, 63, 56), vmem_dwords(instr->op));
   if (bit(d, 13))
      instr->unsupported = "a load into LDS";
}

static void
decode_image_address(struct decoder *d)
{
   static const uint8_t coords_of_dim[] = {1, 2, 3, 3, 2, 3, 3, 4};
   struct sim_instr *instr = d->instr;
   struct sim_memory_fields *mem = &instr->mem;

   unsigned coords = coords_of_dim[mem->dim] + !!(instr->op->flags & SIM_OP_MIP);
   if (instr->op->access == SIM_IMAGE_SIZE)
      coords = 1;
   if (instr->op->flags & SIM_OP_GIVEN_SLOPES) {
      const unsigned per_dword = instr->op->flags & SIM_OP_HALF_SLOPES ? 2 : 1;
      mem->slope_dwords = DIV_ROUND_UP(sim_sloped_axes(mem->dim), per_dword);
   }
   mem->first_position = !!(instr->op->flags & SIM_OP_TEXEL_OFFSET) + 2 * mem->slope_dwords;
   coords = mem->first_position + DIV_ROUND_UP(coords, 1 + mem->a16);
   if ((mem->dim >= SIM_2D_MSAA && instr->op->flags & (SIM_OP_MIP | SIM_OP_SAMPLES)) ||
       (instr->dwords > 2 && instr->dwords != 2 + DIV_ROUND_UP(coords - 1, 4))) {
      instr->unsupported = "an invalid address";
      return;
   }

   /* A longer instruction names each register, where a short one takes them in a row. */
   mem->num_coords = coords;
   for (unsigned i = 0; i < mem->num_coords; i++) {
      const bool named = i && instr->dwords > 2;
      mem->coords[i] = SIM_VGPR0 + (named ? bits(d, 63 + 8 * i, 56 + 8 * i) : bits(d, 39, 32) + i);
   }
}

static void
decode_mimg(struct decoder *d)
{
   struct sim_instr *instr = d->instr;
   struct sim_memory_fields *mem = &instr->mem;
   const struct sim_opcode *op =
      find_opcode(d, SIM_MIMG, bits(d, 24, 18) | bit(d, 0) << 7, 2 + bits(d, 2, 1));
   if (!op)
      return;

   mem->dim = bits(d, 5, 3);
   mem->dmask = bits(d, 11, 8);
   mem->unnormalized = bit(d, 12);
   mem->glc = bit(d, 13);
   mem->a16 = bit(d, 62);
   mem->d16 = bit(d, 63);
   instr->src[SIM_SRC_BASE] = (struct sim_operand){bits(d, 52, 48) * 4, 8};
   decode_image_address(d);

   /* 16-bit components share a register, and a comparison doubles an atomic's mask. */
   const bool doubled = op->access == SIM_ATOMIC ? sim_atomic_operands(op->atomic) == 2 : mem->d16;
   const unsigned per_dword = doubled ? 2 : 1;
   const unsigned components = op->flags & SIM_OP_GATHERS ? 4 : util_bitcount(mem->dmask);
   set_vmem_data(d, bits(d, 47, 40), bits(d, 47, 40), DIV_ROUND_UP(components, per_dword));
   if (op->flags & SIM_OP_SAMPLES)
      instr->src[SIM_SRC_SAMPLER] = (struct sim_operand){bits(d, 57, 53) * 4, 4};

   if (op->access == SIM_ATOMIC && mem->dmask != BITFIELD_MASK(per_dword) &&
       mem->dmask != BITFIELD_MASK(2 * per_dword))
      instr->unsupported = "an invalid mask";
   if (bit(d, 15))
      instr->unsupported = "a short descriptor";
   if (bits(d, 17, 16))
      instr->unsupported = "a residency code";
}

bool
sim_decode_gfx10(const uint32_t words[SIM_MAX_INSTR_DWORDS], unsigned wave_size,
                 struct sim_instr *instr)
{
   struct decoder decoder = {words, wave_size / 32, instr}, *d = &decoder;
   *instr = (struct sim_instr){0};

   switch (bits(d, 31, 26)) {
   case 0x33:
      decode_vop3p(d);
      break;
   case 0x35:
      decode_vop3(d);
      break;
   case 0x36:
      decode_ds(d);
      break;
   case 0x37:
      decode_flat(d);
      break;
   case 0x38:
      decode_buffer(d, SIM_MUBUF, bits(d, 25, 18));
      break;
   case 0x3a:
      decode_buffer(d, SIM_MTBUF, bits(d, 18, 16) | bit(d, 53) << 3);
      break;
   case 0x3c:
      decode_mimg(d);
      break;
   case 0x3d:
      decode_smem(d);
      break;
   default:
      if (!bit(d, 31))
         decode_short_valu(d);
      else if (!bit(d, 30))
         decode_scalar(d);
   }
   return instr->op;
}
