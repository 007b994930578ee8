/* SPDX-License-Identifier: MIT */

/* See guards.h. */

#include "guards.h"

#include "loads.h"

/* Outside every image, and every buffer but one of all but 4 GiB, which gives a value that is not
 * used. It takes no literal, and a load of 16 bytes from there does not wrap.
 */
#define OUT_OF_RANGE (-16)

/* An if between blocks longer than this stays, so that the check for it takes bounded time. */
#define MAX_SIDE 2048

/* How many levels of logic a bounds check may have. */
#define MAX_CONDITION_DEPTH 4

/* Walks towards both ends of the list at once, so that a long branch costs little near either. */
static bool
is_in_else(nir_cf_node *child, nir_if *nif)
{
   nir_cf_node *first = child, *last = child;
   while (!nir_cf_node_is_first(first) && !nir_cf_node_is_last(last)) {
      first = nir_cf_node_prev(first);
      last = nir_cf_node_next(last);
   }
   return first == &nir_if_first_else_block(nif)->cf_node ||
          last == &nir_if_last_else_block(nif)->cf_node;
}

struct ml_path
ml_path_to(nir_block *block, const nir_cf_node *owner)
{
   struct ml_path path;
   path.length = 0;
   for (nir_cf_node *node = block->cf_node.parent; node != owner; node = node->parent)
      path.length++;
   assert(path.length <= ML_MAX_GUARDS);

   nir_cf_node *child = &block->cf_node;
   for (unsigned i = path.length; i--; child = child->parent) {
      nir_if *nif = nir_cf_node_as_if(child->parent);
      path.guards[i] = (struct ml_guard){nif, is_in_else(child, nif)};
   }
   return path;
}

nir_if *
ml_if_of_phi(nir_instr *phi)
{
   nir_cf_node *prev = nir_cf_node_prev(&phi->block->cf_node);
   if (!prev || prev->type != nir_cf_node_if)
      return NULL;

   nir_if *nif = nir_cf_node_as_if(prev);
   const bool jumps = nir_block_ends_in_jump(nir_if_last_then_block(nif)) ||
                      nir_block_ends_in_jump(nir_if_last_else_block(nif));
   return jumps ? NULL : nif;
}

nir_def *
ml_phi_source(nir_phi_instr *phi, bool in_else)
{
   nir_if *nif = nir_cf_node_as_if(nir_cf_node_prev(&phi->instr.block->cf_node));
   nir_block *last = in_else ? nir_if_last_else_block(nif) : nir_if_last_then_block(nif);
   return nir_phi_get_src_from_block(phi, last)->src.ssa;
}

/* An undefined source is left out, so that a uniform value stays uniform as it did in the phi. */
nir_def *
ml_select(nir_builder *b, nir_def *condition, nir_def *then_value, nir_def *else_value)
{
   if (nir_def_is_undef(then_value) || nir_def_is_undef(else_value))
      return nir_mov(b, nir_def_is_undef(then_value) ? else_value : then_value);

   /* The drivers have split vectors by now. */
   nir_def *parts[NIR_MAX_VEC_COMPONENTS];
   for (unsigned i = 0; i < then_value->num_components; i++)
      parts[i] =
         nir_bcsel(b, condition, nir_channel(b, then_value, i), nir_channel(b, else_value, i));
   return nir_vec(b, parts, then_value->num_components);
}

void
ml_replace_with_select(nir_builder *b, nir_phi_instr *phi)
{
   nir_if *nif = nir_cf_node_as_if(nir_cf_node_prev(&phi->instr.block->cf_node));
   nir_def_replace(&phi->def, ml_select(b, nif->condition.ssa, ml_phi_source(phi, false),
                                        ml_phi_source(phi, true)));
}

static bool
is_bounds_check(nir_scalar condition, unsigned depth)
{
   if (!nir_scalar_is_alu(condition) || !depth)
      return false;

   switch (nir_scalar_alu_op(condition)) {
   case nir_op_inot:
      return is_bounds_check(nir_scalar_chase_alu_src(condition, 0), depth - 1);
   case nir_op_iand:
   case nir_op_ior:
      return is_bounds_check(nir_scalar_chase_alu_src(condition, 0), depth - 1) &&
             is_bounds_check(nir_scalar_chase_alu_src(condition, 1), depth - 1);
   case nir_op_ilt:
   case nir_op_ige:
   case nir_op_ult:
   case nir_op_uge:
      for (unsigned i = 0; i < 2; i++) {
         const nir_scalar operand = nir_scalar_chase_alu_src(condition, i);
         if (nir_scalar_is_const(operand) && nir_scalar_as_uint(operand))
            return false;
      }
      return true;
   default:
      return false;
   }
}

