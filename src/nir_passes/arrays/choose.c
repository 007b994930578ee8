/* SPDX-License-Identifier: MIT */

/* See choose.h.
 *
 * Arrays compete for registers and LDS, so no array can be judged alone. All start with stock's
 * home, and each in turn takes the offer that is best for the shader, until none moves.
 */

#include "choose.h"

#include <math.h>

/* The constants were tuned on shaders/ and on the indexed arrays of public applications. */

/* Cycles that an instruction adds to a wave's latency besides its issue, for waiting on operands.
 */
#define VECTOR_STALL  0.25f
#define BRANCH_CYCLES 3.0f

/* The score is a weighted sum of logarithms, in which throughput has the weight 1. */
#define LATENCY_WEIGHT 0.4f
#define SIZE_WEIGHT    0.3f
/* Waves also hide waits that the model does not know of, such as cache misses. */
#define WAVES_WEIGHT 0.2f
/* Any LDS at all confines a workgroup to one half of a workgroup processor. */
#define FIRST_LDS_PENALTY 0.02f
/* A smaller gain is within the model's error. */
#define MIN_GAIN 0.002f
/* An estimate may be this much worse than stock's, for a gain in the others. */
#define TOLERANCE 1.01f
/* The same for latency, where throughput grows by half. */
#define LARGE_GAIN           1.5f
#define LARGE_GAIN_TOLERANCE 1.02f

/* The estimate of latency is the least certain one, and with few waves it decides alone. */
#define LATENCY_MARGIN 1.2f

/* An array that stays behind also no longer has another's selects to fill its stalls with. */
#define LEFT_ALONE_MARGIN 1.5f

#define MAX_ROUNDS 3

/* Instructions over which the same arrays are live. */
struct ml_stretch {
   unsigned start;
   /* The most that the other values need. */
   unsigned bare_vgprs;
   /* For the homes that the arrays have now. */
   unsigned array_vgprs;
};

static bool
is_live(const struct ml_array *array, unsigned index)
{
   return array->live_from <= index && index <= array->live_to;
}

static int
compare_stretches(const void *a, const void *b)
{
   return (int)((const struct ml_stretch *)a)->start - (int)((const struct ml_stretch *)b)->start;
}

/* Lowering has just left much that never becomes an instruction. The offers count the accesses. */
static bool
vanishes(nir_instr *instr)
{
   if (instr->type == nir_instr_type_alu)
      return nir_op_is_vec_or_mov(nir_instr_as_alu(instr)->op);
   if (instr->type != nir_instr_type_intrinsic)
      return instr->type != nir_instr_type_tex;

   const nir_intrinsic_instr *intrin = nir_instr_as_intrinsic(instr);
   return (intrin->intrinsic == nir_intrinsic_load_deref ||
           intrin->intrinsic == nir_intrinsic_store_deref) &&
          nir_deref_mode_is(nir_src_as_deref(intrin->src[0]), nir_var_function_temp);
}

static void
measure_bare_shader(struct ml_chooser *chooser, const struct ml_registers *demand)
{
   const struct ml_arrays_state *state = chooser->state;
   chooser->bare = ml_estimate_shader(state->target, state->impl, demand);

   chooser->num_stretches = 2 * chooser->count + 1;
   struct ml_stretch *stretch =
      rzalloc_array(state->mem_ctx, struct ml_stretch, chooser->num_stretches);
   for (unsigned i = 0; i < chooser->count; i++) {
      stretch[2 * i + 1].start = chooser->placements[i].array->live_from;
      stretch[2 * i + 2].start = chooser->placements[i].array->live_to + 1;
   }
   qsort(stretch, chooser->num_stretches, sizeof(*stretch), compare_stretches);
   chooser->stretches = stretch;

   const struct ml_stretch *last = &stretch[chooser->num_stretches - 1];
   nir_foreach_block(block, state->impl) {
      const float frequency = ml_block_frequency(block);
      nir_foreach_instr(instr, block) {
         while (stretch < last && stretch[1].start <= instr->index)
            stretch++;
         stretch->bare_vgprs = MAX2(stretch->bare_vgprs, (unsigned)demand[instr->index].vgprs);
         if (!vanishes(instr))
            chooser->bare_size++;
         else if (instr->type != nir_instr_type_load_const)
            chooser->bare.latency -= frequency;
      }
   }
}

static bool
collides(const struct ml_placement *other, const struct ml_array *array, unsigned first,
         unsigned rows)
{
   return other->array != array && other->chosen->lds_rows &&
          other->array->live_from <= array->live_to && array->live_from <= other->array->live_to &&
          other->chosen->first_lds_row < first + rows &&
          first < other->chosen->first_lds_row + other->chosen->lds_rows;
}

/* The first rows that no array has while this one is live. An invocation's dwords are the same in
 * every array, so waves at different points of the program cannot disturb each other.
 */
