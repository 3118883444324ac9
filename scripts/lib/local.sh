# shellcheck shell=bash disable=SC2154 # state, password, cache_mb and missing come from scripts/servers
# Runs each server from a local program. docker-compose.yml has the same settings.
# A start_ function reads name, dir and fresh from start_local, and passes its
# arguments on to the server.

# copy_empty_data FUNCTION PROGRAM gives a fresh server its data folder. Making
# one takes seconds, so FUNCTION runs once for each build of PROGRAM, and its
# result is kept beside the installed programs.
copy_empty_data() {
	[ "$fresh" = yes ] || return 0
	local cache
	cache=$tools/empty-data/$(basename "$2")-$({ ls -lL "$2" && declare -f "$1" && echo "$password"; } | cksum | tr ' ' -)
	if [ -d "$cache/data" ]; then
		cp -Rp "$cache/data" "$dir/data"
		return
	fi
	"$@" >>"$state/$name.log" 2>&1 || { rm -rf "$dir/data" && return 1; }
	# The rename makes the copy appear whole. It fails if another server was first.
	{ mkdir -p "$cache/$$" && cp -Rp "$dir/data" "$cache/$$" && mv "$cache/$$/data" "$cache"; } 2>/dev/null
	rm -rf "${cache:?}/$$"
}

# launch_innodb PROGRAM OPTION... holds what MySQL and MariaDB share.
# A fresh server creates the account, and then runs the statements in first_sql.
launch_innodb() {
	: >"$dir/init.sql"
	[ "$fresh" = no ] || cat >"$dir/init.sql" <<-SQL
		SET SESSION sql_log_bin = 0 /*M!, wsrep_on = OFF */;
		CREATE DATABASE IF NOT EXISTS keywright;
		CREATE USER IF NOT EXISTS root@'127.0.0.1' IDENTIFIED BY '$password';
		GRANT ALL ON *.* TO root@'127.0.0.1' WITH GRANT OPTION;
		${first_sql:-}
	SQL
	chmod 700 "$dir" # the socket admits root without a password
	# The lock names a killed server, which counts as alive until it is reaped.
	rm -f "$dir/data/mysql.sock.lock"
	launch "$1" --no-defaults --user="$(id -un)" --datadir="$dir/data" --tmpdir="$dir" --socket=mysql.sock \
		--bind-address=127.0.0.1 --port="$(port "$name")" --skip-name-resolve \
		--init-file="$dir/init.sql" --max-connections=500 --innodb-buffer-pool-size="${cache_mb}M" \
		--innodb-monitor-enable=index_page_splits "${@:2}"
	ready=(innodb_greets)
}

# The port opens before init.sql has run. The greeting comes after it.
innodb_greets() { (exec 3<>"/dev/tcp/127.0.0.1/$(port "$name")" && read -r -t 5 -n 1 <&3) 2>/dev/null; }

initialize_mysql() {
	"$1" --no-defaults --initialize-insecure --user="$(id -un)" --datadir="$dir/data" \
		--loose-innodb-redo-log-capacity=8M || return
	rm "$dir/data/auto.cnf" # so that each copy makes up its own server_uuid
}

