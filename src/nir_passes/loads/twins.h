/* SPDX-License-Identifier: MIT */

/* Values that two branches each compute for themselves, and that NIR therefore cannot merge. */

#ifndef MEMLIFT_TWINS_H
#define MEMLIFT_TWINS_H

#include "nir.h"

/* Whether two values are computed alike from the same values and from constant memory. */
bool
ml_are_twins(nir_scalar a, nir_scalar b);

#endif
