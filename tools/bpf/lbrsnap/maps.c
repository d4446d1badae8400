// SPDX-License-Identifier: GPL-2.0
/* Ask /proc for the mappings of a process, and open the files behind them. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "user.h"

/* The cache has a fixed size, so that memory use does not grow during a long trace. */
static struct process {
	__u32 pid;
	char comm[COMM_SIZE];
	char *maps;
	__u64 read_at;
} processes[61];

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

/* Parse the first line of @text. Return the next one, or NULL if there was none to parse. */
const char *maps_parse_line(struct mapping *mapping, bool *is_code, const char *text)
{
	const char *end = text ? strchr(text, '\n') : NULL;
	char rights[5] = "", *line, *name = NULL;
	unsigned int major = 0, minor = 0;

	if (!end)
		return NULL;

	*mapping = (struct mapping){};
	line = checked(strndup(text, end - text));
	if (sscanf(line, "%llx-%llx %4s %llx %x:%x %llu %m[^\n]", &mapping->start, &mapping->end,
		   rights, &mapping->offset, &major, &minor, &mapping->inode, &name) == 8)
		mapping->name = intern(name);

	mapping->device = makedev(major, minor);
	*is_code = strchr(rights, 'x');
	free(name);
	free(line);
	return end + 1;
}

bool maps_find(struct mapping *mapping, const struct event *event, __u64 address)
{
	bool is_code;

	for (const char *line = maps_of(event), *end; line && (end = strchr(line, '\n'));
	     line = end + 1) {
		char *field;

		if (address >= strtoull(line, &field, 16) &&
		    address < strtoull(field + 1, NULL, 16))
			return maps_parse_line(mapping, &is_code, line);
	}

	return false;
}

/* A file system may give a new file the number of one that was just removed. */
static bool is_mapped_file(const struct stat *info, const struct mapping *mapping)
{
	__u64 written = info->st_mtim.tv_sec * NS_PER_SECOND + info->st_mtim.tv_nsec;
	__u64 changed = info->st_ctim.tv_sec * NS_PER_SECOND + info->st_ctim.tv_nsec;
	__u64 mapped = host()->boot_ns + mapping->time;

	return info->st_ino == mapping->inode &&
	       (!mapping->time || written <= mapped || changed <= mapped);
}

/* In a container, or after an upgrade, a path leads to another file. This frees @path. */
static int try_path(const struct mapping *mapping, char *path)
{
	struct stat info;
	int fd = open_regular(open(path, O_PATH | O_CLOEXEC), &info);

	free(path);
	if (fd >= 0 && is_mapped_file(&info, mapping))
		return fd;

	close(fd);
	return -1;
}

/*
 * Return the object that the process @pid has mapped, or NULL. @is_early says that it is not
 * needed yet, and is only to be kept if it may be gone by then.
 */
struct object *maps_open_object(const struct mapping *mapping, __u32 pid, bool is_early)
{
	struct object *known;
	struct stat info;
	int fd;

	if (!mapping->name || *mapping->name != '/')
		return NULL;
	if (is_early && starts_with(mapping->name, "/usr/") && !stat(mapping->name, &info) &&
	    is_mapped_file(&info, mapping) && info.st_dev == mapping->device)
		return NULL;

	/* The first way needs CAP_SYS_ADMIN, and only the last works once the process is gone. */
	fd = try_path(mapping, format("/proc/%u/map_files/%llx-%llx", pid, mapping->start,
				      mapping->end));
	if (fd < 0)
		fd = try_path(mapping, format("/proc/%u/root%s", pid, mapping->name));
	if (fd < 0)
		fd = try_path(mapping, format("%s", mapping->name));
	if (fd >= 0)
		return object_take(fd, mapping->name, is_early, pid);

	known = object_by_inode(mapping->device, mapping->inode);
	return known && is_mapped_file(&known->info, mapping) &&
	       !strcmp(basename(known->path), basename(mapping->name)) ? known : NULL;
}
