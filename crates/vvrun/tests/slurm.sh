#!/bin/bash
# A private two-node Slurm for the tests, with a spare node to drain. It needs root, and the packages
# slurm-wlm, slurm-wlm-torque, munge and iproute2. The daemons listen on loopback in a network namespace of their own.
#
#   slurm.sh start DIR    then run the tests with VVRUN_TEST_SLURM=DIR
#   slurm.sh stop DIR
set -eu
directory=$(realpath "$2")
export SLURM_CONF="$directory/slurm.conf" PATH="$PATH:/usr/sbin:/sbin"

case $1 in
start)
    chmod 755 "$directory"
    mkdir -p "$directory"/{bin,state}
    host=$(hostname -s)
    # The nodes claim more CPUs than there are, so that tests which mostly sleep run side by side.
    cat >"$SLURM_CONF" <<CONF
ClusterName=vvrun
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
CredType=cred/munge
AuthInfo=socket=$directory/munge.sock,cred_expire=15
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation=$directory/state
SlurmdSpoolDir=$directory/spool.%n
SlurmctldPidFile=$directory/slurmctld.pid
SlurmdPidFile=$directory/slurmd.%n.pid
SlurmctldLogFile=$directory/slurmctld.log
SlurmdLogFile=$directory/slurmd.%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MessageTimeout=30
ReturnToService=2
GresTypes=gpu
NodeName=node1 NodeHostname=$host NodeAddr=127.0.0.1 Port=6821 CPUs=16 Gres=gpu:4 State=UNKNOWN
NodeName=node2 NodeHostname=$host NodeAddr=127.0.0.1 Port=6822 CPUs=16 Gres=gpu:4 State=UNKNOWN
NodeName=spare NodeHostname=$host NodeAddr=127.0.0.1 Port=6823 CPUs=2 State=UNKNOWN
PartitionName=draining Nodes=node1,spare MaxTime=INFINITE State=UP
PartitionName=debug Nodes=node[1-2] Default=YES MaxTime=INFINITE State=UP
PartitionName=short Nodes=node[1-2] MaxTime=10 State=UP
CONF
    # Slurm hands out any device file as a GPU.
    printf 'NodeName=node[1-2] Name=gpu File=/dev/%s\n' null zero full random >"$directory/gres.conf"
    unshare --net "$0" daemons "$directory" </dev/null >"$directory/start.log" 2>&1 ||
        { cat "$directory/start.log" >&2; exit 1; }
    # These enter the namespace, so that nothing else has to.
    for client in sbatch squeue scancel scontrol salloc sinfo qsub qstat qdel; do
        printf '#!/bin/bash\nSLURM_CONF=%q exec nsenter --net=/proc/%s/ns/net %q "$@"\n' \
            "$SLURM_CONF" "$(cat "$directory/munged.pid")" "$(command -v $client)" >"$directory/bin/$client"
        chmod +x "$directory/bin/$client"
    done
    for _ in $(seq 120); do
        [ "$(timeout 5 "$directory/bin/sinfo" -h -p debug -o %T)" != idle ] || exit 0
        sleep 0.5
    done
    tail "$directory"/*.log >&2
    exit 1
    ;;
daemons)
    ip link set lo up
    # With 127.0.0.1 as the only address, name look-ups fail.
    ip addr add 127.0.0.2/8 dev lo
    mungekey --create --keyfile="$directory/munge.key"
    munged --force --key-file="$directory/munge.key" --socket="$directory/munge.sock" \
        --pid-file="$directory/munged.pid" --log-file="$directory/munged.log" --seed-file="$directory/munge.seed"
    slurmctld -c
    slurmd -N node1
    slurmd -N node2
    slurmd -N spare
    ;;
stop)
    timeout 10 "$directory/bin/scancel" --user=root || true
    sleep 1
    kill $(cat "$directory"/slurm*.pid) || true
    sleep 2
    kill "$(cat "$directory/munged.pid")"
    ;;
esac
