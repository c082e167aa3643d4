#!/usr/bin/env bash
# Checks deploy/compose.yaml with Compose, and has a real Kubernetes API server, of its
# own and with no nodes, accept the manifests. It starts no container.
#
# What the PATH lacks it installs in the cache, from conda-forge, with micromamba.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=${XDG_CACHE_HOME:-$HOME/.cache}/mayfly/tools/deploy
PATH=$PATH:$tools/bin
work=$(mktemp -d)
port=$((23000 + RANDOM % 1000))
servers=() # the ids of the processes that this script started

clean_up() {
	if ((${#servers[@]} > 0)); then
		kill -KILL "${servers[@]}" || true
	fi
	wait 2>/dev/null
	rm -rf "$work"
}
trap clean_up EXIT

install_tools() {
	if hash docker-compose kubectl kube-apiserver etcd openssl 2>/dev/null; then
		return
	fi
	if ! hash micromamba; then
		echo "this needs micromamba, or docker-compose, kubectl, kube-apiserver, etcd and openssl" >&2
		exit 1
	fi
	micromamba create --quiet --yes --prefix "$tools" --channel conda-forge \
		docker-compose kubernetes-client=1.34 kubernetes-server=1.34 etcd openssl
}

# start_kubernetes starts an API server and its database, and sets $token to its administrator's.
start_kubernetes() {
	token=$(openssl rand -hex 16)
	echo "$token,admin,admin,system:masters" >tokens
	openssl genrsa -out accounts.key 2048 2>/dev/null

	etcd --listen-client-urls unix://etcd:1 --advertise-client-urls unix://etcd:1 \
		--listen-peer-urls unix://etcd:2 >etcd.log 2>&1 &
	servers+=($!)
	kube-apiserver --etcd-servers unix://etcd:1 --cert-dir certs --token-auth-file tokens --authorization-mode RBAC \
		--bind-address 127.0.0.1 --secure-port "$port" --advertise-address 127.0.0.1 --endpoint-reconciler-type none \
		--service-cluster-ip-range 10.0.0.0/24 --service-account-issuer local \
		--service-account-key-file accounts.key --service-account-signing-key-file accounts.key >apiserver.log 2>&1 &
	servers+=($!)
}

# own_kubectl reaches that server, and never a cluster of the user's.
own_kubectl() {
	kubectl --kubeconfig /dev/null --cache-dir cache --server "https://127.0.0.1:$port" \
		--certificate-authority certs/apiserver.crt --token "$token" "$@"
}

wait_for_kubernetes() {
	local deadline=$((SECONDS + 600))
	until own_kubectl get --raw /readyz >/dev/null 2>&1; do
		if ((SECONDS >= deadline)) || ! kill -0 "${servers[@]}"; then
			tail etcd.log apiserver.log >&2
			exit 1
		fi
		sleep 1
	done
}

install_tools
cp -R deploy "$work"
cd "$work"
printf 'NATS_%s_PASSWORD=unused\n' SERVER WORKER ROUTE >deploy/.env

docker-compose --file deploy/compose.yaml config --quiet
echo "Compose accepts deploy/compose.yaml"

start_kubernetes
wait_for_kubernetes
own_kubectl apply --kustomize deploy --validate=strict --warnings-as-errors
