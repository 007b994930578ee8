/* SPDX-License-Identifier: MIT */

/* Moves independent loads up, so that they are in flight together and the wave waits once:
 *
 *    if (a) x += p[i];            if (a) t = p[i];
 *    if (b) x += p[j];     ->     if (b) u = p[j];
 *                                 if (a) x += t;
 *                                 if (b) x += u;
 *
 * ACO overlaps loads only within a block, within a short window and up to the next store.
 *
 * A moved load reads the same value, because no clobber lies between its old place and its new. It
 * faults no more than before: either it keeps copies of all the ifs that it was in, so that the
 * same lanes run it, or its descriptor is checked. Only then may it also pass a break. Nothing
 * passes a demote or a terminate. What computes its address and its conditions moves with it.
 */

#include "batch.h"

#include "nir_builder.h"

/* Fewer waves than this hide too little of what the cost model does not see. */
#define MIN_WAVES 4
/* Giving up waves must shorten the latency by at least this share. */
#define MIN_LATENCY_GAIN 0.12f
/* No further plan is tried once the plans so far have tried this many instructions. */
#define MAX_EFFORT 20000

struct surveyor {
   const struct memlift_context *ctx;
   struct util_dynarray events;
   struct ml_place *blocks;
};

static void
survey_block(struct surveyor *s, nir_block *block, nir_loop *loop, unsigned depth)
{
   s->blocks[block->index] = (struct ml_place){loop, depth, ml_block_frequency(block)};

   nir_foreach_instr(instr, block) {
      struct ml_event event = {instr};
      struct ml_access load;
      if (instr->type == nir_instr_type_alu)
         continue;

      if (instr->type == nir_instr_type_jump) {
         const nir_jump_type type = nir_instr_as_jump(instr)->type;
         event.kind =
            type == nir_jump_break || type == nir_jump_continue ? ML_EVENT_JUMP : ML_EVENT_EXIT;
      } else if (ml_effects_of(instr) & (ML_EXITS | ML_UNKNOWN)) {
         event.kind = ML_EVENT_EXIT;
      } else if (ml_is_slow(instr) && ml_is_movable_load(s->ctx, instr, &load) &&
                 ml_is_enabled(s->ctx, &load)) {
         event.kind = ML_EVENT_LOAD;
      } else {
         continue;
      }
      util_dynarray_append(&s->events, event);
   }
}

static void
survey_list(struct surveyor *s, struct exec_list *list, nir_loop *loop, unsigned depth)
{
   foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_block) {
         survey_block(s, nir_cf_node_as_block(node), loop, depth);
      } else if (node->type == nir_cf_node_loop) {
         survey_list(s, &nir_cf_node_as_loop(node)->body, nir_cf_node_as_loop(node), depth + 1);
      } else {
         survey_list(s, &nir_cf_node_as_if(node)->then_list, loop, depth + 1);
         survey_list(s, &nir_cf_node_as_if(node)->else_list, loop, depth + 1);
      }
   }
}

static struct ml_survey
survey_function(const struct ml_loads *loads)
{
   struct surveyor s = {.ctx = loads->ctx,
                        .blocks =
                           ralloc_array(loads->mem_ctx, struct ml_place, loads->impl->num_blocks)};
   util_dynarray_init(&s.events, loads->mem_ctx);
   survey_list(&s, &loads->impl->body, NULL, 0);
   return (struct ml_survey){util_dynarray_begin(&s.events),
                             s.events.size ? util_dynarray_end(&s.events) : NULL, s.blocks};
}

/* Tries fewer and fewer waves, for as long as the loads that this lets join repay them. */
static struct ml_plan *
choose_plan(const struct ml_loads *loads, const struct ml_survey *survey)
{
   unsigned waves = ml_budget_waves(&loads->budget);
   struct ml_plan *best = ml_plan_batches(loads, survey, waves);
   bool wants_registers = best->wants_registers;
   unsigned effort = best->effort;

   while (wants_registers && effort < MAX_EFFORT && (waves = waves * 3 / 4) >= MIN_WAVES) {
      struct ml_plan *plan = ml_plan_batches(loads, survey, waves);
      wants_registers = plan->wants_registers;
      effort += plan->effort;

      const float needed = best->budget.estimate.latency * (1 - MIN_LATENCY_GAIN);
      const bool kept = ml_budget_is_kept(&plan->budget);
      wants_registers &= kept;
      if (kept && plan->budget.estimate.latency < needed) {
         ralloc_free(best);
         best = plan;
      } else {
         ralloc_free(plan);
      }
   }
   return best;
}

static void
report_misses(const struct ml_loads *loads, const struct ml_plan *plan)
{
   /* A load is tried in each list around it. Only its last miss counts, and only if it stays. */
   struct set *settled = _mesa_pointer_set_create(NULL);
   util_dynarray_foreach(&plan->moves, struct ml_move, move) {
      if (move->instr !=
          util_dynarray_element(&plan->batches, struct ml_batch, move->batch)->leader)
         _mesa_set_add(settled, move->instr);
   }

   util_dynarray_foreach_reverse(&plan->misses, struct ml_miss, miss) {
      bool seen;
      struct ml_access load;
      _mesa_set_search_or_add(settled, miss->load, &seen);
      if (seen || !ml_access_of(miss->load, &load))
         continue;

      const struct ml_site site = ml_site_of(&load, "hoist");
      if (miss->clobber)
         ml_report_clobber(loads->ctx, site, "waits in its turn", miss->clobber);
      else
         ml_report(loads->ctx, site, false, "waits in its turn: %s", miss->reason);
   }
   _mesa_set_destroy(settled, NULL);
}

bool
ml_batch_loads(struct ml_loads *loads)
{
   ml_loads_measure(loads);
   const struct ml_survey survey = survey_function(loads);
   struct ml_plan *plan = choose_plan(loads, &survey);
   const bool progress = plan->moves.size;

   if (loads->ctx->remark)
      report_misses(loads, plan);
   util_dynarray_foreach(&plan->moves, struct ml_move, move)
      ml_pin_load(loads, move->instr);
   ml_emit_batches(loads, plan);
   ralloc_free(plan);
   return progress;
}
