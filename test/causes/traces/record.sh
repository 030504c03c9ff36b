#!/bin/sh
# Writes the .txt files again. It needs Node.js, Python 3.11 or later, a JDK and Go.
set -e
cd "$(dirname "$0")"
library=$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')
without_paths() { sed "s|$PWD|/app|g; s|$library|/usr/lib/python3|g"; }
classes=$(mktemp -d)
node traces.mjs | without_paths > node.txt
python3 traces.py | without_paths > python.txt
javac -g -d "$classes" Traces.java
java -cp "$classes" Traces > java.txt
rm -r "$classes"
go run -trimpath traces.go > go.txt
