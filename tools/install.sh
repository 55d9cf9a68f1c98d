#!/bin/sh
# Installs or upgrades classroom-edge on JetPack 6 or 7, or Debian. Safe to run again: config and data stay.
set -eu
source=$(cd "$(dirname "$0")/.." && pwd)
venv=/opt/classroom-edge
config=/etc/classroom-edge
[ "$(id -u)" = 0 ] || { echo "error: run this with sudo" >&2; exit 2; }
umask 022

packages="python3 python3-venv ca-certificates"
if [ -e /etc/nv_tegra_release ]; then
    # TensorRT and an OpenCV with GStreamer come from JetPack, and pycuda is compiled here.
    packages="$packages nvidia-jetpack python3-dev build-essential"
    export PATH="/usr/local/cuda/bin:$PATH"
    site=--system-site-packages
    set -- '.[jetson]' 'numpy<2' # JetPack's OpenCV is built for NumPy 1
else
    site=
    set -- .
fi
# shellcheck disable=SC2086 # these lists are meant to split
if ! dpkg -s $packages >/dev/null 2>&1; then
    apt-get update -q
    DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends $packages
fi

id classroom-edge >/dev/null 2>&1 ||
    useradd --system --user-group --home-dir /var/lib/classroom-edge --shell /usr/sbin/nologin classroom-edge
for group in video render; do
    if getent group $group >/dev/null; then usermod -aG $group classroom-edge; fi
done

# From a copy, so that root leaves nothing in the checkout and no stale build gets in.
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
(cd "$source" && cp -a edge engines pyproject.toml README.md "$build")
/usr/bin/python3 -m venv $site $venv
(cd "$build" && $venv/bin/pip install -q "$@")

install -d -m 750 -g classroom-edge $config
install -d -m 700 -o classroom-edge -g classroom-edge /var/lib/classroom-edge
for file in site.yaml room.yaml; do
    [ -e $config/$file ] || install -m 640 -g classroom-edge "$source/systemd/$file" $config/
done
ln -sf $venv/bin/classroom-edge /usr/local/bin/classroom-edge
install -D -m 644 "$source/systemd/classroom-edge.service" /etc/systemd/system/classroom-edge.service
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
    systemctl try-restart classroom-edge
fi

cat <<END
Installed. Edit $config/site.yaml and room.yaml, then:
  sudo -u classroom-edge classroom-edge doctor --config $config/room.yaml
  sudo systemctl enable --now classroom-edge
END
