#!/usr/bin/env bash
# Runs each fuzz target whose package and name match, one after another, since "go test"
# takes only one at a time. What a target finds is written to its package's testdata/fuzz,
# where every later "go test" tries it.
#
#   fuzz.sh PATTERN TIME
set -euo pipefail
cd "$(dirname "$0")/.."
pattern=$1
duration=$2

# fuzz PACKAGE TARGET runs one target, and fails if that finds something.
fuzz() {
	local package=$1 target=$2 output inputs
	local options=(-run '^$' -fuzz "^$target\$" -fuzztime "$duration" -fuzzminimizetime 20x)
	if ! output=$(go test "${options[@]}" "$package" 2>&1 </dev/null); then
		printf 'FAIL  %s\n%s\n' "$package $target" "$(grep -v '^fuzz: ' <<<"$output")"
		return 1
	fi
	inputs=$(sed -n 's/.* execs: \([0-9]*\).*/\1/p' <<<"$output" | tail -n 1)
	printf 'ok    %-48s %s inputs\n' "$package $target" "$inputs"
}

ran=0
failed=()
while IFS=: read -r file declaration; do
	package=$(dirname "$file")
	target=${declaration#func }
	if [[ "$package $target" =~ $pattern ]]; then
		ran=$((ran + 1))
		fuzz "$package" "$target" || failed+=("$target")
	fi
done < <(grep -roE --include '*_test.go' '^func Fuzz[A-Za-z0-9_]*' . | sort)

if ((ran == 0)); then
	echo "no fuzz target matches $pattern" >&2
	exit 2
fi
if ((${#failed[@]} > 0)); then
	echo "These found something: ${failed[*]}" >&2
	exit 1
fi
