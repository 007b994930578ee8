/* SPDX-License-Identifier: MIT */

/* Tags each access with what is known about its binding.
 *
 * Bindings can be traced only until the driver lowers descriptors, while loads are best moved after
 * it has finished optimising. So the facts travel with the instruction, in bits of its access
 * qualifiers (for textures, of backend_flags) that NIR does not use, copies and compares. A tag
 * depends on the binding alone, so it keeps no two accesses from merging. An instruction that loses
 * its tag on the way is merely unknown.
 */

#include "resource.h"

#include "access.h"
#include "memlift/passes.h"
#include "nir_builder.h"

#define TAG_SHIFT 21
#define TAG_MASK  BITFIELD_RANGE(TAG_SHIFT, 10)
static_assert(ACCESS_SPARSE == 1 << (TAG_SHIFT - 1), "tags follow NIR's last access qualifier");

enum {
   TAG_MAX_ID = 63,
   TAG_SINGLE = 1 << 6,
   TAG_RESTRICT = 1 << 7,
   TAG_TRUST_NON_WRITEABLE = 1 << 8,
   TAG_CHECKED = 1 << 9,
};

static const nir_variable_mode resource_modes =
   nir_var_mem_ssbo | nir_var_mem_ubo | nir_var_image | nir_var_uniform;

static unsigned
get_tag(const nir_instr *instr)
{
   unsigned flags = 0;
   if (instr->type == nir_instr_type_tex) {
      flags = nir_instr_as_tex(instr)->backend_flags;
   } else if (instr->type == nir_instr_type_intrinsic) {
      const nir_intrinsic_instr *intrin = nir_instr_as_intrinsic(instr);
      flags = nir_intrinsic_has_access(intrin) ? nir_intrinsic_access(intrin) : 0;
   }
   return (flags & TAG_MASK) >> TAG_SHIFT;
}

static bool
set_tag(nir_instr *instr, unsigned tag)
{
   const unsigned change = (get_tag(instr) ^ tag) << TAG_SHIFT;
   if (!change)
      return false;

   if (instr->type == nir_instr_type_tex) {
      nir_instr_as_tex(instr)->backend_flags ^= change;
   } else {
      nir_intrinsic_instr *intrin = nir_instr_as_intrinsic(instr);
      nir_intrinsic_set_access(intrin, nir_intrinsic_access(intrin) ^ change);
   }
   return true;
}

struct ml_resource
ml_resource_of(const nir_instr *instr)
{
   const unsigned tag = get_tag(instr);
   return (struct ml_resource){
      .id = tag & TAG_MAX_ID,
      .single = tag & TAG_SINGLE,
      .is_restrict = tag & TAG_RESTRICT,
      .trust_non_writeable = tag & TAG_TRUST_NON_WRITEABLE,
      .checked = tag & TAG_CHECKED,
   };
}

const char *
ml_resource_name(void *mem_ctx, nir_instr *instr)
{
   const unsigned id = ml_resource_of(instr).id;
   nir_shader *shader = nir_cf_node_get_function(&instr->block->cf_node)->function->shader;

   nir_foreach_variable_with_modes(var, shader, resource_modes) {
      if (!id || var->data.index != id)
         continue;
      if (var->name && var->name[0])
         return var->name;

      const char *block_name = var->interface_type ? glsl_get_type_name(var->interface_type) : "";
      if (block_name[0] && strcmp(block_name, "block") != 0)
         return block_name;
      return ralloc_asprintf(mem_ctx, "set %u, binding %u", var->data.descriptor_set,
                             var->data.binding);
   }
   return NULL;
}

struct tagger {
   const struct memlift_target *target;
   /* OpenGL numbers its blocks, images and textures apart, and has no descriptor sets. */
   bool opengl;
   /* Some variable is restrict only because SPIR-V's memory model says so. */
   bool any_default_restrict;
   /* From binding_key() to tag. */
   struct hash_table_u64 *tags;
   unsigned last_id;
};

static bool
is_default_restrict(const nir_variable *var)
{
   return var->data.implicit_restrict && (var->data.access & ACCESS_RESTRICT);
}

static bool
is_on_binding(const struct tagger *tagger, const nir_variable *var, nir_binding binding,
              nir_variable_mode mode)
{
   if (tagger->opengl && binding.var)
      return var == binding.var;
   if (tagger->opengl)
      return var->data.mode == mode && var->data.driver_location == binding.binding;
   return var->data.descriptor_set == binding.desc_set && var->data.binding == binding.binding;
}

