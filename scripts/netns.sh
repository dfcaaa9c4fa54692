#!/usr/bin/env bash
# Trains across three network namespaces, first through the embedded server and
# then through a three-node NATS cluster, while a link is cut and healed.
#
#   make build && scripts/netns.sh --dataset cora --data-dir DIR
#
# Needs iproute2 and nats-server (apt install nats-server, or set NATS_SERVER).
# Everything lives in namespaces of its own, which end with the script.
set -euo pipefail

if [[ $$ != 1 ]]; then
  exec unshare --map-root-user --net --mount-proc --pid --fork --kill-child "$0" "$@"
fi

bin=$(realpath "${BIN:-bin}")
nats_server=${NATS_SERVER:-$(PATH=$PATH:/usr/sbin command -v nats-server)} ||
  { echo "nats-server is missing: apt install nats-server" >&2; exit 2; }
work=$(mktemp -d)

# core HOST prints the one core that a host's worker gets.
core() { awk -v host="$1" '/^Cpus_allowed_list/ { n = split($2, cores, /[-,]/); print cores[host % n + 1] }' /proc/self/status; }

flags=("$@" --k 6 --layers 2 --hidden 64 --epochs 100 --patience 0 --workers 1 --remote-workers 2 --cores "$(core 1)")
export KERF_TOKEN=netns-$RANDOM$RANDOM

fail() {
  echo "FAILED: $*; the files are in $work" >&2
  exit 1
}

on() { ip netns exec "host$1" "${@:2}"; }

await() {
  local deadline=$((SECONDS + 60))
  until "$@" 2>/dev/null; do
    ((SECONDS < deadline)) || fail "a minute passed before: $*"
    sleep 0.01
  done
}

has_epochs() { (($(wc -l <"$work/$1/metrics.jsonl") >= $2)); }

# train RUN FLAGS... starts the coordinator on host 1.
train() {
  ip netns exec host1 timeout --foreground 300 "$bin/coordinator" "${flags[@]}" --out "$work/$1" "${@:2}" >"$work/$1.log" 2>&1 &
  running=($!)
}

# join HOST URL starts a worker with a cache of its own.
join() {
  on "$1" timeout --foreground 300 "$bin/worker" --join "$2" --workers 1 --cores "$(core "$1")" --cache-dir "$work/cache$1" 2>>"$work/host$1.log" &
  running+=($!)
}

# join_both RUN URL2 URL3 keeps the hosts in order, so that runs share a layout.
join_both() {
  join 2 "$2"
  await grep -rq host-1-worker "$work/$1/logs"
  join 3 "$3"
}

finish() {
  for pid in "${running[@]}"; do wait "$pid" || fail "a process of the run ended with status $?"; done
}

# refused SECRET URL expects a worker to exit with the status for bad input.
refused() {
  local status=0
  KERF_TOKEN=$1 on 2 "$bin/worker" --join "$2" --wait 10s 2>>"$work/refused.log" || status=$?
  ((status == 2)) || fail "the secret '$1' at $2 gave status $status"
}

same_model() { cmp "$work"/{"$1","$2"}/teacher.safetensors || fail "$2 differs from $1"; }

same_loss() {
  losses() { sed -n '/"teacher"/s/.*"loss":\([^,]*\).*/\1/p' "$work/$1/metrics.jsonl"; }
  paste <(losses "$1") <(losses "$2") |
    awk '($1 - $2) ^ 2 > (1e-3 * $1) ^ 2 { bad = 1 } END { exit bad || NR != 100 }' || fail "the loss of $2 differs from $1"
}

mount -t tmpfs none /run
ip link add name switch up type bridge
for host in 1 2 3; do
  ip netns add "host$host"
  ip link add name "cable$host" up master switch type veth peer name eth0 netns "host$host"
  on $host ip address add "10.0.0.$host/24" dev eth0
  on $host ip link set eth0 up
  on $host ip link set lo up
done

train embedded --student none --listen 0.0.0.0:4333
await grep -q -- "--join tls://" "$work/embedded.log"
refused wrong tls://10.0.0.1:4333
refused "" tls://10.0.0.1:4333
join_both embedded tls://10.0.0.1:4333 nats://10.0.0.1:4333
finish
echo "embedded server with TLS: trained; a wrong and a missing secret were refused"

for host in 1 2 3; do
  cat >"$work/nats$host.conf" <<EOF
server_name: host$host
listen: 10.0.0.$host:4222
authorization { token: \$KERF_TOKEN }
jetstream { store_dir: "$work/nats$host" }
cluster {
  name: kerf
  listen: 10.0.0.$host:6222
  routes: [nats://10.0.0.1:6222, nats://10.0.0.2:6222, nats://10.0.0.3:6222]
}
EOF
  on $host "$nats_server" -c "$work/nats$host.conf" 2>"$work/nats$host.log" &
done
await grep -q "new metadata leader\|JetStream cluster metadata leader" "$work"/nats?.log
refused wrong nats://10.0.0.2:4222

on_cluster() {
  train "$@" --nats nats://10.0.0.1:4222
  join_both "$1" nats://10.0.0.2:4222 nats://10.0.0.3:4222
  await has_epochs "$1" 20
  ip link set cable3 down
}

on_cluster short-cut --student none
sleep 1.5
ip link set cable3 up
finish
same_model embedded short-cut
echo "cluster, link cut for 1.5 s: the same model, byte for byte"

# The student trains until the host has come back and has taken part.
rm -r "$work"/cache?
on_cluster long-cut --student-epochs 1000000
cut=$SECONDS
await has_epochs long-cut 40
grep -q "is lost" "$work/long-cut.log" || fail "the cut was not noticed"
ip link set cable3 up
echo "the parts moved, and training went on $((SECONDS - cut)) s after the cut"
await grep -q "has joined" "$work/long-cut.log"
await has_epochs long-cut 100
await has_epochs long-cut $(($(wc -l <"$work/long-cut/metrics.jsonl") + 20))
kill "${running[0]}"
wait "${running[0]}" || (($? == 130)) || fail "the coordinator did not stop cleanly"
running=("${running[@]:1}")
finish
same_loss embedded long-cut
echo "cluster, link cut until the parts had moved: the host came back; the same loss within 1e-3"

! grep -rqF "$KERF_TOKEN" "$work"/{embedded,short-cut,long-cut} "$work"/*.log || fail "the secret was written down"
[[ -z $(find "$work"/nats? -name "OBJ_kerf-*") ]] || fail "a run left its parts on the server"
rm -r "$work"
