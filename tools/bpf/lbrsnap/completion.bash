# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# bash completion for lbrsnap(8)

# Complete the last word of a comma-separated list.
_lbrsnap_list() {
	local before=${cur%"${cur##*,}"}
	mapfile -t COMPREPLY < <(compgen -P "$before" -W "$1" -- "${cur##*,}")
}

# Complete a kernel function or a system call. An empty word gets no completions, because
# the list would have every function in the kernel.
_lbrsnap_functions() {
	[ "$cur" ] || return
	mapfile -t COMPREPLY < <(START=$cur awk '$2 ~ /[tTW]/ {
		sub(/^__x64_sys_/, "", $3)
		if (index($3, ENVIRON["START"]) == 1)
			print $3
	}' /proc/kallsyms)
}

_lbrsnap_syscalls() {
	_lbrsnap_list "$(sed -n 's/^[^ ]* [TW] __x64_sys_//p' /proc/kallsyms)"
}

_lbrsnap() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword i options=--filter
	local shared='--errors --error --pid --comm --count --source --json --no-lines --vmlinux
		--debug-dir --source-dir --all'
	local shown='--last --cause --args --time --stack --user-stack --summary'
	_init_completion || return

	for ((i = 2; i < cword; i++)); do
		[ "${words[i]}" != -- ] || { _command_offset $((i + 1)); return; }
	done

	[ "${words[1]}" != why ] || options+=" $shared --path --output --no-early"
	[ "${words[1]}" != report ] || options="$shared $shown --path"
	[ "${words[1]}" != trace ] || options+=" $shared $shown --file --module --exclude --list --null
		--false --inside --entry --kprobe --uretprobe --marked --output --no-early"

	case $cword,$prev,$cur in
	1,*) _lbrsnap_list 'why trace report doctor hold --help' ;;
	*,-j,* | *,--filter,*)
		_lbrsnap_list 'any any_call any_ret call ind_call cond ind_jmp stack k u no_flags no_cycles' ;;
	*,-e,* | *,--error,*)
		_lbrsnap_list 'E2BIG EACCES EAGAIN EBADF EBUSY EEXIST EFAULT EINVAL EIO ENODEV ENOENT
			ENOMEM ENOSPC ENOSYS ENOTSUPP EOPNOTSUPP EPERM ERANGE' ;;
	*,-p,* | *,--pid,*) _pids ;;
	*,--comm,*) _pnames ;;
	*,--vmlinux,* | *,--file,* | *,-o,* | *,--output,*) _filedir ;;
	*,--module,*) _lbrsnap_list "vmlinux $(cut -d ' ' -f 1 /proc/modules 2>/dev/null)" ;;
	*,--debug-dir,* | *,--source-dir,*) _filedir -d ;;
	*,-[cn],* | *,--count,* | *,--last,*) ;;
	*,*,-*) [ "${words[1]}" = doctor ] || _lbrsnap_list "$options --" ;;
	*,*,*/*) _filedir ;;
	*)
		[ "${words[1]}" != report ] || _filedir
		[ "${words[1]}" != why ] || _lbrsnap_syscalls
		[ "${words[1]}" != trace ] || _lbrsnap_functions
		;;
	esac
}

complete -F _lbrsnap lbrsnap
