#!/usr/bin/env bash
# Builds the Dockerfile with buildah, pulling nothing, and plays the demo against the manager in the image.
# That manager sees only the image's files, and has the Deployment's arguments, user and kind of credentials.
set -euo pipefail

cd "$(dirname "$0")/.."
[ "$(id -u)" = 0 ] && command -v buildah >/dev/null || { echo "This needs root and buildah." >&2; exit 1; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export BUILDAH_ISOLATION=chroot
buildah() { command buildah --storage-driver vfs --root "$scratch/storage" --runroot "$scratch/run" "$@"; }

# The build image is this machine's shell and CA roots. Go and its caches are mounted into it.
builder=$(buildah from scratch)
files=$(buildah mount "$builder")
cp --dereference --parents /bin/sh $(ldd /bin/sh | grep -o '/[^ ]*') /etc/ssl/certs/ca-certificates.crt "$files"
mkdir "$files/tmp"
buildah config --env PATH=/goroot/bin --env GOMODCACHE=/gomodcache --env GOCACHE=/gocache --env GOPROXY=off --env GOTOOLCHAIN=local "$builder"
buildah commit --quiet "$builder" parley-build >/dev/null

go mod download
buildah build --pull-never --tag parley --build-arg BUILD_IMAGE=localhost/parley-build \
	--volume "$(go env GOROOT):/goroot:ro" --volume "$(go env GOMODCACHE):/gomodcache" --volume "$(go env GOCACHE):/gocache" .

deployment() { awk -v key="$1:" '$1 == key {print $2}' config/manager/deployment.yaml; }
image() { buildah inspect --type image --format "$1" parley; }
export POD_USER POD_ENTRYPOINT POD_ROOT
POD_USER=$(deployment runAsUser):$(deployment runAsGroup)
POD_ENTRYPOINT=$(image '{{index .OCIv1.Config.Entrypoint 0}}')
POD_ROOT=$(buildah mount "$(buildah from --pull-never parley)")
[ "$(image '{{.OCIv1.Config.User}}')" = "$POD_USER" ] || { echo "The image's user is not the Deployment's, $POD_USER." >&2; exit 1; }
[ -s "$POD_ROOT/etc/ssl/certs/ca-certificates.crt" ] || { echo "The image has no CA roots." >&2; exit 1; }

# The stack starts this in place of the manager. It mounts the ServiceAccount as the kubelet would.
cat >"$scratch/pod" <<'POD'
#!/usr/bin/env bash
set -euo pipefail
field() { kubectl config view --raw --output "jsonpath={$1}"; }
account=$POD_ROOT/var/run/secrets/kubernetes.io/serviceaccount
umask 022
mkdir -p "$account"
field '.users[0].user.token' >"$account/token"
field '.clusters[0].cluster.certificate-authority-data' | base64 --decode >"$account/ca.crt"
printf %s "$POD_NAMESPACE" >"$account/namespace"
server=$(field '.clusters[0].cluster.server')
exec env --ignore-environment KUBERNETES_SERVICE_HOST=127.0.0.1 KUBERNETES_SERVICE_PORT="${server##*:}" \
	POD_NAMESPACE="$POD_NAMESPACE" PARLEY_DATABASE_URL="$PARLEY_DATABASE_URL" \
	"$(command -v chroot)" --userspec="$POD_USER" "$POD_ROOT" "$POD_ENTRYPOINT" "$@"
POD
chmod +x "$scratch/pod"
PATH=$PWD/bin/tools/bin:$PATH PARLEY_MANAGER=$scratch/pod make demo
