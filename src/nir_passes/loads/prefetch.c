/* SPDX-License-Identifier: MIT */

/* Lets a loop wait for memory once in several iterations:
 *
 *    for (i = 0; i < n; i++) {        for (i = 0, phase = 0; i < n; i++, phase++) {
 *       x = p[i];                        if (phase % 2 == 0) {
 *       ...                      ->         x = p[i];
 *    }                                      if (i + 1 < n) next = p[i + 1];
 *                                        } else {
 *                                           x = next;
 *                                        }
 *                                        ...
 *                                     }
 *
 * The body is not copied, and nothing is added before or after the loop. Loading only one iteration
 * ahead each time would gain little: the copy into the loop's phi would wait for the load.
 *
 * The values are the same, because nothing in the loop may write them. A lane loads only for
 * iterations that it will reach, so nothing more can fault. That takes exits whose conditions
 * follow from the loop's counters alone: past any other, a search that ends early would fetch
 * several times what it needs. A load that is in an if, or after an exit, must have a checked
 * descriptor.
 */

#include "prefetch.h"

#include "util/u_dynarray.h"

/* A loop's waits must be this share of the shader's latency. */
#define MIN_SHARE 0.02f

/* Moves for each dword and iteration: those out of the queue, and those that ACO adds, which are
 * more where a value needs several registers in a row.
 */
#define COPIES        0.9f
#define VECTOR_COPIES 1.25f

static void
add_work(struct ml_cycles *work, const struct memlift_target *target, nir_instr *instr, float runs)
{
   const bool select = instr->type == nir_instr_type_phi && ml_if_of_phi(instr);
   const unsigned selects = select ? ml_def_registers(target, nir_instr_def(instr)).vgprs : 0;
   ml_add_cycles(work, ml_instr_cycles(target, instr), runs);
   work->valu += runs * (float)(selects * target->valu_cycles);
}

struct price {
   struct ml_cycles work;
   struct ml_registers registers;
};

/* For each iteration: what it takes to keep a load's value in the queue, and to get it out. */
static struct ml_cycles
queue_cycles(const struct memlift_target *target, nir_def *def, unsigned depth)
{
   const struct ml_registers size = ml_def_registers(target, def);
   /* Through a phi, a small value's extension no longer folds into its load. */
   const float vector =
      (float)size.vgprs * (size.vgprs > 1 ? VECTOR_COPIES : COPIES) + (float)(def->bit_size < 32);
   /* SGPRs are loaded in aligned groups. With three to a value, ACO shuffles the whole queue. */
   const float scalar =
      (float)size.sgprs * (util_is_power_of_two_or_zero(size.sgprs) ? COPIES : 2 * (float)depth);
   return (struct ml_cycles){vector * (float)target->valu_cycles,
                             scalar * (float)ml_issue_cycles(target)};
}

/* The loads' steps run for each iteration at once, and in their own only if something else needs
 * them. The values that are needed wait in registers, and are copied out in their iteration.
 */
static void
price_loading(const struct memlift_target *target, const struct ml_prefetch *plan, float often,
              struct price *price)
{
   const float depth = (float)plan->depth;

   for (unsigned i = 0; i < plan->loading.length; i++) {
      const struct ml_step *step = &plan->loading.at[i];
      nir_def *def = nir_instr_def(step->instr);
      const bool slow = ml_is_slow(step->instr);

      const float runs = often * (step->varies ? depth : 1);
      const float spared = step->needed && !slow ? 0 : ml_block_frequency(step->instr->block);
      add_work(&price->work, target, step->instr, runs - spared);
      if (!slow)
         continue;

      /* A vector load's result that is uniform goes to SGPRs, where it could have stayed put. */
      const struct ml_registers size = ml_def_registers(target, def);
      const int crossing = ml_memory_latency(step->instr) == ML_VMEM_LATENCY ? size.sgprs : 0;
      price->registers = ml_add_registers(price->registers, size);
      price->registers.vgprs += crossing;
      price->work.valu += runs * (float)(crossing * target->valu_cycles);
      if (step->needed)
         ml_add_cycles(&price->work, queue_cycles(target, def, plan->depth), often * depth);
   }
}

