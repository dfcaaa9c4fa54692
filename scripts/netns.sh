#!/usr/bin/env bash
# Trains across three network namespaces, first with the embedded servers and then through
# a three-node NATS cluster, while links are cut and healed and a host changes its address.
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
  on "$1" timeout --foreground 300 "$bin/worker" --join "$2" --workers 1 --cores "$(core "$1")" \
    --cache-dir "$work/cache$1" --log-dir "$work/logs$1" 2>>"$work/host$1.log" &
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

# interrupt stops the coordinator, and waits for the hosts to leave.
interrupt() {
  kill "${running[0]}"
  wait "${running[0]}" || (($? == 130)) || fail "the coordinator did not stop cleanly"
  running=("${running[@]:1}")
  finish
}

goes_on() { await has_epochs "$1" $(($(wc -l <"$work/$1/metrics.jsonl") + 20)); }

took_route() { grep -q "\"route\": \"$2\"" "$work/$1/summary.json" || fail "the route of $1 is not $2"; }

# isolate on|off drops all packets between hosts 2 and 3, which both still reach host 1.
isolate() { for host in 2 3; do bridge link set dev "cable$host" isolated "$1"; done; }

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
took_route embedded direct
echo "embedded servers with TLS: rows went straight; a wrong and a missing secret were refused"

on_embedded() {
  train "$@" --listen 10.0.0.1:4333
  join_both "$1" tls://10.0.0.1:4333 tls://10.0.0.1:4333
}

on_embedded hosts-cut --student none
await has_epochs hosts-cut 20
isolate on
finish
isolate off
took_route hosts-cut mixed
same_model embedded hosts-cut
echo "link between two hosts cut: their rows went through the coordinator; the same model, byte for byte"

on_embedded new-address --student-epochs 1000000
await has_epochs new-address 20
on 3 ip address flush dev eth0
on 3 ip address add 10.0.0.33/24 dev eth0
await grep -rq "rows go straight.*10.0.0.33" "$work/logs2"
await has_epochs new-address 100
goes_on new-address
interrupt
on 3 ip address flush dev eth0
on 3 ip address add 10.0.0.3/24 dev eth0
same_loss embedded new-address
echo "a host changed its address: rows went straight to the new one; the same loss within 1e-3"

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
goes_on long-cut
interrupt
same_loss embedded long-cut
echo "cluster, link cut until the parts had moved: the host came back; the same loss within 1e-3"

! grep -rqF "$KERF_TOKEN" "$work"/{embedded,hosts-cut,new-address,short-cut,long-cut,logs?} "$work"/*.log || fail "the secret was written down"
[[ -z $(find "$work"/nats? -name "OBJ_kerf-*") ]] || fail "a run left its parts on the server"
rm -r "$work"
