#!/bin/bash
# Boots a real systemd in a container whose only network is loopback. Needs root, apt and a cgroup2 mount, and
# installs nothing on the host. Every boot starts clean, with the users alice (who lingers) and bob (who does not).
#
#   box.sh build | up | down | clean
#   box.sh run CMD...     run as root inside
#
# BOX_DIR holds the images. BOX_SUITE is bookworm (systemd 252) or trixie (257), by default the host's.
# BOX_NAME tells containers apart, BOX_NODE is the Node to use, and BOX_SHARE is seen read-only at /mnt/share.
set -euo pipefail
DIR=${BOX_DIR:-$HOME/.cache/mcp-watchdog-box}
SUITE=${BOX_SUITE:-$(. /etc/os-release; echo "$VERSION_CODENAME")}
NAME=${BOX_NAME:-$SUITE}
BASE=$DIR/base-$SUITE RUN=$DIR/run-$NAME SELF=$(readlink -f "$0")
die() { echo "box: $*" >&2; exit 1; }
cgdir() {
  local m; m=$(findmnt -n -t cgroup2 -o TARGET | head -1); [ -n "$m" ] || die "no cgroup2 mount"
  echo "$m$(sed -n 's/^0:://p' /proc/self/cgroup | sed 's#/$##')/mcp-watchdog-box-$NAME"
}
# Pid of our nspawn: the child of the recorded pid, provided that is still in our own cgroup.
nspawn_pid() {
  local p; p=$(cat "$RUN/pid" 2>/dev/null) && grep -qs "/mcp-watchdog-box-$NAME\(/\|$\)" "/proc/$p/cgroup" &&
    pgrep -o -P "$p"
}
leader() {
  local p c; p=$(nspawn_pid) || return 1
  for c in $(pgrep -P "$p" -x systemd); do echo "$c"; return; done; return 1
}
inside() {
  local l; l=$(leader) || die "not running"
  ( # Join a leaf of the container's cgroup tree, or systemd-run --scope cannot find us.
    mkdir -p "$(cat "$RUN/cg")/payload/box-exec.scope"
    echo "$BASHPID" > "$(cat "$RUN/cg")/payload/box-exec.scope/cgroup.procs"
    exec nsenter -t "$l" -m -u -i -n -p -C -r -w env -i LANG=C.UTF-8 HOME=/root SYSTEMD_PAGER= \
      PATH=/usr/local/bin:/usr/sbin:/usr/bin "$@" )
}

build() {
  [ -e "$BASE.ok" ] && return
  local tools=$DIR/tools-$SUITE mirror
  targets() { apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p; }
  apt-get update -qq; mirror=$(targets); [ -n "$mirror" ] || die "apt has no Debian source"
  rm -rf "$BASE" "$tools"; mkdir -p "$tools"
  (cd "$tools" && apt-get download -qq debootstrap 2>/dev/null && dpkg -x debootstrap_*.deb .)
  DEBOOTSTRAP_DIR=$tools/usr/share/debootstrap unshare -m "$tools/usr/sbin/debootstrap" \
    --variant=minbase --force-check-gpg \
    --include=systemd,systemd-sysv,systemd-container,dbus,dbus-user-session,libpam-systemd,tmux,curl,iproute2,procps,libstdc++6 \
    "$SUITE" "$BASE" "$mirror" > "$DIR/build-$SUITE.log" 2>&1 || die "see $DIR/build-$SUITE.log"
  chroot "$BASE" useradd -m -u 1000 -s /bin/bash alice   # lingers
  chroot "$BASE" useradd -m -u 1001 -s /bin/bash bob     # does not
  mkdir -p "$BASE/var/lib/systemd/linger" "$BASE/mnt/share"; touch "$BASE/var/lib/systemd/linger/alice"
  for u in systemd-sysctl.service systemd-binfmt.service systemd-modules-load.service \
           console-getty.service apt-daily.timer apt-daily-upgrade.timer; do
    ln -sf /dev/null "$BASE/etc/systemd/system/$u"
  done
  printf '127.0.0.1 localhost\n::1 localhost\n' > "$BASE/etc/hosts"
  rm -f "$BASE/etc/resolv.conf"; : > "$BASE/etc/resolv.conf"
  rm -f "$BASE"/var/cache/apt/archives/*.deb; touch "$BASE.ok"
}

boot() {  # runs in private mount, cgroup and pid namespaces: no mount here is seen by the host
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /sys/fs/cgroup; mount -t cgroup2 cgroup2 /sys/fs/cgroup
  mount -t tmpfs tmpfs "$RUN/rw"; mkdir "$RUN/rw/up" "$RUN/rw/work"
  mount -t overlay overlay -o "lowerdir=$BASE,upperdir=$RUN/rw/up,workdir=$RUN/rw/work" "$RUN/root"
  # The container's own nspawn, through its own loader: installing systemd-container on the
  # host would upgrade the host's systemd packages.
  local lib=$BASE/usr/lib/$(uname -m)-linux-gnu
  exec env -i SYSTEMD_NSPAWN_UNIFIED_HIERARCHY=1 "$lib"/ld-linux-*.so.? --library-path "$lib:$lib/systemd" \
    "$BASE/usr/bin/systemd-nspawn" -D "$RUN/root" -M "$NAME" --boot --private-network \
    --register=no --keep-unit --link-journal=no --resolv-conf=off --timezone=off --console=read-only \
    --bind-ro="$BOX_NODE:/usr/local/bin/node" ${BOX_SHARE:+--bind-ro="$BOX_SHARE:/mnt/share"}
}

up() {
  build; nspawn_pid >/dev/null && die "already running"
  export BOX_NODE; BOX_NODE=$(readlink -f "${BOX_NODE:-$(command -v node)}")
  local cg; cg=$(cgdir); mkdir -p "$RUN/rw" "$RUN/root" "$cg"; echo "$cg" > "$RUN/cg"
  ( echo "$BASHPID" > "$RUN/pid"; echo "$BASHPID" > "$cg/cgroup.procs"
    exec setsid unshare -m -C -p -f --mount-proc bash "$SELF" _boot ) </dev/null > "$RUN/console.log" 2>&1 &
  for _ in $(seq 300); do
    if leader >/dev/null && (inside systemctl -q is-active multi-user.target) 2>/dev/null &&
       (inside systemctl -q is-active user@1000.service) 2>/dev/null; then return; fi
    kill -0 $! 2>/dev/null || break; sleep 0.1
  done
  tail -20 "$RUN/console.log" >&2; down; die "did not boot"
}

down() {
  local p cg
  if p=$(nspawn_pid); then
    kill -KILL "$(leader || echo "$p")"   # Nothing inside is kept, and all of it ends with its pid 1.
    for _ in $(seq 200); do nspawn_pid >/dev/null || break; sleep 0.1; done
  fi
  if cg=$(cat "$RUN/cg" 2>/dev/null) && [ -d "$cg" ]; then
    for _ in $(seq 100); do grep -q 'populated 0' "$cg/cgroup.events" && break; sleep 0.1; done
    find "$cg" -depth -type d -exec rmdir {} +
  fi
  rm -rf --one-file-system "$RUN"
}

cmd=${1:-}; shift || true
case $cmd in
  build|up|down) "$cmd" ;;
  _boot) boot ;;
  run) inside "$@" ;;
  clean) down; rm -rf --one-file-system "$BASE" "$BASE.ok" "$DIR/tools-$SUITE" ;;
  *) sed -n '2,9p' "$SELF"; exit 2 ;;
esac
