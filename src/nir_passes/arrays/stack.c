/* SPDX-License-Identifier: MIT */

/* The home "stack": the first elements are in LDS, and the rest in scratch memory.
 *
 * A stack is declared for the deepest case and seldom gets there. With all of it in LDS, few waves
 * would fit. Every access goes to LDS, and also to scratch when some lane of the wave is beyond the
 * hot end. Each side has one spare element, which takes the stores that belong to the other side,
 * so that no access needs a divergent branch. Loads that follow each other, such as those of a
 * struct's members, share one branch and so wait once.
 */

#include "home.h"

/* How far the search for an index's origins goes. */
#define MAX_ORIGINS 64
/* A shorter hot end sends most waves to scratch. */
#define MIN_HOT_ELEMENTS 7
/* Accesses that do not follow the stack pointer, for each that does. */
#define MAX_ELSEWHERE 0.25f
/* The further elements that are taken to halve the visits to scratch. */
#define HALVING_ELEMENTS 64

struct stack {
   /* Elements in LDS. */
   unsigned hot;
   unsigned scratch_start;
};

struct motion {
   bool rises, falls;
   unsigned visited;
   nir_def *seen[MAX_ORIGINS];
};

static bool
visit(struct motion *motion, nir_def *def)
{
   for (unsigned i = 0; i < motion->visited; i++) {
      if (motion->seen[i] == def)
         return false;
   }
   motion->seen[motion->visited++] = def;
   return true;
}

static bool
is_step(struct motion *motion, nir_scalar step)
{
   if (nir_scalar_is_const(step)) {
      motion->rises |= nir_scalar_as_int(step) > 0;
      motion->falls |= nir_scalar_as_int(step) < 0;
      return true;
   }

   const bool is_flag = nir_scalar_is_alu(step) && nir_scalar_alu_op(step) == nir_op_b2i32;
   motion->rises |= is_flag;
   return is_flag;
}

/* Whether an index starts near zero and moves in steps. This is a guess about where the accesses
 * go; they are right wherever they go.
 */
static bool
is_stack_pointer(struct motion *motion, nir_scalar index)
{
   if (nir_scalar_is_const(index))
      return nir_scalar_as_int(index) < MIN_HOT_ELEMENTS;
   if (nir_scalar_is_undef(index))
      return true;
   if (motion->visited == MAX_ORIGINS)
      return false;
   if (!visit(motion, index.def))
      return true;

   if (nir_def_is_phi(index.def)) {
      nir_foreach_phi_src(src, nir_def_as_phi(index.def)) {
         if (!is_stack_pointer(motion, nir_scalar_resolved(src->src.ssa, index.comp)))
            return false;
      }
      return true;
   }

   const nir_op op = nir_scalar_is_alu(index) ? nir_scalar_alu_op(index) : nir_op_mov;
   if (op == nir_op_bcsel) {
      return is_stack_pointer(motion, nir_scalar_chase_alu_src(index, 1)) &&
             is_stack_pointer(motion, nir_scalar_chase_alu_src(index, 2));
   }
   for (unsigned i = 0;
        i < 2 && (op == nir_op_iadd || op == nir_op_imin || op == nir_op_umin || op == nir_op_imax);
        i++) {
      const nir_scalar other = nir_scalar_chase_alu_src(index, i);
      if (op == nir_op_iadd ? is_step(motion, other) : nir_scalar_is_const(other))
         return is_stack_pointer(motion, nir_scalar_chase_alu_src(index, 1 - i));
   }
   return false;
}

static bool
is_stack(const struct ml_array *array)
{
   struct motion motion = {0};
   float at_the_top = 0, elsewhere = 0;
   ml_foreach_access(access, array) {
      if (!access->num_subscripts)
         continue;

      struct motion attempt = motion;
      if (is_stack_pointer(&attempt,
                           nir_scalar_resolved(access->subscripts[0].deref->arr.index.ssa, 0))) {
         motion = attempt;
         at_the_top += access->frequency;
      } else {
         elsewhere += access->frequency;
      }
   }
   return motion.rises && motion.falls && elsewhere <= MAX_ELSEWHERE * at_the_top;
}

/* The share of the waves' accesses that go to scratch too. Nothing is known of the depth,
 * so a longer hot end is only worth a little.
 */
