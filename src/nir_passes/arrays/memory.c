/* SPDX-License-Identifier: MIT */

/* How the elements of an array lie in LDS and in scratch memory.
 *
 * LDS is cut into rows, in which each invocation owns one dword. A row is a multiple or a divisor
 * of the 32 banks, so a lane keeps to banks that no other lane of its half wave uses, whatever the
 * indices are. Large elements take several rows, and small ones share a dword.
 */

#include "home.h"

/* Cycles that the few instructions which compute an address wait for each other. */
#define ADDRESS_STALL 4
/* How much of a load's latency is taken to be exposed by storing its value at once. */
#define EARLY_WAIT 0.5f

unsigned
ml_memory_bits(const struct ml_array *array)
{
   return MAX2(util_next_power_of_two(array->value_bits), 8);
}

unsigned
ml_element_size(const struct ml_array *array)
{
   const unsigned size = array->components * ml_memory_bits(array) / 8;
   return size <= 2 ? size : align(size, 4);
}

unsigned
ml_lds_rows(const struct ml_array *array, unsigned elements)
{
   return DIV_ROUND_UP(elements * ml_element_size(array), 4);
}

/* A number for each invocation that follows the order of the lanes, which the API's need not. */
static nir_def *
build_lane_number(nir_builder *b, unsigned wave_size)
{
   BITSET_WORD *read = b->shader->info.system_values_read;
   if (b->shader->info.derivative_group != DERIVATIVE_GROUP_QUADS) {
      BITSET_SET(read, SYSTEM_VALUE_LOCAL_INVOCATION_INDEX);
      return nir_load_local_invocation_index(b);
   }

   /* RADV has lowered the index for good here. */
   BITSET_SET(read, SYSTEM_VALUE_SUBGROUP_ID);
   BITSET_SET(read, SYSTEM_VALUE_SUBGROUP_INVOCATION);
   nir_def *first = nir_imul_imm(b, nir_load_subgroup_id(b), wave_size);
   return nir_iadd(b, first, nir_load_subgroup_invocation(b));
}

static nir_def *
lds_column(struct ml_arrays_state *state)
{
   if (!state->lds_column) {
      nir_builder b = nir_builder_at(nir_before_impl(state->impl));
      state->lds_column = nir_imul_imm(&b, build_lane_number(&b, state->target->wave_size), 4);
   }
   return state->lds_column;
}

/* Both factors are below the size of LDS. */
static nir_def *
scale(nir_builder *b, nir_def *value, unsigned factor)
{
   if (util_is_power_of_two_nonzero(factor) || !b->shader->options->has_mul24_relaxed)
      return nir_imul_imm(b, value, factor);
   return nir_umul24_relaxed(b, value, nir_imm_int(b, (int)factor));
}

struct ml_slot
ml_lds_slot(struct ml_arrays_state *state, const struct ml_array *array, unsigned first_row,
            nir_def *element)
{
   nir_builder *b = &state->b;
   const unsigned size = ml_element_size(array);
   const unsigned row_size = state->lds_row_size;

   nir_def *offset = lds_column(state);
   if (size >= 4) {
      offset = nir_iadd(b, offset, scale(b, element, size / 4 * row_size));
   } else {
      /* As if the elements were consecutive, and then skipping the other invocations' dwords. */
      offset = nir_iadd(b, offset, nir_imul_imm(b, element, size));
      if (row_size > 4)
         offset = nir_iadd(b, offset, scale(b, nir_udiv_imm(b, element, 4 / size), row_size - 4));
   }
   offset = nir_iadd_imm(b, offset, state->lds_start + first_row * row_size);
   return (struct ml_slot){true, offset, row_size};
}

/* A piece of an element is at most a dword, and starts this many bytes into it. */
static nir_def *
piece_offset(nir_builder *b, struct ml_slot slot, unsigned start)
{
   return nir_iadd_imm(b, slot.offset, start / 4 * slot.dword_stride + start % 4);
}

