# The Go tests in internal/e2e/cpptest run these programs.
find_package(GTest REQUIRED)

add_executable(conformance-host conformance_host.cpp)
target_link_libraries(conformance-host PRIVATE tesseron::tesseron)

add_executable(threaded-host threaded_host.cpp)
target_link_libraries(threaded-host PRIVATE tesseron::tesseron)

add_executable(unit-tests api_test.cpp listen_test.cpp outbox_test.cpp value_test.cpp)
target_link_libraries(unit-tests PRIVATE tesseron::tesseron GTest::gtest_main)
set_target_properties(unit-tests PROPERTIES UNITY_BUILD ${TESSERON_UNITY_BUILD})
