#!/usr/bin/env bash
# node_init.sh FOLDER ADDRESS IMAGE...: process 1 of a real node; see real_nodes.py.
set -euo pipefail
if (($$ != 1)); then
    echo "node_init.sh mounts over system folders, so it runs only in namespaces of its own" >&2
    exit 2
fi
cd "$1"
address=$2
hostname "$(basename "$1")"
shift 2

mkdir log
mount --types tmpfs tmpfs /run
mount --bind log /var/log
mount --bind lib /var/lib
mount --make-rshared /var/lib

# A kubelet sets these for the whole machine, so it gets copies.
for setting in /proc/sys/{vm/{overcommit_memory,panic_on_oom},kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}}; do
    if [[ -e $setting ]]; then
        copy=$(mktemp /run/setting.XXXXXX)
        cat "$setting" >"$copy"
        mount --bind "$copy" "$setting"
    fi
done

containerd --config containerd.toml &>containerd.log &
until ctr version &>/dev/null; do
    kill -0 $!
    sleep 0.2
done
for image; do
    ctr --namespace k8s.io images import --snapshotter native "$image"
done
kubelet --config kubelet.json --kubeconfig kubeconfig --node-ip "$address" &>kubelet.log &
wait -n
