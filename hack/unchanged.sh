#!/usr/bin/env bash
# Runs a command, and fails with the difference if it changed any file that git does not ignore.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

snapshot() {
	GIT_INDEX_FILE=$scratch/index git add --all
	GIT_INDEX_FILE=$scratch/index git write-tree
}

before=$(snapshot)
"$@"
if ! git --no-pager diff --exit-code "$before" "$(snapshot)"; then
	echo "These files were stale, and have been regenerated. Commit them." >&2
	exit 1
fi
