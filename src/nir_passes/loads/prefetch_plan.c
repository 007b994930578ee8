/* SPDX-License-Identifier: MIT */

/* Finds the loads of a loop that can run ahead of their iteration. prefetch.c says why they may. */

#include "prefetch.h"

struct analysis {
   const struct ml_loads *loads;
   struct ml_prefetch *plan;

   /* Every lane that starts an iteration runs the loop's own list up to this index, unless it takes
    * an exit before the loads.
    */
   unsigned certain_until, last_exit;

   /* Sums up the sources that add_source() has seen for one instruction. */
   struct ml_step sources;
   unsigned nesting;
   /* Why the last load was refused, if that is worth a remark. */
   nir_instr *clobber;
};

const struct ml_step *
ml_find_step(const struct ml_steps *steps, const nir_instr *instr)
{
   for (unsigned i = 0; i < steps->length; i++) {
      if (steps->at[i].instr == instr)
         return &steps->at[i];
   }
   return NULL;
}

static bool
add_step(struct ml_steps *steps, struct ml_step step)
{
   if (steps->length == ARRAY_SIZE(steps->at))
      return false;
   steps->at[steps->length++] = step;
   return true;
}

static bool
is_in_loop(const struct analysis *a, const nir_instr *instr)
{
   return instr->index > nir_loop_first_block(a->plan->loop)->start_ip;
}

static bool
is_loop_phi(const struct analysis *a, const nir_instr *instr)
{
   return instr->type == nir_instr_type_phi && instr->block == nir_loop_first_block(a->plan->loop);
}

static bool
add_counter(nir_src *src, void *data)
{
   struct analysis *a = data;
   nir_instr *instr = nir_def_instr(src->ssa);
   if (!is_in_loop(a, instr) || ml_find_step(&a->plan->counting, instr))
      return true;

   return (is_loop_phi(a, instr) || ml_is_pure(instr)) &&
          add_step(&a->plan->counting, (struct ml_step){instr}) &&
          nir_foreach_src(instr, add_counter, a);
}

/* Whether a value can be computed for any later iteration without a load. */
static bool
is_predictable(struct analysis *a, nir_src *src)
{
   const unsigned length = a->plan->counting.length;
   if (add_counter(src, a))
      return true;
   a->plan->counting.length = length;
   return false;
}

static bool
is_certain(const struct analysis *a, const nir_instr *instr)
{
   return instr->block->cf_node.parent == &a->plan->loop->cf_node &&
          instr->index < a->certain_until;
}

/* Its sources must have been added. */
static bool
can_load_ahead(struct analysis *a, nir_instr *instr)
{
   const struct memlift_context *ctx = a->loads->ctx;
   struct ml_access load;
   if (!ml_is_movable_load(ctx, instr, &load) ||
       !(is_certain(a, instr) || ml_can_speculate(ctx, instr)))
      return false;

   /* The lanes beside this one may not reach the later iteration. */
   if (ml_needs_neighbours(instr))
      return false;

   a->clobber = ml_find_clobber_in_loop(a->loads->clobbers, &load, a->plan->loop);
   return !a->clobber;
}

static bool
add_source(nir_src *src, void *analysis);

static bool
add_instr(struct analysis *a, nir_instr *instr)
{
   if (!nir_foreach_src(instr, add_source, a))
      return false;
   if (instr->type != nir_instr_type_phi)
      return ml_is_pure(instr) || can_load_ahead(a, instr);

   nir_if *nif = ml_if_of_phi(instr);
   return nif && add_source(&nif->condition, a);
}

static void
note_source(struct analysis *a, struct ml_step step)
{
   a->sources.trips = MAX2(a->sources.trips, step.trips);
   a->sources.varies |= step.varies;
}

static bool
add_source(nir_src *src, void *data)
{
   struct analysis *a = data;
   nir_instr *instr = nir_def_instr(src->ssa);
   if (!is_in_loop(a, instr))
      return true;
   if (is_loop_phi(a, instr)) {
      a->sources.varies = true;
      return is_predictable(a, src);
   }

   const struct ml_step *known = ml_find_step(&a->plan->loading, instr);
   if (known) {
      note_source(a, *known);
      return true;
   }

   /* Slow loads are among the steps already, if they can be. */
   if (ml_is_slow(instr) || a->nesting == ML_MAX_PREFETCH_STEPS)
      return false;

   const struct ml_step outer = a->sources;
   a->sources = (struct ml_step){instr};
   a->nesting++;
   const bool added = add_instr(a, instr) && add_step(&a->plan->loading, a->sources);
   a->nesting--;
   note_source(a, outer);
   a->sources.instr = outer.instr;
   return added;
}

/* A guard that the whole loop may fail, or most lanes, would have spared it the wait altogether.
 * So the load goes ahead only if its guards look like bounds checks, or if others wait there
 * anyway.
 */
static bool
add_guards(struct analysis *a, struct ml_prefetch_load *load)
{
   const struct ml_path path = ml_path_to(load->instr->block, &a->plan->loop->cf_node);
   /* No exit may lie between the place of the loads and the first of them. */
   if (path.length && !a->plan->num_loads &&
       a->last_exit >= nir_if_first_then_block(path.guards[0].nif)->start_ip)
      return false;

   bool likely = true;
   for (unsigned i = 0; i < path.length; i++) {
      nir_src *condition = &path.guards[i].nif->condition;
      const struct ml_step outer = a->sources;
      a->sources.varies = false;
      if (!add_source(condition, a) || (!a->sources.varies && !nir_src_is_divergent(condition)))
         return false;
      note_source(a, outer);
      likely &= ml_is_bounds_check(nir_get_scalar(condition->ssa, 0));
   }

   if (ml_predicated_src(load->instr))
      load->predicates = BITFIELD_MASK(path.length);
   return likely || (load->predicates && a->sources.trips < a->plan->num_levels);
}