static float
cold_share(unsigned hot)
{
   return exp2f(((float)MIN_HOT_ELEMENTS - (float)hot) / HALVING_ELEMENTS) *
          ML_UNIFORM_BRANCH_TAKEN;
}

static void
offer_split(struct ml_arrays_state *state, struct ml_placement *placement, unsigned hot)
{
   const struct ml_array *array = placement->array;
   struct stack *stack = rzalloc(state->mem_ctx, struct stack);
   stack->hot = hot;

   struct ml_offer *offer = ml_add_offer(placement, &ml_stack_home);
   offer->data = stack;
   offer->lds_rows = ml_lds_rows(array, hot + 1);

   ml_foreach_access(access, array) {
      struct ml_work work = ml_lds_work(array, access);
      if (access->first + (access->count - 1) * access->step >= hot) {
         const float cold = access->first >= hot ? 1 : cold_share(hot);
         const float share = access->is_store ? 1 : access->share;
         work.vector += access->share + 3 * cold;
         work.scalar += share;
         work.branches += share;
         work.memory += cold;
         work.wait += ML_COMPARE_STALL * (share + 2 * cold);
         work.wait +=
            access->waits ? share * MAX2(cold, ML_UNIFORM_BRANCH_TAKEN) * ML_VMEM_LATENCY : 0;
      }
      ml_charge(offer, access, work);
   }
}

static void
offer_stack(struct ml_arrays_state *state, struct ml_placement *placement)
{
   const struct ml_array *array = placement->array;
   if (!state->max_lds_rows || !is_stack(array))
      return;

   /* With the spare element: 8, 12, 16, 24, 32 and so on. */
   for (unsigned slots = MIN_HOT_ELEMENTS + 1; slots < array->length;
        slots += 1u << (util_logbase2(slots) - 1)) {
      if (ml_lds_rows(array, slots) <= state->max_lds_rows)
         offer_split(state, placement, slots - 1);
   }
}

static void
begin_stack(struct ml_arrays_state *state, const struct ml_array *array, struct ml_offer *offer)
{
   struct stack *stack = offer->data;
   nir_shader *shader = state->b.shader;
   stack->scratch_start = align(shader->scratch_size, 4);
   shader->scratch_size =
      stack->scratch_start + (array->length - stack->hot + 1) * ml_element_size(array);
}

/* LDS holds the elements below hot, and then its spare. */
static struct ml_slot
hot_slot(struct ml_arrays_state *state, const struct ml_array *array, const struct ml_offer *offer,
         nir_def *element)
{
   const struct stack *stack = offer->data;
   return ml_lds_slot(state, array, offer->first_lds_row,
                      ml_build_clamp(&state->b, element, 0, stack->hot));
}

/* Scratch holds its spare, and then the elements from hot on. */
static struct ml_slot
cold_slot(nir_builder *b, const struct ml_array *array, const struct stack *stack, nir_def *element)
{
   const unsigned spare = stack->hot - 1;
   nir_def *number = ml_build_clamp(b, element, spare, array->length - 1);
   nir_def *offset =
      nir_imul_imm(b, nir_iadd_imm(b, number, -(int64_t)spare), ml_element_size(array));
   return (struct ml_slot){false, nir_iadd_imm(b, offset, stack->scratch_start), 4};
}

static nir_def *
any_lane(nir_builder *b, const struct ml_array_access *access, nir_def *condition)
{
   return access->num_subscripts ? nir_vote_any(b, 1, condition) : condition;
}

/* The branch that loads take where some lane is beyond the hot end for any of them. */
struct cold_branch {
   const struct ml_array_access *first_load;
   nir_def *is_cold;
   nir_if *nif;
};

/* Whether a value is there before an instruction, or is computed in one step from what is. */
static bool
is_at_hand(nir_def *value, const nir_instr *instr, bool one_step)
{
   if (nir_def_instr(value)->index < instr->index || nir_def_is_const(value))
      return true;

   const nir_alu_instr *alu = one_step ? nir_def_as_alu_or_null(value) : NULL;
   for (unsigned i = 0; alu && i < nir_op_infos[alu->op].num_inputs; i++) {
      if (!is_at_hand(alu->src[i].src.ssa, instr, false))
         return false;
   }
   return alu;
}

