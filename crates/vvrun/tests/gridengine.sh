#!/bin/bash
# A private one-host Grid Engine for the tests. It needs root, iproute2, libjemalloc2, libdb5.3 and
# the libraries that Slurm brings. Debian's packages for it conflict with Slurm's Torque front ends,
# so they are only unpacked. The daemons have a network, a host name and mounts of their own.
#
#   gridengine.sh start DIR    then run the tests with VVRUN_TEST_SGE=DIR
#   gridengine.sh stop DIR
set -eu
script=$(realpath "$0")
directory=$(realpath "$2")
programs=$directory/usr/lib/gridengine
share=$directory/usr/share/gridengine
export SGE_ROOT=$directory/root SGE_CELL=default SGE_QMASTER_PORT=6444 SGE_EXECD_PORT=6445
export LD_LIBRARY_PATH=$programs PATH="$programs:$PATH:/usr/sbin:/sbin"

case $1 in
start)
    chmod 755 "$directory"
    cd "$directory"
    apt-get download -qq gridengine-{common,client,master,exec} 2>start.log
    for package in *.deb; do dpkg -x "$package" .; done
    mkdir -p bin spool/{db,qmaster,execd} "$SGE_ROOT"/{default/common,bin}
    ln -s "$share/util" "$SGE_ROOT/util"
    ln -s "$programs" "$SGE_ROOT/bin/$("$share/util/arch")"
    echo localhost >"$SGE_ROOT/default/common/act_qmaster"
    sed -e 's/sgeadmin/none/; s/^ignore_fqdn.*/ignore_fqdn true/' -e "s|/usr/sbin|$SGE_ROOT/bin|" \
        -e "s|/var/spool/gridengine|$directory/spool|; s/spooldb/db/" \
        "$share/default-bootstrap" >"$SGE_ROOT/default/common/bootstrap"
    sed -e "s|/var/spool/gridengine|$directory/spool|" -e 's/^\(min_.id\).*/\1 0/' \
        -e 's|^mailer.*|mailer /bin/true|; s/^load_report_time.*/load_report_time 00:00:02/' \
        "$share/default-configuration" >configuration
    unshare --net --uts --mount "$script" daemons "$directory" </dev/null >start.log 2>&1 ||
        { cat start.log >&2; exit 1; }
    # These enter the namespaces, so that nothing else has to.
    for client in qsub qstat qdel qhold qrls; do
        printf '#!/bin/bash\nexec nsenter --target %s --net --uts env %s %q "$@"\n' \
            "$(cat spool/qmaster/qmaster.pid)" "$(env | grep ^SGE_ | xargs)" "$programs/$client" >bin/$client
        chmod +x bin/$client
    done
    ;;
daemons)
    hostname localhost
    # The programs load their libraries from where the packages would have put them.
    mount -t overlay overlay -o "lowerdir=$directory/usr/lib:/usr/lib" /usr/lib
    ip link set lo up
    ip addr add 127.0.0.2/8 dev lo
    spoolinit berkeleydb libspoolb "$directory/spool/db" init
    spooldefaults configuration configuration
    spooldefaults complexes "$share/util/resources/centry"
    spooldefaults usersets "$share/util/resources/usersets"
    spooldefaults managers root
    sge_qmaster
    for _ in $(seq 60); do ! qconf -as localhost || break; sleep 0.5; done
    # Each of these commands shows a template in an editor.
    edit() {
        printf '#!/bin/sh\nsleep 1; sed -i %q "$1"\n' "$1" >editor
        chmod +x editor
        EDITOR=$PWD/editor qconf "${@:2}"
    }
    edit 's/^schedule_interval.*/schedule_interval 0:0:1/' -msconf
    edit 's/^slots.*/slots 64/' -ap smp
    edit 's/^hostlist.*/hostlist localhost/; s/^slots.*/slots 16/; s/^pe_list.*/pe_list smp/; s/^load_thresholds.*/load_thresholds NONE/' -aq all.q
    sge_execd
    ;;
stop)
    timeout 10 "$directory/bin/qdel" -u root || true
    kill "$(cat "$directory"/spool/execd/*/execd.pid)" "$(cat "$directory/spool/qmaster/qmaster.pid")"
    ;;
esac
