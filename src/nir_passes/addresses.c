/* SPDX-License-Identifier: MIT */

/* Turns a 64-bit addition whose operands share no bit into an OR.
 *
 * Such a sum has no carry, so (p & ~15) + 4 needs one 32-bit OR where an addition needs two
 * instructions and a register for the carry. A global access with an address for each lane has no
 * room for a register offset, and ACO would add the two the same way, so those are ORed too.
 *
 * Every pass that folds an offset into an access looks for additions, so this one must come after
 * them all: what is left by then could not fold. 32-bit additions stay. They cost as much as an OR,
 * and ACO still takes constants out of them.
 */

#include "known_bits.h"
#include "nir_builder.h"
#include "remark.h"

struct state {
   const struct memlift_context *ctx;
   struct ml_known_bits known;
};

static nir_def *
or_low_half(nir_builder *b, nir_def *wide, nir_def *narrow)
{
   nir_def *low = nir_ior(b, nir_unpack_64_2x32_split_x(b, wide), narrow);
   return nir_pack_64_2x32_split(b, low, nir_unpack_64_2x32_split_y(b, wide));
}

static void
remark(const struct state *state, nir_instr *instr)
{
   ml_applied(state->ctx, (struct ml_site){"addresses", "add-to-or", instr},
              "base and offset share no bit, so an OR replaces the 64-bit addition");
}

static bool
visit_add(nir_builder *b, nir_alu_instr *add, void *data)
{
   struct state *state = data;
   if (add->op != nir_op_iadd || add->def.bit_size != 64 || add->def.num_components != 1)
      return false;

   const nir_scalar sum = nir_get_scalar(&add->def, 0);
   const nir_scalar terms[2] = {nir_scalar_chase_alu_src(sum, 0), nir_scalar_chase_alu_src(sum, 1)};
   if (!ml_share_no_bit(&state->known, terms[0], terms[1]))
      return false;

   remark(state, &add->instr);
   for (unsigned i = 0; i < 2; i++) {
      if (ml_known_bits_of(&state->known, terms[i]).max > UINT32_MAX)
         continue;

      b->cursor = nir_before_instr(&add->instr);
      nir_def *narrow = nir_scalar_is_const(terms[i])
                           ? nir_imm_intN_t(b, nir_scalar_as_uint(terms[i]), 32)
                           : nir_unpack_64_2x32_split_x(b, nir_mov_scalar(b, terms[i]));
      nir_def_replace(&add->def, or_low_half(b, nir_mov_scalar(b, terms[1 - i]), narrow));
      return true;
   }

   add->op = nir_op_ior;
   add->no_signed_wrap = add->no_unsigned_wrap = false;
   return true;
}

static bool
is_global_access(const nir_intrinsic_instr *access)
{
   return access->intrinsic == nir_intrinsic_load_global_amd ||
          access->intrinsic == nir_intrinsic_store_global_amd ||
          access->intrinsic == nir_intrinsic_global_atomic_amd ||
          access->intrinsic == nir_intrinsic_global_atomic_swap_amd;
}

static bool
visit_access(nir_builder *b, nir_intrinsic_instr *access, void *data)
{
   struct state *state = data;
   if (!is_global_access(access))
      return false;

   nir_src *base = &access->src[access->intrinsic == nir_intrinsic_store_global_amd];
   nir_src *offset = &access->src[nir_intrinsic_infos[access->intrinsic].num_srcs - 1];
   if (nir_src_is_const(*offset) || base->ssa->bit_size != 64 ||
       (nir_intrinsic_has_access(access) && (nir_intrinsic_access(access) & ACCESS_SMEM_AMD)))
      return false;

   const uint64_t base_zeros = ml_known_bits_of(&state->known, nir_get_scalar(base->ssa, 0)).zeros;
   if (!base_zeros)
      return false;

   const uint64_t zeros = ml_known_bits_of(&state->known, nir_get_scalar(offset->ssa, 0)).zeros;
   if ((uint32_t)(base_zeros | zeros) != UINT32_MAX)
      return false;

   /* The instruction adds an offset to a uniform base for free. */
   nir_metadata_require(b->impl, nir_metadata_divergence);
   if (!nir_src_is_divergent(base))
      return false;

   remark(state, &access->instr);
   b->cursor = nir_before_instr(&access->instr);
   nir_src_rewrite(base, or_low_half(b, base->ssa, offset->ssa));
   nir_src_rewrite(offset, nir_imm_int(b, 0));
   return true;
}

static bool
visit(nir_builder *b, nir_instr *instr, void *state)
{
   if (instr->type == nir_instr_type_alu)
      return visit_add(b, nir_instr_as_alu(instr), state);
   return instr->type == nir_instr_type_intrinsic &&
          visit_access(b, nir_instr_as_intrinsic(instr), state);
}

bool
memlift_nir_opt_addresses(nir_shader *shader, const struct memlift_context *ctx)
{
   struct state state = {.ctx = ctx, .known.shader = shader};
   const bool progress =
      nir_shader_instructions_pass(shader, visit, nir_metadata_control_flow, &state);
   ml_known_bits_clear(&state.known);
   return progress;
}
