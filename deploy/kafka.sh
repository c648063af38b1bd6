#!/usr/bin/env bash
# Starts and stops one Apache Kafka broker on loopback. Needs Java 17 and Maven.
#   deploy/kafka.sh start|stop [FOLDER] [PORT]
# FOLDER keeps the broker's data across restarts. The controller listens on PORT + 1.
set -euo pipefail

pom="$(cd "$(dirname "$0")" && pwd)/kafka/pom.xml"
cache="${XDG_CACHE_HOME:-$HOME/.cache}/vedette"
jars="$cache/kafka-jars-$(cksum <"$pom" | cut -d' ' -f1)"
folder="${2:-$cache/kafka}"
port="${3:-9092}"

fail() { echo "kafka.sh: $*" >&2; exit 1; }
listening() { (exec 3<>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; }
# The command line is checked because a process id can be reused.
running() {
  [ -f "$folder/pid" ] && ps -ww -o args= -p "$(cat "$folder/pid")" | grep -qF "$folder/server.properties"
}

fetch() {
  [ -d "$jars" ] && return
  command -v mvn >/dev/null || fail "Maven is missing (Debian: apt-get install maven)"
  echo "Fetching Kafka's jars" >&2
  mvn -q -B -f "$pom" dependency:copy-dependencies -DoutputDirectory="$jars.part" >&2
  mv "$jars.part" "$jars"
}

configure() {
  cat >"$folder/server.properties" <<PROPERTIES
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$((port + 1))
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$((port + 1))
advertised.listeners=PLAINTEXT://127.0.0.1:$port
log.dirs=$folder/data
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
PROPERTIES
  [ -f "$folder/data/meta.properties" ] || java -cp "$jars/*" kafka.tools.StorageTool format \
    --cluster-id dmVkZXR0ZS1sb2NhbC0wMQ --config "$folder/server.properties" >"$folder/log" 2>&1 ||
    fail "formatting failed: see $folder/log"
}

start() {
  command -v java >/dev/null || fail "Java 17 is missing (Debian: apt-get install default-jre-headless)"
  running && fail "a broker is already running from $folder"
  listening && fail "port $port is taken"
  fetch
  configure
  nohup java -Xmx1g -XX:+UseSerialGC -cp "$jars/*" kafka.Kafka "$folder/server.properties" \
    >"$folder/log" 2>&1 </dev/null &
  echo $! >"$folder/pid"
  for _ in $(seq 600); do
    sleep 0.2
    grep -q "Kafka Server started" "$folder/log" && { echo "127.0.0.1:$port"; return; }
    running || break
  done
  stop
  fail "the broker did not start: see $folder/log"
}

stop() {
  running || return 0
  kill "$(cat "$folder/pid")"
  for _ in $(seq 150); do running || return 0; sleep 0.2; done
  kill -9 "$(cat "$folder/pid")"
}

case "${1:-}" in
  start | stop)
    mkdir -p "$folder"
    folder="$(cd "$folder" && pwd)"
    "$1" ;;
  fetch) fetch ;;
  *) echo "usage: $0 start|stop [FOLDER] [PORT], or fetch" >&2; exit 2 ;;
esac
