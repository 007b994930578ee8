/* SPDX-License-Identifier: MIT */

/* Finds the indexed private variables, takes them apart into arrays, and lists their accesses. */

#include "../cost.h"
#include "array.h"
#include "nir_deref.h"

/* Longer arrays fit in no home but the source, and their element numbers could overflow. */
#define MAX_LENGTH (1u << 20)
/* Of an index or a pointer, when looking for accesses that share it. */
#define MAX_USES_SEEN 16
/* How far an index is followed to see whether it needs an earlier load. */
#define MAX_INDEX_DEPTH 4

/* A variable, or a member of a struct within it. Subscripts are left out of the path. */
struct part {
   struct part **members;
   struct ml_array *array;
};

struct variable {
   bool indexed;
   nir_instr *not_understood;
   struct part root;
};

static bool
is_dynamic_subscript(const nir_deref_instr *deref)
{
   return deref->deref_type == nir_deref_type_array && !nir_src_is_const(deref->arr.index);
}

static nir_deref_instr *
as_private_deref(nir_instr *instr)
{
   if (instr->type != nir_instr_type_deref)
      return NULL;
   nir_deref_instr *deref = nir_instr_as_deref(instr);
   return nir_deref_mode_is(deref, nir_var_function_temp) ? deref : NULL;
}

bool
ml_has_indexed_variable(nir_function_impl *impl)
{
   if (exec_list_is_empty(&impl->locals))
      return false;

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         const nir_deref_instr *deref = as_private_deref(instr);
         if (deref && (is_dynamic_subscript(deref) || deref->deref_type == nir_deref_type_cast))
            return true;
      }
   }
   return false;
}

/* Whether a use leads further into the variable, or loads or stores a whole element. */
static bool
is_understood(nir_deref_instr *deref, nir_src *use)
{
   if (nir_src_is_if(use))
      return false;

   nir_instr *user = nir_src_parent_instr(use);
   if (user->type == nir_instr_type_deref) {
      const nir_deref_instr *child = nir_instr_as_deref(user);
      if (use != &child->parent)
         return false;
      return child->deref_type == nir_deref_type_struct ||
             (child->deref_type == nir_deref_type_array &&
              glsl_type_is_array_or_matrix(deref->type) &&
              nir_src_bit_size(child->arr.index) == 32);
   }

   if (user->type != nir_instr_type_intrinsic || !glsl_type_is_vector_or_scalar(deref->type))
      return false;
   const nir_intrinsic_instr *intrin = nir_instr_as_intrinsic(user);
   return (intrin->intrinsic == nir_intrinsic_load_deref ||
           intrin->intrinsic == nir_intrinsic_store_deref) &&
          use == &intrin->src[0] && !(nir_intrinsic_access(intrin) & ACCESS_VOLATILE);
}

static bool
is_within_limits(nir_deref_instr *deref)
{
   unsigned subscripts = 0;
   uint64_t length = 1;
   for (; deref->deref_type != nir_deref_type_var; deref = nir_deref_instr_parent(deref)) {
      if (deref->deref_type != nir_deref_type_array)
         continue;
      subscripts += is_dynamic_subscript(deref);
      length *= glsl_get_length(nir_deref_instr_parent(deref)->type);
      if (!length || length > MAX_LENGTH)
         return false;
   }
   return subscripts <= ML_MAX_SUBSCRIPTS;
}

static void
survey_deref(struct variable *variable, nir_deref_instr *deref)
{
   variable->indexed |= is_dynamic_subscript(deref);
   if (variable->not_understood)
      return;

   bool understood = is_within_limits(deref);
   nir_foreach_use_including_if(use, &deref->def)
      understood &= is_understood(deref, use);
   if (!understood)
      variable->not_understood = &deref->instr;
}

static struct part *
find_member(void *mem_ctx, struct part *part, const struct glsl_type *type, unsigned index)
{
   if (!part->members)
      part->members = rzalloc_array(mem_ctx, struct part *, glsl_get_length(type));
   if (!part->members[index])
      part->members[index] = rzalloc(mem_ctx, struct part);
   return part->members[index];
}

