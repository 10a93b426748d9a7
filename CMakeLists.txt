# Has cargo build the C library, for add_subdirectory and FetchContent. docs/c.md is the manual.

cmake_minimum_required(VERSION 3.21)
project(tickback LANGUAGES C)

option(TICKBACK_WEBRTC "Whether the library has rooms and matchmaking" ON)
set(TICKBACK_PROFILE release CACHE STRING "Cargo's profile: release or dev")
set(TICKBACK_TARGET "" CACHE STRING "The Rust target, if it is neither this machine's nor Windows")
set(TICKBACK_CARGO_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
find_program(TICKBACK_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" "$ENV{USERPROFILE}/.cargo/bin" NO_CMAKE_FIND_ROOT_PATH)
if(NOT TICKBACK_CARGO)
  message(FATAL_ERROR "Building tickback needs Rust, and cargo was not found. An archive of it needs none.")
endif()

set(SOURCE "${PROJECT_SOURCE_DIR}/crates/c")
set(STAGE "${PROJECT_BINARY_DIR}/stage")
include("${SOURCE}/cmake/tickbackTargets.cmake")

set(TRIPLE "${TICKBACK_TARGET}")
if(NOT TRIPLE AND WIN32)
  set(TRIPLE x86_64-pc-windows-gnu)
  if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    set(TRIPLE i686-pc-windows-gnu)
  elseif(CMAKE_C_COMPILER_ARCHITECTURE_ID STREQUAL "ARM64")
    set(TRIPLE aarch64-pc-windows-gnu)
  endif()
  if(MSVC)
    string(REPLACE gnu msvc TRIPLE "${TRIPLE}")
  endif()
elseif(NOT TRIPLE AND CMAKE_CROSSCOMPILING)
  message(FATAL_ERROR "To cross-compile tickback, set TICKBACK_TARGET to a Rust target such as aarch64-linux-android.")
endif()

set(CHOICES --profile "${TICKBACK_PROFILE}" --target-dir "${TICKBACK_CARGO_DIR}")
if(TICKBACK_WEBRTC)
  list(APPEND CHOICES --features webrtc)
endif()
if(TRIPLE)
  list(APPEND CHOICES --target "${TRIPLE}")
endif()
string(REGEX REPLACE "^dev$" debug FOLDER "${TICKBACK_PROFILE}")
set(BUILT "${TICKBACK_CARGO_DIR}/${TRIPLE}/${FOLDER}")

# Cargo knows what is out of date, so it always runs. A copy changes only with its original, and so does what uses it.
get_filename_component(LINKED "${TICKBACK_LINKED}" NAME)
set(COPY COMMAND "${CMAKE_COMMAND}" -E copy_if_different)
if(WIN32)
  set(MADE "${STAGE}/${TICKBACK_SHARED}" "${STAGE}/${TICKBACK_LINKED}")
  set(COPIES ${COPY} "${BUILT}/tickback_c.dll" "${STAGE}/${TICKBACK_SHARED}"
             ${COPY} "${BUILT}/${LINKED}" "${STAGE}/${TICKBACK_LINKED}")
else()
  set(MADE "${STAGE}/${TICKBACK_SHARED}" "${PROJECT_BINARY_DIR}/unsealed.a")
  set(COPIES ${COPY} "${BUILT}/${LINKED}" "${STAGE}/${TICKBACK_SHARED}"
             ${COPY} "${BUILT}/libtickback_c.a" "${PROJECT_BINARY_DIR}/unsealed.a")
endif()
add_custom_target(tickback_shared ALL
  COMMAND "${TICKBACK_CARGO}" build --locked --lib --package tickback-c ${CHOICES}
  ${COPIES}
  BYPRODUCTS ${MADE}
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  COMMENT "Building tickback with cargo"
  USES_TERMINAL VERBATIM)

tickback_import("${STAGE}" "${SOURCE}/include" GLOBAL)
add_dependencies(tickback::tickback tickback_shared)
file(MAKE_DIRECTORY "${STAGE}/lib")

if(NOT WIN32)
  add_custom_command(OUTPUT "${STAGE}/lib/libtickback_c.a"
    COMMAND "${CMAKE_COMMAND}" -E env "LD=${CMAKE_LINKER}" "OBJCOPY=${CMAKE_OBJCOPY}" "AR=${CMAKE_AR}"
            sh "${SOURCE}/seal.sh" "${PROJECT_BINARY_DIR}/unsealed.a" "${STAGE}/lib/libtickback_c.a"
    DEPENDS tickback_shared "${PROJECT_BINARY_DIR}/unsealed.a"
    COMMENT "Hiding all but tickback's API"
    VERBATIM)
  add_custom_target(tickback_static DEPENDS "${STAGE}/lib/libtickback_c.a" COMMENT "Building the static library")
  add_dependencies(tickback::static tickback_static)
  if(NOT TICKBACK_LINKED STREQUAL TICKBACK_SHARED)
    get_filename_component(SONAME "${TICKBACK_SHARED}" NAME)
    file(CREATE_LINK "${SONAME}" "${STAGE}/${TICKBACK_LINKED}" SYMBOLIC)
  endif()
endif()

# The same files as `make install` gives, for a machine that has no make.
if(PROJECT_IS_TOP_LEVEL)
  if(TARGET tickback_static)
    set_target_properties(tickback_static PROPERTIES EXCLUDE_FROM_ALL FALSE)
  endif()
  install(DIRECTORY "${STAGE}/" "${SOURCE}/include" DESTINATION . USE_SOURCE_PERMISSIONS)
  install(DIRECTORY "${SOURCE}/cmake/" DESTINATION lib/cmake/tickback)
  install(FILES "${SOURCE}/tickback.pc" DESTINATION lib/pkgconfig)
  install(FILES LICENSE-APACHE LICENSE-MIT DESTINATION share/doc/tickback)
endif()
