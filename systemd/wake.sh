#!/bin/sh
# Waits for a reason to tick, then creates the file `wake` in the state folder. The path unit and `watch` look for it.
#
#   wake.sh STATE_DIR exit PID               when that process exits
#   wake.sh STATE_DIR after SECONDS FILE     after that time, if that file is still in the state folder
#   wake.sh STATE_DIR turns CLAUDE_DIR ID    now that Claude's registry has changed, if the change matters
state=$1
export LC_ALL=C

# A tick removes the file before it looks. systemd ignores a change made as a run is ending, so that one is made again.
wake() {
  true >"$state/wake" && sleep 1 && [ -e "$state/wake" ] && true >"$state/wake"
  return 0
}

# pidwait costs nothing while it waits, but takes a pid only from a regular file. Where it is missing, tail polls.
wait_for_exit() {
  file=${XDG_RUNTIME_DIR:-$state}/mcp-watchdog-wake-$$
  { echo "$1" >"$file" && { rm "$file" && pidwait -F /dev/fd/3; } 3<"$file"; } 2>/dev/null ||
    tail --pid="$1" -s 0.5 -f /dev/null
}

read_registry() {
  set -- /dev/null
  for file in sessions/*.json; do [ -f "$file" ] && set -- "$@" "$file"; done
  head -c 8192 "$@" 2>/dev/null
}

# Prints a line for each open dialog, and the pattern of each transcript's path. Someone at the keyboard answers many
# permission prompts a minute, so one counts only after 15 s, and until then is printed as "young".
parse_registry() {
  awk -v now="$(date +%s)" '
    function field(name, value) {
      return match($0, "\"" name "\":\"?" value) ? substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 3) : ""
    }
    /"sessionId":"/ { print "projects/*/" substr(field("sessionId", "[-0-9A-Za-z]+"), 2) ".jsonl" }
    /"status":"waiting"/ {
      since = field("statusUpdatedAt", "[0-9]+")
      age = now - int(since / 1000)
      print(/"waitingFor":"permission/ && age >= 0 && age < 15 ? "young" : "dialog-" field("pid", "[0-9]+") "-" since)
    }'
}

# Prints the transcripts whose latest answer is an API error or a plan. The registry calls a plan a permission prompt.
find_stopped() {
  for file; do
    shift
    [ -f "$file" ] && set -- "$@" "$file"
  done
  tail -c 32768 /dev/null "$@" 2>/dev/null | awk '
    function finish() { if (stopped) printf " %s", file }
    /^==> / { finish(); file = $2; stopped = 0 }
    /"type":"assistant"/ { stopped = /"isApiErrorMessage":true|"name":"ExitPlanMode"/ }
    END { finish() }'
}

# Wakes the tick when the list of open dialogs and failed turns differs from last time. Ordinary turns change neither.
filter_turns() {
  cd "$1" || exit
  known=$state/wake-turns-$2
  entries=$(read_registry)
  pause=1
  while :; do
    # Lets a burst of changes pass, and the transcript be written. A registry that keeps changing is read less often.
    sleep $pause
    pause=2
    before=$entries
    entries=$(read_registry)
    dialogs='' young=''
    set --
    for item in $(printf '%s\n' "$entries" | parse_registry); do
      case $item in
        young) young=yes ;;
        dialog-*) dialogs="$dialogs $item" ;;
        *) set -- "$@" "$item" ;;
      esac
    done
    summary=$dialogs$(find_stopped "$@")
    previous=''
    [ -f "$known" ] && IFS= read -r previous <"$known"
    if [ "$summary" != "$previous" ]; then
      printf '%s\n' "$summary" >"$known"
      wake
    fi
    # Nothing starts this script again for a change made while it runs.
    [ -z "$young" ] && [ "$entries" = "$before" ] && [ "$entries" = "$(read_registry)" ] && return
  done
}

case $2 in
  exit) wait_for_exit "$3" && wake ;;
  after) sleep "$3" && if [ -e "$state/$4" ]; then wake; fi ;;
  turns) filter_turns "$3" "$4" ;;
  *) echo "wake.sh: unknown reason '$2'" >&2 && exit 2 ;;
esac
