// SPDX-License-Identifier: GPL-2.0
/*
 * Open the debug info of the traced kernel and its modules. libdwfl decompresses and
 * relocates the files.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "options.h"
#include "user.h"

/* The debug info of vmlinux or of one loading of a module */
struct image {
	struct image *next;
	struct loading code;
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

/* sysfs leaves out the sections that are empty or per CPU. */
static int find_section(Dwfl_Module *module __unused, void **image, const char *name __unused,
			Dwarf_Addr start __unused, const char *section, GElf_Word index __unused,
			const GElf_Shdr *header, Dwarf_Addr *address)
{
	const struct loading *code = &((struct image *)*image)->code;

	*address = -1;
	for (size_t i = 0; header->sh_flags & SHF_ALLOC && i < code->nr_sections; i++)
		if (!strcmp(code->sections[i].name, section))
			*address = code->sections[i].address;
	return DWARF_CB_OK;
}

static const Dwfl_Callbacks callbacks = {
	.find_elf = name_file,
	.find_debuginfo = dwfl_standard_find_debuginfo,
	.section_address = find_section,
};

static const char *find_flaw(const struct image *image, Dwfl_Module *module)
{
	Dwarf_Addr unused;
	Elf *elf = dwfl_module_getelf(module, &unused);

	if (!elf)
		return "is not an ELF file, plain or compressed";
	if (!*image->code.build_id)
		return "cannot be checked, as the running code has no build ID";
	if (strcmp(elf_build_id(elf), image->code.build_id))
		return is_report() ? "is from another build than the one that was traced" :
				     "is from another build than the one that runs";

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
	module = checked(dwfl_report_module(dwfl, image->code.name, image->code.start,
					    image->code.end));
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
	if (vmlinux.code.name || options->no_lines)
		return;

	vmlinux.code = (struct loading){
		"vmlinux", host()->build_id, host()->text_start, host()->text_end, NULL, 0
	};
	if (options->vmlinux)
		try_file(&vmlinux, options->vmlinux);
	else
		debugfiles_try_vmlinux(try_file, &vmlinux, host()->build_id);
}

/*
 * Fail if the file given with --vmlinux is unusable. Without that option, missing debug
 * info is no error, and the output merely lacks source lines.
 */
int debuginfo_check(void)
{
	/* A download takes so long that calls would be lost, so get it over before they come. */
	if (debuginfod_is_wanted() && !is_report() && !options->user_targets.nr)
		open_vmlinux();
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
		 vmlinux.flaw, *host()->build_id ? host()->build_id : "unknown");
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
	char *package = kernel_debug_package();
	const char *name = image->code.name;

	if (image != &vmlinux && !image->code.start)
		complain("no source lines for %s: it was unloaded too soon", name);
	else if (image->flaw && package)
		complain("no source lines for %s: %s %s. Install %s, or use %s.", name, image->path,
			 image->flaw, package, remedy);
	else if (image->flaw)
		complain("no source lines for %s: %s %s. Use %s.", name, image->path, image->flaw,
			 remedy);
	else
		complain("no source lines for %s: found no debug info. Install %s, %s%s.", name,
			 package && image == &vmlinux ? package : "it",
			 debuginfod_is_wanted() ? "or use " : "set DEBUGINFOD_URLS, or use ",
			 remedy);
	free(package);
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
	struct loading code;
	struct image *image;

	host_describe_module(&code, name);
	for (const struct image *old = modules; old; old = old->next)
		if (!strcmp(old->code.name, name) &&
		    (loading_is_same(&old->code, &code) || !code.start))
			return;

	host_read_sections(&code);
	image = checked(malloc(sizeof(*image)));
	*image = (struct image){ .next = modules, .code = code };
	modules = image;
	if (code.start)
		debugfiles_try_module(try_file, image, code.build_id, name,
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
		if (!strcmp(image->code.name, symbol->module) && has_symbol(image, symbol))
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

/* Return the build ID of the code that @unit describes, or NULL. */
const char *debuginfo_build_id(Dwarf_Die *unit)
{
	Elf *elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu));

	return debuginfod_is_wanted() ? elf_build_id(elf) : NULL;
}
