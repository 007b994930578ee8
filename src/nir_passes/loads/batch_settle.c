/* SPDX-License-Identifier: MIT */

/* Decides which of a list's batches pay, and turns those into moves. */

#include "planner.h"

/* A batch must save this many round trips, for each run of its list. */
#define MIN_GAIN 0.1f
/* Cycles of latency for each cycle of work that a load adds. */
#define WORK_LATENCY 2
/* After a guarded load, ACO cannot count those in flight, and waits for them all. */
#define GUARDED_GAIN_SHARE 0.8f
/* Round trips lost when values are used only within branches, each of which has to wait. */
#define GUARDED_USE_TRIPS 0.55f

/* Whether two blocks are in the two branches of one uniform if. */
static bool
are_exclusive(const struct planner *p, nir_block *a, nir_block *b)
{
   const struct ml_path first = ml_path_to(a, p->owner), second = ml_path_to(b, p->owner);
   for (unsigned i = 0; i < MIN2(first.length, second.length); i++) {
      if (first.guards[i].nif != second.guards[i].nif)
         return false;
      if (first.guards[i].in_else != second.guards[i].in_else)
         return !nir_src_is_divergent(&first.guards[i].nif->condition);
   }
   return false;
}

struct gain {
   /* Cycles, for each run of the list. */
   float saved;
   /* The odds that the batch waits anyway: without the last trip, and with it. */
   float covered_before, covered;
   const struct trip *last;
   /* Some load is outside the branch that the leader is in. */
   bool spans_branches;
   /* Some load keeps a guard. */
   bool guarded;
   /* Two of its trips are in one block. */
   bool in_block;
};

static void
add_gain(const struct planner *p, struct gain *gain, const struct member *member)
{
   const struct trip *trip = util_dynarray_element(&p->trips, struct trip, member->trip);
   gain->saved -=
      WORK_LATENCY * (member->work.valu + member->work.salu + member->work.branch) / p->frequency;
   if (p->items[member->load->index].guards && trip->wait < trip->block->end_ip && !gain->guarded) {
      gain->guarded = true;
      gain->saved -= GUARDED_USE_TRIPS * ML_VMEM_LATENCY;
   }
   if (trip == gain->last)
      return;

   /* Where the wave skips the first wait, that trip overlaps the next already. */
   if (!gain->last && trip->may_skip_wait && trip->block->cf_node.parent == p->owner)
      gain->saved -= (float)trip->latency;

   /* Within a block, ACO may well have managed the first overlap by itself. */
   if (gain->last && gain->last->block == trip->block && !trip->fenced && !gain->in_block) {
      gain->in_block = true;
      gain->saved -= (float)trip->latency * frequency_of(p, trip->block) / p->frequency;
   }

   const struct ml_path leader = ml_path_to(get_batch(p, member->batch)->leader->block, p->owner);
   const struct ml_path path = ml_path_to(trip->block, p->owner);
   gain->spans_branches |= !leader.length || !path.length ||
                           leader.guards[0].nif != path.guards[0].nif ||
                           leader.guards[0].in_else != path.guards[0].in_else;

   const float odds = frequency_of(p, trip->block) / p->frequency;
   if (!gain->last || !are_exclusive(p, gain->last->block, trip->block))
      gain->covered_before = gain->covered;

   /* The batch now waits whenever this trip did, and the trip's own wait goes if it is empty. */
   const float added = MAX2(odds - gain->covered_before, 0);
   gain->saved += ((trip->batch == member->batch ? odds : 0) - added) * (float)trip->latency *
                  (p->items[member->load->index].guards ? GUARDED_GAIN_SHARE : 1);
   gain->covered = MAX2(gain->covered, odds);
   gain->last = trip;
}

/* What a use of a value asks of the instruction that computes it. */
struct need {
   struct planner *planner;
   unsigned batch;
   /* Guards that are not set here must not be around it. */
   uint32_t guards;
};

static bool
need_src(nir_src *src, void *need);

static void
need_instr(struct need need, nir_instr *instr)
{
   struct planner *p = need.planner;
   struct item *item = &p->items[instr->index];
   if (has_left(p, instr) || instr->index < get_batch(p, need.batch)->anchor)
      return;

   const struct ml_path path = ml_path_to(instr->block, p->owner);
   const uint32_t all = BITFIELD_MASK(path.length);
   struct ml_move move = {.instr = instr, .batch = need.batch, .guards = need.guards & all};
   if (ml_is_slow(instr))
      move = (struct ml_move){instr, item->batch, item->guards, item->predicates};
   else if (!ml_can_speculate(p->loads->ctx, instr))
      move.guards = all;
   else if (ml_is_free(instr) || ml_is_checked_descriptor(instr))
      move.guards = 0;

   if (!item->move) {
      util_dynarray_append(&p->plan->moves, move);
      item->move = util_dynarray_num_elements(&p->plan->moves, struct ml_move);
   } else {
      struct ml_move *old = util_dynarray_element(&p->plan->moves, struct ml_move, item->move - 1);
      if (old->batch <= move.batch && !(old->guards & ~move.guards))
         return;
      move.batch = MIN2(move.batch, old->batch);
      move.guards &= old->guards;
      *old = move;
   }

   /* What a phi chooses from is needed only within its branch. */
   need = (struct need){p, move.batch, move.guards | ~all};
   u_foreach_bit(i, move.guards | move.predicates)
      need_src(&path.guards[i].nif->condition, &need);
   if (instr->type == nir_instr_type_phi)
      need_src(&ml_if_of_phi(instr)->condition, &need);
   nir_foreach_src(instr, need_src, &need);
}

static bool
need_src(nir_src *src, void *need)
{
   need_instr(*(struct need *)need, nir_def_instr(src->ssa));
   return true;
}

void
ml_settle_batches(struct planner *p)
{
   struct gain *gains = rzalloc_array(NULL, struct gain, num_batches(p) - p->first_batch);
   util_dynarray_foreach(&p->members, struct member, member)
      add_gain(p, &gains[member->batch - p->first_batch], member);

   util_dynarray_foreach(&p->members, struct member, member) {
      const struct gain *gain = &gains[member->batch - p->first_batch];
      if (!gain->spans_branches || gain->saved < MIN_GAIN * ML_VMEM_LATENCY)
         continue;
      need_instr((struct need){p, member->batch}, member->load);
      if (member->load == get_batch(p, member->batch)->leader)
         ml_budget_save(&p->plan->budget, gain->saved * p->frequency);
   }

   util_dynarray_foreach(&p->members, struct member, member) {
      if (p->items[member->load->index].move)
         continue;
      ml_budget_refund(&p->plan->budget, member->work);
      const unsigned anchor = get_batch(p, member->batch)->anchor;
      ml_budget_release(&p->plan->budget, anchor, member->load->index, member->registers);
      ml_budget_release(&p->plan->budget, anchor, member->shared_until, member->shared);
   }

   util_dynarray_foreach(&p->touched, nir_instr *, instr)
      p->items[(*instr)->index].batch = NONE;
   util_dynarray_clear(&p->members);
   util_dynarray_clear(&p->trips);
   util_dynarray_clear(&p->touched);
   ralloc_free(gains);
}
