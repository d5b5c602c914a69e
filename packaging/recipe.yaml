# Packs the tree that ./dev package has installed, so that the program is compiled only once.
package:
  name: crdsmith
  version: ${{ env.get("CRDSMITH_VERSION") }}

source:
  path: ${{ env.get("CRDSMITH_TREE") }}
  use_gitignore: false

build:
  # Installers cache a package by its name, so other contents must have another.
  string: h${{ env.get("CRDSMITH_DIGEST") }}_0
  script: cp -a -- */ "$PREFIX"
  dynamic_linking:
    overlinking_behavior: error
    # glibc's.
    missing_dso_allowlist: [ld-linux-x86-64.so.2, libc.so.6, libm.so.6, libpthread.so.0, libdl.so.2, librt.so.1]

requirements:
  # Each of these adds what it needs at run time.
  host:
    - fmt
    - libboost-devel
    - libcurl
    - libiconv
    - openssl
    - re2
    - yaml
  run:
    - __glibc >=2.17
    - libgcc >=${{ gxx_linux_64 }}
    - libstdcxx >=${{ gxx_linux_64 }}

about:
  summary: Ships a change to a Kubernetes custom resource API without breaking anyone
  license: Apache-2.0
  license_file: share/licenses/crdsmith/
