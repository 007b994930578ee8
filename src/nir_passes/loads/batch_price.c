/* SPDX-License-Identifier: MIT */

/* What it costs, in registers and instructions, for a load to join a batch. */

#include "planner.h"

/* Scalar instructions that come with a load or a select: descriptors, conditions and clauses. */
#define SCALAR_SLOTS 4
/* How many uses of an operand are searched for a repeat of one instruction. */
#define MAX_TWIN_USES 160

bool
ml_is_all_of_its_if(const struct attempt *attempt, nir_instr *load)
{
   nir_if *nif = nir_cf_node_as_if(load->block->cf_node.parent);
   if (!exec_list_is_singular(&nif->then_list) || !exec_list_is_singular(&nif->else_list))
      return false;

   nir_foreach_block_in_cf_node(block, &nif->cf_node) {
      nir_foreach_instr(instr, block) {
         if (instr != load && attempt->planner->items[instr->index].batch == NONE &&
             !ml_is_copy(instr))
            return false;
      }
   }
   return true;
}

/* How often an instruction would run in the batch, under those of the guards that are around it. */
static float
frequency_in_batch(const struct planner *p, nir_instr *instr, uint32_t guards)
{
   if (!guards)
      return p->frequency;

   unsigned level = place_of(p, instr)->depth - p->depth;
   float frequency = p->frequency;
   for (nir_cf_node *node = instr->block->cf_node.parent; level--; node = node->parent) {
      if (guards & BITFIELD_BIT(level))
         frequency *= ml_branch_odds(nir_cf_node_as_if(node));
   }
   return frequency;
}

static bool
is_used_later(const struct attempt *attempt, nir_def *def, const nir_instr *load)
{
   nir_foreach_use_including_if(use, def) {
      if (nir_src_is_if(use))
         return true;
      const nir_instr *user = nir_src_parent_instr(use);
      if (user != load && attempt->planner->items[user->index].batch > attempt->batch)
         return true;
   }
   return false;
}

/* A value that is loaded ahead of its branch cannot be loaded into the register of that branch's
 * phi. */
static bool
feeds_phi(nir_def *def, bool through_copies)
{
   nir_foreach_use(use, def) {
      nir_instr *user = nir_src_parent_instr(use);
      if (user->type == nir_instr_type_phi ||
          (through_copies && ml_is_copy(user) && feeds_phi(nir_instr_def(user), false)))
         return true;
   }
   return false;
}

/* The selects or the copies of ifs that a load needs, and the register copies that it leaves. */
static struct ml_cycles
guard_work(const struct attempt *attempt, nir_instr *load)
{
   const struct planner *p = attempt->planner;
   const struct memlift_target *target = &p->loads->ctx->target;
   const struct item *item = &p->items[load->index];
   struct ml_cycles work = {.valu =
                               item->predicates ? p->frequency * (float)target->valu_cycles : 0};
   work.salu =
      (frequency_in_batch(p, load, item->guards) - frequency_of(p, load->block)) * SCALAR_SLOTS +
      p->frequency * (float)(item->predicates ? util_bitcount(item->predicates) - 1 : 0);
   work.salu *= (float)ml_issue_cycles(target);
   if (load->block->cf_node.parent != p->owner && feeds_phi(nir_instr_def(load), true)) {
      const int vgprs = ml_def_registers(target, nir_instr_def(load)).vgprs;
      work.valu += frequency_of(p, load->block) * (float)(vgprs * target->valu_cycles);
   }
   /* ACO packs small values that live long into shared registers, and takes them apart again. */
   if (nir_instr_def(load)->bit_size < 32)
      work.valu += frequency_of(p, load->block) * (float)target->valu_cycles;
   if (item->predicates && ml_is_all_of_its_if(attempt, load))
      ml_add_cycles(&work, ml_if_cycles(target, true, false), -frequency_of(p, load->block));
   if (!item->guards)
      return work;

   /* Through a phi, a small value's extension no longer folds into its load. */
   if (nir_instr_def(load)->bit_size < 32)
      work.valu += frequency_of(p, load->block) * (float)target->valu_cycles;

   const struct member *last =
      p->members.size ? util_dynarray_top_ptr(&p->members, struct member) : NULL;
   if (last && last->batch == attempt->batch && last->load->block == load->block)
      return work;

   /* Either kind of condition has to be kept and tested again. */
   u_foreach_bit(i, item->guards) {
      ml_add_cycles(&work, ml_if_cycles(target, true, false),
                    frequency_in_batch(p, load, item->guards & BITFIELD_MASK(i)));
   }
   return work;
}

