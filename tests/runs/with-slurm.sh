#!/usr/bin/env bash
# Runs a command beside a private one-node Slurm on loopback, and stops that Slurm afterwards.
set -euo pipefail
PATH="$PATH:/usr/sbin"
home=$(mktemp -d)
chmod 755 "$home"
export SLURM_CONF="$home/slurm.conf" DGCC_TEST_SLURM=1
host=$(hostname -s)

cat > "$SLURM_CONF" <<CONF
ClusterName=dgcc
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthInfo=socket=$home/munge.socket,cred_expire=10
SlurmUser=root
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=sched_interval=2,batch_sched_delay=0
ReturnToService=2
KillWait=1
SlurmdParameters=config_overrides
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=16000
PartitionName=normal Nodes=ALL Default=YES PriorityTier=1
PartitionName=urgent Nodes=ALL PriorityTier=2
CONF
echo "CgroupPlugin=cgroup/v1" > "$home/cgroup.conf"

stop() {
  scancel --me || true
  sleep 2
  daemons=$(jobs -p)
  disown -a
  kill -KILL $daemons || true
  rm -rf "$home"
}
trap stop EXIT

mungekey --create --keyfile "$home/munge.key"
munged --foreground --force --key-file "$home/munge.key" --socket "$home/munge.socket" \
  --pid-file "$home/munged.pid" --seed-file "$home/munged.seed" &> "$home/munged.log" &
sleep 1
slurmctld -D &> "$home/slurmctld.log" &
slurmd -D &> "$home/slurmd.log" &
for _ in $(seq 30); do
  [ "$(sinfo --noheader --partition normal --format %t 2> /dev/null)" = idle ] && ready=1 && break
  sleep 1
done
[ -n "${ready:-}" ] || { tail "$home"/*.log; exit 1; }

"$@"
