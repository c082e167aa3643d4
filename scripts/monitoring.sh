#!/usr/bin/env bash
# Checks deploy/monitoring with Prometheus's own promtool: the settings, the alerts, their tests, and the dashboard's queries.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=${XDG_CACHE_HOME:-$HOME/.cache}/mayfly/tools/promtool
PATH=$PATH:$tools
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# own_apt is apt-get with its state in $work, so that it needs no root.
own_apt() {
	apt-get -qq -o Dir::State::lists="$work/lists" -o Dir::Cache="$work" -o APT::Sandbox::User="$(id -un)" \
		-o Debug::NoLocking=1 -o Acquire::Retries=3 "$@"
}

# unpack_promtool takes it from the system's package, since installing that would start a Prometheus server.
unpack_promtool() {
	if ! command -v apt-get >/dev/null; then
		echo "promtool is not on the PATH: install Prometheus" >&2
		exit 1
	fi
	mkdir -p "$work/lists/partial" "$tools"
	own_apt update || true # one dead third-party source is no reason to stop
	# Only newer systems have it in a package of its own.
	(cd "$work" && { own_apt download promtool 2>/dev/null || own_apt download prometheus; })
	dpkg-deb --extract "$work"/*.deb "$work/package"
	install "$work/package/usr/bin/promtool" "$tools"
}

if ! command -v promtool >/dev/null; then
	unpack_promtool
fi
scripts/need.sh jq jq

promtool check config --syntax-only deploy/monitoring/prometheus.yaml
promtool check rules deploy/monitoring/alerts.yaml
promtool test rules deploy/monitoring/alerts.test.yaml

# promtool reads no dashboards, so each query becomes a rule. Grafana would fill in the interval.
queries=$work/dashboard-queries.json
jq '[.panels[].targets[].expr | gsub("\\$__rate_interval"; "5m")]
	| {groups: [{name: "dashboard", rules: to_entries | map({record: "query_\(.key)", expr: .value})}]}' \
	deploy/monitoring/dashboard.json >"$queries"
promtool check rules "$queries"
