#!/usr/bin/env bash
# Stops what is left of a Claude Code Telegram session and starts it again in tmux.
# Usage: start-tg.sh <session>      cc is ~/.claude/channels/telegram, cc2 is telegram-cc2
#
# mcp-watchdog says in WATCHDOG_* variables how the session last ran (see docs/configuration.md).
# Once you edit this file it is your own script: upgrades leave it alone, and the watchdog runs it
# without first checking the start or waiting for a loop or unit that would restart claude.
set -euo pipefail

name=${1:?usage: start-tg.sh <session>}

# Run by hand: let the watchdog call us back, since it knows the folder and the conversation.
if [[ ${WATCHDOG_SESSION:-} != "$name" && -z ${WATCHDOG_CHANNEL_DIR:-} ]] && watchdog=$(PATH=$PATH:$HOME/.local/bin command -v mcp-watchdog); then
  WATCHDOG_START_SCRIPT=$(realpath -- "$0") exec "$watchdog" restart --force -- "$name"
fi

folder=telegram-$name
[[ $name == cc ]] && folder=telegram
channel_dir=${WATCHDOG_CHANNEL_DIR:-${CLAUDE_CONFIG_DIR:-$HOME/.claude}/channels/$folder}
cwd=${WATCHDOG_CWD:-$HOME}
claude=${WATCHDOG_CLAUDE:-claude}
env_file=${WATCHDOG_ENV_FILE:-}
old_pid=${WATCHDOG_CLAUDE_PID:-}
old_start=${WATCHDOG_CLAUDE_START:-}
old_pane=${WATCHDOG_TMUX_PANE:-}
session=${WATCHDOG_TMUX_SESSION:-${name//[.:#]/_}}
declare -a flags
eval "flags=(${WATCHDOG_CLAUDE_FLAGS:-})" # The watchdog has quoted each word.
[[ " ${flags[*]}" == *-channels* ]] || flags+=(--channels plugin:telegram@claude-plugins-official)
[[ -n ${WATCHDOG_CONVERSATION_ID:-} ]] && flags=(--resume "$WATCHDOG_CONVERSATION_ID" "${flags[@]}")

# Find out what is missing before anything is stopped.
fail() { echo "start-tg.sh: $*" >&2; exit 1; }
claude=$(command -v "$claude") || fail "claude is not on the PATH ($PATH)"
tmux=("$(command -v tmux)" -u) || fail "tmux is not on the PATH ($PATH)"
[[ -d $channel_dir ]] || fail "there is no channel folder $channel_dir"
[[ -d $cwd ]] || fail "the working folder $cwd is gone"
[[ -d $(dirname -- "${WATCHDOG_TMUX_SOCKET:-/no/socket}") ]] && tmux+=(-S "$WATCHDOG_TMUX_SOCKET")
# A new tmux server would hand these to every pane.
unset "${!WATCHDOG_@}"

# The pid is still the old claude only while its start time, field 22 of stat, is the same.
old_claude_lives() {
  local stat fields
  read -r stat 2>/dev/null <"/proc/$old_pid/stat" || return 1
  read -ra fields <<<"${stat##*) }"
  [[ ${fields[0]} != Z && ${fields[19]} == "$old_start" ]]
}
if [[ -n $old_pid ]]; then
  for signal in TERM KILL; do
    old_claude_lives || break
    { kill "-$signal" "$old_pid" && kill -CONT "$old_pid"; } 2>/dev/null || true
    for _ in {1..100}; do old_claude_lives || break; sleep 0.05; done
  done
fi

# What runs in the pane. The pane stays open after claude exits, so that its last words can be read.
# shellcheck disable=SC2016
{
  inside="${tmux[0]@Q}"' set-option -p -t "$TMUX_PANE" remain-on-exit on'$'\n'
  if [[ -n $env_file ]]; then
    # Exactly the environment that it had. The file is in memory, and no value passes through a command line.
    inside+='for each in $(compgen -e); do [[ $each == TMUX* || $each == TERM* ]] || unset "$each"; done'$'\n'
    inside+=". ${env_file@Q}"$'\n'
  else
    inside+="export PATH=${PATH@Q} TELEGRAM_STATE_DIR=${channel_dir@Q}"$'\n'
    [[ -n ${CLAUDE_CONFIG_DIR:-} ]] && inside+="export CLAUDE_CONFIG_DIR=${CLAUDE_CONFIG_DIR@Q}"$'\n'
  fi
  # By this mark the watchdog knows the claude that it may end when you start one of your own.
  inside+='export MCP_WATCHDOG_STARTED_PID=$$'$'\n'
}
# The string ends with a space, since tmux reads a closing ";" as its own syntax.
start=(bash -c "${inside}cd -- ${cwd@Q} && exec ${claude@Q} ${flags[*]@Q} ")

# Only a dead pane is reused: a shell or any other program is somebody's work. "=" keeps cc from matching cc2.
open_pane() {
  local panes
  if ! panes=$("${tmux[@]}" list-panes -s -t "=$session:" -F '#{pane_id} dead=#{pane_dead}' 2>/dev/null); then
    "${tmux[@]}" new-session -d -P -F '#{pane_id}' -s "$session" -x 200 -y 50 "${start[@]}"
  elif grep -qxF "$old_pane dead=1" <<<"$panes"; then
    "${tmux[@]}" respawn-pane -t "$old_pane" "${start[@]}" && echo "$old_pane"
  else
    # The new window comes to the front unless somebody is looking at this session.
    local background=()
    [[ -n $("${tmux[@]}" list-clients -t "=$session:") ]] && background=(-d)
    "${tmux[@]}" new-window "${background[@]}" -P -F '#{pane_id}' -t "=$session:" "${start[@]}"
  fi
}
poller_pid() { cat -- "$channel_dir/bot.pid" 2>/dev/null || true; }
old_poller=$(poller_pid)
# The old claude's pane, and the tmux server with it, may be closing at this very moment.
pane=$(open_pane) || { sleep 0.2; pane=$(open_pane); }

# A claude that cannot start exits within two seconds. One that has a poller has started.
for _ in {1..20}; do
  sleep 0.1
  if [[ $("${tmux[@]}" display-message -p -t "$pane" '#{pane_dead}' 2>/dev/null) != 0 ]]; then
    last_words=$("${tmux[@]}" capture-pane -p -J -S - -t "$pane" | grep -v -e '^\s*$' -e '^Pane is dead' | tail -n 1) || true
    [[ $pane == "$old_pane" ]] || "${tmux[@]}" kill-pane -t "$pane" || true
    fail "claude exited at once${last_words:+: $last_words}"
  fi
  poller=$(poller_pid)
  [[ -n $poller && $poller != "$old_poller" ]] && break
done
echo "start-tg.sh: claude was started in the tmux session $session"
