// SPDX-License-Identifier: GPL-2.0
/*
 * Read the running kernel's code. The kernel patches its code as it boots, so vmlinux
 * would show other instructions than those that ran, and it may not be installed.
 */
#include <errno.h>
#include <string.h>

#include <bpf/bpf.h>

#include "saved.h"
#include "text.skel.h"

/* Code is patched and unloaded, so a page is read again after this time. */
#define FRESH_NS	100000000

static struct text_bpf *bpf;

/* Return 0 or a negative error number. */
int text_open(void)
{
	bpf = bpf ?: text_bpf__open_and_load();
	return bpf ? 0 : -errno;
}

static const __u8 *read_page(__u64 start)
{
	static struct {
		__u64 start, good_until;
		__u8 bytes[TEXT_PAGE_SIZE];
	} cache[16], *entry;
	LIBBPF_OPTS(bpf_test_run_opts, run);

	entry = &cache[start / TEXT_PAGE_SIZE % ARRAY_SIZE(cache)];
	if (entry->start == start && now_ns() < entry->good_until)
		return entry->bytes;

	bpf->bss->address = start;
	if (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.read_page), &run) || run.retval)
		return NULL;

	entry->start = start;
	entry->good_until = now_ns() + FRESH_NS;
	return memcpy(entry->bytes, bpf->bss->page, TEXT_PAGE_SIZE);
}

size_t text_read_live(void *buffer, size_t size, __u64 address)
{
	size_t done = 0;

	while (done < size) {
		size_t offset = (address + done) % TEXT_PAGE_SIZE, part = TEXT_PAGE_SIZE - offset;
		const __u8 *page = read_page(address + done - offset);

		if (!page)
			break;

		part = part < size - done ? part : size - done;
		memcpy(buffer + done, page + offset, part);
		done += part;
	}

	return done;
}

/* Return how many bytes were read, which is less than @size if the code ends. */
size_t text_read(void *buffer, size_t size, __u64 address)
{
	if (is_report())
		return saved_read_code(buffer, size, address);

	facts_note_code(address, size);
	return text_read_live(buffer, size, address);
}
