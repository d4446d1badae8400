/* SPDX-License-Identifier: GPL-2.0 */
/* The current CPU's virtual memory. guest.c supplies it, or a unit test. */
#ifndef MODEL_MEMORY_H
#define MODEL_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool memory_read(uint64_t address, void *data, size_t size);
bool memory_write(uint64_t address, const void *data, size_t size);

#endif
