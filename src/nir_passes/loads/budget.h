/* SPDX-License-Identifier: MIT */

/* The registers and vector instructions that the rewrites of one function may spend together. */

#ifndef MEMLIFT_BUDGET_H
#define MEMLIFT_BUDGET_H

#include "../cost.h"

struct ml_budget {
   const struct memlift_target *target;
   /* ml_cost() of the function before any rewrite. None may raise it. */
   float allowed_cost;
   /* How busy any unit may get. */
   float allowed_work;

   /* The function as it is, plus what has been reserved. */
   struct ml_estimate estimate;
   /* By instruction index. */
   struct ml_registers *demand;
   unsigned num_indices;

   struct ml_registers limit;
   /* How many VGPRs ACO's scheduler would allow itself. */
   int scheduler_vgprs;
};

/* Measures the function as it is now, and sets the limit to the registers that cost no wave.
 * The first call for a zeroed budget also fixes allowed_cost. Needs divergence and
 * instruction indices.
 */
void
ml_budget_measure(struct ml_budget *budget, void *mem_ctx, const struct memlift_target *target,
                  nir_function_impl *impl);

/* A budget to try a plan on. */
struct ml_budget
ml_budget_copy(const struct ml_budget *budget, void *mem_ctx);

/* The waves that the function will run with, as far as can be told before register allocation. */
unsigned
ml_budget_waves(const struct ml_budget *budget);

/* Sets the limit to the registers that leave this many waves. */
void
ml_budget_allow_waves(struct ml_budget *budget, unsigned waves);

/* One past the last index, from begin up to end, where more registers would pass the limit; or 0.
 */
unsigned
ml_budget_find_crowd(const struct ml_budget *budget, unsigned begin, unsigned end,
                     struct ml_registers more);

/* Keeps them live over that range, unless there is such an index. */
bool
ml_budget_reserve(struct ml_budget *budget, unsigned begin, unsigned end, struct ml_registers more);

void
ml_budget_release(struct ml_budget *budget, unsigned begin, unsigned end, struct ml_registers less);

/* Books more work for each run of the function, unless one of the units would then make the
 * function cost more. */
bool
ml_budget_spend(struct ml_budget *budget, struct ml_cycles work);

void
ml_budget_refund(struct ml_budget *budget, struct ml_cycles work);

/* Spends the work and reserves the registers, or does neither. */
bool
ml_budget_pay(struct ml_budget *budget, struct ml_cycles work, unsigned begin, unsigned end,
              struct ml_registers more);

/* Books cycles of waiting that a rewrite is expected to save. */
void
ml_budget_save(struct ml_budget *budget, float latency);

/* Whether all that was booked leaves the function no more costly than it was at first. */
bool
ml_budget_is_kept(const struct ml_budget *budget);

#endif
