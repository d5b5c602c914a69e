#!/usr/bin/env bash
# Upgrades an API whose objects change shape. Run it through ./dev demo, which supplies the cluster.
set -euo pipefail
: "${ETCD_ENDPOINT:?run this through ./dev demo}"
PATH=$(cd "$(dirname "$1")" && pwd):$PATH
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$(dirname "$0")"/. "$work"
cd "$work"

say() { printf '\n# %s\n' "$*"; }

show() {
  echo "\$ $*"
  "$@"
}

# Runs a command that must exit with 1.
show_refusal() {
  local code=0
  show "$@" || code=$?
  [ "$code" -eq 1 ]
}

show_etcd() {
  etcdctl --endpoints "$ETCD_ENDPOINT" get --prefix /registry/example.com/ --print-value-only |
    sed -nE 's/^\{"apiVersion":"([^"]*)".*"name":"([^"]*)".*"spec":(.*)\}$/\2: stored as \1, \3/p'
}

say "Each release's CRD comes from its Go types. Release two moves both fields."
show crdsmith gen ./api/v1alpha1 --output-dir release-1
show crdsmith gen ./api/v1 --output-dir release-2

say "Release one is installed. A team owns each widget's color, and an autoscaler its replicas."
show kubectl apply -f release-1
kubectl wait --for condition=Established crd/widgets.example.com >/dev/null
show kubectl apply --server-side --field-manager team -f widgets.yaml
show kubectl patch widget blue --field-manager autoscaler --type merge -p '{"spec":{"replicas":3}}'
show_etcd
show crdsmith owners widget/blue

say "Release two breaks its users."
show_refusal crdsmith check release-1 release-2

say "It would destroy live fields, so upgrade writes nothing."
show_refusal crdsmith upgrade -f release-2

say "Two rules say where the fields went."
show cat rules.yaml
show crdsmith check release-1 release-2 --rules rules.yaml

say "Now upgrade moves the objects, with no webhook."
show crdsmith upgrade -f release-2 --rules rules.yaml --backup backup.json

say "etcd stores every widget in the new shape, and nobody lost a field."
show_etcd
show crdsmith owners widget/blue
show crdsmith status --check
