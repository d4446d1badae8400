// SPDX-License-Identifier: GPL-2.0
/* Name the stubs through which a program calls its libraries. They have no symbols. */
#include <stdlib.h>
#include <string.h>

#include "user.h"

/* A stub jumps through a slot of the GOT, which lies at a distance from this instruction. */
#define JUMP_THROUGH_SLOT	"\xff\x25"
#define JUMP_SIZE		6

/* Return the address of the slot of the stub that has @linked, or 0. Set @start to the stub's. */
static __u64 find_slot(Elf *elf, __u64 linked, __u64 *start)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	while (gelf_getshdr(section = elf_nextscn(elf, section), &header)) {
		__u64 within = linked - header.sh_addr, size = header.sh_entsize;
		const char *stub, *jump;
		Elf_Data *data;
		__s32 distance;

		if (within >= header.sh_size || size < JUMP_SIZE ||
		    !starts_with(elf_strptr(elf, names, header.sh_name) ?: "", ".plt"))
			continue;

		within -= within % size;
		data = elf_getdata(section, NULL);
		if (!data || !data->d_buf || size > data->d_size || within > data->d_size - size)
			return 0;

		stub = data->d_buf + within;
		jump = memmem(stub, size - sizeof(distance), JUMP_THROUGH_SLOT, 2);
		if (!jump)
			return 0;

		memcpy(&distance, jump + 2, sizeof(distance));
		*start = header.sh_addr + within;
		return *start + (jump - stub) + JUMP_SIZE + distance;
	}

	return 0;
}

/* Return the name of the function whose address the loader puts into @slot, or NULL. */
static const char *name_of_slot(Elf *elf, __u64 slot)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Rela entry;
	GElf_Sym symbol;

	while (gelf_getshdr(section = elf_nextscn(elf, section), &header)) {
		Elf_Data *entries = header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
		Elf_Scn *symbols = elf_getscn(elf, header.sh_link);

		for (int i = 0; gelf_getrela(entries, i, &entry); i++)
			if (entry.r_offset == slot && gelf_getshdr(symbols, &header) &&
			    gelf_getsym(elf_getdata(symbols, NULL), GELF_R_SYM(entry.r_info),
					&symbol))
				return elf_strptr(elf, header.sh_link, symbol.st_name);
	}

	return NULL;
}

/* Return a name such as "strcmp@plt", which stays valid, and set @offset. Or else return NULL. */
const char *plt_find(Elf *elf, __u64 linked, __u64 *offset)
{
	__u64 start = 0, slot = elf ? find_slot(elf, linked, &start) : 0;
	const char *function = slot ? name_of_slot(elf, slot) : NULL;
	char *name;

	if (!function || !*function)
		return NULL;

	name = format("%s@plt", function);
	function = intern(name);
	free(name);
	*offset = linked - start;
	return function;
}
