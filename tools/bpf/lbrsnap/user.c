// SPDX-License-Identifier: GPL-2.0
/* --user-stack: find the file and the symbol of an address in a traced process. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <elfutils/libdwfl.h>

#include "explain.h"

/* Both caches have a fixed size, so that memory use does not grow during a long trace. */
static struct process {
	__u32 pid;
	char comm[COMM_SIZE];
	char *maps;
	__u64 read_at;
} processes[61];

static struct file {
	struct stat info;
	Dwfl *dwfl;
	Dwfl_Module *module;
} files[61];

struct mapping {
	unsigned long long start, end, offset, inode;
};

/* The standard search would also ask debuginfod's servers, and stall the trace. */
static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_build_id_find_debuginfo };

/* A task that has another name by now has probably run another program since the event. */
static bool has_other_name(const struct event *event)
{
	size_t size;
	char *comm = read_file(&size, "/proc/%u/task/%u/comm", event->pid, event->tid);
	bool differs = comm && (size != strlen(event->comm) + 1 || !starts_with(comm, event->comm));

	free(comm);
	return differs;
}

/* Return the text of /proc/PID/maps, or NULL. An earlier reading serves if the process is gone. */
static const char *maps_of(const struct event *event)
{
	struct process *process = &processes[event->pid % ARRAY_SIZE(processes)];
	char *maps;

	if (process->pid != event->pid || strncmp(process->comm, event->comm, COMM_SIZE)) {
		free(process->maps);
		*process = (struct process){ .pid = event->pid };
		memcpy(process->comm, event->comm, COMM_SIZE);
	}
	if (event->time < process->read_at)
		return process->maps;

	process->read_at = now_ns();
	maps = read_file(NULL, "/proc/%u/maps", event->pid);
	if (maps && *maps && !has_other_name(event)) {
		free(process->maps);
		process->maps = maps;
	} else {
		free(maps);
	}

	return process->maps;
}

/* Return the name of the mapping that has @address, which the caller must free, or NULL. */
static char *find_mapping(struct mapping *mapping, const char *maps, __u64 address)
{
	for (const char *end; maps && (end = strchr(maps, '\n')); maps = end + 1) {
		char *field, *line, *name = NULL;

		mapping->start = strtoull(maps, &field, 16);
		mapping->end = strtoull(field + 1, &field, 16);
		if (address < mapping->start || address >= mapping->end)
			continue;

		line = checked(strndup(field, end - field));
		if (sscanf(line, "%*s %llx %*s %llu %m[^\n]", &mapping->offset, &mapping->inode,
			   &name) != 3)
			name = NULL;
		free(line);
		return name;
	}

	return NULL;
}

/*
 * In a container, or after an upgrade, a path leads to another file than the one that is
 * mapped. A process could even put a device there, so only look at the file for now. This
 * function frees @path.
 */
static int try_path(struct stat *info, const struct mapping *mapping, char *path)
{
	int fd = open(path, O_PATH | O_CLOEXEC);

	free(path);
	if (fd < 0)
		return -1;
	if (!fstat(fd, info) && S_ISREG(info->st_mode) && info->st_ino == mapping->inode)
		return fd;

	close(fd);
	return -1;
}

/* The first way needs CAP_SYS_ADMIN, and only the last works once the process is gone. */
static int find_file(struct stat *info, __u32 pid, const struct mapping *mapping, const char *name)
{
	int fd = try_path(info, mapping, format("/proc/%u/map_files/%llx-%llx", pid,
						mapping->start, mapping->end));

	if (fd < 0)
		fd = try_path(info, mapping, format("/proc/%u/root%s", pid, name));
	return fd < 0 ? try_path(info, mapping, format("%s", name)) : fd;
}

/* @found is a descriptor from find_file(), which cannot be read itself. */
static void load_file(struct file *file, int found, const char *name)
{
	char *path = format("/proc/self/fd/%d", found);
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	free(path);
	dwfl_end(file->dwfl);

	file->dwfl = checked(dwfl_begin(&callbacks));
	file->module = fd < 0 ? NULL : dwfl_report_elf(file->dwfl, name, name, fd, 0, true);
	dwfl_report_end(file->dwfl, NULL, NULL);
	if (!file->module)
		close(fd);
}

static Dwfl_Module *module_of(__u32 pid, const struct mapping *mapping, const char *name)
{
	struct file *file = &files[mapping->inode % ARRAY_SIZE(files)];
	struct stat info;
	int found = find_file(&info, pid, mapping, name);

	if (found < 0)
		return NULL;

	if (!file->dwfl || file->info.st_dev != info.st_dev || file->info.st_ino != info.st_ino ||
	    memcmp(&file->info.st_mtim, &info.st_mtim, sizeof(info.st_mtim))) {
		load_file(file, found, name);
		file->info = info;
	}

	close(found);
	return file->module;
}

static void find_symbol(struct user_frame *frame, Dwfl_Module *module, bool is_return)
{
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(module, &bias);
	GElf_Phdr segment;

	for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++) {
		__u64 within = frame->file_offset - segment.p_offset;
		GElf_Off offset = 0;
		GElf_Sym symbol;

		if (segment.p_type != PT_LOAD || within >= segment.p_filesz)
			continue;

		/* A call that never returns can be the last instruction of its function. */
		frame->symbol = dwfl_module_addrinfo(module,
						     bias + segment.p_vaddr + within - is_return,
						     &offset, &symbol, NULL, NULL, NULL);
		frame->offset = offset + is_return;
		if (frame->symbol && offset >= symbol.st_size)
			frame->symbol = NULL;
		return;
	}
}

/* Describe entry @i of @stack. Return false past the last. @frame is valid until the next call. */
bool user_find(struct user_frame *frame, const struct event *event, const struct user_stack *stack,
	       unsigned int i)
{
	struct mapping mapping;
	Dwfl_Module *module;
	static char *name;

	if (i >= MAX_USER_FRAMES || !stack->frames[i])
		return false;

	free(name);
	name = find_mapping(&mapping, maps_of(event), stack->frames[i]);
	*frame = (struct user_frame){ .address = stack->frames[i], .file = name };
	if (!name)
		return true;

	frame->file_offset = frame->address - mapping.start + mapping.offset;
	module = *name == '/' ? module_of(event->pid, &mapping, name) : NULL;
	if (module)
		find_symbol(frame, module, i);
	return true;
}