bool
ml_is_bounds_check(nir_scalar condition)
{
   return is_bounds_check(condition, MAX_CONDITION_DEPTH);
}

bool
ml_is_case(nir_scalar condition)
{
   if (condition.def->divergent || !nir_scalar_is_alu(condition))
      return false;

   const nir_op op = nir_scalar_alu_op(condition);
   if (op == nir_op_ior)
      return ml_is_case(nir_scalar_chase_alu_src(condition, 1));
   if (op != nir_op_ieq)
      return false;

   const nir_scalar label = nir_scalar_chase_alu_src(condition, 1);
   return nir_scalar_is_const(label) && nir_scalar_as_uint(label) > 1;
}

nir_def *
ml_and(nir_builder *b, nir_def *all, nir_def *condition, bool negate)
{
   if (negate)
      condition = nir_inot(b, condition);
   return all ? nir_iand(b, all, condition) : condition;
}

nir_src *
ml_predicated_src(nir_instr *load)
{
   struct ml_access access;
   if (!ml_access_of(load, &access) || !nir_instr_def(load)->divergent)
      return NULL;

   nir_src *src = NULL;
   if (load->type == nir_instr_type_tex) {
      nir_tex_instr *tex = nir_instr_as_tex(load);
      const int coord = nir_tex_instr_src_index(tex, nir_tex_src_coord);
      src = tex->op == nir_texop_txf && coord >= 0 ? &tex->src[coord].src : NULL;
   } else if (access.space == ML_BUFFER || access.coord) {
      src = &nir_instr_as_intrinsic(load)->src[1];
   }
   return src && src->ssa->bit_size == 32 ? src : NULL;
}

void
ml_predicate(nir_builder *b, nir_instr *load, nir_def *needed)
{
   nir_src *place = ml_predicated_src(load);
   nir_def *first =
      nir_bcsel(b, needed, nir_channel(b, place->ssa, 0), nir_imm_int(b, OUT_OF_RANGE));
   nir_src_rewrite(place, nir_vector_insert_imm(b, place->ssa, first, 0));
}

/* Whether ACO could swap a load on one side of the if with a store on the other, were it gone. */
static bool
separates_accesses(nir_if *nif)
{
   nir_block *sides[] = {nir_cf_node_as_block(nir_cf_node_prev(&nif->cf_node)),
                         nir_cf_node_as_block(nir_cf_node_next(&nif->cf_node))};
   bool writes[2] = {0}, reorders[2] = {0};

   for (unsigned i = 0; i < 2; i++) {
      unsigned budget = MAX_SIDE;
      nir_foreach_instr(instr, sides[i]) {
         struct ml_access access;
         if (!budget--)
            return true;
         if (!ml_access_of(instr, &access))
            continue;
         writes[i] |= access.writes;
         reorders[i] |=
            (access.qualifiers & ACCESS_CAN_REORDER) && !ml_reads_constant_memory(&access);
      }
   }
   return (writes[0] && reorders[1]) || (writes[1] && reorders[0]);
}

void
ml_remove_empty_if(nir_if *nif)
{
   nir_block *branches[] = {nir_if_first_then_block(nif), nir_if_first_else_block(nif)};
   if (!exec_list_is_singular(&nif->then_list) || !exec_list_is_singular(&nif->else_list))
      return;
   for (unsigned i = 0; i < 2; i++) {
      nir_foreach_instr(instr, branches[i]) {
         if (!ml_is_copy(instr))
            return;
      }
   }
   if (separates_accesses(nif))
      return;

   /* After a uniform if, a select would be work that the vector ALU did not have before. */
   nir_foreach_phi(phi, nir_cf_node_as_block(nir_cf_node_next(&nif->cf_node))) {
      if (phi->def.divergent && !nif->condition.ssa->divergent)
         return;
   }

   for (unsigned i = 0; i < 2; i++) {
      nir_foreach_instr_safe(instr, branches[i])
         nir_instr_move(nir_before_cf_node(&nif->cf_node), instr);
   }
   nir_builder b = nir_builder_at(nir_before_cf_node(&nif->cf_node));
   nir_foreach_phi_safe(phi, nir_cf_node_as_block(nir_cf_node_next(&nif->cf_node)))
      ml_replace_with_select(&b, phi);
   nir_cf_node_remove(&nif->cf_node);
}
