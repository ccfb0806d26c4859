#!/bin/sh
# A healthy job. Its result is right only if its input, its state and its helper all outlast it.
# Usage: job.sh KIND GATE CLUSTER PROC SECONDS BATCH
kind=$1 proc=$4 gate=/srv/soak/gate-$2 note=/srv/soak/waiting/$2-$3.$4

work() {
  sleep "$1" || exit
  # Reading a fifo waits, at no cost, until the soak opens the gate.
  if [ -p "$gate" ]; then
    : >"$note"
    read -r _ <"$gate"
  fi
  echo worked
}

if [ "$kind" = helper ]; then
  cd / && work "$5"
  exit
fi
if [ "$kind" = victim ]; then
  # Its first run lasts until it is asked to leave, and only then saves its state. From the fourth on, they linger.
  saved=/srv/soak/saved/$6-$proc
  if [ ! -e "$saved" ]; then
    trap '[ "$proc" -lt 3 ] || work 0; cat input >"$saved"; exit' TERM
    : >"$saved"
    sleep 3600 &
    wait
  fi
  cp "$saved" "$proc.state"
  gate=
fi
if [ ! -e "$proc.state" ]; then
  read -r data <input
  echo "$data" >"$proc.state"
  [ "$kind" != checkpointing ] || exit 85
fi
if [ "$kind" = with_daemon ]; then
  answer=$(env -i /usr/bin/setsid --fork /bin/sh "$0" helper "$2" "$3" "$4" "$5" </dev/null 2>/dev/null)
else
  answer=$(work "$5")
fi
read -r data <"$proc.state"
echo "$data $proc $answer" >"$proc.result"
