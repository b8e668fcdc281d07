# Copies the static library so that every symbol that it defines starts with `rubble_`.
#
#   cmake -DFROM=librubblestep.a -DTO=sealed.a -DNM=nm -DOBJCOPY=objcopy -P seal.cmake
#
# Cargo's archive also holds Rust's run-time helpers. Its `sqrt`, `cbrt` and `floor` would replace
# those of the program's own libm, and its `rust_eh_personality` clashes with any other Rust
# library. Here they get a prefix, in their definitions and their uses alike.
cmake_minimum_required(VERSION 3.16)

function(run)
  execute_process(COMMAND ${ARGV} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGV} failed: ${status} ${errors}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Where an object holds bitcode, nm and the linker would read the old names from that.
run(${OBJCOPY} --remove-section=.llvmbc --remove-section=.llvmcmd ${FROM} ${TO}.plain)
run(${NM} -P -g --defined-only ${TO}.plain)
string(REGEX MATCHALL "\n[^ \n]+ [A-Za-z] " names "${output}")
list(TRANSFORM names REPLACE "\n([^ ]+) . " "\\1")
list(REMOVE_DUPLICATES names)
list(FILTER names EXCLUDE REGEX "^_?rubble_")
list(TRANSFORM names REPLACE "^(.+)$" "\\1 rubble_private_\\1\n")
string(REPLACE ";" "" renames "${names}")
file(WRITE ${TO}.names "${renames}")
run(${OBJCOPY} --redefine-syms=${TO}.names ${TO}.plain ${TO})
file(REMOVE ${TO}.plain ${TO}.names)