static unsigned
find_free_rows(const struct ml_chooser *chooser, const struct ml_array *array, unsigned rows)
{
   unsigned first = 0;
   for (bool moved = rows > 0; moved;) {
      moved = false;
      for (unsigned i = 0; i < chooser->count; i++) {
         const struct ml_placement *other = &chooser->placements[i];
         if (collides(other, array, first, rows)) {
            first = other->chosen->first_lds_row + other->chosen->lds_rows;
            moved = true;
         }
      }
   }
   return first;
}

static unsigned
count_vgprs(const struct ml_chooser *chooser, const struct ml_placement *placement,
            const struct ml_offer *offer)
{
   unsigned most = 0;
   for (unsigned i = 0; i < chooser->num_stretches; i++) {
      const struct ml_stretch *stretch = &chooser->stretches[i];
      unsigned vgprs = stretch->bare_vgprs + stretch->array_vgprs;
      if (is_live(placement->array, stretch->start))
         vgprs += offer->vgprs - placement->chosen->vgprs;
      most = MAX2(most, vgprs);
   }
   return most;
}

static void
add_work(const struct memlift_target *target, struct ml_estimate *estimate,
         const struct ml_work *work)
{
   /* About half of it is moves and selects, which run at the rate of floats. */
   const float cycles = (float)(target->valu_cycles + target->float_cycles) / 2;
   const float scalar = work->scalar * (float)ml_issue_cycles(target);
   estimate->valu += work->vector * cycles;
   estimate->salu += scalar;
   estimate->branch += work->branches * BRANCH_CYCLES;
   estimate->latency += work->vector * (cycles + VECTOR_STALL) + scalar + work->memory * cycles +
                        work->branches * BRANCH_CYCLES + work->wait;
}

static bool
shares_branches(const struct ml_offer *offer)
{
   return offer->left_alone.vector + offer->left_alone.scalar > 0;
}

/* Whether an array that shares an index with others has left stock's branches. */
static bool
has_left_others(const struct ml_placement *placement, const struct ml_offer *taken)
{
   return shares_branches(util_dynarray_begin(&placement->offers)) && !shares_branches(taken);
}

static bool
is_slower(const struct ml_outcome *outcome, const struct ml_outcome *stock)
{
   /* Stock's own outcome is worked out first. */
   if (stock->cost == 0)
      return false;

   const float tolerance =
      outcome->cost * LARGE_GAIN < stock->cost ? LARGE_GAIN_TOLERANCE : TOLERANCE;
   return outcome->cost > stock->cost * TOLERANCE ||
          outcome->estimate.latency > stock->estimate.latency * tolerance;
}

/* The waves that an outcome can be trusted to have, if it has lost any; otherwise 0. Registers are
 * overestimated, so LDS may take waves that stock only seems not to have.
 */
static unsigned
waves_after_loss(const struct ml_chooser *chooser, const struct ml_outcome *outcome)
{
   struct ml_usage without_lds = outcome->estimate.usage;
   without_lds.lds = chooser->bare.usage.lds;
   const bool lost = outcome->waves < chooser->stock.waves ||
                     outcome->waves < ml_waves(chooser->state->target, without_lds);
   return lost ? MIN2(outcome->waves, chooser->stock.waves) : 0;
}

struct ml_outcome
ml_try_offer(const struct ml_chooser *chooser, const struct ml_placement *placement,
             struct ml_offer *offer)
{
   const struct ml_arrays_state *state = chooser->state;
   if (offer != placement->chosen)
      offer->first_lds_row = find_free_rows(chooser, placement->array, offer->lds_rows);

   struct ml_outcome outcome = {chooser->bare};
   struct ml_estimate *estimate = &outcome.estimate;
   float size = chooser->bare_size;
   unsigned rows = 0;
   struct ml_estimate left_alone = {0};
   bool any_left = false;
   for (const struct ml_placement *each = chooser->placements;
        each < chooser->placements + chooser->count; each++) {
      const struct ml_offer *taken = each == placement ? offer : each->chosen;
      add_work(state->target, estimate, &taken->work);
      add_work(state->target, &left_alone, &taken->left_alone);
      any_left |= has_left_others(each, taken);
      size += taken->size;
      rows = MAX2(rows, taken->first_lds_row + taken->lds_rows);
   }
   if (any_left) {
      estimate->valu += left_alone.valu;
      estimate->salu += left_alone.salu;
      estimate->branch += left_alone.branch;
      estimate->latency += left_alone.latency * LEFT_ALONE_MARGIN;
   }

