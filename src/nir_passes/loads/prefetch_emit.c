/* SPDX-License-Identifier: MIT */

/* Carries out a plan of prefetches. prefetch.c shows the result. */

#include "prefetch.h"

#include "nir_builder.h"

struct emitter {
   nir_builder b;
   const struct ml_prefetch *plan;
   /* Instructions from this index on are in the loop. */
   unsigned loop_start;

   /* From a value and how many iterations ahead, to its copy. */
   struct hash_table_u64 *copies;
};

/* The values of the loads: [iterations ahead][load]. */
typedef nir_def *queue[ML_MAX_PREFETCH_DEPTH][ML_MAX_PREFETCH_LOADS];

static uint64_t
key_of(const nir_def *def, unsigned ahead)
{
   return (uint64_t)def->index * ML_MAX_PREFETCH_DEPTH + ahead;
}

static void
set_ahead(struct emitter *e, const nir_def *def, unsigned ahead, nir_def *value)
{
   _mesa_hash_table_u64_insert(e->copies, key_of(def, ahead), value);
}

static nir_def *
value_ahead(struct emitter *e, nir_def *def, unsigned ahead);

struct remap {
   struct emitter *emitter;
   unsigned ahead;
};

/* The instruction is not in a block yet, so its sources are on no list of uses. */
static bool
remap_src(nir_src *src, void *data)
{
   const struct remap *remap = data;
   src->ssa = value_ahead(remap->emitter, src->ssa, remap->ahead);
   return true;
}

static nir_def *
select_ahead(struct emitter *e, nir_phi_instr *phi, unsigned ahead)
{
   nir_def *condition = value_ahead(e, ml_if_of_phi(&phi->instr)->condition.ssa, ahead);
   nir_def *then_value = value_ahead(e, ml_phi_source(phi, false), ahead);
   return ml_select(&e->b, condition, then_value, value_ahead(e, ml_phi_source(phi, true), ahead));
}

static nir_def *
clone_ahead(struct emitter *e, nir_instr *instr, unsigned ahead)
{
   nir_instr *clone = nir_instr_clone(e->b.shader, instr);
   nir_foreach_src(clone, remap_src, &(struct remap){e, ahead});
   nir_builder_instr_insert(&e->b, clone);
   return nir_instr_def(clone);
}

/* Computes what a value of the loop will be, so many iterations from now. The counters for that
 * iteration must have been set.
 */
static nir_def *
value_ahead(struct emitter *e, nir_def *def, unsigned ahead)
{
   nir_instr *instr = nir_def_instr(def);
   const bool is_phi = instr->type == nir_instr_type_phi;
   if (instr->index < e->loop_start ||
       (is_phi && !ahead && instr->block == nir_loop_first_block(e->plan->loop)))
      return def;

   nir_def *copy = _mesa_hash_table_u64_search(e->copies, key_of(def, ahead));
   if (!copy) {
      copy =
         is_phi ? select_ahead(e, nir_instr_as_phi(instr), ahead) : clone_ahead(e, instr, ahead);
      set_ahead(e, def, ahead, copy);
   }
   return copy;
}

/* Sets the counters for the next iteration, and returns whether a lane gets from the loads of this
 * one to those of that.
 */
static nir_def *
advance(struct emitter *e, unsigned ahead)
{
   const struct ml_prefetch *plan = e->plan;
   for (unsigned i = 0; i < plan->num_counters; i++) {
      nir_phi_instr *phi = plan->counters[i];
      nir_def *next = nir_phi_get_src_from_block(phi, nir_loop_last_block(plan->loop))->src.ssa;
      set_ahead(e, &phi->def, ahead + 1, value_ahead(e, next, ahead));
   }

   nir_def *stays = NULL;
   for (unsigned i = 0; i < plan->num_exits; i++) {
      const struct ml_prefetch_exit *exit = &plan->exits[i];
      nir_def *condition =
         value_ahead(e, exit->guard.nif->condition.ssa, ahead + exit->before_loads);
      stays = ml_and(&e->b, stays, condition, !exit->guard.in_else);
   }
   return stays;
}

