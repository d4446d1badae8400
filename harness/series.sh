# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# From patches/$BASE and the files beside it to mails and commits.
# docs/contributing.md describes the stored form. Needs lib.sh.

need git git

files_added_by() {
	awk '/^diff --git/ { path = substr($4, 3) } /^new file mode/ { print path }' "$@" | tr -d '\r'
}

# The files that the stored patches add whole
added_files() { files_added_by "$REPO/patches/$BASE"/*.patch; }
added_by_any_base() { files_added_by "$REPO"/patches/*/*.patch | sort -u; }

# write_series DIR, which exists
write_series() {
	local patches=("$REPO/patches/$BASE"/*.patch) patch mail number=0 total
	total=${#patches[@]}
	for patch in "${patches[@]}"; do
		number=$(printf '%0*d' ${#total} $((10#$number + 1)))
		mail=$(cd "$REPO" && awk -v "number=$number/$total" -f harness/expand.awk <"$patch")
		{
			sed '/^diff --git/,$d' <<<"$mail"
			echo ---
			(cd / && git apply --stat --summary <<<"$mail")
			echo
			sed -n '/^diff --git/,$p' <<<"$mail"
		} >"$1/${patch##*/}"
	done
}

# Sets SCRATCH, which goes away at exit, and writes the series to $SCRATCH/series.
stage_series() {
	SCRATCH=$(mktemp -d)
	trap 'rm -rf "$SCRATCH"' EXIT
	mkdir "$SCRATCH/series"
	write_series "$SCRATCH/series"
}

series_hash() { cat "$SCRATCH/series"/* | sha256sum | cut -c1-32; }

mail_header() { sed -n "s/^$1: //p" "$SCRATCH/headers"; }

# commit_series GIT_TREE: commit the staged series on top of HEAD, and print the
# last commit. No branch, index or file of the tree changes.
commit_series() (
	local mail commit
	cd "$1" || exit
	git var GIT_COMMITTER_IDENT &>/dev/null ||
		export GIT_COMMITTER_NAME=lbrsnap GIT_COMMITTER_EMAIL=lbrsnap@example.org
	export GIT_INDEX_FILE=$SCRATCH/index
	commit=$(git rev-parse HEAD)
	git read-tree "$commit"
	for mail in "$SCRATCH/series"/*; do
		git mailinfo "$SCRATCH/body" "$SCRATCH/diff" <"$mail" >"$SCRATCH/headers"
		git apply --cached --whitespace=nowarn "$SCRATCH/diff" ||
			die "conflict: ${mail##*/} does not apply to $1, which is unchanged." \
				"To merge by hand, use make mbox and git am --reject."
		commit=$({ mail_header Subject; echo; cat "$SCRATCH/body"; } | git stripspace |
			GIT_AUTHOR_NAME=$(mail_header Author) GIT_AUTHOR_EMAIL=$(mail_header Email) \
			GIT_AUTHOR_DATE=$(mail_header Date) git commit-tree -p "$commit" "$(git write-tree)")
	done
	echo "$commit"
)

# check_clean GIT_TREE
check_clean() {
	local git_dir state
	git_dir=$(git -C "$1" rev-parse --absolute-git-dir)
	for state in rebase-apply rebase-merge MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD; do
		[ ! -e "$git_dir/$state" ] ||
			die "dirty tree: git is in the middle of something in $1. Finish or abort it."
	done
	[ -z "$(git -C "$1" status --porcelain --untracked-files=no)" ] ||
		die "dirty tree: $1 has uncommitted changes. Commit or stash them."
}
