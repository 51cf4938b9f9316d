#!/usr/bin/env bash
# Copies Heddle's licence, and those of all the code in its binary, into the folder named.
set -euo pipefail
mkdir -p "$1/licenses"
into=$(realpath "$1")
cd "$(dirname "$0")/.."

cp LICENSE NOTICE "$into"
cp static/licenses.txt "$into/licenses/pages.txt"
{
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' . | sort -u
	echo "go $(go env GOROOT)"
} | while read -r module dir; do
	mkdir -p "$into/licenses/$module"
	find "$dir/" -maxdepth 1 -type f \( -iname '*licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cp {} "$into/licenses/$module" \;
done
