#!/usr/bin/env bash
# Stops what is left of a Claude Code Telegram session and starts it again in tmux.
# Usage: start-tg.sh <session>      cc is ~/.claude/channels/telegram, cc2 is telegram-cc2
#
# mcp-watchdog says in WATCHDOG_* variables how the session last ran. A timer has none of your shell's
# environment, so export here whatever else claude needs, such as ANTHROPIC_API_KEY.
set -euo pipefail

name=${1:?usage: start-tg.sh <session>}

# Run by hand: let the watchdog call us back, since it knows the folder and the conversation.
if [[ ${WATCHDOG_SESSION:-} != "$name" && -z ${WATCHDOG_CHANNEL_DIR:-} ]] && command -v mcp-watchdog >/dev/null; then
  WATCHDOG_START_SCRIPT=$(realpath -- "$0") exec mcp-watchdog restart --force -- "$name"
fi

folder=telegram-$name
[[ $name == cc ]] && folder=telegram
channel_dir=${WATCHDOG_CHANNEL_DIR:-${CLAUDE_CONFIG_DIR:-$HOME/.claude}/channels/$folder}
cwd=${WATCHDOG_CWD:-$HOME}
by_watchdog=${WATCHDOG_SESSION:-}
old_pid=${WATCHDOG_CLAUDE_PID:-}
old_start=${WATCHDOG_CLAUDE_START:-}
old_pane=${WATCHDOG_TMUX_PANE:-}
declare -a flags
eval "flags=(${WATCHDOG_CLAUDE_FLAGS:-})" # The watchdog has quoted each word.
[[ " ${flags[*]}" == *-channels* ]] || flags+=(--channels plugin:telegram@claude-plugins-official)
[[ -n ${WATCHDOG_CONVERSATION_ID:-} ]] && flags=(--resume "$WATCHDOG_CONVERSATION_ID" "${flags[@]}")
tmux=(tmux -u)
[[ -d $(dirname -- "${WATCHDOG_TMUX_SOCKET:-/no/socket}") ]] && tmux+=(-S "$WATCHDOG_TMUX_SOCKET")
# A new tmux server would hand these to every pane.
unset "${!WATCHDOG_@}"

# Find out what is missing before anything is stopped.
fail() { echo "start-tg.sh: $*" >&2; exit 1; }
claude=$(command -v claude) || fail "claude is not on the PATH ($PATH)"
command -v tmux >/dev/null || fail "tmux is not on the PATH ($PATH)"
[[ -d $channel_dir ]] || fail "there is no channel folder $channel_dir"
[[ -d $cwd ]] || fail "the working folder $cwd is gone"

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
    for _ in {1..50}; do old_claude_lives || break; sleep 0.1; done
  done
fi

command=(env "PATH=$PATH" "TELEGRAM_STATE_DIR=$channel_dir")
[[ -n ${CLAUDE_CONFIG_DIR:-} ]] && command+=("CLAUDE_CONFIG_DIR=$CLAUDE_CONFIG_DIR")
command+=("$claude" "${flags[@]}")
# One quoted string with a space at its end, since tmux reads "#" in -c and a closing ";" as its own syntax.
start=(bash -c "cd -- ${cwd@Q} && exec ${command[*]@Q} ")

# "=" makes the target exact: without it, cc would match cc2.
session=${name//[^[:alnum:]_-]/_}
# Ours, a shell that runs nothing, or by hand the session's only pane with a claude in it. Any other is somebody's work.
is_reusable() {
  local id=$1 owner=$2 pid=$3 program=$4
  [[ $owner == ours ]] && return
  [[ $id == "$old_pane" ]] || return 1
  [[ $program == *sh && -z $(ps -o pid= --ppid "$pid") ]] || [[ -z $by_watchdog && $program == claude ]]
}
open_pane() {
  local panes pane reusable=''
  if ! panes=$("${tmux[@]}" list-panes -s -t "=$session:" -F '#{pane_id} #{?@mcp-watchdog,ours,other} #{pane_pid} #{pane_current_command}' 2>/dev/null); then
    "${tmux[@]}" new-session -d -P -F '#{pane_id}' -s "$session" -x 200 -y 50 "${start[@]}"
    return
  fi
  [[ -z $old_pane && $panes != *$'\n'* ]] && old_pane=${panes%% *}
  while read -ra pane; do is_reusable "${pane[@]}" && reusable=${pane[0]}; done <<<"$panes"
  if [[ -n $reusable ]]; then
    "${tmux[@]}" respawn-pane -k -t "$reusable" "${start[@]}" && echo "$reusable"
  else
    "${tmux[@]}" new-window -d -P -F '#{pane_id}' -t "=$session:" "${start[@]}"
  fi
}
# The old claude's pane, and the tmux server with it, may be closing at this very moment.
pane=$(open_pane) || { sleep 0.5; pane=$(open_pane); }

sleep 0.5
[[ $("${tmux[@]}" display-message -p -t "$pane" '#{pane_dead}' 2>/dev/null) == 0 ]] || fail "claude exited at once"
"${tmux[@]}" set-option -p -t "$pane" @mcp-watchdog 1
