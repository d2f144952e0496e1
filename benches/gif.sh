#!/usr/bin/env bash
# Sets the GIFs of motes beside ffmpeg's two-pass GIFs of the same frames: benches/gif.sh SCENE...
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
frames=(-framerate 25 -i "$folder/%04d.png")
for scene in "$@"; do
    for output in motes.gif %04d.png; do
        motes render "$scene" -o "$folder/$output" --size 480x360 --seconds 4 >/dev/null
    done
    ffmpeg -v error -y "${frames[@]}" -vf palettegen "$folder/palette.png"
    ffmpeg -v error -y "${frames[@]}" -i "$folder/palette.png" -lavfi paletteuse "$folder/ffmpeg.gif"
    for maker in motes ffmpeg; do
        psnr=$(ffmpeg -i "$folder/$maker.gif" "${frames[@]}" \
            -lavfi '[0]fps=25,format=gbrp[a];[1]format=gbrp[b];[a][b]psnr' -f null - 2>&1 | grep -o 'average:[0-9.]*')
        echo "$scene $maker $(wc -c <"$folder/$maker.gif") bytes ${psnr#*:} dB"
    done
done
