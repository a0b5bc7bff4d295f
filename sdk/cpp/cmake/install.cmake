include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/tesseron")

install(TARGETS tesseron EXPORT tesseron-targets)
install(DIRECTORY include/tesseron TYPE INCLUDE)
foreach(headers IN LISTS tesseron_fetched_headers)
  install(DIRECTORY "${headers}" DESTINATION "${tesseron_bundle_dir}" MESSAGE_NEVER)
endforeach()
install(EXPORT tesseron-targets NAMESPACE tesseron:: DESTINATION "${package_dir}")

configure_file(cmake/tesseron-config.cmake.in tesseron-config.cmake @ONLY)
write_basic_package_version_file(tesseron-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES
  "${PROJECT_BINARY_DIR}/tesseron-config.cmake"
  "${PROJECT_BINARY_DIR}/tesseron-config-version.cmake"
  DESTINATION "${package_dir}")