start_mysql() {
	local version=${KEYWRIGHT_MYSQL_VERSION:-8.4} mysqld
	mysqld=$(tool "mysqld${KEYWRIGHT_MYSQL_VERSION:+@$version}" "Ver ${version}[.-]" "mysql-server=$version") || return "$missing"
	copy_empty_data initialize_mysql "$mysqld" || return
	[ $# -gt 0 ] || set -- --skip-log-bin
	[ "$cache_mb" != "$tiny_mb" ] || set -- --loose-innodb-redo-log-capacity=8M --innodb-log-buffer-size=4M "$@"
	# shellcheck disable=SC2086 # a list of options
	launch_innodb "$mysqld" --loose-mysqlx=OFF "$@" ${KEYWRIGHT_MYSQL_OPTIONS:-}
}

initialize_mariadb() {
	mariadb-install-db --no-defaults --user="$(id -un)" --datadir="$dir/data" \
		--skip-test-db --skip-name-resolve --innodb-log-file-size=8M
}

start_mariadb() {
	local mariadbd
	mariadbd=$(tool mariadbd MariaDB) || return "$missing"
	copy_empty_data initialize_mariadb "$mariadbd" || return
	[ "$cache_mb" != "$tiny_mb" ] || set -- --innodb-log-file-size=8M "$@"
	# shellcheck disable=SC2086 # a list of options
	launch_innodb "$mariadbd" --character-set-server=utf8mb4 "$@" ${KEYWRIGHT_MARIADB_OPTIONS:-}
}

# postgres_bin prints the folder that holds PostgreSQL's programs.
postgres_bin() {
	local version=${KEYWRIGHT_POSTGRES_VERSION:-18} postgres
	if [ -n "${KEYWRIGHT_POSTGRES_BIN:-}" ]; then
		echo "$KEYWRIGHT_POSTGRES_BIN"
	else
		postgres=$(tool "postgres${KEYWRIGHT_POSTGRES_VERSION:+@$version}" "\) ${version}[. ]" "postgresql=$version") &&
			dirname "$postgres"
	fi
}

initialize_postgres() (
	echo "$password" >"$dir/password"
	drop_root
	cd "$dir" &&
		"${as_user[@]}" "$(dirname "$1")/initdb" --pgdata=data --username=postgres --pwfile=password \
			--auth=scram-sha-256 --encoding=UTF8 --locale=C --no-sync &&
		echo 'CREATE DATABASE keywright' | "${as_user[@]}" "$1" --single -D data postgres
)

start_postgres() {
	local bin
	bin=$(postgres_bin) || return "$missing"
	copy_empty_data initialize_postgres "$bin/postgres" || return
	drop_root
	launch "${as_user[@]}" "$bin/postgres" -D "$dir/data" -p "$(port "$name")" -c listen_addresses=127.0.0.1 \
		-c unix_socket_directories= -c max_connections=500 -c shared_buffers="${cache_mb}MB"
	ready=("$bin/pg_isready" --quiet --host=127.0.0.1 --port="$(port "$name")" --username=postgres)
}

start_pgbouncer() {
	local pgbouncer
	pgbouncer=$(tool pgbouncer PgBouncer) || return "$missing"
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
	etcd=$(tool etcd 'etcd Version: 3\.' etcd) || return "$missing"
	client=http://127.0.0.1:$(port "$name") peer=http://127.0.0.1:$(port "$name" 1)
	[ $# -gt 0 ] || set -- --initial-cluster "default=$peer"
	launch "$etcd" --data-dir "$dir/data" --listen-client-urls "$client" --advertise-client-urls "$client" \
		--listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" "$@"
}

zookeeper_serving() {
	(exec 3<>"/dev/tcp/127.0.0.1/$(port "$name")" && echo srvr >&3 && read -r -t 1 line <&3 &&
		[[ $line == 'Zookeeper version'* ]]) 2>/dev/null
}

# The arguments are further lines for zoo.cfg.
start_zookeeper() {
	local jar=/usr/share/java/zookeeper.jar
	[ -f $jar ] || { say "Debian's zookeeper package is not installed" && return "$missing"; }
	printf '%s\n' "dataDir=$dir/data" clientPortAddress=127.0.0.1 "clientPort=$(port "$name")" tickTime=500 \
		maxSessionTimeout=60000 maxClientCnxns=0 admin.enableServer=false "$@" >"$dir/zoo.cfg"
	launch java -Xmx256m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp $jar \
		org.apache.zookeeper.server.quorum.QuorumPeerMain "$dir/zoo.cfg"
	ready=(zookeeper_serving)
}

# start_local NAME starts a server or a cluster's member, and waits until it serves.
start_local() {
	local name=$1 dir=$state/$1 fresh=yes ready as_user starter status=0
	! running "$name" || return 0
	if listening "$(port "$name")"; then
		say "port $(port "$name") is taken; set KEYWRIGHT_PORT_BASE"
		return 1
	fi
	[ ! -d "$dir/data" ] || fresh=no
	mkdir -p "$dir"
	ready=(listening "$(port "$name")")
	starter=start_${name%-[1-3]}
	"${starter//-/_}" && await "${ready[@]}" || status=$?
	[ $status = 0 ] || [ ! -s "$state/$name.log" ] || tail -n 20 "$state/$name.log" >&2
	return $status
}
