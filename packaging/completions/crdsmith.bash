# shellcheck shell=bash
# The program knows its commands and flags. Where it offers nothing, bash offers files.
_crdsmith() {
  mapfile -t COMPREPLY < <(crdsmith __complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
  COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
}
complete -o default -F _crdsmith crdsmith
