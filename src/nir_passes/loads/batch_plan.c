/* SPDX-License-Identifier: MIT */

/* Decides which loads move up to issue together. batch.c says why that is legal.
 *
 * Each list of control flow is planned by itself, outer ones first. Its slow loads, those in its
 * ifs included, are taken in program order. Each joins the earliest of the last few batches that it
 * can reach, or starts a new one where it is. A chain of dependent loads thus falls into successive
 * batches, and several such chains share them.
 *
 * Loads that already wait together are a *trip*. A batch saves a round trip to memory for each trip
 * beyond the first that it leaves empty. One that saves nothing is dropped, and its loads are tried
 * again within their own branches.
 */

#include "planner.h"

/* Batches that a load may try to join. */
#define OPEN_BATCHES 4
/* Code that is expected to run less often than this is not worth the compile time. */
#define MIN_FREQUENCY 0.002f
/* How many instructions a branch may have before a load that leaves it. */
#define MAX_BRANCH_PREFIX 300
/* How many instructions ACO moves a load up within its block, roughly. */
#define SCHEDULER_WINDOW 200
/* The VGPRs that it needs meanwhile, for addresses and for what it moves out of the way. */
#define SCHEDULER_SLACK 14

static bool
lead(struct planner *p, const struct ml_access *load)
{
   const struct ml_path path = ml_path_to(load->instr->block, p->owner);
   struct ml_batch batch = {.owner = p->owner, .leader = load->instr, .anchor = load->instr->index};
   if (path.length) {
      batch.before = path.guards[0].nif;
      batch.anchor = nir_cf_node_as_block(nir_cf_node_prev(&batch.before->cf_node))->end_ip;
      if (p->last_exit > batch.anchor)
         return false;
   }

   struct ml_miss miss;
   util_dynarray_append(&p->plan->batches, batch);
   if (ml_join_batch(p, load, num_batches(p) - 1, &miss))
      return true;
   (void)util_dynarray_pop(&p->plan->batches, struct ml_batch);
   return false;
}

static void
note_uses(const struct planner *p, struct trip *trip, nir_def *def)
{
   nir_foreach_use_including_if(use, def) {
      nir_block *block =
         nir_src_is_if(use) ? nir_src_get_block(use) : nir_src_parent_instr(use)->block;
      const unsigned index = nir_src_is_if(use) ? block->end_ip : nir_src_parent_instr(use)->index;
      if (index < trip->wait) {
         trip->wait = index;
         trip->may_skip_wait = frequency_of(p, block) < frequency_of(p, trip->block);
      }
   }
}

struct dependence {
   unsigned since;
   unsigned steps;
};

static bool
is_independent(nir_src *src, void *data)
{
   struct dependence *dependence = data;
   nir_instr *instr = nir_def_instr(src->ssa);
   if (instr->index < dependence->since || instr->type == nir_instr_type_phi)
      return true;
   if (ml_is_slow(instr) || !dependence->steps)
      return false;

   dependence->steps--;
   return nir_foreach_src(instr, is_independent, dependence);
}

static bool
is_fenced(const struct planner *p, const struct trip *trip, const struct ml_access *load)
{
   return load->space != ML_CONSTANT && !(load->qualifiers & ACCESS_CAN_REORDER) &&
          ml_has_effect(p->loads->clobbers, ~0u, trip->first, load->instr->index);
}

/* Whether ACO's scheduler will see to it that the load is issued before the trip is waited for. */
static bool
is_on_trip(const struct planner *p, const struct trip *trip, const struct ml_access *load)
{
   nir_instr *instr = load->instr;
   if (instr->index < trip->wait)
      return true;
   if (trip->block != instr->block)
      return false;

   struct dependence dependence = {trip->first, MAX_SLICE};

   const struct ml_budget *stock = &p->loads->budget;
   return instr->index - trip->last < SCHEDULER_WINDOW &&
          stock->demand[instr->index].vgprs + trip->vgprs <=
             stock->scheduler_vgprs - SCHEDULER_SLACK &&
          !is_fenced(p, trip, load) && nir_foreach_src(instr, is_independent, &dependence);
}

static void
plan_load(struct planner *p, const struct ml_access *load)
{
   nir_instr *instr = load->instr;
   struct trip *trip = p->trips.size ? util_dynarray_top_ptr(&p->trips, struct trip) : NULL;
   const bool starts_trip = !trip || !is_on_trip(p, trip, load);
   if (starts_trip) {
      const bool fenced = trip && is_fenced(p, trip, load);
      trip = util_dynarray_grow(&p->trips, struct trip, 1);
      *trip = (struct trip){
         .block = instr->block, .first = instr->index, .wait = NONE, .fenced = fenced};
   }
   trip->last = instr->index;
   note_uses(p, trip, nir_instr_def(instr));
   trip->vgprs += ml_def_registers(&p->loads->ctx->target, nir_instr_def(instr)).vgprs;
   trip->latency = MAX2(trip->latency, ml_memory_latency(instr));

   /* Going further up than the rest of its trip would gain nothing. */
   unsigned batch = MAX2(p->first_open, MAX2(num_batches(p), OPEN_BATCHES) - OPEN_BATCHES);
   if (!starts_trip && trip->batch != NONE)
      batch = MAX2(batch, trip->batch);

   struct ml_miss miss = {instr};
   while (batch < num_batches(p) && !ml_join_batch(p, load, batch, &miss)) {
      /* What it cannot afford in one batch, it will hardly afford in any but the nearest. */
      batch = miss.reason ? MAX2(batch + 1, num_batches(p) - 1) : batch + 1;
   }

   if (batch == num_batches(p)) {
      if (starts_trip && (miss.clobber || miss.reason))
         util_dynarray_append(&p->plan->misses, miss);
      if (!lead(p, load))
         batch = NONE;
   }
   trip->batch = MAX2(trip->batch, batch);
}

