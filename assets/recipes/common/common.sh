# shellcheck shell=bash
# What every script of the recipes starts with:
#
#   source common.sh WORK_DIR
#
# A build is a list of steps. Standard output gets a line as each step starts,
# standard error gets the cause of a failure, and WORK_DIR/log gets everything else.
# Finished steps are remembered, so a build that was interrupted carries on.
set -euo pipefail

recipes=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
work=$1
bin=$work/bin             # the programs that the build has put on its PATH
downloads=$work/downloads # what has been fetched
root=$work/root           # Debian's packages, unpacked
src=$work/src             # the sources, unpacked and patched
jobs=$(nproc)

# The result must not depend on who builds it, or when.
export PATH=$bin:$PATH
export LC_ALL=C.UTF-8
export SOURCE_DATE_EPOCH=1735689600
unset "${!PYTHON@}" CC CPP CFLAGS CPPFLAGS LDFLAGS LIBS CPATH C_INCLUDE_PATH LIBRARY_PATH \
	LD_LIBRARY_PATH MAKEFLAGS MFLAGS MAKELEVEL

# shellcheck source-path=assets/recipes
{
	source "$recipes/common/sources.sh"
	source "$recipes/common/toolchain.sh"
}

# A step's output goes to the log, so descriptor 4 keeps the way to standard error open.
exec 4>&2

# fail MESSAGE ends the build.
fail() {
	echo "$*" >&4
	exit 1
}

require_programs() {
	local program missing=()
	for program in apt-get dpkg-deb awk sed grep tar gzip xargs flock sha256sum; do
		command -v "$program" >/dev/null || missing+=("$program")
	done
	if ((${#missing[@]} > 0)); then
		fail "the build needs these programs: ${missing[*]}"
	fi
}

# require_space FOLDER is for a build that is about to unpack a compiler there.
require_space() {
	local folder=$1 free_kb
	free_kb=$(df --output=avail -k "$folder" | tail -n 1)
	if ((free_kb <= 1200 * 1024)); then
		fail "the build needs 1.2 GB of free space in $folder"
	fi
}

# start_build checks the machine, and takes the work folder for this build.
start_build() {
	mkdir -p "$work/done"
	require_programs

	# Every child inherits the lock, so this also waits for any that an earlier build left running.
	exec 5>"$work/lock"
	flock 5
}

# step NAME TITLE COMMAND... runs the command, unless an earlier build finished it.
step() {
	local name=$1 title=$2
	shift 2
	echo "$title"
	if [[ -e $work/done/$name ]]; then
		return
	fi

	# The command runs as a job because bash would ignore "set -e" inside "if (...)".
	("$@") >>"$work/log" 2>&1 &
	if ! wait $!; then
		fail "the step \"$title\" failed. The end of $work/log:"$'\n'"$(tail -n 15 "$work/log")"
	fi
	touch "$work/done/$name"
}
