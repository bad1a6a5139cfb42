#!/usr/bin/env bash
# Writes install.yaml, the packaged chart and uninstall.sh for an image to a directory.
set -euo pipefail

[ $# = 3 ] || { echo "usage: hack/manifests.sh DIRECTORY IMAGE VERSION" >&2; exit 2; }
mkdir -p "$1"
out=$(cd "$1" && pwd) image=$2 version=$3
cd "$(dirname "$0")/.."
PATH=$PWD/bin/tools/bin:$PATH

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R config "$scratch"

(cd "$scratch/config/default" && kustomize edit set image "parley=$image:v$version" && kustomize build) >"$out/install.yaml"

sed "s|repository: parley\$|repository: $image|" config/chart/values.yaml >"$scratch/config/chart/values.yaml"
helm package "$scratch/config/chart" --version "$version" --app-version "v$version" --destination "$out" >/dev/null

cp hack/uninstall.sh "$out"
