#!/usr/bin/env bash
# Usage: with-cluster run_examples.sh CRDSMITH [PAGE...]
#
# Runs the ```sh blocks of the manual against the cluster of with-cluster. PAGE is the name of a
# file in docs/ without .md, or "guides"; the default is all of them. Each block of a reference page
# runs in a new example project. The blocks of a guide run in order, in one shell.
#
# A command that ends in the comment "# exits N" must exit with N. A block that needs more than the
# example project is fenced as ```shell, and has a test of its own.
set -euo pipefail
: "${ETCD_ENDPOINT:?run this through with-cluster}"
PATH=$(cd "$(dirname "$1")" && pwd):$PATH
shift
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Creates the example project in the working directory, and installs its v1alpha1 CRD and objects.
set_up_project() {
  cp -r "$root"/examples/widgets/. .
  crdsmith gen ./api/v1 --output-dir v2.0.0/crds
  crdsmith gen ./api/v1alpha1 --output-dir config/crd
  rm -r api/v1
  mkdir -p rules manifests chart/templates charts/shop overlays/prod
  cp rules.yaml rules
  cp -r config/crd deploy
  cp -r config/crd chart/crds
  cp config/crd/* chart/templates
  cp -r config/crd charts/shop/templates
  echo '{apiVersion: v2, name: shop, version: 1.0.0}' | tee charts/shop/Chart.yaml >chart/Chart.yaml
  echo '{resources: [widgets.yaml]}' >overlays/prod/kustomization.yaml
  for copy in manifests overlays/prod stored.yaml reconciled.yaml; do cp widgets.yaml "$copy"; done
  kubectl delete crd --all
  crdsmith apply -f config/crd
  kubectl apply --server-side --field-manager helm -f widgets.yaml
}

# set_up_PAGE adds what the blocks of docs/PAGE.md need.
set_up_checking() {
  git init -q -b main && git add config
  git -c user.name=a -c user.email=a@example.com commit -qm 'Release one'
}
set_up_connecting() {
  local context user cluster
  read -r user cluster < <(kubectl config view --minify -o 'jsonpath={.users[0].name} {.clusters[0].name}{"\n"}')
  for context in east west; do kubectl config set-context "$context" --user "$user" --cluster "$cluster"; done
}
set_up_converting() {
  cp -r "$root"/examples/widgets/api/v1 api
  sed -i 's|^type Widget struct|// +kubebuilder:storageversion\n&|' api/v1/types.go
  crdsmith gen ./api/... --output-dir config/crd
}
set_up_installing() {
  awk '/^```/ { inside = 0 } /^apiVersion: crdsmith/ { inside = 1 } inside' "$root/docs/installing.md" >crds.yaml
  sed 's/example\.com/backup.example.com/' config/crd/* >backup.yaml && mv backup.yaml config/crd
}
set_up_ownership() { kubectl get widget blue -o yaml >live.yaml; }
set_up_rules() {
  sed -i '/^versions:/,$d' rules.yaml
  echo 'fields: [{rename: {from: spec.count, to: spec.replicas}}]' >>rules.yaml
}
set_up_upgrading() { mkdir -p v1.2.0/crds && sed s/v1alpha1/v1/ config/crd/* >v1.2.0/crds/widgets.yaml; }
set_up_validating() { rm chart/templates/* && cp widgets.yaml chart/templates; }

# Usage: expect_exit_code EXPECTED COMMAND...
expect_exit_code() {
  local actual=0
  "${@:2}" || actual=$?
  [ "$actual" -eq "$1" ]
}
export -f expect_exit_code

# Usage: extract_blocks FILE PREFIX
# Writes each ```sh block of FILE to PREFIX-LINE.sh, where LINE is the zero-padded line of its fence.
extract_blocks() {
  awk -v prefix="$2" '
    /^```/ { file = $0 == "```sh" ? sprintf("%s-%04d.sh", prefix, NR) : ""; next }
    file && / # exits [0-9]$/ { $0 = "expect_exit_code " $NF " " $0 }
    file { print >file }' "$1"
}

# Usage: run_quietly COMMAND...
# Prints the command's output only if it fails.
run_quietly() {
  # As a background job, since `set -e` has no effect on the left of `||`.
  "$@" >"$work/log" 2>&1 &
  wait $! || { cat "$work/log" && exit 1; }
}

# Usage: run_page PAGE
run_page() {
  local block
  extract_blocks "$root/docs/$1.md" "$work/$1"
  for block in "$work/$1"-*.sh; do
    echo "== docs/$1.md:$(basename "${block##*-}" .sh)"
    mkdir "${block%.sh}" && cd "${block%.sh}"
    run_quietly set_up_project
    if declare -F "set_up_$1" >/dev/null; then run_quietly "set_up_$1"; fi
    bash -euxo pipefail "$block" >/dev/null
  done
}

# Usage: run_guides GUIDE...
# Runs the guides in one shell, in a copy of examples/widgets. Each continues the one before it.
run_guides() {
  local guide script=$work/$1.sh
  # Stops the webhook if a command fails before the guide does that.
  echo 'trap '\''jobs -pr | xargs -r kill -INT'\'' EXIT' >"$script"
  for guide; do
    extract_blocks "$root/docs/guides/$guide.md" "$work/$guide"
    echo "echo '== docs/guides/$guide.md'" >>"$script"
    cat "$work/$guide"-*.sh >>"$script"
  done
  cp -r "$root/examples/widgets" "$work/$1" && cd "$work/$1"
  run_quietly kubectl delete crd --all
  bash -euxo pipefail "$script"
}

shopt -s nullglob
if [ $# -eq 0 ]; then
  mapfile -t pages < <(basename -s .md "$root"/docs/*.md)
  set -- "${pages[@]}" guides
fi
for page; do
  if [ "$page" = guides ]; then
    run_guides rename-a-field
    run_guides ship-a-version retire-a-version
  else
    run_page "$page"
  fi
done
