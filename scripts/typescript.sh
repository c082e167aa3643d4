#!/usr/bin/env bash
# Works on the TypeScript client, in a copy, so that the checkout gets no node_modules.
#
#   typescript.sh NODE_DIR test [NAME]...   packs and installs it, and runs tests/NAME.test.ts against bin/mayfly
#   typescript.sh NODE_DIR lint             runs ESLint, the compiler and Prettier
#   typescript.sh NODE_DIR format           lets Prettier rewrite the sources
#   typescript.sh NODE_DIR types            writes src/openapi.ts from the document of bin/mayfly
#
# NODE_DIR keeps Node, and the packages of each lock file.
set -euo pipefail
"$(dirname "$0")/node.sh" "$1"
node=$(cd "$1" && pwd)
action=$2
shift 2
checkout=$(cd "$(dirname "$0")/.." && pwd)
source=$checkout/clients/typescript

# install_packages FOLDER prints the node_modules that has what FOLDER's lock file pins.
install_packages() {
	local installed
	installed=$node/packages-$(cat "$1/package.json" "$1/package-lock.json" | cksum | tr ' ' -)
	if [[ ! -e $installed/done ]]; then
		mkdir -p "$installed"
		cp "$1/package.json" "$1/package-lock.json" "$installed"
		npm ci --prefix "$installed" --ignore-scripts --no-audit --no-fund --loglevel error >&2 || exit
		touch "$installed/done"
	fi
	echo "$installed/node_modules"
}

export PATH=$node/bin:$PATH
tools=$(install_packages "$source")
other_clients=$(install_packages "$source/tests")
PATH=$tools/.bin:$PATH

# Node looks for a package in each folder above the file that imports it.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/client"
tar -C "$source" --exclude node_modules --exclude dist -cf - . | tar -C "$work/client" -xf -
ln -s "$tools" "$work/client/node_modules"
ln -s "$other_clients" "$work/node_modules"
cd "$work/client"

check_types_are_current() {
	node generate.js "$checkout/bin/mayfly" >"$work/openapi.ts"
	if ! diff -u src/openapi.ts "$work/openapi.ts"; then
		echo 'The OpenAPI document has changed: run "make typescript-types".' >&2
		exit 1
	fi
}

run_tests() {
	local name files=()
	npm pack --loglevel error --pack-destination "$work" >/dev/null
	mv tests "$work/app"
	cd "$work/app"
	echo '{"type": "module"}' >package.json
	rm package-lock.json
	npm install --offline --no-audit --no-fund --loglevel error "$work"/mayfly-client-*.tgz >/dev/null
	ln -s "$tools/ai" "$tools/zod" node_modules # the client is compiled against these, so its lock file pins them
	tsc

	for name in "$@"; do
		files+=("dist/$name.test.js")
	done
	if (($# == 0)); then
		files=(dist/*.test.js)
	fi
	TESTED_CHECKOUT=$checkout node --test --test-timeout 300000 --test-reporter spec "${files[@]}"
}

formatted=('**/*.{ts,js,json}' '!src/openapi.ts' '!**/package-lock.json')
case $action in
test)
	check_types_are_current
	run_tests "$@"
	;;
lint)
	tsc --noEmit
	tsc --noEmit --project tests
	eslint --max-warnings 0
	prettier --check --log-level warn "${formatted[@]}"
	;;
format)
	cd "$source"
	prettier --write --log-level warn "${formatted[@]}"
	;;
types)
	node generate.js "$checkout/bin/mayfly" >"$work/openapi.ts"
	cp "$work/openapi.ts" "$source/src/openapi.ts"
	;;
*)
	echo "there is no action \"$action\": use test, lint, format or types" >&2
	exit 2
	;;
esac
