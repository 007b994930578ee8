/* SPDX-License-Identifier: MIT */

/* The remarks: where each array went, and what keeps it from a better home. */

#include "../obstacle.h"
#include "choose.h"

/* Advice is given for a gain of at least this much in the score, so that following it works. */
#define WORTH_ADVICE 0.05f

static struct ml_site
site_of(const struct ml_array *array, const struct ml_home *home)
{
   struct ml_site site = {.pass = "arrays", .rewrite = home->name, .subject = array->name};
   ml_foreach_access(access, array) {
      if (!site.instr && access->num_subscripts)
         site.instr = &access->intrin->instr;
   }
   return site;
}

static const char *
stock_outcome(const struct ml_array *array)
{
   return ml_stock_uses_scratch(array) ? "stays in scratch memory" : "stays behind branches";
}

static void
report_applied(const struct ml_chooser *chooser, const struct ml_placement *placement,
               const struct ml_outcome *now)
{
   const struct memlift_context *ctx = chooser->state->ctx;
   const struct ml_offer *offer = placement->chosen;
   const struct ml_site site = site_of(placement->array, offer->home);

   if (offer->lds_rows) {
      ml_applied(ctx, site, "is %s: %u bytes of LDS for each invocation leave room for %u waves",
                 offer->home->description, offer->lds_rows * 4, now->waves);
   } else {
      ml_applied(ctx, site, "is %s", offer->home->description);
   }
}

/* How much smaller the array would have to be for LDS to win. NULL if that alone is not enough. */
static const char *
advise_size(const struct ml_chooser *chooser, const struct ml_placement *placement,
            const struct ml_offer *lds, const struct ml_outcome *now)
{
   struct ml_offer smaller = *lds;
   smaller.lds_rows = MIN2(lds->lds_rows - 1, chooser->state->max_lds_rows);

   /* Below a quarter of the size, too much else about the shader would change. */
   for (; 4 * smaller.lds_rows >= lds->lds_rows; smaller.lds_rows--) {
      const struct ml_outcome outcome = ml_try_offer(chooser, placement, &smaller);
      if (outcome.score < now->score - WORTH_ADVICE) {
         return ralloc_asprintf(chooser->state->mem_ctx, "%u bytes fewer keeps %u waves",
                                (lds->lds_rows - smaller.lds_rows) * 4, outcome.waves);
      }
   }
   return NULL;
}

/* The same for relative indexing, for an array that is indexed in a loop. */
static const char *
advise_relative(const struct ml_arrays_state *state, const struct ml_array *array)
{
   const unsigned length = ML_MAX_INDEXED_DWORDS / array->components;
   if (!ml_suits_relative(state, array) || array->length <= length || array->length > 2 * length)
      return NULL;

   ml_foreach_access(access, array) {
      if (access->count > 1 && access->frequency > 1) {
         return ralloc_asprintf(state->mem_ctx, "%u bytes fewer lets registers be indexed",
                                (array->length - length) * array->components * 4);
      }
   }
   return NULL;
}

static void
report_no_lds(const struct ml_chooser *chooser, const struct ml_placement *placement,
              struct ml_offer *lds, const struct ml_outcome *now)
{
   const struct memlift_context *ctx = chooser->state->ctx;
   const struct ml_outcome outcome = ml_try_offer(chooser, placement, lds);
   const char *stays = stock_outcome(placement->array);
   struct ml_site site = site_of(placement->array, &ml_lds_home);
   site.advice = advise_relative(chooser->state, placement->array);
   if (!site.advice)
      site.advice = advise_size(chooser, placement, lds, now);

   if (lds->first_lds_row + lds->lds_rows > chooser->state->max_lds_rows) {
      ml_missed(ctx, site, "%s: %u bytes for each invocation do not fit in LDS", stays,
                lds->lds_rows * 4);
   } else if (outcome.waves < now->waves) {
      ml_missed(ctx, site, "%s: %u bytes of LDS for each invocation would leave %u of %u waves",
                stays, lds->lds_rows * 4, outcome.waves, now->waves);
   } else {
      ml_missed(ctx, site, "%s: no other home is expected to be faster", stays);
   }
}

void
ml_report_placement(const struct ml_chooser *chooser, const struct ml_placement *placement)
{
   const struct memlift_context *ctx = chooser->state->ctx;
   const struct ml_array *array = placement->array;
   if (!ctx->remark || !array->indexed)
      return;

   const struct ml_outcome now = ml_try_offer(chooser, placement, placement->chosen);
   struct ml_offer *lds = ml_find_offer(placement, &ml_lds_home);
   util_dynarray_foreach(&placement->offers, struct ml_offer, offer) {
      if (offer->obstacle &&
          ml_try_offer(chooser, placement, offer).score < now.score - WORTH_ADVICE) {
         struct ml_site site = site_of(array, offer->home);
         site.instr = offer->victim;
         const char *outcome =
            ralloc_asprintf(chooser->state->mem_ctx, "is still copied to `%s`", array->name);
         ml_report_clobber(ctx, site, outcome, offer->obstacle);
      }
   }

   if (placement->chosen->home != &ml_stock_home) {
      report_applied(chooser, placement, &now);
   } else if (lds) {
      report_no_lds(chooser, placement, lds, &now);
   } else {
      struct ml_site site = site_of(array, &ml_lds_home);
      site.advice = advise_relative(chooser->state, array);
      ml_missed(ctx, site, "%s: %sno other home is expected to be faster", stock_outcome(array),
                chooser->state->max_lds_rows ? "" : "this shader has no LDS to give, and ");
   }
}
