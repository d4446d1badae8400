// SPDX-License-Identifier: GPL-2.0
/* Tell the programs of tasks.bpf.h which tasks to trace. */
#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "capture.h"
#include "options.h"

#define INITIAL_PID_NS	0xeffffffc

/* The most threads of the command and its descendants */
#define MAX_FOLLOWED	250000

static void set_comm(struct task_choice *choice, const char *name)
{
	char *wanted = (char *)choice->comm, *fold = (char *)choice->comm_case;

	/* The kernel truncates task names, so truncate the wanted name to the same length. */
	for (int i = 0; i < COMM_SIZE - 1 && name[i]; i++) {
		fold[i] = isalpha((unsigned char)name[i]) ? 'a' ^ 'A' : 0;
		wanted[i] = name[i] | fold[i];
	}
	choice->by_comm = true;
}

/*
 * The hash maps are preallocated, as older kernels want for tracing programs. Each
 * entry costs memory whether it is used or not, so size the maps for this run.
 */
static void size_maps(struct bpf_object *object, bool follows)
{
	static const char * const followers[] = { "on_exec", "on_fork", "on_exiting" };
	char *text = read_file(NULL, "/proc/sys/kernel/threads-max");
	int threads = text && atoi(text) < MAX_FOLLOWED ? atoi(text) : MAX_FOLLOWED;

	free(text);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "followed"),
				 follows ? threads : 1);
	bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "pids"),
				 options->nr_pids ?: 1);
	for (size_t i = 0; i < ARRAY_SIZE(followers); i++)
		bpf_program__set_autoload(bpf_object__find_program_by_name(object, followers[i]),
					  follows);
}

/* Call this before @object is loaded. @command_pid is 0 if there is no command. */
void tasks_choose(struct bpf_object *object, struct task_choice *choice, pid_t command_pid)
{
	struct stat ns;

	/*
	 * bpf_get_ns_current_pid_tgid() works only for tasks of the given PID
	 * namespace. Do not use it in the initial one, where the tasks of all other
	 * namespaces have PIDs too.
	 */
	if (!stat("/proc/self/ns/pid", &ns) && ns.st_ino != INITIAL_PID_NS) {
		choice->pid_ns_dev = ns.st_dev;
		choice->pid_ns_ino = ns.st_ino;
	}

	choice->own_pid = options->verb == DOCTOR ? 0 : getpid();
	choice->command_pid = command_pid;
	choice->by_pid = options->nr_pids || options->verb == DOCTOR;
	choice->with_children = options->nr_pids && options->verb == WHY;
	if (options->comm)
		set_comm(choice, options->comm);

	size_maps(object, command_pid || choice->with_children);
}

/* Call this once @object is loaded. The doctor traces itself. Return 0 or a negative error. */
int tasks_add_pids(const struct bpf_object *object)
{
	int map = bpf_object__find_map_fd_by_name(object, "pids"), err = 0;
	__u32 own_pid = getpid();
	__u8 yes = 1;

	if (options->verb == DOCTOR)
		return bpf_map_update_elem(map, &own_pid, &yes, BPF_ANY);

	for (size_t i = 0; !err && i < options->nr_pids; i++)
		err = bpf_map_update_elem(map, &options->pids[i], &yes, BPF_ANY);
	return err;
}

/* Count the threads of the command and its descendants that have not begun to exit. */
size_t tasks_count_followed(const struct bpf_object *object)
{
	int map = bpf_object__find_map_fd_by_name(object, "followed");
	size_t nr = 0;
	__u8 is_alive;
	__u64 task;

	for (int end = bpf_map_get_next_key(map, NULL, &task); !end;
	     end = bpf_map_get_next_key(map, &task, &task))
		nr += !bpf_map_lookup_elem(map, &task, &is_alive) && is_alive;

	return nr;
}

void tasks_report_unfollowed(__u64 nr)
{
	if (nr)
		complain("did not follow %llu threads: %d at a time is the most", nr, MAX_FOLLOWED);
}

void tasks_report_left_running(size_t nr)
{
	if (nr)
		complain("the command left %zu thread%s still running. To trace a daemon, use %s",
			 nr, nr == 1 ? "" : "s", "--pid or --comm.");
}
