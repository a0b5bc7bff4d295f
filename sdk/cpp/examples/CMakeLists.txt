foreach(example IN ITEMS todo prompts)
  add_executable(tesseron-example-${example} ${example}.cpp)
  target_link_libraries(tesseron-example-${example} PRIVATE tesseron::tesseron)
endforeach()
