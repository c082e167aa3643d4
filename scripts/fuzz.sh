#!/usr/bin/env bash
# Runs each fuzz target whose package and name match, one after another, since "go test"
# takes only one at a time. What a target finds is written to its package's testdata/fuzz,
# where every later "go test" tries it.
#
#   fuzz.sh PATTERN TIME
set -euo pipefail
cd "$(dirname "$0")/.."

ran=0 failed=()
while IFS=: read -r file declaration; do
	package=$(dirname "$file") target=${declaration#func }
	[[ "$package $target" =~ $1 ]] || continue
	ran=$((ran + 1))
	if said=$(go test -run '^$' -fuzz "^$target\$" -fuzztime "$2" -fuzzminimizetime 20x "$package" 2>&1 </dev/null); then
		printf 'ok    %-48s %s inputs\n' "$package $target" "$(sed -n 's/.* execs: \([0-9]*\).*/\1/p' <<<"$said" | tail -n 1)"
	else
		printf 'FAIL  %s\n%s\n' "$package $target" "$(grep -v '^fuzz: ' <<<"$said")"
		failed+=("$target")
	fi
done < <(grep -roE --include '*_test.go' '^func Fuzz[A-Za-z0-9_]*' . | sort)

((ran > 0)) || { echo "no fuzz target matches $1" >&2 && exit 2; }
((${#failed[@]} == 0)) || { echo "These found something: ${failed[*]}" >&2 && exit 1; }
