# Built with the tests, but not one of them: run.sh runs it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(bench ${sources})
target_link_libraries(bench PRIVATE test_support ttbulk_warnings)
add_dependencies(bench ttbulk)