static struct ml_array *
create_array(void *mem_ctx, nir_deref_instr **path)
{
   struct ml_array *array = rzalloc(mem_ctx, struct ml_array);
   array->var = path[0]->var;
   array->length = 1;
   array->uniform = true;
   util_dynarray_init(&array->accesses, mem_ctx);
   util_dynarray_init(&array->strays, mem_ctx);

   char *name = ralloc_strdup(mem_ctx, array->var->name ? array->var->name : "");
   for (; path[1]; path++) {
      const struct glsl_type *outer = path[0]->type;
      if (path[1]->deref_type == nir_deref_type_array)
         array->length *= glsl_get_length(outer);
      else if (*name)
         ralloc_asprintf_append(&name, ".%s",
                                glsl_get_struct_elem_name(outer, path[1]->strct.index));
   }

   array->name = name;
   array->element_type = path[0]->type;
   array->components = glsl_get_vector_elements(array->element_type);
   array->bit_size = glsl_get_bit_size(array->element_type);
   return array;
}

static struct ml_array *
find_array(void *mem_ctx, struct part *part, nir_deref_instr **path, struct util_dynarray *arrays)
{
   for (unsigned i = 1; path[i]; i++) {
      if (path[i]->deref_type == nir_deref_type_struct)
         part = find_member(mem_ctx, part, path[i - 1]->type, path[i]->strct.index);
   }
   if (!part->array) {
      part->array = create_array(mem_ctx, path);
      util_dynarray_append(arrays, part->array);
   }
   return part->array;
}

/* Returns false if a constant subscript is out of range. */
static bool
read_subscripts(const struct ml_array *array, nir_deref_instr **path,
                struct ml_array_access *access)
{
   unsigned stride = array->length;
   for (unsigned i = 1; path[i]; i++) {
      if (path[i]->deref_type != nir_deref_type_array)
         continue;

      const unsigned length = glsl_get_length(path[i - 1]->type);
      nir_src *index = &path[i]->arr.index;
      stride /= length;

      if (!nir_src_is_const(*index)) {
         access->subscripts[access->num_subscripts++] =
            (struct ml_subscript){path[i], stride, 0, length - 1, true};
         access->divergent |=
            nir_def_is_divergent_at_use_block(index->ssa, access->intrin->instr.block);
      } else if (nir_src_as_uint(*index) < length) {
         access->first += nir_src_as_uint(*index) * stride;
      } else {
         return false;
      }
   }
   return true;
}

/* What an access leaves behind can be read in any later iteration of the loops around it. */
static void
extend_live_range(struct ml_array *array, nir_instr *instr)
{
   unsigned from = instr->index, to = instr->index;
   for (nir_cf_node *node = instr->block->cf_node.parent; node; node = node->parent) {
      if (node->type == nir_cf_node_loop) {
         from = nir_cf_node_cf_tree_first(node)->start_ip;
         to = nir_cf_node_cf_tree_last(node)->end_ip;
      }
   }
   array->live_from = array->accesses.size ? MIN2(array->live_from, from) : from;
   array->live_to = MAX2(array->live_to, to);
}

/* Whether a value needs a load in the block, as the index in a[b[i]] does. */
static bool
needs_load(nir_def *value, const nir_block *block, unsigned depth)
{
   const nir_alu_instr *alu = nir_def_as_alu_or_null(value);
   if (nir_def_block(value) != block)
      return false;
   if (!alu)
      return nir_def_is_intrinsic(value) &&
             nir_def_as_intrinsic(value)->intrinsic == nir_intrinsic_load_deref;

   for (unsigned i = 0; depth && i < nir_op_infos[alu->op].num_inputs; i++) {
      if (needs_load(alu->src[i].src.ssa, block, depth - 1))
         return true;
   }
   return false;
}

static bool
must_wait(const struct ml_array *array, const struct ml_array_access *load)
{
   if (!array->accesses.size)
      return true;

   const nir_intrinsic_instr *previous =
      (util_dynarray_top(&array->accesses, struct ml_array_access)).intrin;
   if (previous->intrinsic == nir_intrinsic_store_deref ||
       previous->instr.block != load->intrin->instr.block)
      return true;

   return load->num_subscripts && needs_load(load->subscripts[0].deref->arr.index.ssa,
                                             previous->instr.block, MAX_INDEX_DEPTH);
}

