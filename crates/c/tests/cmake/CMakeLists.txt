# Somebody's game, which gets tickback in one of three ways. CI copies this folder and the examples out of the checkout.

cmake_minimum_required(VERSION 3.21)
project(game LANGUAGES C CXX)

if(FROM_GIT)
  include(FetchContent)
  FetchContent_Declare(tickback GIT_REPOSITORY "${FROM_GIT}" GIT_TAG "${GIT_TAG}")
  FetchContent_MakeAvailable(tickback)
elseif(FROM_FOLDER)
  add_subdirectory("${FROM_FOLDER}" tickback)
else()
  find_package(tickback 0.1 REQUIRED)
endif()

set(CMAKE_CXX_STANDARD 17)
add_executable(sumo sumo.c)
add_executable(race race.cpp)
add_executable(tag tag.cpp)
target_link_libraries(race PRIVATE tickback::tickback)
target_link_libraries(tag PRIVATE tickback::tickback)
if(WIN32)
  target_link_libraries(sumo PRIVATE tickback::tickback)
  add_custom_command(TARGET race POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_RUNTIME_DLLS:race> $<TARGET_FILE_DIR:race>
    COMMENT "Copying the DLL"
    COMMAND_EXPAND_LISTS)
else()
  target_link_libraries(sumo PRIVATE tickback::static)
endif()
