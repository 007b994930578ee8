/* SPDX-License-Identifier: MIT */

/* Whether one load can join one batch: what has to move with it, and which guards it keeps. */

#include "planner.h"

/* A load runs outside its branches only if it was at least this likely to be needed. */
#define MIN_SPECULATION_ODDS 0.2f
/* A vector ALU that is busy for less than this share of the time has room for selects. */
#define IDLE_VALU_SHARE 0.5f

/* Whether the instruction is in the list being planned, in no loop and not too many ifs. */
static bool
is_in_reach(const struct planner *p, const nir_instr *instr)
{
   const struct ml_place *place = place_of(p, instr);
   return place->loop == p->loop && place->depth - p->depth <= ML_MAX_GUARDS;
}

static bool
take_src(nir_src *src, void *attempt);

static bool
take_guards(struct attempt *attempt, const struct ml_path *path, uint32_t guards)
{
   u_foreach_bit(i, guards) {
      if (!take_src(&path->guards[i].nif->condition, attempt))
         return false;
   }
   return true;
}

/* Whether a load may be at the batch's place, under all of its guards. */
static bool
load_can_move(struct attempt *attempt, nir_instr *instr)
{
   const struct planner *p = attempt->planner;
   const struct ml_batch *batch = get_batch(p, attempt->batch);
   struct ml_access load;
   if (!ml_is_movable_load(p->loads->ctx, instr, &load))
      return false;

   if (p->last_jump > attempt->anchor && !ml_can_speculate(p->loads->ctx, instr)) {
      attempt->miss.reason = "it may fault in lanes that leave the loop first";
      return false;
   }

   attempt->miss.clobber = ml_find_clobber_from(p->loads->clobbers, &load, batch->anchor);
   return !attempt->miss.clobber;
}

static bool
take_instr(struct attempt *attempt, nir_instr *instr)
{
   struct planner *p = attempt->planner;
   if (instr->type == nir_instr_type_phi) {
      nir_if *nif = ml_if_of_phi(instr);
      if (!nif || !take_src(&nif->condition, attempt))
         return false;
   } else if (!ml_is_pure(instr)) {
      if (!load_can_move(attempt, instr))
         return false;
      if (!ml_can_speculate(p->loads->ctx, instr)) {
         const struct ml_path path = ml_path_to(instr->block, p->owner);
         if (!take_guards(attempt, &path, BITFIELD_MASK(path.length)))
            return false;
      }
   }
   return nir_foreach_src(instr, take_src, attempt);
}

/* Makes a value available at the batch's place, taking along what computes it. */
static bool
take_src(nir_src *src, void *data)
{
   struct attempt *attempt = data;
   struct planner *p = attempt->planner;
   nir_instr *instr = nir_def_instr(src->ssa);
   struct item *item = &p->items[instr->index];

   if (has_left(p, instr))
      return true;
   /* A batch cannot wait for its own loads. */
   if (ml_is_slow(instr) && item->batch != NONE)
      return item->batch < attempt->batch;
   if (instr->index < attempt->anchor || item->batch <= attempt->batch)
      return true;
   if (ml_is_slow(instr) || attempt->length == MAX_SLICE || !is_in_reach(p, instr))
      return false;

   p->plan->effort++;
   attempt->added[attempt->length++] = (struct undo){instr, item->batch};
   item->batch = attempt->batch;
   return take_instr(attempt, instr);
}

static void
roll_back(struct attempt *attempt, unsigned length)
{
   while (attempt->length > length) {
      const struct undo *undo = &attempt->added[--attempt->length];
      attempt->planner->items[undo->instr->index].batch = undo->batch;
   }
}

/* A select takes the vector ALU's time, where a copy of the if takes the scalar unit's. */
static bool
prefers_select(const struct attempt *attempt, nir_instr *load, const struct ml_path *path)
{
   const struct ml_budget *budget = &attempt->planner->plan->budget;
   return ml_predicated_src(load) &&
          ((path->length == 1 && ml_is_all_of_its_if(attempt, load)) ||
           budget->estimate.valu < budget->allowed_cost * IDLE_VALU_SHARE);
}

