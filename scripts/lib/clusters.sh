# shellcheck shell=bash disable=SC2154,SC2034 # variables are shared with local.sh
# Starts the members of each cluster. A member is named CLUSTER-NUMBER, from 1.

# members NAME prints a cluster's members. A single server is its own only member.
members() {
	case $1 in
	*-pair) echo "$1-1 $1-2" ;;
	*-group | *-galera | *-cluster) echo "$1-1 $1-2 $1-3" ;;
	*) echo "$1" ;;
	esac
}

# The second member is a streaming replica of the first.
start_postgres_pair() {
	local bin
	bin=$(postgres_bin) || return "$missing"
	if [ "$name" = postgres-pair-2 ] && [ "$fresh" = yes ]; then
		PGPASSWORD=$password "$bin/pg_basebackup" --host=127.0.0.1 --port="$(port postgres-pair-1)" --username=postgres \
			--pgdata="$dir/data" --write-recovery-conf --checkpoint=fast --no-sync >>"$state/$name.log" 2>&1 || return
		fresh=no
	fi
	start_postgres
}

start_mysql_with_binlog() {
	start_mysql --server-id="${name##*-}" --log-bin=binlog --relay-log=relay --gtid-mode=ON --enforce-gtid-consistency "$@"
}

# The second member is an asynchronous replica of the first.
start_mysql_pair() {
	local first_sql=
	[ "$name" = mysql-pair-1 ] || first_sql="SET PERSIST read_only = ON;
		CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = $(port mysql-pair-1), SOURCE_USER = 'root', SOURCE_PASSWORD = '$password', SOURCE_AUTO_POSITION = 1, GET_SOURCE_PUBLIC_KEY = 1;
		START REPLICA;"
	start_mysql_with_binlog
}

# The second member is an asynchronous replica of the first.
start_mariadb_pair() {
	local first_sql=
	[ "$name" = mariadb-pair-1 ] || first_sql="CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = $(port mariadb-pair-1), MASTER_USER = 'root', MASTER_PASSWORD = '$password', MASTER_USE_GTID = slave_pos;
		START REPLICA;"
	start_mariadb --server-id="${name##*-}" --log-bin=binlog --relay-log=relay --sync-binlog=1
}

# peers FORMAT N prints FORMAT for each member of this cluster, with commas between.
# In it, # stands for the member's number and @ for the Nth port after its own.
peers() {
	local member entry list=
	for member in $(members "${name%-*}"); do
		entry=${1//\#/${member##*-}}
		list+=,${entry//@/$(port "$member" "$2")}
	done
	echo "${list#,}"
}

# founder succeeds for the member that has to create the cluster.
founder() { [ "$fresh" = yes ] && [[ $name == *-1 ]]; }

# sql STATEMENTS runs them on this MySQL or MariaDB server, and prints the rows.
sql() {
	(cd "$dir/data" && mariadb --no-defaults --socket=mysql.sock --user=root --skip-column-names --execute "$1") 2>>"$state/$name.log"
}

sql_prints() { [[ $(sql "$1") == *"$2" ]]; }

# The members talk over their clients' ports, since the group's own listener
# cannot be held to loopback.
start_mysql_group() {
	tool mariadb MariaDB >/dev/null || return "$missing"
	local bootstrap=OFF
	! founder || bootstrap=ON
	start_mysql_with_binlog --plugin-load-add=group_replication.so --report-host=127.0.0.1 \
		--group-replication-group-name=6b657977-7269-4768-8074-000000000001 --group-replication-start-on-boot=OFF \
		--group-replication-single-primary-mode=OFF --group-replication-enforce-update-everywhere-checks=ON \
		--group-replication-communication-stack=MYSQL --group-replication-recovery-get-public-key=ON \
		--group-replication-local-address="127.0.0.1:$(port "$name")" --group-replication-group-seeds="$(peers 127.0.0.1:@ 0)" &&
		await innodb_greets &&
		sql "SET GLOBAL group_replication_bootstrap_group = $bootstrap;
			START GROUP_REPLICATION USER = 'root', PASSWORD = '$password';
			SET GLOBAL group_replication_bootstrap_group = OFF" || return
	ready=(sql_prints 'SELECT member_state FROM performance_schema.replication_group_members
		WHERE member_id = @@server_uuid AND NOT @@super_read_only' ONLINE)
}

start_mariadb_galera() {
	local library=/usr/lib/galera/libgalera_smm.so options
	[ -f $library ] || { say "Debian's galera-4 package is not installed" && return "$missing"; }
	options=(--wsrep-on --wsrep-provider="$library" --binlog-format=ROW --innodb-autoinc-lock-mode=2
		--wsrep-sst-method=copy --wsrep-node-address="127.0.0.1:$(port "$name" 1)"
		--wsrep-cluster-address="gcomm://$(peers 127.0.0.1:@ 1)"
		--wsrep-provider-options="gmcast.listen_addr=tcp://127.0.0.1:$(port "$name" 1);ist.recv_addr=127.0.0.1:$(port "$name" 2);gcache.size=32M")
	! founder || options+=(--wsrep-new-cluster)
	PATH=$PATH:$root/scripts/lib start_mariadb "${options[@]}" || return
	ready=(sql_prints "SHOW STATUS LIKE 'wsrep_local_state_comment'" Synced)
}

etcd_healthy() {
	(exec 3<>"/dev/tcp/127.0.0.1/$(port "$name")" && printf 'GET /health HTTP/1.0\r\n\r\n' >&3 && read -r -t 2 line <&3 &&
		[[ $line == *' 200 '* ]]) 2>/dev/null
}

# The first member of etcd or ZooKeeper cannot serve until a second has come.
start_etcd_cluster() {
	start_etcd --name "member-${name##*-}" --initial-cluster "$(peers member-#=http://127.0.0.1:@ 1)" || return
	founder || ready=(etcd_healthy)
}

start_zookeeper_cluster() {
	local member servers=()
	for member in $(members zookeeper-cluster); do
		servers+=("server.${member##*-}=127.0.0.1:$(port "$member" 1):$(port "$member" 2)")
	done
	mkdir -p "$dir/data"
	echo "${name##*-}" >"$dir/data/myid"
	# An election whose round fails is tried again only after initLimit half seconds, and no member serves meanwhile.
	start_zookeeper initLimit=16 syncLimit=10 "${servers[@]}" || return
	! founder || ready=(listening "$(port "$name")")
}
