/* SPDX-License-Identifier: MIT */

/* NIR merges neighbouring accesses as though every Vulkan binding were restrict, and takes no
 * notice of images. With one buffer bound twice,
 *
 *    x = a[i << 1];  b[j] = 0;  y = a[i << 1 | 1];
 *
 * is right on stock Mesa only because the OR hides that the loads are neighbours. So an address is
 * not made any plainer while an access that may alias lies between two accesses of its resource.
 */

#include "addresses_merging.h"

#include "alias.h"

#define GLOBAL_GROUP (ML_NUM_MERGE_GROUPS - 1)

struct group {
   /* Instruction indices. */
   unsigned first, last;
   /* Stands for them all: a store if there is one, and to no place in particular. */
   struct ml_access any;
};

/* -1 for what NIR does not merge, or may merge across anything. */
static int
group_of(const struct ml_access *access)
{
   if (access->space == ML_IMAGE || (!access->writes && ml_reads_constant_memory(access)))
      return -1;
   assert(access->resource.id < GLOBAL_GROUP);
   return access->space == ML_GLOBAL ? GLOBAL_GROUP : (int)access->resource.id;
}

static void
gather_groups(struct group *groups, nir_function_impl *impl)
{
   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         struct ml_access access;
         if (!ml_access_of(instr, &access) || group_of(&access) < 0)
            continue;

         struct group *group = &groups[group_of(&access)];
         if (!group->any.instr)
            group->first = instr->index;
         if (!group->any.instr || access.writes)
            group->any = access;
         group->any.size = 0;
         group->last = instr->index;
      }
   }
}

static bool
interrupts(struct ml_known_bits *known, const struct group *group, const struct ml_access *access)
{
   if (access->instr->index <= group->first || access->instr->index >= group->last ||
       !(access->writes || group->any.writes))
      return false;

   /* NIR does keep the order within global memory, and within one descriptor. */
   if (group_of(access) == group_of(&group->any) &&
       (access->space == ML_GLOBAL || access->resource.single))
      return false;
   return ml_may_alias(known, &group->any, access, ML_NO_COMMON_VALUES);
}

bool
ml_find_merge_obstacles(struct ml_merge_obstacles *obstacles, nir_function_impl *impl,
                        struct ml_known_bits *known)
{
   struct group groups[ML_NUM_MERGE_GROUPS] = {0};
   nir_index_instrs(impl);
   gather_groups(groups, impl);

   *obstacles = (struct ml_merge_obstacles){0};
   bool found = false;
   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         struct ml_access access;
         if (!ml_access_of(instr, &access))
            continue;

         for (unsigned i = 0; i < ML_NUM_MERGE_GROUPS; i++) {
            if (!obstacles->of_group[i] && interrupts(known, &groups[i], &access)) {
               obstacles->of_group[i] = instr;
               found = true;
            }
         }
      }
   }
   return found;
}

nir_instr *
ml_merge_obstacle(const struct ml_merge_obstacles *obstacles, nir_instr *access)
{
   struct ml_access view;
   return ml_access_of(access, &view) && group_of(&view) >= 0 ? obstacles->of_group[group_of(&view)]
                                                              : NULL;
}
