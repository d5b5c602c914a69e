#!/usr/bin/env bash
# Builds examples/controller against an installed and then moved library, and runs it.
# usage: with-cluster installed.sh SOURCE_DIR BUILD_DIR [CMAKE_ARG...]
set -euo pipefail
: "${ETCD_ENDPOINT:?run this through with-cluster}"
source_dir=$1 build_dir=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

expect() {
  [ "$3" = "$2" ] && return
  printf '%s\n  expected: %s\n  got:      %s\n' "$1" "$2" "$3" >&2
  exit 1
}
controller() { out/storage-controller --once "$@"; }
crds() { kubectl get crds -o jsonpath='{.items[*].spec.names.plural}'; }
live() { kubectl get configmap "$1" -o jsonpath='{.data.spec}'; }
field() { kubectl get bucket logs -o jsonpath="{$1}"; }

cmake --install "$build_dir" --component library --prefix "$work/staged" >/dev/null
mv staged "moved prefix"
expect "The package names no build-time directory" "" \
  "$(grep -rlF -e "$source_dir" -e "$work" --include='*.cmake' "moved prefix" || true)"

# A user's own headers may have the names of ours.
mkdir -p own/base own/value
for header in base/error base/text value/value value result definitions check; do
  echo '#error This is not a header of crdsmith' >"own/$header.hpp"
done
cp -r "$source_dir/examples/controller" "my controller"
printf '# "\\ )" ;[ \xc3\xa9 @name@\r\n' >"my controller/crds/odd \"name\".YML"
cmake -S "my controller" -B out --log-level=WARNING "$@" "-Dcrdsmith_ROOT=$work/moved prefix" \
  "-DCMAKE_CXX_FLAGS=-I$work/own -Wall -Werror"
cmake --build out
mv "my controller/crds" hidden

replicas=()
for _ in 1 2 3 4; do
  controller &
  replicas+=($!)
done
for replica in "${replicas[@]}"; do wait "$replica"; done
expect "Only the CRDs of enabled features are installed" buckets "$(crds)"
expect "A restart writes nothing" "buckets.storage.example.com unchanged" "$(controller)"

kubectl apply --server-side -f - <<YAML
{apiVersion: storage.example.com/v1, kind: Bucket, metadata: {name: logs}, spec: {bucketPolicyOnly: true}}
YAML
controller
expect "The resource gets the successor" '{"uniformAccess":true}' "$(live buckets-logs)"

kubectl patch configmap buckets-logs -p '{"data": {"spec": "{uniformAccess: false, storageClass: cold}"}}'
controller
expect "Owned fields are enforced, and others left" \
  '{"storageClass":"cold","uniformAccess":true}' "$(live buckets-logs)"
expect "The status has the user's field names" \
  '{"bucketPolicyOnly":true,"storageClass":"cold"}' "$(field .status.effective)"
expect "The spec is as the user wrote it" '{"bucketPolicyOnly":true}' "$(field .spec)"
expect "Without drift nothing is written" "buckets.storage.example.com unchanged" "$(controller)"

mv hidden "my controller/crds"
sed -i 's/minimum: 1/minimum: 7/' "my controller/crds/queues.yaml"
cmake --build out
controller queues
expect "A feature adds its CRD" "buckets queues" "$(crds)"
expect "An edited file is embedded again" 7 \
  "$(kubectl get crd queues.storage.example.com -o jsonpath='{..retentionDays.minimum}')"

rm "my controller/crds/queues.yaml"
cmake --build out
code=0
controller 2>errors || code=$?
expect "A removed file leaves the program" "2 1" "$code $(grep -c 'set.yaml:.* needs queues' errors)"