static unsigned
count_accesses(nir_deref_instr *deref, const nir_intrinsic_instr *like)
{
   unsigned count = 0, seen = 0;
   nir_foreach_use(use, &deref->def) {
      nir_instr *user = nir_src_parent_instr(use);
      if (seen++ == MAX_USES_SEEN)
         break;
      if (user->type == nir_instr_type_deref)
         count += count_accesses(nir_instr_as_deref(user), like);
      else if (user->type == nir_instr_type_intrinsic && user->block == like->instr.block)
         count += nir_instr_as_intrinsic(user)->intrinsic == like->intrinsic;
   }
   return count;
}

static float
find_share(const struct ml_array_access *access)
{
   if (access->num_subscripts != 1)
      return 1;

   unsigned count = 0, seen = 0;
   nir_foreach_use(use, access->subscripts[0].deref->arr.index.ssa) {
      nir_deref_instr *deref = as_private_deref(nir_src_parent_instr(use));
      if (seen++ == MAX_USES_SEEN)
         break;
      count += deref ? count_accesses(deref, access->intrin) : 0;
   }
   return 1.0f / (float)MAX2(count, 1);
}

static void
add_access(struct ml_array *array, nir_deref_instr **path, nir_intrinsic_instr *intrin)
{
   struct ml_array_access access = {
      .intrin = intrin,
      .block = intrin->instr.block->index,
      .is_store = intrin->intrinsic == nir_intrinsic_store_deref,
      .frequency = ml_block_frequency(intrin->instr.block),
   };
   if (!read_subscripts(array, path, &access)) {
      util_dynarray_append(&array->strays, intrin);
      return;
   }

   if (access.is_store) {
      array->uniform &= !access.divergent && !nir_src_is_divergent(&intrin->src[1]) &&
                        !(intrin->instr.block->divergent && array->stored_in &&
                          array->stored_in != intrin->instr.block);
      array->stored_in = intrin->instr.block;
   } else {
      access.waits = must_wait(array, &access);
   }
   access.share = find_share(&access);
   array->indexed |= access.num_subscripts > 0;
   extend_live_range(array, &intrin->instr);
   util_dynarray_append(&array->accesses, access);
}

static struct variable *
variable_of(struct variable *variables, nir_deref_instr *deref)
{
   const nir_variable *var = deref ? nir_deref_instr_get_variable(deref) : NULL;
   return var && var->data.mode == nir_var_function_temp ? &variables[var->index] : NULL;
}

static void
collect_access(void *mem_ctx, struct variable *variables, nir_intrinsic_instr *intrin,
               struct util_dynarray *arrays)
{
   if (intrin->intrinsic != nir_intrinsic_load_deref &&
       intrin->intrinsic != nir_intrinsic_store_deref)
      return;

   nir_deref_instr *deref = nir_src_as_deref(intrin->src[0]);
   struct variable *variable = variable_of(variables, deref);
   if (!variable || !variable->indexed || variable->not_understood)
      return;

   nir_deref_path path;
   nir_deref_path_init(&path, deref, mem_ctx);
   add_access(find_array(mem_ctx, &variable->root, path.path, arrays), path.path, intrin);
   nir_deref_path_finish(&path);
}

void
ml_collect_arrays(void *mem_ctx, nir_function_impl *impl, struct util_dynarray *arrays,
                  struct util_dynarray *refused)
{
   const unsigned count = nir_function_impl_index_vars(impl);
   struct variable *variables = rzalloc_array(mem_ctx, struct variable, count);

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         nir_deref_instr *deref = as_private_deref(instr);
         struct variable *variable = variable_of(variables, deref);
         if (!variable)
            continue;
         survey_deref(variable, deref);

         /* The contents would have to move too. Both drivers turn initializers into stores. */
         if (deref->deref_type == nir_deref_type_var && deref->var->constant_initializer)
            variable->not_understood = instr;
      }
   }

   nir_foreach_block(block, impl) {
      nir_foreach_instr(instr, block) {
         if (instr->type == nir_instr_type_intrinsic)
            collect_access(mem_ctx, variables, nir_instr_as_intrinsic(instr), arrays);
      }
   }

   for (unsigned i = 0; i < count; i++) {
      if (variables[i].indexed && variables[i].not_understood)
         util_dynarray_append(refused, variables[i].not_understood);
   }
}