static bool
add_load(struct analysis *a, nir_instr *instr)
{
   struct ml_prefetch *plan = a->plan;
   const unsigned counting = plan->counting.length, loading = plan->loading.length;
   struct ml_prefetch_load load = {instr};
   struct ml_access access;
   a->sources = (struct ml_step){instr};
   a->clobber = NULL;

   if (plan->num_loads < ML_MAX_PREFETCH_LOADS && ml_access_of(instr, &access) &&
       ml_is_enabled(a->loads->ctx, &access) && nir_foreach_src(instr, add_source, a) &&
       can_load_ahead(a, instr) && add_guards(a, &load) &&
       add_step(&plan->loading, (struct ml_step){instr, a->sources.trips + 1, a->sources.varies})) {
      load.level = a->sources.trips;
      plan->loads[plan->num_loads++] = load;
      plan->num_levels = MAX2(plan->num_levels, load.level + 1);
      return true;
   }

   if (a->clobber && ml_access_of(instr, &access)) {
      ml_report_clobber(a->loads->ctx, ml_site_of(&access, "prefetch"), "is not loaded ahead",
                        a->clobber);
   }
   plan->counting.length = counting;
   plan->loading.length = loading;
   return false;
}

/* Fails for a break that cannot be foreseen. */
static bool
add_exit(struct analysis *a, nir_block *block)
{
   struct ml_prefetch *plan = a->plan;
   nir_if *nif = nir_cf_node_as_if(block->cf_node.parent);
   if (nif->cf_node.parent != &plan->loop->cf_node || plan->num_exits == ML_MAX_PREFETCH_EXITS ||
       !is_predictable(a, &nif->condition))
      return false;

   plan->exits[plan->num_exits++].guard =
      (struct ml_guard){nif, block == nir_if_last_else_block(nif)};
   return true;
}

/* Only loops in which every iteration that goes on runs the whole list. */
static bool
find_exits(struct analysis *a)
{
   nir_loop *loop = a->plan->loop;
   if (nir_loop_has_continue_construct(loop) || nir_block_ends_in_jump(nir_loop_last_block(loop)) ||
       ml_has_effect(a->loads->clobbers, ML_EXITS | ML_UNKNOWN,
                     nir_loop_first_block(loop)->start_ip, nir_loop_last_block(loop)->end_ip))
      return false;

   nir_foreach_block_in_cf_node(block, &loop->cf_node) {
      if (nir_block_ends_in_jump(block) && !(nir_block_ends_in_break(block) && add_exit(a, block)))
         return false;
   }
   return a->plan->num_exits;
}

/* How many ifs of the loop are around a block. */
static unsigned
nesting_of(const nir_block *block, const nir_loop *loop)
{
   unsigned nesting = 0;
   for (nir_cf_node *node = block->cf_node.parent; node != &loop->cf_node; node = node->parent)
      nesting++;
   return nesting;
}

/* A load may stay behind if it has a wait of its own: in a branch, or after one that goes ahead. */
static bool
find_loads(struct analysis *a)
{
   struct ml_prefetch *plan = a->plan;
   nir_foreach_block_in_cf_node(block, &plan->loop->cf_node) {
      const unsigned nesting = nesting_of(block, plan->loop);
      const bool in_exit = nir_block_ends_in_jump(block);
      if (in_exit)
         a->last_exit = block->start_ip;
      if (in_exit && plan->num_loads)
         a->certain_until = MIN2(a->certain_until, block->start_ip);

      nir_foreach_instr(instr, block) {
         if (in_exit || nesting > ML_MAX_GUARDS || !ml_is_slow(instr))
            continue;
         if (!add_load(a, instr) && !nesting && !a->sources.trips)
            return false;
      }
   }
   return plan->num_loads;
}

static bool
list_counters(struct ml_prefetch *plan)
{
   for (unsigned i = 0; i < plan->counting.length; i++) {
      nir_instr *instr = plan->counting.at[i].instr;
      if (instr->type != nir_instr_type_phi)
         continue;
      if (plan->num_counters == ML_MAX_PREFETCH_COUNTERS)
         return false;
      plan->counters[plan->num_counters++] = nir_instr_as_phi(instr);
   }
   return true;
}

/* The steps after it must have been marked. */
static bool
is_needed(const struct ml_steps *steps, nir_def *def)
{
   nir_foreach_use_including_if(use, def) {
      nir_instr *user = nir_src_is_if(use) ? NULL : nir_src_parent_instr(use);
      const struct ml_step *step = ml_find_step(steps, user);
      if (!step || (step->needed && !ml_is_slow(user)))
         return true;
   }
   return false;
}

bool
ml_plan_prefetch(const struct ml_loads *loads, nir_loop *loop, struct ml_prefetch *plan)
{
   *plan = (struct ml_prefetch){.loop = loop};
   struct analysis a = {.loads = loads, .plan = plan, .certain_until = UINT_MAX};
   if (!find_exits(&a) || !find_loads(&a) || !list_counters(plan))
      return false;

   for (unsigned i = plan->loading.length; i--;) {
      struct ml_step *step = &plan->loading.at[i];
      step->needed = is_needed(&plan->loading, nir_instr_def(step->instr));
   }
   for (unsigned i = 0; i < plan->num_exits; i++) {
      const nir_block *last = nir_if_last_else_block(plan->exits[i].guard.nif);
      plan->exits[i].before_loads = last->end_ip < plan->loads[0].instr->index;
   }
   return true;
}
