// SPDX-License-Identifier: GPL-2.0
/*
 * Open the debug info of the running kernel and its modules. libdwfl finds the modules and
 * their sections, and decompresses and relocates the files.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <elfutils/libdwfl.h>

#include "debuginfo.h"
#include "options.h"

/* The debug info of vmlinux or of one loading of a module */
struct image {
	struct image *next;
	char *name;
	char *build_id;		/* the build ID of the running code in hex, or "" */
	Dwarf_Addr start, end;
	char *path;		/* the file in use, or else the last one that was refused */
	const char *flaw;	/* why that file was refused */
	Dwfl_Module *module;	/* NULL if no usable file was found */
	struct units units;
};

static struct image vmlinux, *modules;

static int name_file(Dwfl_Module *module __unused, void **image, const char *name __unused,
		     Dwarf_Addr start __unused, char **path, struct Elf **elf __unused)
{
	*path = format("%s", ((struct image *)*image)->path);
	return -1;
}

/* sysfs leaves out the sections that are empty or per CPU, which libdwfl takes for an error. */
static int find_section(Dwfl_Module *module, void **image, const char *name, Dwarf_Addr start,
			const char *section, GElf_Word index, const GElf_Shdr *header,
			Dwarf_Addr *address)
{
	if (dwfl_linux_kernel_module_section_address(module, image, name, start, section, index,
						     header, address) != DWARF_CB_OK)
		*address = -1;
	return DWARF_CB_OK;
}

static const Dwfl_Callbacks callbacks = {
	.find_elf = name_file,
	.find_debuginfo = dwfl_standard_find_debuginfo,
	.section_address = find_section,
};

static char *to_hex(const unsigned char *bytes, int size)
{
	char *hex = checked(calloc(size > 0 ? size + 1 : 1, 2));

	for (int i = 0; i < size; i++)
		sprintf(hex + 2 * i, "%02x", bytes[i]);
	return hex;
}

static char *build_id_of(Dwfl_Module *module)
{
	const unsigned char *bytes;
	Dwarf_Addr unused;
	int size = dwfl_module_build_id(module, &bytes, &unused);

	return to_hex(bytes, size);
}

/*
 * Return the build ID in a file of notes from sysfs. The dwfl_linux_kernel_report_*()
 * functions of elfutils 0.192 find none for today's kernels and their modules.
 */
static char *read_build_id(const char *path)
{
	size_t size = 0, offset = 0;
	char *notes = read_file(&size, "%s", path), *id = NULL;

	while (notes && !id && offset + sizeof(Elf64_Nhdr) <= size) {
		const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + offset);
		size_t name = offset + sizeof(*note), data = name + ((note->n_namesz + 3UL) & ~3UL);

		offset = data + ((note->n_descsz + 3UL) & ~3UL);
		if (offset <= size && note->n_type == NT_GNU_BUILD_ID &&
		    !strcmp(notes + name, "GNU"))
			id = to_hex((unsigned char *)notes + data, note->n_descsz);
	}

	free(notes);
	return id ?: to_hex(NULL, 0);
}

static int describe_if_named(Dwfl_Module *module, void **unused __unused, const char *name,
			     Dwarf_Addr start __unused, void *context)
{
	struct image *image = context;

	if (strcmp(name, image->name))
		return DWARF_CB_OK;

	dwfl_module_info(module, NULL, &image->start, &image->end, NULL, NULL, NULL, NULL);
	return DWARF_CB_ABORT;
}

/* Fill in what the running kernel says of a module. Its start stays 0 if it is not loaded. */
static void describe_module(struct image *image)
{
	char *notes = format("/sys/module/%s/notes/.note.gnu.build-id", image->name);
	Dwfl *dwfl = checked(dwfl_begin(&callbacks));

	dwfl_linux_kernel_report_modules(dwfl);
	dwfl_report_end(dwfl, NULL, NULL);
	dwfl_getmodules(dwfl, describe_if_named, image, 0);
	dwfl_end(dwfl);

	image->build_id = read_build_id(notes);
	free(notes);
}

static const char *find_flaw(const struct image *image, Dwfl_Module *module)
{
	Dwarf_Addr unused;
	bool matches;
	char *id;

	if (!dwfl_module_getelf(module, &unused))
		return "is not an ELF file, plain or compressed";
	if (!*image->build_id)
		return "cannot be checked, as the running code has no build ID";

	id = build_id_of(module);
	matches = !strcmp(id, image->build_id);
	free(id);
	if (!matches)
		return "is from another build than the one that runs";

	return dwfl_module_getdwarf(module, &unused) ? NULL : "is stripped of its debug info";
}

