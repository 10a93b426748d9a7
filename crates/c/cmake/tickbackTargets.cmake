# The files and targets of the library, whether it has been installed or is being built.

# Relative to a prefix. Windows has only the DLL, since its static library cannot be made to hide Rust's symbols.
if(MSVC)
  set(TICKBACK_SHARED bin/tickback_c.dll)
  set(TICKBACK_LINKED lib/tickback_c.dll.lib)
elseif(WIN32)
  set(TICKBACK_SHARED bin/tickback_c.dll)
  set(TICKBACK_LINKED lib/libtickback_c.dll.a)
elseif(APPLE)
  set(TICKBACK_SHARED lib/libtickback_c.1.dylib)
  set(TICKBACK_LINKED lib/libtickback_c.dylib)
elseif(ANDROID)
  set(TICKBACK_SHARED lib/libtickback_c.so)
  set(TICKBACK_LINKED lib/libtickback_c.so)
else()
  set(TICKBACK_SHARED lib/libtickback_c.so.1)
  set(TICKBACK_LINKED lib/libtickback_c.so)
endif()

# Defines tickback::tickback, which is shared, and tickback::static. Further arguments go to add_library.
function(tickback_import prefix headers)
  get_filename_component(soname "${TICKBACK_SHARED}" NAME)
  add_library(tickback::tickback SHARED IMPORTED ${ARGN})
  set_target_properties(tickback::tickback PROPERTIES
    IMPORTED_LOCATION "${prefix}/${TICKBACK_SHARED}"
    INTERFACE_INCLUDE_DIRECTORIES "${headers}")
  if(WIN32)
    set_target_properties(tickback::tickback PROPERTIES IMPORTED_IMPLIB "${prefix}/${TICKBACK_LINKED}")
    return()
  endif()

  set(system pthread ${CMAKE_DL_LIBS} m)
  if(APPLE)
    set(soname "@rpath/${soname}")
    set(system "-framework CoreFoundation" "-framework Security" iconv)
  elseif(ANDROID)
    set(system dl log m)
  endif()
  set_target_properties(tickback::tickback PROPERTIES IMPORTED_SONAME "${soname}")
  add_library(tickback::static STATIC IMPORTED ${ARGN})
  set_target_properties(tickback::static PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/libtickback_c.a"
    INTERFACE_INCLUDE_DIRECTORIES "${headers}"
    INTERFACE_LINK_LIBRARIES "${system}")
endfunction()
