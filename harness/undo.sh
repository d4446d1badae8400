# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Let a command write the series to $LINUX, and put everything back unless it succeeds.
# Needs series.sh.

# It is inside the tree, so that putting a file back takes no space.
SAVED=.lbrsnap-saved

lock_tree() {
	[ -d "$LINUX" ] || return 0
	exec 8<"$LINUX"
	flock 8
	[ ! -e "$LINUX/$SAVED/undo" ] ||
		die "an earlier make apply was cut off, and $LINUX may be half patched. To get back the files" \
			"as they were before it, run: $(printf '%q ' "$REPO/harness/restore.sh" "$LINUX/$SAVED")"
}

# A sparse checkout lacks some.
present_edited_files() {
	local file
	edited_files | while read -r file; do
		[[ ! -e $file && ! -L $file ]] || echo "$file"
	done
}

# copy_edited_files DIR: with their modes and times. cp would make some directories read-only.
copy_edited_files() { mkdir -p "$1" && present_edited_files | tar -c --format=posix -T - | tar -xp -C "$1"; }

# The directories that the added files lack, innermost first
missing_directories() {
	local path
	added_files | while read -r path; do
		while [[ $path = */* ]] && path=${path%/*} && [[ ! -e $path && ! -L $path ]]; do
			echo "$path"
		done
	done | sort -ru
}

# save OLD_HEAD: restore.sh changes the tree only while the file "undo" exists.
save() {
	rm -rf $SAVED &&
		copy_edited_files $SAVED/files &&
		added_files >$SAVED/added &&
		missing_directories >$SAVED/directories &&
		echo "$1" >$SAVED/head &&
		: >$SAVED/undo
}

# all_or_nothing OLD_HEAD COMMAND...: at the top of the tree. OLD_HEAD is empty without git.
all_or_nothing() {
	local restorer status=0

	# It acts when its input ends, however this process ends. Ctrl-C does not reach its session.
	exec 3> >(trap '' INT TERM HUP; exec setsid "$REPO/harness/restore.sh" "$LINUX/$SAVED" wait)
	restorer=$!
	# shellcheck disable=SC2064 # it is known now
	trap "exec 3>&-; wait $restorer; exit 130" INT TERM HUP

	# A daemon that git starts must not keep the input open, so a subshell holds it for git.
	save "$1" && ("${@:2}" 3>&- 8<&-; exit) && rm $SAVED/undo || status=$?

	exec 3>&-
	wait $restorer || exit
	trap - INT TERM HUP
	[ $status = 0 ] ||
		die "cannot write to $LINUX, for the reason above. Every file there is as it was." \
			"Make room, correct the permissions or move away what is in the way, and try again."
}