/* libdwfl remembers that a file has failed, so each file gets a session of its own. */
static bool try_file(void *context, const char *path)
{
	Dwfl *dwfl = checked(dwfl_begin(&callbacks));
	struct image *image = context;
	Dwfl_Module *module;
	Dwarf_Addr bias;
	void **user_data;

	free(image->path);
	image->path = format("%s", path);
	module = checked(dwfl_report_module(dwfl, image->name, image->start, image->end));
	dwfl_report_end(dwfl, NULL, NULL);
	dwfl_module_info(module, &user_data, NULL, NULL, NULL, NULL, NULL, NULL);
	*user_data = image;

	image->flaw = find_flaw(image, module);
	if (image->flaw) {
		dwfl_end(dwfl);
		return false;
	}

	image->module = module;
	units_index(&image->units, dwfl_module_getdwarf(module, &bias));
	return true;
}

static void open_vmlinux(void)
{
	if (vmlinux.name || options->no_lines)
		return;

	vmlinux.name = "vmlinux";
	vmlinux.build_id = read_build_id("/sys/kernel/notes");
	vmlinux.start = symbols_next(NULL)->start;
	vmlinux.end = symbols_end_of_vmlinux();
	if (options->vmlinux)
		try_file(&vmlinux, options->vmlinux);
	else
		debugfiles_try_vmlinux(try_file, &vmlinux, vmlinux.build_id);
}

/*
 * Fail if the file given with --vmlinux is unusable. Without that option, missing debug
 * info is no error, and the output merely lacks source lines.
 */
int debuginfo_check(void)
{
	if (!options->vmlinux)
		return 0;

	if (access(options->vmlinux, R_OK)) {
		complain("cannot read %s: %s. Check --vmlinux.", options->vmlinux, strerror(errno));
		return -1;
	}

	open_vmlinux();
	if (vmlinux.module)
		return 0;

	complain("%s %s. Give the vmlinux with build ID %s, or leave out --vmlinux.", vmlinux.path,
		 vmlinux.flaw, *vmlinux.build_id ? vmlinux.build_id : "unknown");
	return -1;
}

Dwarf *debuginfo_of_vmlinux(void)
{
	Dwarf_Addr bias;

	open_vmlinux();
	return vmlinux.module ? dwfl_module_getdwarf(vmlinux.module, &bias) : NULL;
}

static void explain_absence(const struct image *image)
{
	const char *remedy = image == &vmlinux ? "--vmlinux" : "--debug-dir";

	if (image != &vmlinux && !image->start)
		complain("no source lines for %s: it was unloaded too soon", image->name);
	else if (image->flaw)
		complain("no source lines for %s: %s %s. Use %s.", image->name, image->path,
			 image->flaw, remedy);
	else
		complain("no source lines for %s: found no debug info. Install it, or use %s.",
			 image->name, remedy);
}

/* Return true if @image has @symbol at its address, and so is the code that had it. */
static bool has_symbol(const struct image *image, const struct symbol *symbol)
{
	for (int i = image->module ? dwfl_module_getsymtab(image->module) : 0; i-- > 0;) {
		GElf_Addr address;
		const char *name;
		GElf_Sym entry;

		name = dwfl_module_getsym_info(image->module, i, &entry, &address, NULL, NULL,
					       NULL);
		if (name && address == symbol->start && !strcmp(name, symbol->name))
			return true;
	}

	return false;
}

/* A module may be rebuilt and reloaded during a trace, so each loading gets its own image. */
static void open_module(const char *name)
{
	struct image *image = checked(calloc(1, sizeof(*image)));

	image->name = format("%s", name);
	describe_module(image);

	for (const struct image *old = modules; old; old = old->next) {
		bool is_same = old->start == image->start &&
			       !strcmp(old->build_id, image->build_id);

		if (!strcmp(old->name, name) && (is_same || !image->start)) {
			free(image->build_id);
			free(image->name);
			free(image);
			return;
		}
	}

	image->next = modules;
	modules = image;
	if (image->start)
		debugfiles_try_module(try_file, image, image->build_id, name,
				      vmlinux.module ? vmlinux.path : NULL);

	/* If vmlinux has no debug info either, the warning about that is enough. */
	if (!image->module && vmlinux.module)
		explain_absence(image);
}

static const struct image *find_image(const struct symbol *symbol)
{
	static bool explained;

	if (options->no_lines || symbol_is_probe_page(symbol) || symbol_is_bpf(symbol))
		return NULL;

	if (!debuginfo_of_vmlinux() && !explained)
		explain_absence(&vmlinux);
	explained = true;

	if (!symbol->module)
		return vmlinux.module ? &vmlinux : NULL;

	open_module(symbol->module);
	for (const struct image *image = modules; image; image = image->next)
		if (!strcmp(image->name, symbol->module) && has_symbol(image, symbol))
			return image;

	return NULL;
}

/*
 * Return the compilation unit that contains @address, or NULL. Also translate @address
 * from the running kernel's address to the one that the unit's DWARF uses.
 */
Dwarf_Die *debuginfo_unit(const struct symbol *symbol, __u64 *address)
{
	const struct image *image = find_image(symbol);
	Dwarf_Addr bias;

	if (!image)
		return NULL;

	dwfl_module_getdwarf(image->module, &bias);
	*address -= bias;
	return units_find(&image->units, *address);
}
