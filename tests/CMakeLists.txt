find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests spend their time in ttbulk and the servers, so they are built for a quick compile.
add_library(test_main STATIC main.cpp)
target_link_libraries(test_main PUBLIC Catch2::Catch2 rapidcheck)
target_include_directories(test_main PUBLIC .)
target_compile_options(test_main PUBLIC -O0)

# tests/<part>/ holds the unit tests of src/<part>/.
foreach(part base io schema value reader convert iproto target batch ledger)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  if(sources)
    add_executable(test_${part} ${sources})
    target_link_libraries(test_${part} PRIVATE test_main ttbulk_${part})
    add_test(NAME ${part} COMMAND test_${part})
    set_tests_properties(${part} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
  endif()
endforeach()
