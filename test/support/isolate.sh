#!/bin/sh
# The product signals processes, so root runs it in a pid namespace of its own. The shell stays as pid 1 to reap orphans.
if [ "$(id -u)" = 0 ]; then
  if unshare --pid --fork --mount-proc true 2>/dev/null; then
    exec unshare --pid --fork --mount-proc --kill-child bash -c '"$@"; exit $?' init "$@"
  fi
  echo 'note: running as root without a pid namespace, which this system does not allow' >&2
fi
exec "$@"
