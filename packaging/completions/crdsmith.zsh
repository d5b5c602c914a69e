#compdef crdsmith
# The program knows its commands and flags. Where it offers nothing, offer files.
local -a offers
offers=(${(f)"$(crdsmith __complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
if (( $#offers )); then
  offers=("${(@)${(@)offers%$'\t'}/$'\t'/:}")
  _describe crdsmith offers
else
  compset -P '--*='
  _files
fi
