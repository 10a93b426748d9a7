# What find_package(tickback) reads. The folder that it was installed in may have been moved.

include("${CMAKE_CURRENT_LIST_DIR}/tickbackTargets.cmake")
if(NOT TARGET tickback::tickback)
  get_filename_component(TICKBACK_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
  tickback_import("${TICKBACK_PREFIX}" "${TICKBACK_PREFIX}/include")
endif()