/* A load that cannot fault needs none of its guards. Those whose conditions are known by then still
 * keep it from fetching what no lane wants. An image's own edges do that for a bounds check, and
 * a scalar load fetches too little to matter.
 */
static bool
choose_guards(struct attempt *attempt, nir_instr *load, const struct ml_path *path)
{
   struct item *item = &attempt->planner->items[load->index];
   const bool texels =
      load->type == nir_instr_type_tex || nir_intrinsic_has_image_dim(nir_instr_as_intrinsic(load));
   const bool scalar = ml_memory_latency(load) < ML_VMEM_LATENCY;
   const bool select = prefers_select(attempt, load, path);
   float odds = attempt->planner->last_jump > attempt->anchor ? ML_DIVERGENT_BRANCH_TAKEN : 1;
   item->guards = 0;

   for (unsigned i = 0; i < path->length; i++) {
      nir_src *condition = &path->guards[i].nif->condition;
      const unsigned length = attempt->length;

      if (nir_src_is_divergent(condition) &&
          (scalar || (texels && ml_is_bounds_check(nir_get_scalar(condition->ssa, 0))))) {
         odds *= ML_DIVERGENT_BRANCH_TAKEN;
      } else if (!take_src(condition, attempt)) {
         roll_back(attempt, length);
         odds *= ml_branch_odds(path->guards[i].nif);
      } else if (select && nir_src_is_divergent(condition)) {
         item->predicates |= BITFIELD_BIT(i);
      } else {
         item->guards |= BITFIELD_BIT(i);
      }
   }
   return odds >= MIN_SPECULATION_ODDS;
}

static bool
try_join(struct attempt *attempt, const struct ml_access *load, bool speculate)
{
   struct planner *p = attempt->planner;
   nir_instr *instr = load->instr;
   struct item *item = &p->items[instr->index];
   const struct ml_path path = ml_path_to(instr->block, p->owner);

   for (unsigned i = 0; i < path.length; i++) {
      if (!path.guards[i].in_else &&
          ml_is_case(nir_get_scalar(path.guards[i].nif->condition.ssa, 0)))
         return false;
   }

   item->guards = BITFIELD_MASK(path.length);
   item->predicates = 0;
   if (!nir_foreach_src(instr, take_src, attempt) ||
       !(speculate ? choose_guards(attempt, instr, &path)
                   : take_guards(attempt, &path, item->guards)))
      return false;

   /* Scalar loads return in any order, so one that waits for its descriptor waits for them all. */
   if (item->guards && ml_memory_latency(instr) < ML_VMEM_LATENCY)
      return false;

   struct member member = ml_price_load(attempt, instr);
   if (!ml_pay_for_load(attempt, &member))
      return false;

   member.trip = util_dynarray_num_elements(&p->trips, struct trip) - 1;
   util_dynarray_append(&p->members, member);
   item->batch = attempt->batch;
   util_dynarray_append(&p->touched, instr);
   for (unsigned i = 0; i < attempt->length; i++)
      util_dynarray_append(&p->touched, attempt->added[i].instr);
   return true;
}

bool
ml_join_batch(struct planner *p, const struct ml_access *load, unsigned batch, struct ml_miss *miss)
{
   struct attempt attempt;
   attempt.planner = p;
   attempt.batch = batch;
   attempt.anchor = get_batch(p, batch)->anchor;
   attempt.length = 0;
   attempt.miss = (struct ml_miss){load->instr};

   const bool guarded = load->instr->block->cf_node.parent != p->owner;
   if (ml_has_room_for_result(&attempt, load->instr) && load_can_move(&attempt, load->instr)) {
      if (guarded && ml_can_speculate(p->loads->ctx, load->instr) && try_join(&attempt, load, true))
         return true;
      roll_back(&attempt, 0);
      if (try_join(&attempt, load, false))
         return true;
      roll_back(&attempt, 0);
   }

   *miss = attempt.miss;
   return false;
}
