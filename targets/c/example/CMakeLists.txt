cmake_minimum_required(VERSION 3.16)
project(rubblestep_example C)

set(RUBBLESTEP_LIBRARY "" CACHE FILEPATH "A librubblestep.a built beforehand, as for another CPU")
option(RUBBLESTEP_CONFORMANCE "RUBBLESTEP_LIBRARY was built with the conformance feature" OFF)
option(RUBBLESTEP_CPP "Build the C++ example too" ON)

set(targets ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(file ${CMAKE_STATIC_LIBRARY_PREFIX}rubblestep${CMAKE_STATIC_LIBRARY_SUFFIX})
add_library(rubblestep STATIC IMPORTED)
if(NOT RUBBLESTEP_LIBRARY)
  set(RUBBLESTEP_LIBRARY ${CMAKE_BINARY_DIR}/cargo/release/${file})
  add_custom_target(cargo
    COMMAND cargo build --release --package rubblestep-c-library --target-dir ${CMAKE_BINARY_DIR}/cargo
    WORKING_DIRECTORY ${targets}/shells
    BYPRODUCTS ${RUBBLESTEP_LIBRARY}
    VERBATIM)
  add_dependencies(rubblestep cargo)
endif()

# Microsoft's and Apple's tools have no objcopy that does this.
if(NOT MSVC AND NOT APPLE)
  add_custom_command(OUTPUT ${CMAKE_BINARY_DIR}/${file}
    COMMAND ${CMAKE_COMMAND} -DFROM=${RUBBLESTEP_LIBRARY} -DTO=${CMAKE_BINARY_DIR}/${file}
            -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -P ${targets}/c/seal.cmake
    DEPENDS ${RUBBLESTEP_LIBRARY} ${targets}/c/seal.cmake
    VERBATIM)
  add_custom_target(sealed DEPENDS ${CMAKE_BINARY_DIR}/${file})
  if(TARGET cargo)
    add_dependencies(sealed cargo)
  endif()
  add_dependencies(rubblestep sealed)
  set(RUBBLESTEP_LIBRARY ${CMAKE_BINARY_DIR}/${file})
endif()
set_target_properties(rubblestep PROPERTIES
  IMPORTED_LOCATION ${RUBBLESTEP_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${targets}/c/include)

add_executable(wall wall.c)
target_link_libraries(wall rubblestep)

if(RUBBLESTEP_CPP)
  enable_language(CXX)
  add_executable(hybrid hybrid.cpp)
  target_compile_features(hybrid PRIVATE cxx_std_17)
  target_link_libraries(hybrid rubblestep)
endif()

if(RUBBLESTEP_CONFORMANCE)
  add_executable(conformance conformance.c)
  target_link_libraries(conformance rubblestep)
endif()