/* Such a load is left to its own branch's list, which spares planning it in each list around. */
static bool
is_deep_in_branch(const struct planner *p, nir_instr *load)
{
   nir_cf_node *node = &load->block->cf_node;
   if (node->parent == p->owner)
      return false;
   while (node->parent != p->owner)
      node = node->parent;

   nir_if *nif = nir_cf_node_as_if(node);
   const unsigned else_start = nir_if_first_else_block(nif)->start_ip;
   const unsigned start =
      load->index > else_start ? else_start : nir_if_first_then_block(nif)->start_ip;
   return load->index - start > MAX_BRANCH_PREFIX;
}

static void
plan_event(struct planner *p, const struct ml_event *event)
{
   const struct ml_place *place = place_of(p, event->instr);
   struct ml_access load;
   if (event->kind == ML_EVENT_EXIT) {
      p->first_open = num_batches(p);
      p->last_exit = event->instr->index;
   } else if (place->loop != p->loop) {
      /* It belongs to an inner loop. */
   } else if (event->kind == ML_EVENT_JUMP) {
      p->last_jump = event->instr->index;
   } else if (place->depth - p->depth <= ML_MAX_GUARDS && !has_left(p, event->instr) &&
              !is_deep_in_branch(p, event->instr)) {
      ml_access_of(event->instr, &load);
      plan_load(p, &load);
   }
}

/* Whether a list's loads are several, and not all in one branch, which is planned in its turn. */
static bool
is_worth_planning(const struct planner *p, const struct ml_event *first, const struct ml_event *end)
{
   while (first != end && first->kind != ML_EVENT_LOAD)
      first++;
   while (first != end && end[-1].kind != ML_EVENT_LOAD)
      end--;
   if (end - first < 2)
      return false;
   if (place_of(p, first->instr)->depth == p->depth)
      return true;

   nir_cf_node *node = &first->instr->block->cf_node;
   while (node->parent != p->owner)
      node = node->parent;
   const unsigned last = end[-1].instr->index;
   if (last > nir_cf_node_cf_tree_last(node)->end_ip)
      return true;
   if (node->type == nir_cf_node_loop)
      return false;

   const unsigned else_start = nir_if_first_else_block(nir_cf_node_as_if(node))->start_ip;
   return first->instr->index < else_start && last > else_start;
}

/* Takes the events from `first` on that are in the list, and returns the next. */
static const struct ml_event *
plan_list(struct planner *p, struct exec_list *list, unsigned depth, const struct ml_event *first)
{
   nir_block *head = exec_node_data(nir_block, exec_list_get_head(list), cf_node.node);
   nir_block *tail = exec_node_data(nir_block, exec_list_get_tail(list), cf_node.node);
   const struct ml_event *end = first;
   while (end != p->survey->end && end->instr->index < tail->end_ip)
      end++;
   if (end - first < 2 || frequency_of(p, head) < MIN_FREQUENCY)
      return end;

   p->owner = head->cf_node.parent;
   p->depth = depth;
   if (is_worth_planning(p, first, end)) {
      p->loop = ml_loop_of(head);
      p->frequency = frequency_of(p, head);
      p->first_batch = p->first_open = num_batches(p);
      p->first_move = util_dynarray_num_elements(&p->plan->moves, struct ml_move);
      p->last_jump = p->last_exit = 0;
      memset(p->crowds, 0, sizeof(p->crowds));
      for (const struct ml_event *event = first; event != end; event++)
         plan_event(p, event);
      ml_settle_batches(p);
   }

   foreach_list_typed(nir_cf_node, node, node, list) {
      if (node->type == nir_cf_node_loop) {
         first = plan_list(p, &nir_cf_node_as_loop(node)->body, depth + 1, first);
      } else if (node->type == nir_cf_node_if) {
         first = plan_list(p, &nir_cf_node_as_if(node)->then_list, depth + 1, first);
         first = plan_list(p, &nir_cf_node_as_if(node)->else_list, depth + 1, first);
      } else {
         while (first != end && first->instr->block == nir_cf_node_as_block(node))
            first++;
      }
   }
   return end;
}

static int
compare_moves(const void *first, const void *second)
{
   const struct ml_move *a = first, *b = second;
   return a->batch != b->batch ? (int)a->batch - (int)b->batch
                               : (int)a->instr->index - (int)b->instr->index;
}

struct ml_plan *
ml_plan_batches(const struct ml_loads *loads, const struct ml_survey *survey, unsigned waves)
{
   struct ml_plan *plan = rzalloc(loads->mem_ctx, struct ml_plan);
   util_dynarray_init(&plan->batches, plan);
   util_dynarray_init(&plan->moves, plan);
   util_dynarray_init(&plan->misses, plan);
   plan->budget = ml_budget_copy(&loads->budget, plan);
   ml_budget_allow_waves(&plan->budget, waves);

   struct planner p = {.loads = loads, .survey = survey, .plan = plan};
   p.items = ralloc_array(NULL, struct item, plan->budget.num_indices);
   for (unsigned i = 0; i < plan->budget.num_indices; i++)
      p.items[i] = (struct item){.batch = NONE};
   util_dynarray_init(&p.members, p.items);
   util_dynarray_init(&p.trips, p.items);
   util_dynarray_init(&p.touched, p.items);

   plan_list(&p, &loads->impl->body, 0, survey->events);
   ralloc_free(p.items);

   if (plan->moves.size) {
      qsort(plan->moves.data, util_dynarray_num_elements(&plan->moves, struct ml_move),
            sizeof(struct ml_move), compare_moves);
   }
   return plan;
}
