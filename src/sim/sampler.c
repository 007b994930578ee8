/* SPDX-License-Identifier: MIT
 *
 * Sampling that blends nothing: the nearest texel of the nearest level, or a gather of four.
 */

#include <math.h>

#include "image.h"
#include "sid.h"
#include "util/half_float.h"

/* Coordinates have this many bits of fraction in the texture unit. */
#define SUBTEXEL_BITS 8

/* GFX10.3's sampler descriptor. */
struct sampler {
   unsigned wrap[3];
   bool unnormalized, truncates, uses_levels;
   double bias, min_lod, max_lod;
};

static void
set_border(struct sim_wave *wave, const struct sim_step *step, const struct sim_image *image,
           uint32_t word, struct sim_texel_format *format)
{
   const unsigned type = G_008F3C_BORDER_COLOR_TYPE(word);
   format->border_ones = type == V_008F3C_SQ_TEX_BORDER_COLOR_OPAQUE_WHITE   ? 0xf
                         : type == V_008F3C_SQ_TEX_BORDER_COLOR_OPAQUE_BLACK ? 0x8
                                                                             : 0;
   if (type != V_008F3C_SQ_TEX_BORDER_COLOR_REGISTER)
      return;
   if (image->swizzles_border)
      sim_fault(wave, step, "swizzles a custom border colour, which is not simulated");

   const uint64_t va = wave->run->launch->border_colours_va +
                       G_008F3C_BORDER_COLOR_PTR_GFX6(word) * sizeof(format->border);
   const uint32_t *custom =
      (uint32_t *)sim_vm_translate(&wave->run->recent_mapping, va, sizeof(format->border), false);
   if (!custom)
      sim_page_fault(wave, step, va, false);
   for (unsigned i = 0; i < 4; i++)
      format->border[i] = custom[MAX2(format->colours[i], 0)];
}

static struct sampler
read_sampler(const struct sim_wave *wave, const struct sim_step *step, const uint32_t words[4])
{
   const unsigned mip_filter = G_008F38_MIP_FILTER(words[2]);

   /* A gather has no use for the filter, but would blend the faces of a cube. */
   const bool blends = step->instr.op->flags & SIM_OP_GATHERS
                          ? step->instr.mem.dim == SIM_CUBE
                          : G_008F38_XY_MAG_FILTER(words[2]) || G_008F38_XY_MIN_FILTER(words[2]) ||
                               mip_filter > V_008F38_SQ_TEX_MIP_FILTER_POINT;
   if (blends)
      sim_fault(wave, step, "needs filtering, which is not simulated");

   return (struct sampler){
      .wrap = {G_008F30_CLAMP_X(words[0]), G_008F30_CLAMP_Y(words[0]), G_008F30_CLAMP_Z(words[0])},
      .unnormalized = G_008F30_FORCE_UNNORMALIZED(words[0]) || step->instr.mem.unnormalized,
      .truncates = G_008F30_TRUNC_COORD(words[0]),
      .uses_levels = mip_filter != V_008F38_SQ_TEX_MIP_FILTER_NONE,
      .bias = util_sign_extend(G_008F38_LOD_BIAS(words[2]), 14) / 256.0,
      .min_lod = G_008F34_MIN_LOD_GFX6(words[1]) / 256.0,
      .max_lod = G_008F34_MAX_LOD_GFX6(words[1]) / 256.0,
   };
}

/* A NaN becomes `low`. */
static int64_t
floor_within(double value, double low, double high)
{
   return floor(CLAMP(value, low, high));
}

/* Returns a texel of the image, or one outside it that stands for the border. */
static uint32_t
wrap(int64_t texel, int64_t size, unsigned mode)
{
   const int64_t period = (texel % (2 * size) + 2 * size) % (2 * size);

   if (mode == V_008F30_SQ_TEX_WRAP)
      return period % size;
   if (mode == V_008F30_SQ_TEX_MIRROR)
      return MIN2(period, 2 * size - 1 - period);

   /* Of the modes that clamp, every second one mirrors once. */
   if (mode & 1 && texel < 0)
      texel = -1 - texel;
   return mode >= V_008F30_SQ_TEX_CLAMP_HALF_BORDER ? CLAMP(texel, -1, size)
                                                    : CLAMP(texel, 0, size - 1);
}

/* What one lane asks for. */
struct request {
   double coords[4];
   uint32_t offsets; /* six signed bits in each byte */
   unsigned level;
};

static double
read_coord(const struct sim_wave *wave, const struct sim_memory_fields *mem, unsigned index,
           unsigned lane)
{
   const uint32_t bits = sim_image_coord(wave, mem, index, lane);
   return mem->a16 ? _mesa_half_to_float(bits) : uif(bits);
}

/* How a coordinate changes from one pixel to the next: across for direction 0, and down for 1. */
static double
read_slope(const struct sim_wave *wave, const struct sim_instr *instr, unsigned direction,
           unsigned axis, unsigned lane)
{
   const struct sim_memory_fields *mem = &instr->mem;
   if (instr->op->flags & SIM_OP_QUAD_SLOPES) {
      const unsigned corner = lane & ~3u;
      return read_coord(wave, mem, axis, corner + 1 + direction) -
             read_coord(wave, mem, axis, corner);
   }

   const uint16_t *slopes = &mem->coords[mem->first_position - (2 - direction) * mem->slope_dwords];
   if (instr->op->flags & SIM_OP_HALF_SLOPES)
      return _mesa_half_to_float(sim_vgpr(wave, slopes[axis / 2])[lane] >> axis % 2 * 16);
   return uif(sim_vgpr(wave, slopes[axis])[lane]);
}