static nir_def *
load_ahead(struct emitter *e, const struct ml_prefetch_load *load, unsigned ahead)
{
   const struct ml_path path = ml_path_to(load->instr->block, &e->plan->loop->cf_node);
   nir_def *needed = NULL;
   u_foreach_bit(i, load->predicates) {
      nir_def *condition = value_ahead(e, path.guards[i].nif->condition.ssa, ahead);
      needed = ml_and(&e->b, needed, condition, path.guards[i].in_else);
   }

   nir_def *value = value_ahead(e, nir_instr_def(load->instr), ahead);
   if (needed) {
      nir_builder b = nir_builder_at(nir_before_def(value));
      ml_predicate(&b, nir_def_instr(value), needed);
   }
   return value;
}

/* What a place in the queue holds for lanes that do not load it. Any value would do. Its old one
 * keeps ACO from lending the register to an address, but would make a uniform value divergent.
 */
static nir_def *
unloaded(struct emitter *e, unsigned load, nir_def *old)
{
   nir_instr *instr = e->plan->loads[load].instr;
   return ml_find_step(&e->plan->loading, instr)->needed && nir_instr_def(instr)->divergent
             ? old
             : nir_undef(&e->b, old->num_components, old->bit_size);
}

/* The loads of one level for this iteration and, in nested ifs, for those after it. */
static void
emit_level(struct emitter *e, unsigned level, unsigned ahead, queue values)
{
   const struct ml_prefetch *plan = e->plan;
   for (unsigned i = 0; i < plan->num_loads; i++) {
      if (plan->loads[i].level < level)
         set_ahead(e, nir_instr_def(plan->loads[i].instr), ahead, values[ahead][i]);
      else if (plan->loads[i].level == level)
         values[ahead][i] = load_ahead(e, &plan->loads[i], ahead);
   }
   if (ahead + 1 == plan->depth)
      return;

   queue old;
   memcpy(old, values, sizeof(old));
   nir_if *nif = nir_push_if(&e->b, advance(e, ahead));
   emit_level(e, level, ahead + 1, values);
   nir_pop_if(&e->b, nif);

   for (unsigned later = ahead + 1; later < plan->depth; later++) {
      for (unsigned i = 0; i < plan->num_loads; i++) {
         if (plan->loads[i].level == level)
            values[later][i] = nir_if_phi(&e->b, values[later][i], unloaded(e, i, old[later][i]));
      }
   }
}

/* All iterations' loads of one level come before any of the next, so that they wait together. */
static void
emit_loads(struct emitter *e, queue values)
{
   for (unsigned level = 0; level < e->plan->num_levels; level++) {
      /* What the last level computed has stayed inside its ifs. */
      _mesa_hash_table_u64_clear(e->copies);
      emit_level(e, level, 0, values);
   }
}

/* Beside the phase that loads, a value goes into phis both for the queue and for this iteration.
 * ACO would give those two one register and then copy back and forth, so it gets a copy that it
 * keeps.
 */
static nir_def *
copy_of(nir_builder *b, nir_def *value)
{
   nir_def *parts[NIR_MAX_VEC_COMPONENTS];
   for (unsigned i = 0; i < value->num_components; i++)
      parts[i] = nir_ior(b, nir_channel(b, value, i), nir_channel(b, value, i));
   return nir_vec(b, parts, value->num_components);
}

static void
take_from_queue(struct emitter *e, unsigned phase, queue state)
{
   for (unsigned i = 0; i < e->plan->num_loads; i++) {
      nir_def *value = state[phase][i];
      state[0][i] = phase * 2 == e->plan->depth ? copy_of(&e->b, value) : value;
   }
}

/* Branches on the phase, one bit at a time from `bit` up, given the bits below it. Phase 0 loads,
 * and any other takes its values from the queue. Leaves the queue's new state in `state`, with the
 * values for this iteration in front.
 */
