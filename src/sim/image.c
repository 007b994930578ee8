/* SPDX-License-Identifier: MIT
 *
 * Image instructions: the descriptor, the coordinates and their range check.
 */

#include "image.h"

#include "sid.h"

static struct sim_image
read_image(const uint32_t words[8])
{
   const unsigned type = G_00A00C_TYPE(words[3]), last_level = G_00A00C_LAST_LEVEL_GFX10(words[3]);
   struct sim_image image = {
      .va = (words[0] | (uint64_t)G_00A004_BASE_ADDRESS_HI(words[1]) << 32) << 8,
      .format = G_00A004_FORMAT_GFX10(words[1]),
      .dst_selects = words[3],
      .bound = type >= V_008F1C_SQ_RSRC_IMG_1D,
      .compressed = G_00A018_COMPRESSION_EN(words[6]),
      .swizzles_border = G_00A00C_BC_SWIZZLE(words[3]) != V_008F20_BC_SWIZZLE_XYZW,
      .width = (G_00A004_WIDTH_LO(words[1]) | G_00A008_WIDTH_HI(words[2]) << 2) + 1,
      .height = G_00A008_HEIGHT(words[2]) + 1,
      .first_level = G_00A00C_BASE_LEVEL(words[3]),
      .first_slice = G_00A010_BASE_ARRAY(words[4]),
      .last_slice = G_00A010_DEPTH_GFX10(words[4]),
      .key = {.dimensions = 2,
              .swizzle_mode = G_00A00C_SW_MODE(words[3]),
              .samples = 1,
              .num_levels = G_00A014_MAX_MIP(words[5]) + 1},
   };
   image.num_levels = MAX2(last_level + 1, image.first_level) - image.first_level;

   if (type >= V_008F1C_SQ_RSRC_IMG_2D_MSAA) {
      image.key.samples = 1 << last_level;
      image.key.num_levels = image.num_levels = 1;
   } else if (type == V_008F1C_SQ_RSRC_IMG_3D) {
      image.key.dimensions = 3;
      image.slices_shrink = !G_00A014_ARRAY_PITCH(words[5]);
      image.first_slice = image.slices_shrink ? 0 : image.first_slice;
   } else if (type == V_008F1C_SQ_RSRC_IMG_1D || type == V_008F1C_SQ_RSRC_IMG_1D_ARRAY) {
      image.key.dimensions = 1;
   }

   /* An image with no slices may have its pitch in their field. */
   if (type == V_008F1C_SQ_RSRC_IMG_1D || type == V_008F1C_SQ_RSRC_IMG_2D) {
      const unsigned pitch = (image.last_slice | G_00A010_PITCH_MSB_GFX103(words[4]) << 13) + 1;
      if (!image.key.swizzle_mode && pitch > image.width)
         image.key.pitch = pitch;
      image.last_slice = image.first_slice;
   }
   image.key.slices = image.last_slice + 1;
   return image;
}

unsigned
sim_image_slices(const struct sim_image *image, unsigned level)
{
   if (image->slices_shrink)
      return u_minify(image->last_slice + 1, level);
   return MAX2(image->last_slice + 1, image->first_slice) - image->first_slice;
}

uint32_t
sim_image_coord(const struct sim_wave *wave, const struct sim_memory_fields *mem, unsigned index,
                unsigned lane)
{
   const uint16_t *position = &mem->coords[mem->first_position];
   if (mem->a16)
      return (uint16_t)(sim_vgpr(wave, position[index / 2])[lane] >> index % 2 * 16);
   return sim_vgpr(wave, position[index])[lane];
}

const uint8_t sim_axes_of_dim[8] = {
   [SIM_1D] = 0x1,       [SIM_2D] = 0x3,       [SIM_3D] = 0x7,      [SIM_CUBE] = 0x7,
   [SIM_1D_ARRAY] = 0x5, [SIM_2D_ARRAY] = 0x7, [SIM_2D_MSAA] = 0xb, [SIM_2D_MSAA_ARRAY] = 0xf,
};

static bool
in_range(const struct sim_image *image, const uint32_t coords[4], uint32_t level_in_view)
{
   const unsigned level = image->first_level + level_in_view;
   return image->bound && level_in_view < image->num_levels && level < image->key.num_levels &&
          coords[0] < u_minify(image->width, level) && coords[1] < u_minify(image->height, level) &&
          coords[2] < sim_image_slices(image, level) && coords[3] < image->key.samples;
}

