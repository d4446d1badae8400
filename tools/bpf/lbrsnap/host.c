// SPDX-License-Identifier: GPL-2.0
/* Which kernel and modules were traced, and where they were loaded. */
#include <elf.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "saved.h"

static struct host traced;

/*
 * Return the build ID in a file of notes from sysfs. The dwfl_linux_kernel_report_*()
 * functions of elfutils 0.192 find none for today's kernels and their modules.
 */
static const char *read_build_id(const char *path)
{
	size_t size = 0, offset = 0;
	char *notes = read_file(&size, "%s", path);
	const char *id = NULL;

	while (notes && !id && offset + sizeof(Elf64_Nhdr) <= size) {
		const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + offset);
		size_t name = offset + sizeof(*note), data = name + ((note->n_namesz + 3UL) & ~3UL);

		offset = data + ((note->n_descsz + 3UL) & ~3UL);
		if (offset <= size && note->n_type == NT_GNU_BUILD_ID &&
		    !strcmp(notes + name, "GNU"))
			id = to_hex(notes + data, note->n_descsz);
	}

	free(notes);
	return id ?: "";
}

/* Outside a report, the symbols must have been loaded. */
const struct host *host(void)
{
	struct utsname kernel;

	if (traced.release)
		return &traced;

	uname(&kernel);
	traced.release = intern(kernel.release);
	traced.version = read_file(NULL, "/proc/version") ?: "";
	traced.build_id = read_build_id("/sys/kernel/notes");
	traced.text_start = symbols_next(NULL)->start;
	traced.text_end = symbols_end_of_vmlinux();

	/* Compare the two clocks only once, so that the intervals between events stay exact. */
	traced.boot_ns = clock_ns(CLOCK_REALTIME) - now_ns();
	return &traced;
}

void host_adopt(const struct host *saved)
{
	traced = *saved;
}

static void find_in_list(struct loading *module)
{
	char *modules = read_file(NULL, "/proc/modules");

	/* A line starts with the name and the size, and has the address further on. */
	for (char *rest = modules; rest;) {
		char *line = strsep(&rest, "\n"), *name = strsep(&line, " ");

		if (line && !strcmp(name, module->name) && strstr(line, " 0x")) {
			module->start = strtoull(strstr(line, " 0x"), NULL, 16);
			module->end = module->start + strtoull(line, NULL, 10);
		}
	}
	free(modules);
}

/* The start of @module is 0 if it is not loaded. Its sections may still have to be read. */
void host_describe_module(struct loading *module, const char *name)
{
	const struct loading *saved = is_report() ? saved_get(BLOCK_MODULE, name) : NULL;
	char *notes;

	*module = saved ? *saved : (struct loading){ .name = intern(name), .build_id = "" };
	if (is_report())
		return;

	find_in_list(module);
	notes = format("/sys/module/%s/notes/.note.gnu.build-id", name);
	module->build_id = read_build_id(notes);
	free(notes);
}

void host_read_sections(struct loading *module)
{
	char *pattern = format("/sys/module/%s/sections/*", module->name);
	glob_t files = {};

	if (!is_report())
		glob(pattern, GLOB_PERIOD, NULL, &files);

	for (size_t i = 0; i < files.gl_pathc; i++) {
		char *text = read_file(NULL, "%s", files.gl_pathv[i]);

		if (!text)
			continue;

		module->sections = grow(module->sections, module->nr_sections,
					sizeof(*module->sections));
		module->sections[module->nr_sections++] = (struct section){
			intern(basename(files.gl_pathv[i])), strtoull(text, NULL, 16)
		};
		free(text);
	}

	globfree(&files);
	free(pattern);
}

bool loading_is_same(const struct loading *one, const struct loading *other)
{
	return one->start == other->start && !strcmp(one->build_id, other->build_id);
}