   /* What does not fit in the registers is spilled, which the model has no price for. */
   const unsigned vgprs = count_vgprs(chooser, placement, offer);
   estimate->usage.vgprs = MIN2(vgprs, ML_MAX_VGPRS);
   if (rows)
      estimate->usage.lds = state->lds_start + rows * state->lds_row_size;
   estimate->valu = MAX2(estimate->valu, 1);
   estimate->latency =
      MAX2(estimate->latency, estimate->valu) * (float)MAX2(vgprs, ML_MAX_VGPRS) / ML_MAX_VGPRS;

   outcome.waves = ml_waves(state->target, estimate->usage);
   outcome.cost = ml_cost(state->target, estimate);
   const unsigned waves_left = waves_after_loss(chooser, &outcome);
   if (waves_left)
      outcome.cost = MAX2(outcome.cost, estimate->latency * LATENCY_MARGIN / (float)waves_left);
   outcome.score = logf(outcome.cost) + LATENCY_WEIGHT * logf(estimate->latency) +
                   SIZE_WEIGHT * logf(MAX2(size, 1)) -
                   WAVES_WEIGHT * logf((float)MAX2(outcome.waves, 1));
   if (rows && !chooser->bare.usage.lds)
      outcome.score += FIRST_LDS_PENALTY;

   if (rows > state->max_lds_rows || is_slower(&outcome, &chooser->stock))
      outcome.score = INFINITY;
   return outcome;
}

static void
take(struct ml_chooser *chooser, struct ml_placement *placement, struct ml_offer *offer)
{
   const unsigned before = placement->chosen ? placement->chosen->vgprs : 0;
   for (unsigned i = 0; i < chooser->num_stretches; i++) {
      if (is_live(placement->array, chooser->stretches[i].start))
         chooser->stretches[i].array_vgprs += offer->vgprs - before;
   }
   placement->chosen = offer;
}

static bool
improve(struct ml_chooser *chooser, struct ml_placement *placement)
{
   struct ml_offer *best = placement->chosen;
   float best_score = ml_try_offer(chooser, placement, best).score - MIN_GAIN;

   util_dynarray_foreach(&placement->offers, struct ml_offer, offer) {
      if (offer->obstacle)
         continue;
      float score = ml_try_offer(chooser, placement, offer).score;
      if (score < best_score) {
         best = offer;
         best_score = score;
      }
   }

   const bool moved = best != placement->chosen;
   take(chooser, placement, best);
   return moved;
}

/* Returns the score that it ends with. */
static float
descend(struct ml_chooser *chooser)
{
   bool moved = true;
   for (unsigned round = 0; moved && round < MAX_ROUNDS; round++) {
      moved = false;
      for (unsigned i = 0; i < chooser->count; i++)
         moved |= improve(chooser, &chooser->placements[i]);
   }
   return ml_try_offer(chooser, chooser->placements, chooser->placements->chosen).score;
}

/* Arrays that share their indices may gain in a home together, and not one at a time.
 * Returns the score that it ends with.
 */
static float
start_over_from(struct ml_chooser *chooser, const struct ml_home *home, float score_to_beat)
{
   struct saved {
      struct ml_offer *offer;
      unsigned first_lds_row;
   } *saved = ralloc_array(chooser->state->mem_ctx, struct saved, chooser->count);

   bool moved = false;
   for (unsigned i = 0; i < chooser->count; i++) {
      struct ml_placement *placement = &chooser->placements[i];
      saved[i] = (struct saved){placement->chosen, placement->chosen->first_lds_row};
      struct ml_offer *offer = ml_find_offer(placement, home);
      if (!offer || offer == placement->chosen)
         continue;

      offer->first_lds_row = find_free_rows(chooser, placement->array, offer->lds_rows);
      if (offer->first_lds_row + offer->lds_rows <= chooser->state->max_lds_rows) {
         take(chooser, placement, offer);
         moved = true;
      }
   }

   const float score = moved ? descend(chooser) : INFINITY;
   if (score < score_to_beat - MIN_GAIN)
      return score;
   for (unsigned i = 0; i < chooser->count; i++) {
      take(chooser, &chooser->placements[i], saved[i].offer);
      saved[i].offer->first_lds_row = saved[i].first_lds_row;
   }
   return score_to_beat;
}

struct ml_chooser
ml_choose_homes(const struct ml_arrays_state *state, const struct ml_registers *demand,
                struct ml_placement *placements, unsigned count)
{
   struct ml_chooser chooser = {.state = state, .placements = placements, .count = count};
   measure_bare_shader(&chooser, demand);
   for (unsigned i = 0; i < count; i++)
      take(&chooser, &placements[i], util_dynarray_begin(&placements[i].offers));
   chooser.stock = ml_try_offer(&chooser, placements, placements->chosen);

   static const struct ml_home *const shared[] = {&ml_relative_home, &ml_lds_home, &ml_stack_home};
   float score = descend(&chooser);
   for (unsigned i = 0; count > 1 && i < ARRAY_SIZE(shared); i++)
      score = start_over_from(&chooser, shared[i], score);
   return chooser;
}
