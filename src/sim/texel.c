/* SPDX-License-Identifier: MIT
 *
 * Converts between texels in memory and components in registers, with Mesa's format code.
 *
 * A hardware format names only the sizes and type of the channels, in memory order. Any Mesa format
 * that maps to it will do for the conversion, once that format's own swizzle is undone.
 */

#include <stdalign.h>

#include "access.h"
#include "gfx10_format_table.h"
#include "sid.h"
#include "util/format/u_format.h"
#include "util/half_float.h"

#define NUM_HW_FORMATS 512

/* Returns which of red, green, blue and alpha the format keeps in a channel, or -1. */
static int
colour_of_channel(const struct util_format_description *layout, unsigned channel)
{
   if (layout->layout != UTIL_FORMAT_LAYOUT_PLAIN)
      return channel;

   for (unsigned i = 0; i < 4; i++) {
      if (layout->swizzle[i] == channel)
         return i;
   }
   return -1;
}

/* The table also lists vertex formats that a driver must take apart or convert by itself. */
static bool
is_native(const struct util_format_description *layout)
{
   const struct util_format_channel_description channel = layout->channel[0];
   if (layout->layout != UTIL_FORMAT_LAYOUT_PLAIN)
      return true;
   if (channel.size == 32)
      return channel.pure_integer || channel.type == UTIL_FORMAT_TYPE_FLOAT;
   return channel.size < 32 && !gfx10_format_table[layout->format].buffers_only;
}

/* Ranks the Mesa formats that share a hardware format. Zero is of no use. */
static unsigned
suitability(const struct util_format_description *layout)
{
   if (layout->colorspace > UTIL_FORMAT_COLORSPACE_SRGB || !is_native(layout) ||
       !util_format_fetch_rgba_func(layout->format))
      return 0;

   unsigned score = 1;
   for (unsigned i = 0; i < 4; i++) {
      if (i < layout->nr_channels && colour_of_channel(layout, i) < 0)
         return 0;
      score += layout->swizzle[i] == i;
   }
   return score;
}

static const struct util_format_description *
find_layout(unsigned hw_format)
{
   static const struct util_format_description *layouts[NUM_HW_FORMATS];
   if (layouts[hw_format])
      return layouts[hw_format];

   unsigned best = 0;
   for (enum pipe_format format = 0; format < PIPE_FORMAT_COUNT; format++) {
      const struct util_format_description *layout = util_format_description(format);
      if (gfx10_format_table[format].img_format == hw_format && suitability(layout) > best) {
         best = suitability(layout);
         layouts[hw_format] = layout;
      }
   }
   return layouts[hw_format];
}

static bool
holds_integers(const struct util_format_description *layout)
{
   return layout && layout->channel[0].pure_integer;
}

static uint32_t
from_16_bits(const struct util_format_description *layout, uint16_t value)
{
   if (!holds_integers(layout))
      return fui(_mesa_half_to_float(value));
   return layout->channel[0].type == UTIL_FORMAT_TYPE_SIGNED ? (int16_t)value : value;
}

/* Components that the instruction leaves out are stored as zero. */
static void
pack_texels(struct sim_access *access, unsigned lanes)
{
   const struct sim_memory_fields *mem = &access->instr->mem;
   const struct util_format_description *layout = access->format.layout;
   uint32_t colours[SIM_MAX_LANES][4] = {0};

   /* Where two components select one channel, the first is stored. */
   unsigned given = util_bitcount(mem->dmask);
   for (int i = 3; i >= 0; i--) {
      const int colour = access->format.colours[i];
      const bool present = mem->dmask >> i & 1;
      given -= present;
      for (unsigned l = 0; colour >= 0 && l < lanes; l++) {
         const uint32_t value = present ? access->data[given >> mem->d16][l] : 0;
         colours[l][colour] = mem->d16 ? from_16_bits(layout, value >> given % 2 * 16) : value;
      }
   }

   /* The last texel is read as a whole dword. */
   alignas(16) uint8_t texels[SIM_MAX_LANES * SIM_MAX_PIECES * 4 + 4];
   util_format_pack_rgba(layout->format, texels, colours, lanes);
   for (unsigned i = 0; i < access->pieces; i++) {
      for (unsigned l = 0; l < lanes; l++)
         memcpy(&access->data[i][l], &texels[l * layout->block.bits / 8 + 4 * i], 4);
   }
}

