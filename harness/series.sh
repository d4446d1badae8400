# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# From a base's patches and the files that they add to mails and commits.
# docs/contributing.md describes the stored form. Needs lib.sh.

need git git

# stored_patches [BASE_DIR]
stored_patches() { find "${1:-$BASE_DIR}" -path '*/patches/*.patch' | sort; }

# added_files [BASE_DIR]: the files that the stored patches add whole
added_files() {
	stored_patches "$@" | xargs -rd'\n' cat | tr -d '\r' |
		awk '/^diff --git/ { path = substr($4, 3) } /^new file mode/ { print path }'
}

edited_files() { sed -n 's|^--- a/||p' "$BASE_DIR/patches"/*.patch | tr -d '\r' | sort -u; }

# stored_paths BASE_DIR: where the checkout keeps each file that this base's patches add
stored_paths() {
	local file own=${1#"$REPO/"}/files
	added_files "$1" | while read -r file; do
		if [ -e "$REPO/$own/$file" ]; then echo "$own/$file"; else echo "$file"; fi
	done
}

stored_by_any_base() {
	local dir
	for dir in "$REPO"/bases/*/; do stored_paths "${dir%/}"; done | sort -u
}

# git apply would take paths from the top of any repository that it finds itself in, and line
# endings from the user's settings.
git_apply_to_files() { GIT_DIR=/dev/null git -c core.autocrlf=false apply --whitespace=nowarn "$@"; }

# write_series DIR, which exists
write_series() {
	local patches patch mail number=0 total
	mapfile -t patches < <(stored_patches)
	total=${#patches[@]}
	for patch in "${patches[@]}"; do
		number=$(printf '%0*d' ${#total} $((10#$number + 1)))
		mail=$(cd "$REPO" && awk -v "number=$number/$total" -v "own=bases/$BASE/files/" \
			-f harness/expand.awk <"$patch")
		{
			sed '/^diff --git/,$d' <<<"$mail"
			echo ---
			git_apply_to_files --stat --summary <<<"$mail"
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

# commit_mail PARENT TREE: with the message that git mailinfo has split up
commit_mail() {
	{ mail_header Subject; echo; cat "$SCRATCH/body"; } | git stripspace |
		GIT_AUTHOR_NAME=$(mail_header Author) GIT_AUTHOR_EMAIL=$(mail_header Email) \
		GIT_AUTHOR_DATE=$(mail_header Date) git commit-tree -p "$1" "$2"
}

# commit_series GIT_TREE: commit the staged series on top of HEAD, and print the
# last commit. No branch, index or file of the tree changes.
commit_series() (
	local mail commit tree
	cd "$1" || exit
	git var GIT_COMMITTER_IDENT &>/dev/null ||
		export GIT_COMMITTER_NAME=lbrsnap GIT_COMMITTER_EMAIL=lbrsnap@example.org
	export GIT_INDEX_FILE=$SCRATCH/index
	commit=$(git rev-parse HEAD)
	git read-tree "$commit"
	for mail in "$SCRATCH/series"/*; do
		git mailinfo "$SCRATCH/body" "$SCRATCH/diff" <"$mail" >"$SCRATCH/headers"
		git apply --cached --check --whitespace=nowarn "$SCRATCH/diff" ||
			die "conflict: ${mail##*/} does not apply to $1, which is unchanged." \
				"To merge by hand, use make mbox and git am --reject."
		git apply --cached --whitespace=nowarn "$SCRATCH/diff" && tree=$(git write-tree) &&
			commit=$(commit_mail "$commit" "$tree") && continue
		die "cannot write to the repository of $1, for the reason above. Its files and branches are unchanged."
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
