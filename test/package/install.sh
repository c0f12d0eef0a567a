#!/bin/bash
# Installs the package as users do, away from the checkout, and runs it. Needs the npm registry.
set -euo pipefail
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A repository of the files as they are now, committed or not.
mkdir "$work/repo"
tar --exclude=./{.git,node_modules,dist} -c . | tar -C "$work/repo" -x
git -C "$work/repo" init --quiet
git -C "$work/repo" add --all
git -C "$work/repo" -c user.name=test -c user.email=test@example.com commit --quiet --message test
tarball=$work/$(npm pack --silent --pack-destination "$work")
version=$(node -p 'require("./package.json").version')
cd "$work"

check() {
  local prefix=$work/$1 bin=$2 package=$3 home=$work/$1-home
  shift 3
  echo "npm install $*"
  mkdir -p "$prefix" "$home/.claude/channels/telegram"
  : >"$home/.claude/channels/telegram/.env"
  npm install --prefer-offline --no-audit --no-fund --loglevel=error --prefix "$prefix" "$@"
  run() { env -i HOME="$home" PATH="$PATH" WATCHDOG_TELEGRAM_API=http://127.0.0.1:9 "$prefix/$bin/mcp-watchdog" "$@"; }
  [[ $(run --version) == "$version" ]]
  run tick
  [[ $(run status --json) == *'"name": "cc"'* ]]
  [[ $(run install --dry-run --action heal) == *'tick --recheck'* ]]
  diff -r "$checkout/systemd" "$prefix/$package/systemd"
  (cd "$prefix/$package" && node -e 'new (require("@photostructure/sqlite").DatabaseSync)(":memory:").close()')
}

check packed bin lib/node_modules/mcp-watchdog --global "$tarball"
# npm 12 refuses a git address without this option, and npm 10 ignores the option.
check git node_modules/.bin node_modules/mcp-watchdog --allow-git=all "git+file://$work/repo"
check git-global bin lib/node_modules/mcp-watchdog --global --allow-git=all "git+file://$work/repo"
echo 'The package installs and runs from a tarball and from git.'
