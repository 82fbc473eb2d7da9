# Throwaway MySQL and Redis servers on free loopback ports. Source it, then call start_services.

export SERVICES_PREFIX="${SERVICES_PREFIX:-$PWD/.ci/services}"
SERVICE_PIDS=()

free_port() {
  python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

wait_for() {
  for _ in $(seq 240); do
    "$@" >/dev/null 2>&1 && return
    sleep 0.5
  done
  echo "Gave up waiting for: $*" >&2
  cat "$SERVICES_DATA"/*.log >&2
  return 1
}

install_services() {
  [ -x "$SERVICES_PREFIX/bin/caddy" ] || micromamba create --quiet --yes \
    --prefix "$SERVICES_PREFIX" --channel conda-forge mysql-server=8.4 mysql-client=8.4 redis-server caddy
  # The team's tests use the release that Compose runs. The TLS tests use the newest.
  [ -x "$SERVICES_PREFIX/envs/newest/bin/mysqld" ] || micromamba create --quiet --yes \
    --prefix "$SERVICES_PREFIX/envs/newest" --channel conda-forge mysql-server=9.6
}

start_services() {
  local bin="$SERVICES_PREFIX/bin" mysql_port redis_port
  install_services
  SERVICES_DATA="$(mktemp -d)"

  redis_port="$(free_port)"
  "$bin/redis-server" --bind 127.0.0.1 --port "$redis_port" --save "" --dir "$SERVICES_DATA" \
    >"$SERVICES_DATA/redis.log" 2>&1 &
  SERVICE_PIDS+=($!)
  wait_for "$bin/redis-cli" -p "$redis_port" ping

  # A poor default character set on purpose: Memsea's tables must not depend on it.
  local mysqld=("$bin/mysqld" --no-defaults --user="$(id -un)" --datadir="$SERVICES_DATA/mysql"
    --character-set-server=latin1 --collation-server=latin1_swedish_ci)
  "${mysqld[@]}" --initialize-insecure >"$SERVICES_DATA/mysql.log" 2>&1
  mysql_port="$(free_port)"
  "${mysqld[@]}" --bind-address=127.0.0.1 --port="$mysql_port" --mysqlx=OFF --skip-log-bin \
    --socket="$SERVICES_DATA/mysql.sock" >>"$SERVICES_DATA/mysql.log" 2>&1 &
  SERVICE_PIDS+=($!)
  wait_for "$bin/mysqladmin" --no-defaults --host=127.0.0.1 --port="$mysql_port" --user=root ping

  export MEMSEA_TEST_MYSQL_URL="mysql://root@127.0.0.1:$mysql_port"
  export MEMSEA_TEST_REDIS_URL="redis://127.0.0.1:$redis_port"
}

stop_services() {
  [ ${#SERVICE_PIDS[@]} -eq 0 ] || { kill "${SERVICE_PIDS[@]}"; wait "${SERVICE_PIDS[@]}"; } || true
  [ -z "${SERVICES_DATA:-}" ] || rm -rf "$SERVICES_DATA"
}
