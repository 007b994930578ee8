/* SPDX-License-Identifier: MIT */

/* What an array costs if it is left to ac_nir_lower_indirect_derefs(): scratch memory for a large
 * variable, and otherwise registers behind a tree of branches, whose leaves later become selects.
 */

#include "home.h"

/* Both figures are the drivers'. */
#define SCRATCH_THRESHOLD 256
#define FLATTEN_LIMIT     8

struct tree {
   struct ml_work work;
   float size;
   /* NIR instructions, if it has no branch. */
   unsigned flat_size;
};

static struct tree
flatten(const struct ml_array *array, const struct ml_array_access *access, struct tree sides,
        unsigned count)
{
   /* The nested selects of a store merge into one for each element. */
   const unsigned values = access->is_store ? count : 1;
   const unsigned new_selects = !access->is_store ? 1 : count <= 3 ? 4 - count : 0;
   const float selects = (float)(new_selects * ml_element_dwords(array));
   const bool scalar = array->bit_size == 1 || (array->uniform && !access->divergent);

   /* A uniform condition is a comparison, and a lane mask made from it. */
   struct ml_work own = ml_index_work(access, access->divergent ? 1 : 2);
   own.scalar += access->is_store && count > 2 ? (float)count / 2 * access->share : 0;
   if (scalar)
      own.scalar += selects * (access->divergent ? 3 : 1);
   else
      own.vector += selects;

   own.wait = access->is_store && access->divergent ? ML_COMPARE_STALL * access->share : 0;

   ml_add_work(&sides.work, own, 1);
   sides.size += own.vector + own.scalar;
   sides.flat_size += 1 + values * array->components;
   return sides;
}

static struct tree
branch(const struct ml_array *array, const struct ml_array_access *access, struct tree sides)
{
   const float taken = access->divergent ? ML_DIVERGENT_BRANCH_TAKEN : ML_UNIFORM_BRANCH_TAKEN;
   struct ml_work own = ml_index_work(access, 1);
   own.scalar += access->divergent ? 4 * access->share : 0;
   own.branches = (access->divergent ? 2.0f : 1.0f) * access->share;
   own.wait = access->divergent ? ML_COMPARE_STALL * access->share : 0;

   struct tree tree = {own, own.vector + own.scalar + own.branches + sides.size, FLATTEN_LIMIT + 1};
   ml_add_work(&tree.work, sides.work, taken);
   return tree;
}

static struct tree
price_tree(const struct ml_array *array, const struct ml_array_access *access, unsigned count)
{
   if (count <= 1)
      return (struct tree){0};

   const struct tree left = price_tree(array, access, count / 2);
   const struct tree right = count % 2 ? price_tree(array, access, count - count / 2) : left;
   struct tree sides = {left.work, left.size + right.size, left.flat_size + right.flat_size};
   ml_add_work(&sides.work, right.work, 1);
   return sides.flat_size <= FLATTEN_LIMIT ? flatten(array, access, sides, count)
                                           : branch(array, access, sides);
}

static bool
is_choice_of_constants(nir_def *index)
{
   const nir_alu_instr *alu = nir_def_as_alu_or_null(index);
   return alu && (alu->op == nir_op_b2i32 ||
                  (alu->op == nir_op_bcsel && nir_src_is_const(alu->src[1].src) &&
                   nir_src_is_const(alu->src[2].src)));
}

/* The tree knows nothing of the ranges of the subscripts, but NIR folds it for the simplest. */
static unsigned
leaves(const struct ml_array_access *access)
{
   unsigned count = 1;
   for (unsigned i = 0; i < access->num_subscripts; i++) {
      nir_deref_instr *deref = access->subscripts[i].deref;
      count *= is_choice_of_constants(deref->arr.index.ssa)
                  ? 2
                  : glsl_get_length(nir_deref_instr_parent(deref)->type);
   }
   return count;
}

bool
ml_stock_uses_scratch(const struct ml_array *array)
{
   unsigned size, alignment;
   glsl_get_natural_size_align_bytes(array->var->type, &size, &alignment);
   return size > SCRATCH_THRESHOLD;
}

static void
offer_stock(struct ml_arrays_state *state, struct ml_placement *placement)
{
   const struct ml_array *array = placement->array;
   struct ml_offer *offer = ml_add_offer(placement, &ml_stock_home);

   if (ml_stock_uses_scratch(array)) {
      ml_foreach_access(access, array) {
         struct ml_work work = ml_index_work(access, access->num_subscripts);
         ml_add_memory_work(&work, access, ML_VMEM_LATENCY);
         ml_charge(offer, access, work);
      }
      return;
   }

   offer->vgprs = ml_unpacked_vgprs(array);
   ml_foreach_access(access, array) {
      const struct tree tree = price_tree(array, access, leaves(access));
      ml_add_work(&offer->work, tree.work, access->frequency);
      offer->size += tree.size;

      struct ml_array_access alone = *access;
      alone.share = 1;
      if (access->share < 1) {
         ml_add_work(&offer->left_alone, price_tree(array, &alone, leaves(access)).work,
                     access->frequency);
         ml_add_work(&offer->left_alone, tree.work, -access->frequency);
      }
   }
}

const struct ml_home ml_stock_home = {
   .name = "stock",
   .offer = offer_stock,
};
