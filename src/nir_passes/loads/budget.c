/* SPDX-License-Identifier: MIT */

/* See budget.h. The constants were tuned on game, video and machine-learning shaders for navi21. */

#include "budget.h"

/* Register allocation takes about this many VGPRs beyond what is live. */
#define ALLOCATOR_VGPRS 2
/* ACO's scheduler uses about this many VGPRs beyond what a shader needs. */
#define SCHEDULER_VGPRS 8
/* Left for what NIR does not show: arguments, saved lane masks and literals. */
#define HIDDEN_SGPRS 24
/* Shorter waits are worth this much more work for a unit, even where it is the limit. */
#define COST_TOLERANCE 1.02f

static unsigned
waves_with(const struct ml_budget *budget, unsigned vgprs)
{
   struct ml_usage usage = budget->estimate.usage;
   usage.vgprs = MIN2(vgprs, ML_MAX_VGPRS);
   return ml_waves(budget->target, usage);
}

unsigned
ml_budget_waves(const struct ml_budget *budget)
{
   return waves_with(budget, budget->estimate.usage.vgprs + ALLOCATOR_VGPRS);
}

void
ml_budget_allow_waves(struct ml_budget *budget, unsigned waves)
{
   budget->limit.vgprs = (int)ml_vgprs_for_waves(budget->target, waves) - SCHEDULER_VGPRS;
   budget->limit.sgprs = (int)budget->target->max_sgprs - HIDDEN_SGPRS;
}

/* ACO gives up waves for a dozen more registers, or more in a larger file, down to half of what a
 * SIMD can hold. */
static int
scheduler_vgprs(const struct ml_budget *budget)
{
   const struct memlift_target *target = budget->target;
   const unsigned needed = budget->estimate.usage.vgprs;
   const unsigned more = 12 * MAX2(target->vgprs_per_simd, 512) / 512;
   const unsigned most = MAX2(ml_vgprs_for_waves(target, target->max_waves_per_simd / 2), needed);
   return (int)ml_vgprs_for_waves(target, waves_with(budget, MIN2(MAX2(needed, 24) + more, most)));
}

void
ml_budget_measure(struct ml_budget *budget, void *mem_ctx, const struct memlift_target *target,
                  nir_function_impl *impl)
{
   ralloc_free(budget->demand);
   budget->target = target;
   budget->demand = ml_register_demand(mem_ctx, target, impl);
   budget->num_indices = nir_impl_last_block(impl)->end_ip + 1;
   budget->estimate = ml_estimate_shader(target, impl, budget->demand);
   budget->scheduler_vgprs = scheduler_vgprs(budget);
   ml_budget_allow_waves(budget, ml_budget_waves(budget));

   if (!budget->allowed_cost) {
      struct ml_estimate estimate = budget->estimate;
      estimate.usage.vgprs = MIN2(estimate.usage.vgprs + ALLOCATOR_VGPRS, ML_MAX_VGPRS);
      budget->allowed_cost = ml_cost(target, &estimate);
      /* A guess at the waves that is too low would show time to spare where there is none. */
      estimate.usage.vgprs =
         budget->estimate.usage.vgprs - MIN2(budget->estimate.usage.vgprs, ALLOCATOR_VGPRS);

      budget->allowed_work = ml_cost(target, &estimate) * COST_TOLERANCE;
   }
}

struct ml_budget
ml_budget_copy(const struct ml_budget *budget, void *mem_ctx)
{
   struct ml_budget copy = *budget;
   copy.demand = ralloc_memdup(mem_ctx, budget->demand, budget->num_indices * sizeof(*copy.demand));
   return copy;
}

static void
add_demand(struct ml_budget *budget, unsigned begin, unsigned end, int vgprs, int sgprs)
{
   for (unsigned i = begin; i < end; i++) {
      budget->demand[i].vgprs += vgprs;
      budget->demand[i].sgprs += sgprs;
   }
}

unsigned
ml_budget_find_crowd(const struct ml_budget *budget, unsigned begin, unsigned end,
                     struct ml_registers more)
{
   const int vgprs = more.vgprs ? budget->limit.vgprs - more.vgprs : INT_MAX;
   const int sgprs = more.sgprs ? budget->limit.sgprs - more.sgprs : INT_MAX;
   for (unsigned i = end; i-- > begin;) {
      if (budget->demand[i].vgprs > vgprs || budget->demand[i].sgprs > sgprs)
         return i + 1;
   }
   return 0;
}

bool
ml_budget_reserve(struct ml_budget *budget, unsigned begin, unsigned end, struct ml_registers more)
{
   if (!more.vgprs && !more.sgprs)
      return true;
   if (ml_budget_find_crowd(budget, begin, end, more))
      return false;

   add_demand(budget, begin, end, more.vgprs, more.sgprs);
   return true;
}

void
ml_budget_release(struct ml_budget *budget, unsigned begin, unsigned end, struct ml_registers less)
{
   add_demand(budget, begin, end, -less.vgprs, -less.sgprs);
}

bool
ml_budget_spend(struct ml_budget *budget, struct ml_cycles work)
{
   const float limit = budget->allowed_work;
   if ((work.valu > 0 && budget->estimate.valu + work.valu > limit) ||
       (work.salu > 0 && budget->estimate.salu + work.salu > limit) ||
       (work.branch > 0 && budget->estimate.branch + work.branch > limit))
      return false;

   budget->estimate.valu += work.valu;
   budget->estimate.salu += work.salu;
   budget->estimate.branch += work.branch;
   return true;
}

void
ml_budget_refund(struct ml_budget *budget, struct ml_cycles work)
{
   budget->estimate.valu -= work.valu;
   budget->estimate.salu -= work.salu;
   budget->estimate.branch -= work.branch;
}

bool
ml_budget_pay(struct ml_budget *budget, struct ml_cycles work, unsigned begin, unsigned end,
              struct ml_registers more)
{
   if (!ml_budget_spend(budget, work))
      return false;
   if (ml_budget_reserve(budget, begin, end, more))
      return true;
   ml_budget_refund(budget, work);
   return false;
}

void
ml_budget_save(struct ml_budget *budget, float latency)
{
   budget->estimate.latency -= latency;
}

bool
ml_budget_is_kept(const struct ml_budget *budget)
{
   int vgprs = 0;
   for (unsigned i = 0; i < budget->num_indices; i++)
      vgprs = MAX2(vgprs, budget->demand[i].vgprs);

   const unsigned waves = waves_with(budget, vgprs + SCHEDULER_VGPRS);
   return budget->estimate.latency <= budget->allowed_cost * (float)waves;
}
