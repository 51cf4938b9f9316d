#!/usr/bin/env bash
# Builds dist/heddle-VERSION-OS-ARCH.tar.gz: the binary, the script that installs what it runs, the
# manual, the examples, and the licences of the code that it holds.
set -euo pipefail
shopt -s nullglob extglob
cd "$(dirname "$0")/.."
export CGO_ENABLED=0

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
stage=$scratch/stage
mkdir -p "$stage" dist
go build -buildvcs=auto -trimpath -ldflags='-s -w' -o "$stage/heddle" .

cp -R scripts/setup.sh docs @(README|LICENSE|NOTICE)* "$stage"
tar -cf - examples/*/*.c | tar -xf - -C "$stage"
{
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' . | sort -u
	echo "go $(go env GOROOT)"
} | while read -r module dir; do
	mkdir -p "$stage/licenses/$module"
	find "$dir/" -maxdepth 1 -type f \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cp {} "$stage/licenses/$module" \;
done
chmod -R u+w,go+rX "$stage"

version=$(go version -m "$stage/heddle" | awk '$1 == "mod" { gsub(/[()]/, "", $3); print $3 }')
name=heddle-$version-$(go env GOOS)-$(go env GOARCH)
mv "$stage" "$scratch/$name"
tar -czf "dist/$name.tar.gz" -C "$scratch" "$name"
echo "dist/$name.tar.gz"
