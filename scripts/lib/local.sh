# shellcheck shell=bash disable=SC2154 # state, password and cache_mb come from scripts/servers
# Runs each server from a local program. docker-compose.yml has the same settings.

listening() { (: <>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# running NAME succeeds if the recorded process is still this server. A process
# id can be reused, so the command line must name the server's folder too.
running() {
	[ -f "$state/$1.pid" ] && [[ $(ps -ww -o args= -p "$(cat "$state/$1.pid")") == *"$state/$1"* ]]
}

# launch COMMAND... starts the server in the background and records its id.
launch() {
	(
		set -m # a process group of its own, out of reach of the terminal's Ctrl-C
		cd "$dir" || exit
		"$@" </dev/null >>"$state/$name.log" 2>&1 &
		echo $! >"$state/$name.pid"
	)
}

# drop_root sets the prefix for programs that refuse to run as root.
drop_root() {
	as_user=(env)
	[ "$(id -u)" = 0 ] || return 0
	chown -R nobody "$dir"
	as_user=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
}

# launch_innodb PROGRAM OPTION... holds what MySQL and MariaDB share.
launch_innodb() {
	cat >"$dir/init.sql" <<-SQL
		CREATE DATABASE IF NOT EXISTS keywright;
		CREATE USER IF NOT EXISTS root@'127.0.0.1' IDENTIFIED BY '$password';
		GRANT ALL ON *.* TO root@'127.0.0.1' WITH GRANT OPTION;
	SQL
	chmod 700 "$dir" # the socket admits root without a password
	# The lock names a killed server, which counts as alive until it is reaped.
	rm -f "$dir/data/mysql.sock.lock"
	launch "$1" --no-defaults --user="$(id -un)" --datadir="$dir/data" --tmpdir="$dir" --socket=mysql.sock \
		--bind-address=127.0.0.1 --port="$(port "$name")" --skip-name-resolve --skip-log-bin \
		--init-file="$dir/init.sql" --max-connections=500 --innodb-buffer-pool-size="${cache_mb}M" \
		--innodb-monitor-enable=index_page_splits "${@:2}"
}

start_mysql() {
	local mysqld
	mysqld=$(tool mysqld 'Ver 8\.4\.' 'mysql-server=8.4') || return
	[ -d "$dir/data" ] || "$mysqld" --no-defaults --initialize-insecure --user="$(id -un)" \
		--datadir="$dir/data" >>"$state/$name.log" 2>&1 || return
	# shellcheck disable=SC2086 # a list of options
	launch_innodb "$mysqld" --mysqlx=OFF ${KEYWRIGHT_MYSQL_OPTIONS:-}
}

start_mariadb() {
	local mariadbd
	mariadbd=$(tool mariadbd MariaDB) || return
	[ -d "$dir/data" ] || mariadb-install-db --no-defaults --user="$(id -un)" --datadir="$dir/data" \
		--skip-test-db --skip-name-resolve >>"$state/$name.log" 2>&1 || return
	launch_innodb "$mariadbd" --character-set-server=utf8mb4
}

start_postgres() {
	local bin=${KEYWRIGHT_POSTGRES_BIN:-}
	[ -n "$bin" ] || { bin=$(tool postgres '\) 18\.' 'postgresql=18') && bin=$(dirname "$bin"); } || return
	echo "$password" >"$dir/password"
	drop_root
	if [ ! -d "$dir/data" ]; then
		(cd "$dir" &&
			"${as_user[@]}" "$bin/initdb" --pgdata=data --username=postgres --pwfile=password \
				--auth=scram-sha-256 --encoding=UTF8 --locale=C --no-sync &&
			echo 'CREATE DATABASE keywright' | "${as_user[@]}" "$bin/postgres" --single -D data postgres) \
			>>"$state/$name.log" 2>&1 || return
	fi
	launch "${as_user[@]}" "$bin/postgres" -D "$dir/data" -p "$(port postgres)" -c listen_addresses=127.0.0.1 \
		-c unix_socket_directories= -c max_connections=500 -c shared_buffers="${cache_mb}MB"
	ready=("$bin/pg_isready" --quiet --host=127.0.0.1 --port="$(port postgres)" --username=postgres)
}

start_pgbouncer() {
	local pgbouncer
	pgbouncer=$(tool pgbouncer PgBouncer) || return
	[ -f "$state/postgres.up" ] || { say "pgbouncer needs postgres" && return 1; }
	echo "\"postgres\" \"$password\"" >"$dir/users"
	cat >"$dir/pgbouncer.ini" <<-INI
		[databases]
		* = host=127.0.0.1 port=$(port postgres)
		[pgbouncer]
		listen_addr = 127.0.0.1
		listen_port = $(port pgbouncer)
		unix_socket_dir =
		auth_type = scram-sha-256
		auth_file = $dir/users
		pool_mode = transaction
		max_client_conn = 500
		ignore_startup_parameters = extra_float_digits
	INI
	drop_root
	launch "${as_user[@]}" "$pgbouncer" "$dir/pgbouncer.ini"
}

start_etcd() {
	local etcd client peer
	etcd=$(tool etcd 'etcd Version: 3\.' etcd) || return
	client=http://127.0.0.1:$(port etcd) peer=http://127.0.0.1:$(port etcd-peer)
	launch "$etcd" --data-dir "$dir/data" --listen-client-urls "$client" --advertise-client-urls "$client" \
		--listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
}

zookeeper_serving() {
	(exec 3<>"/dev/tcp/127.0.0.1/$(port zookeeper)" && echo srvr >&3 && read -r -t 1 line <&3 &&
		[[ $line == 'Zookeeper version'* ]]) 2>/dev/null
}

start_zookeeper() {
	local jar=/usr/share/java/zookeeper.jar
	[ -f $jar ] || { say "Debian's zookeeper package is not installed" && return 1; }
	cat >"$dir/zoo.cfg" <<-CFG
		dataDir=$dir/data
		clientPortAddress=127.0.0.1
		clientPort=$(port zookeeper)
		tickTime=500
		maxSessionTimeout=60000
		maxClientCnxns=0
		admin.enableServer=false
	CFG
	launch java -Xmx256m -XX:TieredStopAtLevel=1 -cp $jar org.apache.zookeeper.server.ZooKeeperServerMain "$dir/zoo.cfg"
	ready=(zookeeper_serving)
}

start_local() {
	local name=$1 dir=$state/$1 ready as_user deadline
	! running "$name" || return 0
	if listening "$(port "$name")"; then
		say "port $(port "$name") is taken; set KEYWRIGHT_PORT_BASE"
		return 1
	fi
	mkdir -p "$dir"
	ready=(listening "$(port "$name")")
	if "start_$name"; then
		deadline=$((SECONDS + 120))
		while sleep 0.1 && running "$name" && [ $SECONDS -lt $deadline ]; do
			! "${ready[@]}" || return 0
		done
	fi
	[ ! -s "$state/$name.log" ] || tail -n 20 "$state/$name.log" >&2
	return 1
}

# stop_local NAME ends a server as a crash would. PostgreSQL gets its own signal
# for that, which takes its child processes and shared memory along.
stop_local() {
	running "$1" || return 0
	local signal=KILL
	[ "$1" != postgres ] || signal=QUIT
	kill -s $signal "$(cat "$state/$1.pid")"
	while running "$1" || listening "$(port "$1")"; do sleep 0.05; done
}