static double
lod_from_slopes(const struct sim_wave *wave, const struct sim_instr *instr,
                const struct sim_image *image, unsigned lane)
{
   const unsigned sizes[] = {u_minify(image->width, image->first_level),
                             u_minify(image->height, image->first_level),
                             sim_image_slices(image, image->first_level)};
   double texels[2] = {0};
   for (unsigned direction = 0; direction < 2; direction++) {
      for (unsigned axis = 0; axis < sim_sloped_axes(instr->mem.dim); axis++) {
         const double slope = read_slope(wave, instr, direction, axis, lane);
         texels[direction] = hypot(texels[direction], slope * sizes[axis]);
      }
   }
   return log2(MAX2(texels[0], texels[1]));
}

static struct request
read_request(const struct sim_wave *wave, const struct sim_instr *instr,
             const struct sampler *sampler, const struct sim_image *image, unsigned lane)
{
   const struct sim_memory_fields *mem = &instr->mem;
   const uint32_t flags = instr->op->flags;
   const unsigned axes = (sim_axes_of_dim[mem->dim] & 7) | (flags & SIM_OP_MIP ? 8 : 0);
   struct request request = {
      .offsets = flags & SIM_OP_TEXEL_OFFSET ? sim_vgpr(wave, mem->coords[0])[lane] : 0};

   unsigned next = 0;
   u_foreach_bit(axis, axes)
      request.coords[axis] = read_coord(wave, mem, next++, lane);
   if (flags & (SIM_OP_QUAD_SLOPES | SIM_OP_GIVEN_SLOPES))
      request.coords[3] = lod_from_slopes(wave, instr, image, lane);

   const double lod = CLAMP(request.coords[3] + sampler->bias, sampler->min_lod, sampler->max_lod);
   if (sampler->uses_levels && image->num_levels)
      request.level = floor_within(lod + 0.5, 0, image->num_levels - 1);
   return request;
}

/* `shift` moves a gather to the texel before or after the point. */
static uint32_t
texel_along(const struct sampler *sampler, const struct request *request, unsigned axis,
            unsigned size, double shift)
{
   double position = request->coords[axis] * (sampler->unnormalized ? 1 : size);
   if (!sampler->truncates)
      position = ldexp(rint(ldexp(position, SUBTEXEL_BITS)), -SUBTEXEL_BITS);

   const int64_t offset = util_sign_extend(request->offsets >> 8 * axis & 0x3f, 6);
   return wrap(floor_within(position + shift, INT32_MIN, INT32_MAX) + offset, size,
               sampler->wrap[axis]);
}

static void
find_texel(const struct sampler *sampler, const struct request *request,
           const struct sim_image *image, enum sim_dim dim, const double shift[2],
           uint32_t texel[4])
{
   const unsigned level = image->first_level + request->level;
   const unsigned sizes[] = {u_minify(image->width, level), u_minify(image->height, level),
                             MAX2(sim_image_slices(image, level), 1)};

   if (dim == SIM_CUBE) {
      /* A face spans 1 to 2, and each cube of an array takes up eight numbers. */
      for (unsigned axis = 0; axis < 2; axis++)
         texel[axis] = floor_within((request->coords[axis] - 1) * sizes[axis], 0, sizes[axis] - 1);
      const unsigned face = floor_within(request->coords[2] + 0.5, 0, UINT16_MAX);
      texel[2] = MIN2(face / 8, MAX2(sizes[2] / 6, 1) - 1) * 6 + face % 8;
      return;
   }

   u_foreach_bit(axis, sim_axes_of_dim[dim] & 3)
      texel[axis] = texel_along(sampler, request, axis, sizes[axis], shift[axis]);
   texel[2] = dim == SIM_3D ? texel_along(sampler, request, 2, sizes[2], 0)
                            : floor_within(rint(request->coords[2]), 0, sizes[2] - 1);
}

void
sim_locate_samples(struct sim_wave *wave, const struct sim_step *step, struct sim_access *access,
                   struct sim_image *image)
{
   static const double nearest[1][2];
   static const double corners[4][2] = {{-0.5, 0.5}, {0.5, 0.5}, {0.5, -0.5}, {-0.5, -0.5}};
   const bool gathers = step->instr.op->flags & SIM_OP_GATHERS;
   const uint32_t *words = &wave->sgprs[step->instr.src[SIM_SRC_SAMPLER].reg];
   const struct sampler sampler = read_sampler(wave, step, words);
   set_border(wave, step, image, words[3], &access->format);

   access->pieces = gathers ? 4 : 1;
   u_foreach_bit64(l, access->lanes) {
      const struct request request = read_request(wave, &step->instr, &sampler, image, l);
      for (unsigned piece = 0; piece < access->pieces; piece++) {
         uint32_t texel[4] = {0};
         find_texel(&sampler, &request, image, step->instr.mem.dim,
                    (gathers ? corners : nearest)[piece], texel);
         sim_locate_texel(wave, step, access, image, texel, request.level, piece, l);
      }
   }
}
