# The program knows its commands and flags. Where it offers nothing, fish offers files.
function __crdsmith_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    crdsmith __complete $words[2..] "$typed" 2>/dev/null | string match '*'
end
complete -c crdsmith -n '__crdsmith_offers >/dev/null' -f -a '(__crdsmith_offers)'
