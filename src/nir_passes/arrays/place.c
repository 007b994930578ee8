/* SPDX-License-Identifier: MIT */

/* Gives each dynamically indexed private array the home that suits it.
 *
 * Stock turns such an array into a tree of branches, or into scratch memory. Here every home makes
 * an offer for it, choose.c picks among them, and the chosen home rewrites the accesses.
 *
 * This is legal because a private array belongs to one invocation, and because every use of the
 * variable has been seen to be a load or store: any storage that gives back what was last stored
 * will do. Indices are clamped, so that one out of range stays within its own array.
 *
 * It runs right before indirect derefs are lowered. Loops have been unrolled by then, shared memory
 * has its final size, and the driver has yet to see which system values the shader needs.
 */

#include "../remark.h"
#include "choose.h"

/* Choosing takes time quadratic in the number of arrays. Any further ones are left to stock. */
#define MAX_ARRAYS 256

/* After these, no variable is taken to be uniform. */
#define MAX_DIVERGENCE_ROUNDS 3

#define LDS_BANKS 32

/* Of two that score the same, the earlier wins. */
static const struct ml_home *const homes[] = {
   &ml_stock_home,   &ml_source_home, &ml_table_home, &ml_bits_home,   &ml_relative_home,
   &ml_selects_home, &ml_lds_home,    &ml_stack_home, &ml_window_home,
};

static void
plan_lds(struct ml_arrays_state *state)
{
   const nir_shader *shader = state->b.shader;
   state->lds_start = ml_find_stray_stores(state);
   if (state->target->max_lds <= state->lds_start)
      return;

   const unsigned invocations = nir_static_workgroup_size(shader);
   state->lds_row_size = 4 * (invocations < LDS_BANKS ? util_next_power_of_two(invocations)
                                                      : align(invocations, LDS_BANKS));
   state->max_lds_rows = (state->target->max_lds - state->lds_start) / state->lds_row_size;
}

static struct ml_placement *
gather_offers(struct ml_arrays_state *state, struct ml_array **arrays, unsigned count)
{
   struct ml_known_bits known = {.shader = state->b.shader};
   struct ml_placement *placements = rzalloc_array(state->mem_ctx, struct ml_placement, count);

   for (unsigned i = 0; i < count; i++) {
      ml_find_ranges(&known, arrays[i]);
      placements[i].array = arrays[i];
      util_dynarray_init(&placements[i].offers, state->mem_ctx);
      for (unsigned home = 0; home < ARRAY_SIZE(homes); home++)
         homes[home]->offer(state, &placements[i]);
   }
   ml_known_bits_clear(&known);
   return placements;
}

/* An old access, and for a load its new value. */
struct replacement {
   nir_intrinsic_instr *intrin;
   nir_def *value;
};

static void
move_array(struct ml_arrays_state *state, const struct ml_placement *placement,
           struct util_dynarray *replacements)
{
   nir_builder *b = &state->b;
   const struct ml_array *array = placement->array;
   struct ml_offer *offer = placement->chosen;

   if (offer->lds_rows) {
      ml_clamp_stray_stores(state);
      const unsigned end =
         state->lds_start + (offer->first_lds_row + offer->lds_rows) * state->lds_row_size;
      b->shader->info.shared_size = MAX2(b->shader->info.shared_size, end);
   }

   b->cursor = nir_before_impl(state->impl);
   if (offer->home->begin)
      offer->home->begin(state, array, offer);

   util_dynarray_foreach(&array->strays, nir_intrinsic_instr *, stray) {
      struct replacement replacement = {*stray};
      if ((*stray)->intrinsic == nir_intrinsic_load_deref)
         replacement.value = nir_undef(b, array->components, array->bit_size);
      util_dynarray_append(replacements, replacement);
   }

   ml_foreach_access(access, array) {
      struct replacement replacement = {access->intrin};
      b->cursor = nir_before_instr(&access->intrin->instr);
      if (!access->is_store) {
         /* With a mov, the value is never itself a load that is being replaced. */
         replacement.value = nir_mov(b, offer->home->load(state, array, offer, access));
      } else if (offer->home->store) {
         offer->home->store(state, array, offer, access);
      }
      util_dynarray_append(replacements, replacement);
   }
}

/* The old accesses stay until all arrays have moved, since one's offer may refer to another's
 * loads. */
static bool
move_arrays(struct ml_arrays_state *state, const struct ml_placement *placements, unsigned count)
{
   struct util_dynarray replacements;
   util_dynarray_init(&replacements, state->mem_ctx);
   for (unsigned i = 0; i < count; i++) {
      if (placements[i].chosen->home != &ml_stock_home)
         move_array(state, &placements[i], &replacements);
   }

   util_dynarray_foreach(&replacements, struct replacement, replacement) {
      if (replacement->value)
         nir_def_rewrite_uses(&replacement->intrin->def, replacement->value);
   }
   util_dynarray_foreach(&replacements, struct replacement, replacement)
      nir_instr_remove(&replacement->intrin->instr);
   return replacements.size;
}