/* Constants in different branches are different values until they meet. */
static bool
is_twin(const nir_alu_instr *alu, const nir_instr *instr)
{
   if (instr->type != nir_instr_type_alu || nir_instr_as_alu(instr)->op != alu->op)
      return false;
   for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
      const nir_alu_instr *other = nir_instr_as_alu(instr);
      if (!ml_same_value(nir_get_scalar(alu->src[i].src.ssa, alu->src[i].swizzle[0]),
                         nir_get_scalar(other->src[i].src.ssa, other->src[i].swizzle[0])))
         return false;
   }
   return true;
}

/* The index of the last instruction that computes the same, or 0. Once this one is out of its
 * branch, that one will reuse its value.
 */
static unsigned
last_twin(nir_alu_instr *alu)
{
   nir_def *operand = alu->src[0].src.ssa;
   for (unsigned i = 1; i < nir_op_infos[alu->op].num_inputs; i++) {
      if (nir_def_is_const(operand) || (!operand->divergent && alu->src[i].src.ssa->divergent))
         operand = alu->src[i].src.ssa;
   }

   unsigned last = 0, uses = 0;
   nir_foreach_use(use, operand) {
      nir_instr *user = nir_src_parent_instr(use);
      if (++uses > MAX_TWIN_USES)
         break;
      if (user->index > MAX2(alu->instr.index, last) && is_twin(alu, user))
         last = user->index;
   }
   return last;
}

/* Whether a block before an instruction is in a list around it, and not in a branch that has ended.
 */
static bool
leads_to(nir_block *block, const nir_instr *instr)
{
   if (block->cf_node.parent->type != nir_cf_node_if)
      return true;
   return instr->index < nir_if_last_else_block(nir_cf_node_as_if(block->cf_node.parent))->end_ip;
}

struct member
ml_price_load(const struct attempt *attempt, nir_instr *load)
{
   const struct planner *p = attempt->planner;
   const struct memlift_target *target = &p->loads->ctx->target;
   const struct item *item = &p->items[load->index];
   struct member member = {
      .load = load,
      .batch = attempt->batch,
      .registers = ml_def_registers(target, nir_instr_def(load)),
      .work = guard_work(attempt, load),
   };

   for (unsigned i = 0; i < attempt->length; i++) {
      nir_instr *instr = attempt->added[i].instr;
      nir_def *def = nir_instr_def(instr);
      const struct ml_registers size = ml_def_registers(target, def);
      if (is_used_later(attempt, def, load))
         member.registers = ml_add_registers(member.registers, size);

      if (instr->type == nir_instr_type_phi) {
         member.work.valu += p->frequency * (float)(size.vgprs * target->valu_cycles);
         member.work.salu += p->frequency * (float)(SCALAR_SLOTS * ml_issue_cycles(target));
      } else if (!ml_is_copy(instr) && leads_to(instr->block, load)) {
         /* What other branches use too will end up outside the guards. */
         const bool own = instr->block == load->block || list_is_singular(&def->uses);
         const float more =
            frequency_in_batch(p, instr, own ? item->guards : 0) - frequency_of(p, instr->block);
         ml_add_cycles(&member.work, ml_instr_cycles(target, instr), more);

         const unsigned twin =
            more > 0 && instr->type == nir_instr_type_alu ? last_twin(nir_instr_as_alu(instr)) : 0;
         if (twin > load->index) {
            member.shared = ml_add_registers(member.shared, size);
            member.shared_until = MAX2(member.shared_until, twin);
         }
      }
   }
   return member;
}

static bool
lack_registers(struct attempt *attempt)
{
   attempt->miss.reason = "the registers would cost more waves than they repay";
   attempt->planner->plan->wants_registers = true;
   return false;
}

bool
ml_has_room_for_result(struct attempt *attempt, nir_instr *load)
{
   struct planner *p = attempt->planner;
   const struct ml_registers size = ml_def_registers(&p->loads->ctx->target, nir_instr_def(load));
   if (p->crowds[MIN2(size.vgprs, MAX_CROWD_VGPRS)] > attempt->anchor)
      return lack_registers(attempt);

   const unsigned found =
      ml_budget_find_crowd(&p->plan->budget, attempt->anchor, load->index, size);
   if (found && size.vgprs && size.vgprs <= MAX_CROWD_VGPRS)
      p->crowds[size.vgprs] = found;
   return !found || lack_registers(attempt);
}

bool
ml_pay_for_load(struct attempt *attempt, const struct member *member)
{
   struct ml_plan *plan = attempt->planner->plan;
   if (!ml_budget_spend(&plan->budget, member->work)) {
      attempt->miss.reason = "the shader has no time to spare for the instructions that this takes";
      return false;
   }

   if (ml_budget_reserve(&plan->budget, attempt->anchor, member->load->index, member->registers)) {
      if (ml_budget_reserve(&plan->budget, attempt->anchor, member->shared_until, member->shared))
         return true;
      ml_budget_release(&plan->budget, attempt->anchor, member->load->index, member->registers);
   }

   ml_budget_refund(&plan->budget, member->work);
   return lack_registers(attempt);
}