void
sim_set_texel_format(struct sim_wave *wave, const struct sim_step *step, struct sim_access *access,
                     unsigned hw_format, uint32_t dst_selects)
{
   const struct util_format_description *layout = hw_format ? find_layout(hw_format) : NULL;
   const bool is_store = access->kind == SIM_FORMAT_STORE;
   if (hw_format && (!layout || (is_store && layout->block.width > 1)))
      sim_fault(wave, step, "uses format %u, which is not simulated for it", hw_format);

   access->format = (struct sim_texel_format){.layout = layout};
   for (unsigned i = 0; i < 4; i++) {
      const int select = dst_selects >> 3 * i & 7, channel = select - V_008F0C_SQ_SEL_X;
      access->format.colours[i] = layout && channel >= 0 ? colour_of_channel(layout, channel) : -1;
      access->format.ones |= (select == V_008F0C_SQ_SEL_1) << i;
   }

   const unsigned bytes = layout ? layout->block.bits / 8 : 0;
   access->size = is_store ? MIN2(bytes, 4) : bytes;
   access->pieces = is_store ? DIV_ROUND_UP(bytes, 4) : !!layout;
   if (is_store) {
      access->kind = SIM_STORE;
      if (layout)
         pack_texels(access, wave->size);
   }
}

/* Out of range, the channels are zero. */
static void
fetch_colours(const struct sim_access *access, unsigned piece, uint32_t colours[][4])
{
   const struct util_format_description *layout = access->format.layout;
   const util_format_fetch_rgba_func_ptr fetch =
      layout ? util_format_fetch_rgba_func(layout->format) : NULL;

   u_foreach_bit64(l, access->lanes) {
      if (layout && access->host[piece][l]) {
         const uint32_t place = layout->block.width > 1 ? access->data[piece][l] : 0;
         fetch(colours[l], access->host[piece][l], place & 0xffff, place >> 16);
      } else {
         memset(colours[l], 0, sizeof(colours[l]));
      }
   }
}

static void
write_component(struct sim_wave *wave, const struct sim_access *access, unsigned piece,
                unsigned component, unsigned slot, uint32_t colours[][4])
{
   const struct sim_texel_format *format = &access->format;
   const bool integers = holds_integers(format->layout), d16 = access->instr->mem.d16;
   const uint32_t one = integers ? 1 : fui(1), constant = format->ones >> component & 1 ? one : 0;
   const int colour = format->colours[component];
   const uint32_t border = format->border_ones >> component & 1 ? one : format->border[component];
   uint32_t *dst = sim_vgpr(wave, access->instr->dst.reg + (slot >> d16));

   u_foreach_bit64(l, access->lanes) {
      uint32_t value = colour >= 0 ? colours[l][colour] : constant;
      if (colour >= 0 && !access->host[piece][l])
         value = border;

      if (d16) {
         const uint16_t half = integers ? value : _mesa_float_to_float16_rtz(uif(value));
         memcpy((uint8_t *)&dst[l] + slot % 2 * 2, &half, sizeof(half));
      } else {
         dst[l] = value;
      }
   }
}

/* A gather returns one component of each of four texels. */
void
sim_perform_texel_load(struct sim_wave *wave, const struct sim_access *access)
{
   const struct sim_instr *instr = access->instr;
   const bool gathers = instr->op->flags & SIM_OP_GATHERS;
   const unsigned mask = gathers ? instr->mem.dmask & -instr->mem.dmask : instr->mem.dmask;
   unsigned slot = !!(instr->op->flags & SIM_OP_HIGH_HALF);

   for (unsigned piece = 0; piece < (gathers ? 4 : 1); piece++) {
      uint32_t colours[SIM_MAX_LANES][4];
      fetch_colours(access, piece, colours);
      u_foreach_bit(i, mask)
         write_component(wave, access, piece, i, slot++, colours);
   }
}