/* Takes out the variables that are no arrays, or have a part that is not uniform. */
static void
keep_uniform_variables(const struct ml_arrays_state *state, struct set *uniform)
{
   struct set *seen = _mesa_pointer_set_create(state->mem_ctx);
   util_dynarray_foreach(&state->arrays, struct ml_array *, array) {
      _mesa_set_add(seen, (*array)->var);
      if (!(*array)->uniform)
         _mesa_set_remove_key(uniform, (*array)->var);
   }
   set_foreach(uniform, entry) {
      if (!_mesa_set_search(seen, entry->key))
         _mesa_set_remove(uniform, entry);
   }
}

/* NIR takes whatever comes out of a private variable to be divergent, and so the next thing that is
 * stored there. So the variables pass for uniforms here, until a store shows that one is not.
 */
static void
collect_with_divergence(struct ml_arrays_state *state, struct util_dynarray *refused)
{
   struct set *uniform = _mesa_pointer_set_create(state->mem_ctx);
   nir_foreach_function_temp_variable(var, state->impl)
      _mesa_set_add(uniform, var);

   for (unsigned round = 1;; round++) {
      set_foreach(uniform, entry)
         ((nir_variable *)entry->key)->data.mode = nir_var_uniform;
      ml_analyze_divergence(state->impl);
      set_foreach(uniform, entry)
         ((nir_variable *)entry->key)->data.mode = nir_var_function_temp;

      util_dynarray_init(&state->arrays, state->mem_ctx);
      util_dynarray_init(refused, state->mem_ctx);
      ml_collect_arrays(state->mem_ctx, state->impl, &state->arrays, refused);

      const unsigned assumed = uniform->entries;
      keep_uniform_variables(state, uniform);
      if (uniform->entries == assumed)
         return;
      if (round == MAX_DIVERGENCE_ROUNDS)
         _mesa_set_clear(uniform, NULL);
   }
}

static bool
place_arrays(struct ml_arrays_state *state)
{
   nir_function_impl *impl = state->impl;
   nir_metadata_require(impl, nir_metadata_control_flow);
   nir_index_instrs(impl);

   struct util_dynarray refused;
   collect_with_divergence(state, &refused);
   util_dynarray_foreach(&refused, nir_instr *, instr) {
      const nir_variable *var = nir_deref_instr_get_variable(nir_instr_as_deref(*instr));
      ml_missed(state->ctx, (struct ml_site){"arrays", "lds", *instr, var->name},
                "stays as it is: it is used other than by loading and storing elements");
   }

   const unsigned count =
      MIN2(util_dynarray_num_elements(&state->arrays, struct ml_array *), MAX_ARRAYS);
   if (!count)
      return false;

   plan_lds(state);
   struct ml_placement *placements = gather_offers(state, state->arrays.data, count);
   const struct ml_registers *demand = ml_register_demand(state->mem_ctx, state->target, impl);
   const struct ml_chooser chooser = ml_choose_homes(state, demand, placements, count);
   for (unsigned i = 0; i < count; i++)
      ml_report_placement(&chooser, &placements[i]);

   if (state->clobbers)
      memlift_nir_untag_resources(state->b.shader);
   return move_arrays(state, placements, count);
}

bool
memlift_nir_place_arrays(nir_shader *shader, const struct memlift_context *ctx)
{
   nir_function_impl *impl = nir_shader_get_entrypoint(shader);
   if (!ml_has_indexed_variable(impl))
      return nir_no_progress(impl);

   struct ml_arrays_state state = {
      .mem_ctx = ralloc_context(NULL),
      .ctx = ctx,
      .target = &ctx->target,
      .impl = impl,
      .b = nir_builder_create(impl),
   };
   util_dynarray_init(&state.cold_branches, state.mem_ctx);
   const bool simplified = ml_simplify_array_pointers(impl);

   /* Tagging renumbers the variables, and a shader in which nothing moves has to stay as it is. */
   unsigned *numbers = ralloc_array(state.mem_ctx, unsigned, exec_list_length(&shader->variables));
   unsigned count = 0;
   nir_foreach_variable_in_shader(var, shader)
      numbers[count++] = var->data.index;
   const bool moved = place_arrays(&state);
   nir_foreach_variable_in_shader(var, shader)
      var->data.index = *numbers++;
   ralloc_free(state.mem_ctx);

   if (!moved)
      return nir_progress(simplified, impl, nir_metadata_none);

   nir_progress(true, impl, nir_metadata_none);
   nir_remove_dead_derefs_impl(impl);
   nir_lower_vars_to_ssa(shader);
   nir_remove_dead_variables(shader, nir_var_function_temp, NULL);
   return true;
}
