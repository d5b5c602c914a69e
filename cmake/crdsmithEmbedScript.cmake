# Run by crdsmith_embed at build time. Every byte is escaped, so no text can end its literal.
cmake_minimum_required(VERSION 4.4)

function(append_literal hex)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  file(APPEND "${draft}" "\"${escaped}\"sv,\n")
endfunction()

set(draft "${output}/${name}.draft")
file(WRITE "${draft}" "#include \"${name}.hpp\"

std::span<const crdsmith::Source> ${name}() {
using namespace std::string_view_literals;
static constexpr crdsmith::Source kSources[] = {
")
file(READ "${output}/${name}.list" files)
string(STRIP "${files}" files)
foreach(file IN LISTS files)
  file(RELATIVE_PATH label "${directory}" "${file}")
  string(HEX "${label}" label)
  file(READ "${file}" text HEX)
  file(APPEND "${draft}" "{")
  append_literal("${label}")
  append_literal("${text}")
  file(APPEND "${draft}" "},\n")
endforeach()
file(APPEND "${draft}" "};\nreturn kSources;\n}\n")
file(RENAME "${draft}" "${output}/${name}.cpp")