static void
emit_phases(struct emitter *e, nir_def *phase, unsigned bit, unsigned low_bits, queue state)
{
   const struct ml_prefetch *plan = e->plan;
   if (bit == plan->depth) {
      if (low_bits)
         take_from_queue(e, low_bits, state);
      else
         emit_loads(e, state);
      return;
   }

   queue other;
   memcpy(other, state, sizeof(other));
   nir_if *nif = nir_push_if(&e->b, nir_test_mask(&e->b, phase, bit));
   emit_phases(e, phase, bit * 2, low_bits | bit, other);
   nir_push_else(&e->b, nif);
   emit_phases(e, phase, bit * 2, low_bits, state);
   nir_pop_if(&e->b, nif);

   for (unsigned ahead = 0; ahead < plan->depth; ahead++) {
      for (unsigned i = 0; i < plan->num_loads; i++) {
         if (other[ahead][i] != state[ahead][i])
            state[ahead][i] = nir_if_phi(&e->b, other[ahead][i], state[ahead][i]);
      }
   }
}

/* A phi at the head of the loop. Its source for the back edge is left to set_next(). */
static nir_def *
carry(struct emitter *e, nir_def *first)
{
   nir_loop *loop = e->plan->loop;
   nir_phi_instr *phi = nir_phi_instr_create(e->b.shader);
   nir_def_init(&phi->instr, &phi->def, first->num_components, first->bit_size);
   nir_phi_instr_add_src(phi, nir_cf_node_as_block(nir_cf_node_prev(&loop->cf_node)), first);
   nir_phi_instr_add_src(phi, nir_loop_last_block(loop), first);
   nir_instr_insert(nir_before_block(nir_loop_first_block(loop)), &phi->instr);
   return &phi->def;
}

static void
set_next(const struct emitter *e, nir_def *phi, nir_def *next)
{
   nir_block *last = nir_loop_last_block(e->plan->loop);
   nir_src_rewrite(&nir_phi_get_src_from_block(nir_def_as_phi(phi), last)->src, next);
}

static void
emit_queue(struct emitter *e)
{
   const struct ml_prefetch *plan = e->plan;
   nir_builder *b = &e->b;
   queue carried = {0};

   b->cursor = nir_before_cf_node(&plan->loop->cf_node);
   nir_def *phase = carry(e, nir_imm_int(b, 0));

   /* The last load gets the lowest registers, which ACO also takes for addresses until then. */
   for (unsigned ahead = plan->depth; --ahead;) {
      for (unsigned i = plan->num_loads; i--;) {
         const nir_def *def = nir_instr_def(plan->loads[i].instr);
         carried[ahead][i] = carry(e, nir_undef(b, def->num_components, def->bit_size));
      }
   }

   nir_instr *first = plan->loads[0].instr;
   const struct ml_path path = ml_path_to(first->block, &plan->loop->cf_node);
   b->cursor =
      path.length ? nir_before_cf_node(&path.guards[0].nif->cf_node) : nir_before_instr(first);
   queue state;
   memcpy(state, carried, sizeof(state));
   emit_phases(e, phase, 1, 0, state);

   for (unsigned i = 0; i < plan->num_loads; i++) {
      nir_def_rewrite_uses(nir_instr_def(plan->loads[i].instr), state[0][i]);
      for (unsigned ahead = 1; ahead < plan->depth; ahead++)
         set_next(e, carried[ahead][i], state[ahead][i]);
   }
   set_next(e, phase, nir_iadd_imm(b, phase, 1));
}

/* Dead code elimination removes the loop's own loads, and the queues of values that only went into
 * addresses.
 */
void
ml_emit_prefetch(nir_function_impl *impl, const struct ml_prefetch *plan)
{
   struct emitter e = {
      .b = nir_builder_create(impl),
      .plan = plan,
      .loop_start = nir_loop_first_block(plan->loop)->start_ip,
      .copies = _mesa_hash_table_u64_create(NULL),
   };
   emit_queue(&e);
   _mesa_hash_table_u64_destroy(e.copies);
}
