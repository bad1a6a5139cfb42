#!/usr/bin/env bash
# Writes the release files to dist/: the manifests, the plugin's archives, a krew manifest and checksums.
set -euo pipefail

[ $# = 2 ] || { echo "usage: hack/dist.sh IMAGE VERSION" >&2; exit 2; }
image=$1 version=$2
platforms=${PLATFORMS:-linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64}
# Where the archives will be published. Only the krew manifest names it.
release_url=${RELEASE_URL:-https://example.com/parley/v$version}
cd "$(dirname "$0")/.."

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum "$@"; else shasum -a 256 "$@"; fi
}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
rm -rf dist
hack/manifests.sh dist "$image" "$version"

cat >dist/parley.yaml <<KREW
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: parley
spec:
  version: v$version
  shortDescription: Talk to AI agents in durable conversations
  description: |
    Sends messages to the agents of a Parley session, follows their replies, and reads its log.
    Parley must be installed in the cluster.
  platforms:
KREW

for platform in $platforms; do
	os=${platform%/*} arch=${platform#*/}
	binary=kubectl-parley$(GOOS=$os GOARCH=$arch go env GOEXE)
	archive=kubectl-parley_v${version}_${os}_$arch.tar.gz
	echo "Building $archive"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w -X main.version=v$version" -o "$scratch/$binary" ./cmd/kubectl-parley
	tar -czf "dist/$archive" -C "$scratch" "$binary"
	cat >>dist/parley.yaml <<KREW
  - selector:
      matchLabels: {os: $os, arch: $arch}
    uri: $release_url/$archive
    sha256: "$(sha256 "dist/$archive" | cut -d ' ' -f 1)"
    bin: $binary
KREW
done

(cd dist && sha256 -- *) >"$scratch/checksums.txt"
mv "$scratch/checksums.txt" dist
ls dist
