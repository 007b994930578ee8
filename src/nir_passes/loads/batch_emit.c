/* SPDX-License-Identifier: MIT */

/* Carries out a plan of batches.
 *
 * An instruction that keeps guards goes into copies of those ifs. Its value leaves them through a
 * phi whose other source is undefined, which costs no instruction and no wait: the lanes that did
 * not compute it do not use it.
 */

#include "batch.h"

#include "nir_builder.h"

struct emitter {
   nir_builder b;
   /* The copies of ifs that the cursor is in, and what they are copies of. */
   nir_if *copies[ML_MAX_GUARDS];
   struct ml_guard open[ML_MAX_GUARDS];
   unsigned depth;
};

static bool
contains(const nir_if *nif, const nir_cf_node *node)
{
   while (node && node != &nif->cf_node)
      node = node->parent;
   return node;
}

static bool
is_inside(nir_src *use, const nir_if *nif)
{
   return contains(nif, nir_src_is_if(use) ? &nir_src_parent_if(use)->cf_node
                                           : &nir_src_parent_instr(use)->block->cf_node);
}

static void
export_value(nir_builder *b, nir_def *def, nir_if *nif, bool in_else)
{
   nir_def *phi = NULL;
   nir_foreach_use_including_if_safe(use, def) {
      if (is_inside(use, nif) ||
          (phi && !nir_src_is_if(use) && nir_src_parent_instr(use) == nir_def_instr(phi)))
         continue;
      if (!phi) {
         nir_def *undef = nir_undef(b, def->num_components, def->bit_size);
         phi = in_else ? nir_if_phi(b, undef, def) : nir_if_phi(b, def, undef);
      }
      nir_src_rewrite(use, phi);
   }
}

static void
close_guard(struct emitter *e)
{
   nir_if *nif = e->copies[--e->depth];
   const bool in_else = e->open[e->depth].in_else;
   nir_pop_if(&e->b, nif);

   /* What the inner ifs compute has already left them. */
   foreach_list_typed(nir_cf_node, node, node, in_else ? &nif->else_list : &nif->then_list) {
      if (node->type != nir_cf_node_block)
         continue;
      nir_foreach_instr(instr, nir_cf_node_as_block(node))
         export_value(&e->b, nir_instr_def(instr), nif, in_else);
   }
}

/* How many of the open ifs are the first of these guards. */
static unsigned
common_depth(const struct emitter *e, const struct ml_path *path, uint32_t guards)
{
   unsigned depth = 0;
   u_foreach_bit(i, guards) {
      if (depth == e->depth || e->open[depth].nif != path->guards[i].nif ||
          e->open[depth].in_else != path->guards[i].in_else)
         break;
      depth++;
   }
   return depth;
}

static void
enter_guards(struct emitter *e, const struct ml_path *path, uint32_t guards)
{
   unsigned keep = common_depth(e, path, guards);
   while (e->depth > keep)
      close_guard(e);

   u_foreach_bit(i, guards) {
      if (keep) {
         keep--;
         continue;
      }
      e->open[e->depth] = path->guards[i];
      e->copies[e->depth] = nir_push_if(&e->b, path->guards[i].nif->condition.ssa);
      if (path->guards[i].in_else)
         nir_push_else(&e->b, e->copies[e->depth]);
      e->depth++;
   }
}

static bool
is_defined_outside(nir_src *src, void *nif)
{
   return !contains(nif, &nir_def_block(src->ssa)->cf_node);
}

/* An instruction that needs fewer guards than are open goes ahead of them, so that they stay open.
 */
static bool
move_ahead_of_guards(struct emitter *e, const struct ml_move *move, const struct ml_path *path)
{
   const unsigned depth = util_bitcount(move->guards);
   if (depth >= e->depth || common_depth(e, path, move->guards) != depth ||
       ml_is_slow(move->instr) || move->instr->type == nir_instr_type_phi ||
       !nir_foreach_src(move->instr, is_defined_outside, e->copies[depth]))
      return false;

   nir_instr_move(nir_before_cf_node(&e->copies[depth]->cf_node), move->instr);
   return true;
}

static void
predicate(nir_builder *b, nir_instr *load, const struct ml_path *path, uint32_t predicates)
{
   nir_def *needed = NULL;
   u_foreach_bit(i, predicates)
      needed = ml_and(b, needed, path->guards[i].nif->condition.ssa, path->guards[i].in_else);
   ml_predicate(b, load, needed);
}

static void
report(const struct ml_loads *loads, const struct ml_move *move, const struct ml_path *path)
{
   struct ml_access load;
   if (!ml_is_slow(move->instr) || !ml_access_of(move->instr, &load))
      return;

   if (move->guards == BITFIELD_MASK(path->length)) {
      ml_report(loads->ctx, ml_site_of(&load, "hoist"), true,
                "is issued together with other loads");
   } else {
      ml_report(loads->ctx, ml_site_of(&load, "predicate"), true,
                "loses its branch and is issued together with other loads");
   }
}

static void
emit_move(struct emitter *e, const struct ml_batch *batch, const struct ml_move *move,
          const struct ml_path *path)
{
   if ((move->instr == batch->leader && !batch->before) || move_ahead_of_guards(e, move, path))
      return;

   enter_guards(e, path, move->guards);
   if (move->instr->type == nir_instr_type_phi) {
      ml_replace_with_select(&e->b, nir_instr_as_phi(move->instr));
      return;
   }

   if (move->predicates)
      predicate(&e->b, move->instr, path, move->predicates);
   nir_instr_move(e->b.cursor, move->instr);
   e->b.cursor = nir_after_instr(move->instr);
}

void
ml_emit_batches(struct ml_loads *loads, const struct ml_plan *plan)
{
   struct emitter e = {.b = nir_builder_create(loads->impl)};
   const struct ml_batch *current = NULL;
   /* Of nir_if *: those that instructions have left, outer ones first. */
   struct util_dynarray left = UTIL_DYNARRAY_INIT;
   struct set *seen = _mesa_pointer_set_create(NULL);

   util_dynarray_foreach(&plan->moves, struct ml_move, move) {
      const struct ml_batch *batch =
         util_dynarray_element(&plan->batches, struct ml_batch, move->batch);
      if (batch != current) {
         enter_guards(&e, NULL, 0);
         e.b.cursor = batch->before ? nir_before_cf_node(&batch->before->cf_node)
                                    : nir_after_instr(batch->leader);
         current = batch;
      }

      const struct ml_path path = ml_path_to(move->instr->block, batch->owner);
      for (unsigned i = 0; i < path.length; i++) {
         bool found;
         _mesa_set_search_or_add(seen, path.guards[i].nif, &found);
         if (!found)
            util_dynarray_append(&left, path.guards[i].nif);
      }
      report(loads, move, &path);
      emit_move(&e, batch, move, &path);
   }
   enter_guards(&e, NULL, 0);

   util_dynarray_foreach_reverse(&left, nir_if *, nif)
      ml_remove_empty_if(*nif);
   util_dynarray_fini(&left);
   _mesa_set_destroy(seen, NULL);
}
