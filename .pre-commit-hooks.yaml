# Each runs the crdsmith on PATH, over whole folders: a change to one file can break another.
# The args suit a kubebuilder project; set your own to replace them.
- id: crdsmith-patch
  name: CRDs match their Go types
  entry: crdsmith patch --check
  args: [./..., --manifests, config/crd/bases]
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]

- id: crdsmith-validate
  name: Objects match their CRDs
  entry: crdsmith validate
  args: [--crds, config/crd/bases, -f, config/samples]
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]

- id: crdsmith-check
  name: CRD changes break nothing
  entry: crdsmith check
  args: ["git:HEAD:config/crd/bases", config/crd/bases]
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit, manual]
