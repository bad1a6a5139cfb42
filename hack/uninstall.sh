#!/usr/bin/env bash
# Removes Parley from kubectl's current cluster, however it was installed. It does not touch
# the database, so every log stays as it is. The namespace stays too: a database may live there.
set -euo pipefail

[ $# = 1 ] || {
	echo "usage: uninstall.sh NAMESPACE    (Parley's own, usually parley-system)" >&2
	echo "This deletes every Session, AgentQueue, Message and AgentBackend in the cluster." >&2
	exit 2
}
namespace=$1
ours=(--selector app.kubernetes.io/name=parley)

installed_in=$(kubectl get apiservices "${ours[@]}" --output 'jsonpath={.items[*].spec.service.namespace}')
if [ "${installed_in:-$namespace}" != "$namespace" ]; then
	echo "Parley is installed in $installed_in, not $namespace. Nothing was removed." >&2
	exit 1
fi

# First, because no namespace finishes deleting while an APIService has nothing behind it.
kubectl delete apiservices "${ours[@]}"

# A running manager would close, or purge, the log of each deleted Session. This waits for open turns.
kubectl delete deployments "${ours[@]}" --namespace "$namespace" --cascade=foreground
kubectl delete mutatingwebhookconfigurations,validatingwebhookconfigurations "${ours[@]}"

# Nothing is left to lift Parley's finalizer, so do it here, leaving any others in place.
if [ -n "$(kubectl get customresourcedefinition sessions.parley.dev --ignore-not-found --output name)" ]; then
	kubectl get sessions.parley.dev --all-namespaces --output go-template --template '
		{{- range $session := .items}}{{range $i, $finalizer := .metadata.finalizers}}{{if eq $finalizer "parley.dev/log"}}
		{{- $session.metadata.namespace}} {{$session.metadata.name}} {{$i}}{{"\n"}}
		{{- end}}{{end}}{{end}}' |
		while read -r session_namespace session index; do
			path=/metadata/finalizers/$index
			kubectl patch sessions.parley.dev "$session" --namespace "$session_namespace" --type json \
				--patch "[{op: test, path: $path, value: parley.dev/log}, {op: remove, path: $path}]"
		done
fi

kubectl delete customresourcedefinitions,clusterrolebindings,clusterroles "${ours[@]}"
kubectl delete services,secrets,serviceaccounts,rolebindings,roles,poddisruptionbudgets,networkpolicies "${ours[@]}" --namespace "$namespace"
