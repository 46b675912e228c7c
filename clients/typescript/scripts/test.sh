#!/usr/bin/env bash
# Tests the package as `npm pack` makes it, against a real server. `python` must have memvouch with its extra `server`.
set -euo pipefail

node scripts/generate.js --check
rm -rf build dist
mkdir build
npm pack --silent --pack-destination build
echo '{"private": true, "type": "module"}' >build/package.json
npm install --silent --offline --prefix build ./build/memvouch-*.tgz
tsc -p test
node --test build/*.test.js