static void
set_block(struct sim_image *image, struct util_format_block block)
{
   image->block = block;
   image->key.bytes_per_element = block.bits / 8;
   image->key.width = DIV_ROUND_UP(image->width, block.width);
   image->key.height = DIV_ROUND_UP(image->height, block.height);
}

void
sim_locate_texel(struct sim_wave *wave, const struct sim_step *step, struct sim_access *access,
                 struct sim_image *image, const uint32_t coords[4], uint32_t level, unsigned piece,
                 unsigned lane)
{
   access->host[piece][lane] = NULL;
   if (!in_range(image, coords, level))
      return;

   if (!image->surface || image->key.level != image->first_level + level) {
      image->key.level = image->first_level + level;
      image->surface = sim_surface_get(wave->run->surfaces, &image->key);
   }

   uint32_t element[4] = {coords[0], coords[1], image->first_slice + coords[2], coords[3]};
   if (image->block.width > 1) {
      element[0] /= image->block.width;
      element[1] /= image->block.height;
      access->data[piece][lane] = coords[0] % image->block.width | coords[1] % image->block.height
                                                                      << 16;
   }
   access->host[piece][lane] =
      sim_locate(wave, step, access, sim_surface_address(image->surface, image->va, element));
}

static void
locate_texels(struct sim_wave *wave, const struct sim_step *step, struct sim_access *access,
              struct sim_image *image)
{
   const struct sim_memory_fields *mem = &step->instr.mem;
   const bool has_level = step->instr.op->flags & SIM_OP_MIP;

   u_foreach_bit64(l, access->lanes) {
      uint32_t coords[4] = {0};
      unsigned next = 0;
      u_foreach_bit(axis, sim_axes_of_dim[mem->dim])
         coords[axis] = sim_image_coord(wave, mem, next++, l);

      const uint32_t level = has_level ? sim_image_coord(wave, mem, next, l) : 0;
      sim_locate_texel(wave, step, access, image, coords, level, 0, l);

      /* A wide texel is stored in dwords, and never spans two pages. */
      for (unsigned i = 1; i < access->pieces; i++)
         access->host[i][l] = access->host[0][l] ? access->host[0][l] + 4 * i : NULL;
   }
}

static void
query_size(const struct sim_wave *wave, struct sim_access *access, const struct sim_image *image)
{
   const struct sim_memory_fields *mem = &access->instr->mem;

   u_foreach_bit64(l, access->lanes) {
      const unsigned level = image->first_level + MIN2(sim_image_coord(wave, mem, 0, l), 15);
      const uint32_t slices = sim_image_slices(image, level);
      const uint32_t sizes[] = {u_minify(image->width, level),
                                mem->dim == SIM_1D_ARRAY ? slices : u_minify(image->height, level),
                                slices, image->num_levels};
      unsigned next = 0;
      u_foreach_bit(i, mem->dmask)
         access->data[next++][l] = image->bound ? sizes[i] : 0;
   }
}

void
sim_run_image(struct sim_wave *wave, const struct sim_step *step)
{
   const struct sim_instr *instr = &step->instr;
   struct sim_image image = read_image(&wave->sgprs[instr->src[SIM_SRC_BASE].reg]);
   struct sim_access *access = sim_new_access(wave, step, SIM_PATH_VECTOR);

   if (image.bound && image.compressed)
      sim_fault(wave, step, "uses an image with DCC or HTILE compression, which is not simulated");

   if (access->kind == SIM_IMAGE_SIZE) {
      query_size(wave, access, &image);
   } else if (access->kind == SIM_ATOMIC) {
      const bool compares = sim_atomic_operands(instr->op->atomic) == 2;
      access->size = 4 * instr->src[SIM_SRC_DATA].dwords >> compares;
      set_block(&image, (struct util_format_block){1, 1, 1, access->size * 8});
      locate_texels(wave, step, access, &image);
   } else {
      sim_set_texel_format(wave, step, access, image.bound ? image.format : 0, image.dst_selects);
      if (access->format.layout) {
         set_block(&image, access->format.layout->block);
         (instr->op->flags & SIM_OP_SAMPLES ? sim_locate_samples : locate_texels)(wave, step,
                                                                                  access, &image);
      }
   }
   sim_issue(wave, access);
}