static nir_def *
load_piece(nir_builder *b, struct ml_slot slot, unsigned start, unsigned bits)
{
   nir_def *offset = piece_offset(b, slot, start);
   return slot.in_lds ? nir_load_shared(b, 1, bits, offset, .align_mul = bits / 8)
                      : nir_load_scratch(b, 1, bits, offset, .align_mul = bits / 8);
}

static void
store_piece(nir_builder *b, struct ml_slot slot, unsigned start, nir_def *value)
{
   nir_def *offset = piece_offset(b, slot, start);
   if (slot.in_lds)
      nir_store_shared(b, value, offset, .align_mul = value->bit_size / 8);
   else
      nir_store_scratch(b, value, offset, .align_mul = value->bit_size / 8);
}

nir_def *
ml_load_slot(nir_builder *b, const struct ml_array *array, struct ml_slot slot)
{
   const unsigned bits = ml_memory_bits(array);
   nir_def *components[NIR_MAX_VEC_COMPONENTS];

   for (unsigned c = 0; c < array->components; c++) {
      const unsigned start = c * bits / 8;
      nir_def *value = load_piece(b, slot, start, MIN2(bits, 32));
      if (bits == 64)
         value = nir_pack_64_2x32_split(b, value, load_piece(b, slot, start + 4, 32));
      components[c] = array->bit_size == 1 ? nir_i2b(b, nir_u2u32(b, value))
                                           : nir_u2uN(b, value, array->bit_size);
   }
   return nir_vec(b, components, array->components);
}

void
ml_store_slot(nir_builder *b, const struct ml_array *array, struct ml_slot slot,
              const struct ml_array_access *store)
{
   const unsigned bits = ml_memory_bits(array);

   u_foreach_bit(c, nir_intrinsic_write_mask(store->intrin)) {
      const unsigned start = c * bits / 8;
      nir_def *value = nir_channel(b, ml_stored_value(store), c);
      if (array->bit_size == 1)
         value = nir_b2i32(b, value);

      if (bits == 64) {
         store_piece(b, slot, start, nir_unpack_64_2x32_split_x(b, value));
         store_piece(b, slot, start + 4, nir_unpack_64_2x32_split_y(b, value));
      } else {
         store_piece(b, slot, start, nir_u2uN(b, value, bits));
      }
   }
}

/* Whether a direct store is the first of its block, and of a value that has just been loaded from
 * memory. An indexed one needs its value at once in any home.
 */
static bool
starts_copy(const struct ml_array *array, const struct ml_array_access *store)
{
   const nir_block *block = store->intrin->instr.block;
   if (!store->is_store || store->num_subscripts ||
       (store != util_dynarray_begin(&array->accesses) && store[-1].intrin->instr.block == block))
      return false;

   nir_instr *source = nir_def_instr(nir_scalar_resolved(ml_stored_value(store), 0).def);
   return source->block == block && ml_memory_latency(source) >= ML_VMEM_LATENCY;
}

struct ml_work
ml_lds_work(const struct ml_array *array, const struct ml_array_access *access)
{
   const unsigned size = ml_element_size(array);
   struct ml_work work = {0};
   if (access->num_subscripts) {
      work = ml_index_work(access, ml_choice_ops(access) + (size < 4 ? 2 : 0));
      work.vector += access->share;
      work.wait = ADDRESS_STALL;
   }

   ml_add_memory_work(&work, access, ML_LDS_LATENCY);
   work.wait *= access->share;

   /* In a register the value could have arrived while later loads were on their way. */
   if (starts_copy(array, access))
      work.wait += ML_VMEM_LATENCY * EARLY_WAIT;
   /* One instruction moves two dwords, of one element or of two that are accessed directly. */
   work.memory = (float)(access->num_subscripts ? align(size, 8) : size) / 8;
   return work;
}
