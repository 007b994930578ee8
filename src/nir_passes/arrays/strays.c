/* SPDX-License-Identifier: MIT */

/* Keeps the application's own shared stores away from the arrays in LDS.
 *
 * Shaders do store past the end of their shared memory. Up to the end of the allocation that works,
 * and beyond it the hardware drops the store, unless arrays have been put there. So if a store may
 * stray, the arrays start after that allocation and a spare slot, to which the store is clamped.
 */

#include "../scalars.h"
#include "home.h"

/* Vector stores and atomics need no more. */
#define SLOT_ALIGNMENT 16

static unsigned
spare_slot(const struct ml_arrays_state *state)
{
   return align(state->b.shader->info.shared_size, state->target->lds_granule);
}

/* 0 if the instruction writes no shared memory. */
static unsigned
bytes_written(const nir_intrinsic_instr *intrin)
{
   if (intrin->intrinsic != nir_intrinsic_store_shared &&
       intrin->intrinsic != nir_intrinsic_shared_atomic &&
       intrin->intrinsic != nir_intrinsic_shared_atomic_swap)
      return 0;

   const nir_def *data = intrin->src[intrin->intrinsic != nir_intrinsic_store_shared].ssa;
   return data->num_components * data->bit_size / 8;
}

/* A branch usually bounds the index, and not the offset that is made from it. */
static uint64_t
max_offset(struct ml_known_bits *known, nir_scalar offset, nir_block *block)
{
   nir_scalar index = offset;
   uint64_t start = 0, stride = 1;
   ml_take_constant(&index, nir_op_iadd, &start);
   if (ml_is_op(index, nir_op_ishl) && nir_scalar_is_const(ml_operand(index, 1))) {
      stride <<= nir_scalar_as_uint(ml_operand(index, 1)) % 32;
      index = ml_operand(index, 0);
   } else if (!ml_take_constant(&index, nir_op_amul, &stride)) {
      ml_take_constant(&index, nir_op_imul, &stride);
   }
   const uint64_t max =
      MIN2(ml_max_at(known, offset, block), start + stride * ml_max_at(known, index, block));

   /* Rounded down to the offset's alignment. */
   const uint64_t zeros = ml_known_bits_of(known, offset).zeros;
   return max & ~(zeros & ~(zeros + 1));
}

unsigned
ml_find_stray_stores(struct ml_arrays_state *state)
{
   struct ml_known_bits known = {.shader = state->b.shader};
   const unsigned end = align(state->b.shader->info.shared_size, SLOT_ALIGNMENT);
   unsigned slot_size = 0;

   util_dynarray_init(&state->stray_stores, state->mem_ctx);
   nir_foreach_block(block, state->impl) {
      nir_foreach_instr(instr, block) {
         if (instr->type != nir_instr_type_intrinsic)
            continue;

         nir_intrinsic_instr *intrin = nir_instr_as_intrinsic(instr);
         const unsigned size = bytes_written(intrin);
         if (!size)
            continue;

         const nir_scalar offset = nir_get_scalar(nir_get_io_offset_src(intrin)->ssa, 0);
         if (max_offset(&known, offset, block) + nir_intrinsic_base(intrin) + size > end) {
            util_dynarray_append(&state->stray_stores, intrin);
            slot_size = MAX2(slot_size, size);
         }
      }
   }
   ml_known_bits_clear(&known);
   return slot_size ? spare_slot(state) + align(slot_size, SLOT_ALIGNMENT) : end;
}

void
ml_clamp_stray_stores(struct ml_arrays_state *state)
{
   nir_builder *b = &state->b;
   util_dynarray_foreach(&state->stray_stores, nir_intrinsic_instr *, store) {
      nir_src *offset = nir_get_io_offset_src(*store);
      b->cursor = nir_before_instr(&(*store)->instr);
      nir_def *address = nir_iadd_imm(b, offset->ssa, nir_intrinsic_base(*store));
      nir_src_rewrite(offset, nir_umin_imm(b, address, spare_slot(state)));
      nir_intrinsic_set_base(*store, 0);
   }
   util_dynarray_clear(&state->stray_stores);
}