/* Several variables may be declared on one binding. A promise counts when all of them make it. */
static unsigned
describe_binding(struct tagger *tagger, nir_shader *shader, nir_binding binding,
                 nir_variable_mode mode)
{
   const unsigned id = tagger->last_id < TAG_MAX_ID ? ++tagger->last_id : 0;
   unsigned promises = TAG_SINGLE | TAG_RESTRICT | TAG_TRUST_NON_WRITEABLE;
   bool declared = false;

   nir_foreach_variable_with_modes(var, shader, resource_modes) {
      if (!is_on_binding(tagger, var, binding, mode))
         continue;
      declared = true;
      /* For remarks. By now nothing else reads this field of a resource. */
      var->data.index = id;
      if (glsl_type_is_array(var->type) && (binding.var || !tagger->opengl))
         promises &= ~TAG_SINGLE;
      if (!(var->data.access & ACCESS_RESTRICT) || is_default_restrict(var))
         promises &= ~TAG_RESTRICT;
      if (is_default_restrict(var) && !var->data.read_only)
         promises &= ~TAG_TRUST_NON_WRITEABLE;
      if (var->data.bindless)
         return 0;
   }
   if (!declared)
      return 0;

   /* A shader may reach a restrict array of OpenGL blocks by a dynamic index too. That access has
    * no id, and so stays an alias of every element. OpenGL's first uniform block has no descriptor.
    */
   const struct memlift_target *target = tagger->target;
   const bool checked =
      (promises & TAG_SINGLE) && !(tagger->opengl && mode == nir_var_mem_ubo) &&
      target->is_checked_descriptor &&
      target->is_checked_descriptor(target->layout, binding.desc_set, binding.binding);
   if (!id)
      promises &= TAG_TRUST_NON_WRITEABLE;
   return id | promises | (checked ? TAG_CHECKED : 0);
}

static uint64_t
binding_key(const struct tagger *tagger, nir_binding binding, nir_variable_mode mode)
{
   if (tagger->opengl && binding.var)
      return (uintptr_t)binding.var;
   /* Odd, so that it is no variable's address. */
   const uint64_t group = tagger->opengl ? mode : binding.desc_set;
   return group << 33 | (uint64_t)binding.binding << 1 | 1;
}

static unsigned
tag_for(struct tagger *tagger, nir_shader *shader, nir_def *descriptor, nir_variable_mode mode)
{
   const nir_binding binding = nir_chase_binding(nir_src_for_ssa(descriptor));
   if (!binding.success || (binding.var && !(binding.var->data.mode & resource_modes)))
      return tagger->any_default_restrict ? 0 : TAG_TRUST_NON_WRITEABLE;

   const uint64_t key = binding_key(tagger, binding, mode);
   unsigned *tag = _mesa_hash_table_u64_search(tagger->tags, key);
   if (!tag) {
      tag = ralloc(tagger->tags, unsigned);
      *tag = describe_binding(tagger, shader, binding, mode);
      _mesa_hash_table_u64_insert(tagger->tags, key, tag);
   }
   return *tag;
}

static bool
tag_texture(struct tagger *tagger, nir_shader *shader, nir_tex_instr *tex)
{
   nir_def *texture = nir_get_tex_src(tex, nir_tex_src_texture_deref);
   nir_def *sampler = nir_get_tex_src(tex, nir_tex_src_sampler_deref);
   if (!texture)
      return false;

   unsigned tag = tag_for(tagger, shader, texture, nir_var_uniform);
   if (sampler && !(tag_for(tagger, shader, sampler, nir_var_uniform) & TAG_CHECKED))
      tag &= ~TAG_CHECKED;
   return set_tag(&tex->instr, tag);
}

static bool
tag_instr(nir_builder *b, nir_instr *instr, void *data)
{
   if (instr->type == nir_instr_type_tex)
      return tag_texture(data, b->shader, nir_instr_as_tex(instr));

   struct ml_access access;
   if (!ml_access_of(instr, &access) || !access.descriptor)
      return false;

   /* Elsewhere than in a deref, a constant descriptor is an OpenGL block index. */
   if (access.space == ML_IMAGE && !nir_def_is_deref(access.descriptor))
      return false;

   const nir_variable_mode mode = access.space == ML_CONSTANT ? nir_var_mem_ubo : nir_var_mem_ssbo;
   return set_tag(instr, tag_for(data, b->shader, access.descriptor, mode));
}

bool
memlift_nir_tag_resources(nir_shader *shader, const struct memlift_context *ctx)
{
   struct tagger tagger = {
      .target = &ctx->target,
      .opengl = ctx->target.opengl,
      .tags = _mesa_hash_table_u64_create(NULL),
   };
   bool renumbered = false;
   nir_foreach_variable_with_modes(var, shader, resource_modes) {
      renumbered |= var->data.index != 0;
      var->data.index = 0;
      tagger.any_default_restrict |= is_default_restrict(var);
   }

   const bool progress = nir_shader_instructions_pass(shader, tag_instr, nir_metadata_all, &tagger);
   _mesa_hash_table_u64_destroy(tagger.tags);
   if (progress || !(renumbered || tagger.last_id))
      return progress;

   nir_foreach_function_impl(impl, shader)
      nir_progress(true, impl, nir_metadata_all);
   return true;
}

static bool
untag_instr(nir_builder *b, nir_instr *instr, void *data)
{
   return set_tag(instr, 0);
}

bool
memlift_nir_untag_resources(nir_shader *shader)
{
   return nir_shader_instructions_pass(shader, untag_instr, nir_metadata_all, NULL);
}
