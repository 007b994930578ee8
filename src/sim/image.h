/* SPDX-License-Identifier: MIT
 *
 * Finding texels, with a sampler or without.
 */

#ifndef SIM_IMAGE_H
#define SIM_IMAGE_H

#include "access.h"
#include "surface.h"
#include "util/format/u_format.h"

/* GFX10.3's image descriptor. */
struct sim_image {
   uint64_t va;
   unsigned format;
   uint32_t dst_selects;
   bool bound, compressed, swizzles_border;
   unsigned width, height; /* of level 0, in texels */
   unsigned first_level, num_levels;
   unsigned first_slice, last_slice;
   bool slices_shrink; /* a whole 3D image, not a range of its slices at one level */
   struct util_format_block block;

   /* The level last used. */
   struct sim_surface_key key;
   struct sim_surface *surface;
};

unsigned
sim_image_slices(const struct sim_image *image, unsigned level);

/* Reads a 32-bit coordinate or a 16-bit one. */
uint32_t
sim_image_coord(const struct sim_wave *wave, const struct sim_memory_fields *mem, unsigned index,
                unsigned lane);

/* For each dimension, a bit for those of x, y, slice and sample that it has. */
extern const uint8_t sim_axes_of_dim[8];

/* Sets the address of one piece. `level` counts within the view. */
void
sim_locate_texel(struct sim_wave *wave, const struct sim_step *step, struct sim_access *access,
                 struct sim_image *image, const uint32_t coords[4], uint32_t level, unsigned piece,
                 unsigned lane);

/* sampler.c */

void
sim_locate_samples(struct sim_wave *wave, const struct sim_step *step, struct sim_access *access,
                   struct sim_image *image);

#endif