static struct price
price_of(const struct memlift_target *target, const struct ml_prefetch *plan)
{
   const float iterations = ml_block_frequency(nir_loop_first_block(plan->loop));
   const float often = iterations / (float)plan->depth, ahead = iterations - often;
   const float select = (float)target->valu_cycles;

   /* Each later iteration also holds an address while it is being loaded. */
   struct price price = {.registers = {1, 1}};
   price_loading(target, plan, often, &price);
   price.registers.vgprs *= (int)plan->depth - 1;
   price.registers.sgprs *= (int)plan->depth - 1;

   /* Each level counts ahead, and branches for each iteration. */
   bool divergent = false;
   for (unsigned i = 0; i < plan->num_exits; i++)
      divergent |= plan->exits[i].guard.nif->condition.ssa->divergent;
   const float steps = ahead * (float)plan->num_levels;
   for (unsigned i = 0; i < plan->counting.length; i++)
      add_work(&price.work, target, plan->counting.at[i].instr, steps);
   float reached = often * (float)plan->num_levels;
   for (unsigned i = 1; i < plan->depth; i++) {
      ml_add_cycles(&price.work, ml_if_cycles(target, divergent, false), reached);
      reached *= divergent ? ML_DIVERGENT_BRANCH_TAKEN : ML_UNIFORM_BRANCH_TAKEN;
   }

   for (unsigned i = 0; i < plan->num_loads; i++)
      price.work.valu += plan->loads[i].predicates ? iterations * select : 0;

   /* The phase is stepped, and tested a bit at a time. */
   const float bits = (float)util_logbase2(plan->depth);
   ml_add_cycles(&price.work, ml_if_cycles(target, false, true), iterations * bits);
   price.work.salu += iterations * (1 + bits) * (float)ml_issue_cycles(target);
   return price;
}

static bool
pay(struct ml_budget *budget, const struct ml_prefetch *plan)
{
   const struct price price = price_of(budget->target, plan);
   return ml_budget_pay(budget, price.work, nir_loop_first_block(plan->loop)->start_ip,
                        nir_loop_last_block(plan->loop)->end_ip, price.registers);
}

/* Doubling the depth gains little once the iterations between two waits take longer than a wait. */
static unsigned
useful_depth(const struct memlift_target *target, nir_loop *loop)
{
   struct ml_cycles busy = {0};
   nir_foreach_block_in_cf_node(block, &loop->cf_node) {
      nir_foreach_instr(instr, block)
         ml_add_cycles(&busy, ml_instr_cycles(target, instr), 1);
   }

   unsigned depth = 1;
   while (depth < ML_MAX_PREFETCH_DEPTH &&
          (float)depth * (busy.valu + busy.salu) <= ML_VMEM_LATENCY)
      depth *= 2;
   return depth;
}

/* Chooses the depth. Returns why there is none, or NULL. */
static const char *
find_objection(struct ml_loads *loads, struct ml_prefetch *plan)
{
   plan->depth = useful_depth(&loads->ctx->target, plan->loop);
   if (plan->depth == 1)
      return "the loop computes for longer than it waits";

   ml_loads_measure(loads);
   const float waits = ml_block_frequency(nir_loop_first_block(plan->loop)) *
                       (float)(plan->num_levels * ML_VMEM_LATENCY);
   if (waits < MIN_SHARE * loads->budget.estimate.latency)
      return "the loop is too small a part of the shader to be worth the code";

   for (; plan->depth > 1; plan->depth /= 2) {
      if (pay(&loads->budget, plan))
         return NULL;
   }
   return "the shader has no registers or time to spare";
}

static bool
decide(struct ml_loads *loads, struct ml_prefetch *plan)
{
   const char *objection = find_objection(loads, plan);
   for (unsigned i = 0; i < plan->num_loads; i++) {
      struct ml_access load;
      ml_access_of(plan->loads[i].instr, &load);
      const struct ml_site site = ml_site_of(&load, "prefetch");
      if (objection)
         ml_report(loads->ctx, site, false, "is not loaded ahead: %s", objection);
      else
         ml_report(loads->ctx, site, true, "is loaded for %u iterations at once", plan->depth);
   }
   return !objection;
}

static bool
is_innermost_with_slow_load(nir_loop *loop)
{
   bool slow = false;
   nir_foreach_block_in_cf_node(block, &loop->cf_node) {
      if (nir_block_get_following_loop(block))
         return false;
      nir_foreach_instr(instr, block)
         slow = slow || ml_is_slow(instr);
   }
   return slow;
}

bool
ml_prefetch_loads(struct ml_loads *loads)
{
   struct util_dynarray plans = UTIL_DYNARRAY_INIT;
   nir_foreach_block(block, loads->impl) {
      nir_loop *loop = nir_block_get_following_loop(block);
      if (!loop || !is_innermost_with_slow_load(loop))
         continue;

      struct ml_prefetch plan;
      ml_loads_find_divergence(loads);
      if (ml_plan_prefetch(loads, loop, &plan) && decide(loads, &plan))
         util_dynarray_append(&plans, plan);
   }

   util_dynarray_foreach(&plans, struct ml_prefetch, plan) {
      for (unsigned i = 0; i < plan->loading.length; i++)
         ml_pin_load(loads, plan->loading.at[i].instr);
   }
   util_dynarray_foreach(&plans, struct ml_prefetch, plan)
      ml_emit_prefetch(loads->impl, plan);

   const bool progress = plans.size;
   util_dynarray_fini(&plans);
   return progress;
}
