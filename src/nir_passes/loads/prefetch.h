/* SPDX-License-Identifier: MIT */

/* A plan for loading several iterations of a loop at once: made by prefetch_plan.c, paid for by
 * prefetch.c and carried out by prefetch_emit.c.
 */

#ifndef MEMLIFT_PREFETCH_H
#define MEMLIFT_PREFETCH_H

#include "guards.h"
#include "loads.h"

#define ML_MAX_PREFETCH_DEPTH    8
#define ML_MAX_PREFETCH_LOADS    8
#define ML_MAX_PREFETCH_COUNTERS 8
#define ML_MAX_PREFETCH_EXITS    4
#define ML_MAX_PREFETCH_STEPS    96

/* Instructions of a loop that are computed ahead of their iteration. */
struct ml_steps {
   struct ml_step {
      nir_instr *instr;
      /* The round trips to memory that its value has taken within the iteration. */
      uint8_t trips;
      /* It changes from one iteration to the next. */
      bool varies;
      /* The iteration needs its value for more than the loads. */
      bool needed;
   } at[ML_MAX_PREFETCH_STEPS];
   unsigned length;
};

struct ml_prefetch {
   nir_loop *loop;
   /* How many iterations are loaded at once: a power of two. */
   unsigned depth;

   /* In program order. All go to the place of the first, or of the outermost if around it. */
   struct ml_prefetch_load {
      nir_instr *instr;
      /* How many of the others it has to wait for, one after another. */
      unsigned level;
      /* Bit i: guard i of its path selects a place that is out of range. */
      uint32_t predicates;
   } loads[ML_MAX_PREFETCH_LOADS];
   unsigned num_loads;
   unsigned num_levels;

   /* The loop's phis that the addresses and the exits follow from. */
   nir_phi_instr *counters[ML_MAX_PREFETCH_COUNTERS];
   unsigned num_counters;

   /* All of the loop's breaks. */
   struct ml_prefetch_exit {
      struct ml_guard guard;
      bool before_loads;
   } exits[ML_MAX_PREFETCH_EXITS];
   unsigned num_exits;

   /* What the counters and the exits need. */
   struct ml_steps counting;
   /* The loads and what they need besides, sources first. */
   struct ml_steps loading;
};

/* The step that is this instruction, or NULL. */
const struct ml_step *
ml_find_step(const struct ml_steps *steps, const nir_instr *instr);

/* Fills in all of a plan for an innermost loop but its depth. Fails if there is nothing to gain. */
bool
ml_plan_prefetch(const struct ml_loads *loads, nir_loop *loop, struct ml_prefetch *plan);

void
ml_emit_prefetch(nir_function_impl *impl, const struct ml_prefetch *plan);

#endif
