#!/usr/bin/env bash
# Starts a server, fits all of Fashion-MNIST, classifies its test images and plots the map. Run it
# as ./run demo.
set -euo pipefail

images=/usr/share/datasets/fashion-mnist
demo=build/demo
mkdir -p "$demo"

: >"$demo/server.log"
build/bin/lowdim-server --listen 127.0.0.1:0 --data-dir "$demo/data" --log-level info \
  2>"$demo/server.log" &
server=$!
trap 'kill "$server" 2>/dev/null; wait' EXIT
until LOWDIM_SERVER=$(grep -Po 'listening on \K.*' "$demo/server.log"); do
  kill -0 "$server" 2>/dev/null || { cat "$demo/server.log" >&2 && exit 1; }
  sleep 0.05
done
export LOWDIM_SERVER

show_and_time() {
  printf '\n$ lowdim %s\n' "$*"
  TIMEFORMAT='That took %1R s.'
  time build/bin/lowdim "$@"
}

show_and_time fit fashion "$images/train-images-idx3-ubyte.gz" \
  --labels "$images/train-labels-idx1-ubyte.gz" --dim 10 --neighbors 12 --replace
show_and_time classify fashion "$images/t10k-images-idx3-ubyte.gz" \
  --labels "$images/t10k-labels-idx1-ubyte.gz" --output "$demo/labels.csv"
show_and_time plot fashion --axes 1,5 --output "$demo/fashion.png"
show_and_time plot fashion --axes 1,5 --thumbnails 28x28 --output "$demo/fashion.html"

cat <<EOF

Open $demo/fashion.html in a browser, and hover over the map.

The labels are in $demo/labels.csv, and the model is stored. To go on, start the server again:

  ./run serve --data-dir $demo/data

and in another terminal try:

  build/bin/lowdim show fashion
  build/bin/lowdim evaluate fashion
  build/bin/lowdim embed fashion $images/t10k-images-idx3-ubyte.gz --output $demo/test.npy
  build/bin/lowdim search fashion $images/t10k-images-idx3-ubyte.gz --top 3 | head
  build/bin/lowdim fit mine YOUR_TABLE.csv --label-column last
EOF
