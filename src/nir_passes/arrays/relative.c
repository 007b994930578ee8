/* SPDX-License-Identifier: MIT */

/* The home "relative": consecutive registers, which v_movrel and s_movrel reach with a uniform
 * index in one instruction.
 *
 * Between accesses the dwords are ordinary SSA values, so that direct accesses cost nothing.
 */

#include "home.h"

/* For two, a select does as well. And they might be VCC, which s_movrel cannot index. */
#define MIN_DWORDS 3

struct registers {
   nir_variable **dwords;
   /* Of nir_cf_node *. */
   struct util_dynarray gather_points;
};

static unsigned
dwords(const struct ml_array *array)
{
   return array->length * array->components;
}

static bool
has_divergent_index(const struct ml_array *array)
{
   ml_foreach_access(access, array) {
      if (access->divergent)
         return true;
   }
   return false;
}

/* A phi takes the register of one of its operands. Unless the dwords are in a vector before control
 * flow that leads to an indexed access, they are copied into one and out again at every access.
 * Returns that control flow if the access is the last direct store before it, or NULL.
 */
static nir_cf_node *
find_gather_point(const struct ml_array *array, const struct ml_array_access *access)
{
   if (!access->is_store || access->count > 1)
      return NULL;

   const struct ml_array_access *end = util_dynarray_end(&array->accesses);
   const struct ml_array_access *next = access + 1;
   while (next < end && next->count == 1 && !next->is_store)
      next++;
   if (next == end || next->count == 1)
      return NULL;

   nir_cf_node *outermost = NULL;
   for (nir_cf_node *node = next->intrin->instr.block->cf_node.parent; !ml_is_in(access, node);
        node = node->parent)
      outermost = node;
   return outermost;
}

bool
ml_suits_relative(const struct ml_arrays_state *state, const struct ml_array *array)
{
   return state->target->has_relative_indexing && array->indexed && array->bit_size == 32 &&
          !has_divergent_index(array);
}

static void
offer_relative(struct ml_arrays_state *state, struct ml_placement *placement)
{
   const struct ml_array *array = placement->array;
   if (!ml_suits_relative(state, array) || dwords(array) < MIN_DWORDS ||
       dwords(array) > ML_MAX_INDEXED_DWORDS)
      return;

   struct ml_offer *offer = ml_add_offer(placement, &ml_relative_home);
   offer->vgprs = ml_unpacked_vgprs(array);
   struct registers *registers = offer->data = rzalloc(state->mem_ctx, struct registers);
   util_dynarray_init(&registers->gather_points, registers);

   ml_foreach_access(access, array) {
      struct ml_work work = {0};
      float moves = 0;
      if (access->count > 1) {
         work.scalar = (float)(ml_choice_ops(access) + array->components);
         moves = (float)array->components;
      } else if (access->is_store && !ml_stored_value(access)->divergent && !array->uniform) {
         moves = (float)array->components;
      }
      ml_add_work(&work, ml_register_work(array, 1), moves);
      ml_charge(offer, access, work);

      nir_cf_node *point = find_gather_point(array, access);
      if (point) {
         util_dynarray_append(&registers->gather_points, point);
         /* Some of the values were computed into other registers. */
         ml_charge_times(offer, ml_node_frequency(point),
                         ml_register_work(array, 1 + (float)dwords(array) / 4));
      }
   }
}

static void
begin_relative(struct ml_arrays_state *state, const struct ml_array *array, struct ml_offer *offer)
{
   struct registers *registers = offer->data;
   registers->dwords = ml_create_registers(state, glsl_uint_type(), dwords(array));
   util_dynarray_foreach(&registers->gather_points, nir_cf_node *, point) {
      nir_builder b = nir_builder_at(nir_before_cf_node(*point));
      ml_gather_registers(&b, registers->dwords, dwords(array), array->uniform);
   }
}

static nir_def *
access_component(nir_builder *b, const struct ml_array *array, const struct registers *registers,
                 const struct ml_array_access *access, unsigned component, nir_def *value)
{
   if (access->count > 1) {
      nir_def *first = nir_imul_imm(b, ml_build_element(b, access), array->components);
      return ml_index_registers(b, registers->dwords, dwords(array),
                                nir_iadd_imm(b, first, component), value);
   }

   nir_variable *dword = registers->dwords[access->first * array->components + component];
   if (!value)
      return nir_load_var(b, dword);
   nir_store_var(b, dword, value, 1);
   return value;
}

static nir_def *
load_relative(struct ml_arrays_state *state, const struct ml_array *array,
              const struct ml_offer *offer, const struct ml_array_access *access)
{
   nir_def *components[NIR_MAX_VEC_COMPONENTS];
   for (unsigned c = 0; c < array->components; c++)
      components[c] = access_component(&state->b, array, offer->data, access, c, NULL);
   return nir_vec(&state->b, components, array->components);
}

static void
store_relative(struct ml_arrays_state *state, const struct ml_array *array,
               const struct ml_offer *offer, const struct ml_array_access *access)
{
   nir_builder *b = &state->b;
   u_foreach_bit(c, nir_intrinsic_write_mask(access->intrin)) {
      nir_def *value = nir_channel(b, ml_stored_value(access), c);
      access_component(b, array, offer->data, access, c, value);
   }
}

const struct ml_home ml_relative_home = {
   .name = "relative",
   .description = "in registers, indexed relatively",
   .offer = offer_relative,
   .begin = begin_relative,
   .load = load_relative,
   .store = store_relative,
};
