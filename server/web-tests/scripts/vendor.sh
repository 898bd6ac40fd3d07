#!/bin/sh
# Refreshes web/vendor from the versions in package-lock.json.
set -eu
cd "$(dirname "$0")/../.."
echo 'export { decode, encode } from "@msgpack/msgpack";' > web/vendor/msgpack.d.ts
npx --yes esbuild@0.28 --bundle --minify --format=esm --outfile=web/vendor/msgpack.js \
  < web/vendor/msgpack.d.ts
cp node_modules/@msgpack/msgpack/LICENSE web/vendor/msgpack.LICENSE.txt
cp node_modules/@fontsource-variable/inter/files/inter-latin-wght-normal.woff2 web/vendor/inter.woff2
cp node_modules/@fontsource-variable/inter/LICENSE web/vendor/inter.LICENSE.txt
