/* SPDX-License-Identifier: MIT */

/* The home "lds": each invocation gets its own slice of LDS, after the application's shared memory.
 * No invocation reads another's slice, so no barrier is needed.
 *
 * An update such as a[i] += x becomes one LDS atomic whose result is unused, which never waits.
 */

#include "home.h"

static nir_atomic_op
atomic_for(nir_op op, bool *exists)
{
   *exists = true;
   switch (op) {
   case nir_op_iadd:
      return nir_atomic_op_iadd;
   case nir_op_iand:
      return nir_atomic_op_iand;
   case nir_op_ior:
      return nir_atomic_op_ior;
   case nir_op_ixor:
      return nir_atomic_op_ixor;
   case nir_op_imin:
      return nir_atomic_op_imin;
   case nir_op_imax:
      return nir_atomic_op_imax;
   case nir_op_umin:
      return nir_atomic_op_umin;
   case nir_op_umax:
      return nir_atomic_op_umax;
   default:
      /* The float atomics do not follow the shader's rounding and denormal modes. */
      *exists = false;
      return nir_atomic_op_iadd;
   }
}

/* A store of "element op operand" to the element. */
struct update {
   nir_alu_instr *alu;
   unsigned operand;
   nir_atomic_op op;
};

/* The load has to be the access right before the store, so that the element is still what it read.
 */
static struct update
find_update(const struct ml_array *array, const struct ml_array_access *store)
{
   const struct update none = {0};
   if (!store->is_store || store == util_dynarray_begin(&array->accesses) ||
       array->components != 1 || array->bit_size != 32 || ml_memory_bits(array) != 32)
      return none;

   const struct ml_array_access *load = store - 1;
   nir_alu_instr *alu = nir_def_as_alu_or_null(ml_stored_value(store));
   if (load->is_store || !alu || load->intrin->instr.block != store->intrin->instr.block ||
       !list_is_singular(&load->intrin->def.uses) || !list_is_singular(&alu->def.uses) ||
       !ml_same_element(load, store))
      return none;

   bool exists;
   const nir_atomic_op op = atomic_for(alu->op, &exists);
   for (unsigned i = 0; exists && i < 2; i++) {
      if (alu->src[i].src.ssa == &load->intrin->def)
         return (struct update){alu, 1 - i, op};
   }
   return none;
}

static void
offer_lds(struct ml_arrays_state *state, struct ml_placement *placement)
{
   const struct ml_array *array = placement->array;
   /* The estimates have the two about level, but on the simulator LDS takes a third longer. */
   if (!array->indexed || !state->max_lds_rows || ml_find_offer(placement, &ml_relative_home))
      return;

   /* By access. The last one stays empty. */
   const unsigned count = util_dynarray_num_elements(&array->accesses, struct ml_array_access);
   struct update *updates = rzalloc_array(state->mem_ctx, struct update, count + 1);
   ml_foreach_access(access, array)
      updates[ml_access_number(array, access)] = find_update(array, access);

   struct ml_offer *offer = ml_add_offer(placement, &ml_lds_home);
   offer->data = updates;
   offer->lds_rows = ml_lds_rows(array, array->length);
   ml_foreach_access(access, array) {
      if (!updates[ml_access_number(array, access) + 1].alu)
         ml_charge(offer, access, ml_lds_work(array, access));
   }
}

static struct ml_slot
find_slot(struct ml_arrays_state *state, const struct ml_array *array, const struct ml_offer *offer,
          const struct ml_array_access *access)
{
   return ml_lds_slot(state, array, offer->first_lds_row, ml_build_element(&state->b, access));
}

static nir_def *
load_lds(struct ml_arrays_state *state, const struct ml_array *array, const struct ml_offer *offer,
         const struct ml_array_access *access)
{
   return ml_load_slot(&state->b, array, find_slot(state, array, offer, access));
}

static void
store_lds(struct ml_arrays_state *state, const struct ml_array *array, const struct ml_offer *offer,
          const struct ml_array_access *access)
{
   nir_builder *b = &state->b;
   const struct update *update =
      (const struct update *)offer->data + ml_access_number(array, access);
   const struct ml_slot slot = find_slot(state, array, offer, access);

   if (update->alu) {
      nir_def *operand = nir_ssa_for_alu_src(b, update->alu, update->operand);
      nir_shared_atomic(b, 32, slot.offset, operand, .atomic_op = update->op);
   } else {
      ml_store_slot(b, array, slot, access);
   }
}

const struct ml_home ml_lds_home = {
   .name = "lds",
   .description = "in LDS",
   .offer = offer_lds,
   .load = load_lds,
   .store = store_lds,
};
