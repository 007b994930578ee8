/* SPDX-License-Identifier: MIT */

/* What the homes use to add up their offers. */

#include "home.h"

/* A load that issues together with an earlier one adds about this much of a wait. */
#define OVERLAPPED_WAIT 0.125f

struct ml_offer *
ml_add_offer(struct ml_placement *placement, const struct ml_home *home)
{
   util_dynarray_append(&placement->offers, (struct ml_offer){.home = home});
   return util_dynarray_top_ptr(&placement->offers, struct ml_offer);
}

struct ml_offer *
ml_find_offer(const struct ml_placement *placement, const struct ml_home *home)
{
   util_dynarray_foreach(&placement->offers, struct ml_offer, offer) {
      if (offer->home == home)
         return offer;
   }
   return NULL;
}

void
ml_add_work(struct ml_work *sum, struct ml_work work, float times)
{
   sum->vector += times * work.vector;
   sum->scalar += times * work.scalar;
   sum->memory += times * work.memory;
   sum->branches += times * work.branches;
   sum->wait += times * work.wait;
}

void
ml_charge_times(struct ml_offer *offer, float times, struct ml_work work)
{
   ml_add_work(&offer->work, work, times);
   offer->size += work.vector + work.scalar + work.memory + work.branches;
}

static bool
stores_zero(const struct ml_array_access *store)
{
   const nir_scalar value = nir_scalar_resolved(ml_stored_value(store), 0);
   return nir_scalar_is_const(value) && nir_scalar_as_uint(value) == 0;
}

void
ml_add_memory_work(struct ml_work *work, const struct ml_array_access *access, unsigned latency)
{
   work->memory++;
   if (!access->is_store)
      work->wait += (access->waits ? 1 : OVERLAPPED_WAIT) * (float)latency;

   /* Data comes from VGPRs only. Zeroes share one. */
   if (access->is_store && !ml_stored_value(access)->divergent && !stores_zero(access))
      work->vector += (float)ml_stored_value(access)->num_components;
}