static bool
can_join(const struct cold_branch *branch, const struct ml_array *array,
         const struct ml_array_access *load)
{
   const nir_instr *first = &branch->first_load->intrin->instr;
   if (branch->first_load->block != load->block || first->index > load->intrin->instr.index ||
       load->num_subscripts != 1 ||
       !is_at_hand(load->subscripts[0].deref->arr.index.ssa, first, true))
      return false;

   const struct ml_array_access *accesses = util_dynarray_begin(&array->accesses);
   for (unsigned i = ml_access_number(array, load);
        i > 0 && accesses[i - 1].intrin->instr.index > first->index; i--) {
      if (accesses[i - 1].is_store)
         return false;
   }
   return true;
}

static struct cold_branch *
find_branch(struct ml_arrays_state *state, const struct ml_array *array,
            const struct ml_array_access *load)
{
   util_dynarray_foreach(&state->cold_branches, struct cold_branch, branch) {
      if (can_join(branch, array, load))
         return branch;
   }

   nir_builder *b = &state->b;
   nir_def *never = nir_imm_false(b);
   const struct cold_branch branch = {load, never, nir_push_if(b, never)};
   nir_pop_if(b, branch.nif);
   util_dynarray_append(&state->cold_branches, branch);
   return util_dynarray_top_ptr(&state->cold_branches, struct cold_branch);
}

/* The load's element, built ahead of a branch that may come before its index. */
static nir_def *
build_element_before(nir_builder *b, const struct ml_array *array,
                     const struct ml_array_access *load, const struct cold_branch *branch)
{
   if (load == branch->first_load)
      return ml_build_loose_element(b, array, load);

   nir_def *index = load->subscripts[0].deref->arr.index.ssa;
   if (nir_def_instr(index)->index >= branch->first_load->intrin->instr.index) {
      nir_alu_instr *alu = nir_def_as_alu(index);
      for (unsigned i = 0; i < nir_op_infos[alu->op].num_inputs; i++) {
         if (nir_src_is_const(alu->src[i].src))
            nir_instr_move(nir_before_impl(b->impl), nir_def_instr(alu->src[i].src.ssa));
      }
      nir_instr_move(b->cursor, &alu->instr);
      alu->instr.index = branch->first_load->intrin->instr.index - 1;
      b->cursor = nir_after_instr(&alu->instr);
   }
   return ml_build_loose_element(b, array, load);
}

static nir_def *
load_stack(struct ml_arrays_state *state, const struct ml_array *array,
           const struct ml_offer *offer, const struct ml_array_access *access)
{
   nir_builder *b = &state->b;
   const struct stack *stack = offer->data;
   struct cold_branch *branch = find_branch(state, array, access);

   b->cursor = nir_before_cf_node(&branch->nif->cf_node);
   nir_def *element = build_element_before(b, array, access, branch);
   nir_def *is_cold = nir_ige_imm(b, element, stack->hot);
   nir_def *hot = ml_load_slot(b, array, hot_slot(state, array, offer, element));
   branch->is_cold = nir_ior(b, branch->is_cold, is_cold);
   nir_src_rewrite(&branch->nif->condition, any_lane(b, access, branch->is_cold));

   b->cursor = nir_before_cf_list(&branch->nif->then_list);
   nir_def *cold = ml_load_slot(b, array, cold_slot(b, array, stack, element));
   b->cursor = nir_after_cf_list(&branch->nif->then_list);
   nir_def *either = nir_bcsel(b, is_cold, cold, hot);

   b->cursor = nir_after_cf_node(&branch->nif->cf_node);
   nir_def *value = nir_if_phi(b, either, hot);
   b->cursor = nir_before_instr(&access->intrin->instr);
   return value;
}

static void
store_stack(struct ml_arrays_state *state, const struct ml_array *array,
            const struct ml_offer *offer, const struct ml_array_access *access)
{
   nir_builder *b = &state->b;
   const struct stack *stack = offer->data;
   nir_def *element = ml_build_loose_element(b, array, access);
   ml_store_slot(b, array, hot_slot(state, array, offer, element), access);

   nir_push_if(b, any_lane(b, access, nir_ige_imm(b, element, stack->hot)));
   ml_store_slot(b, array, cold_slot(b, array, stack, element), access);
   nir_pop_if(b, NULL);
}

const struct ml_home ml_stack_home = {
   .name = "stack",
   .description = "in LDS at its hot end, and in scratch memory beyond",
   .offer = offer_stack,
   .begin = begin_stack,
   .load = load_stack,
   .store = store_stack,
};
