# cmake -DOUTPUT=FILE -DFILES=NAME=PATH|NAME=PATH -P embed.cmake writes server/embedded_files.h's
# function.
string(REPLACE "|" ";" files "${FILES}")
set(code "#include \"server/embedded_files.h\"\n\n")
string(APPEND code "std::string_view lowdim::server::EmbeddedFile(std::string_view name) {\n")
foreach(file IN LISTS files)
  string(REGEX MATCH "^([^=]*)=(.*)$" file "${file}")
  set(name ${CMAKE_MATCH_1})
  file(SIZE ${CMAKE_MATCH_2} size)
  file(READ ${CMAKE_MATCH_2} bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  string(APPEND code "  if (name == \"${name}\") return {\"${bytes}\", ${size}};\n")
endforeach()
file(WRITE ${OUTPUT} "${code}  return {};\n}\n")
