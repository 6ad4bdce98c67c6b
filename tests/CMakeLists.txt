find_package(Catch2 REQUIRED)
find_package(rapidcheck REQUIRED)

# Tests spend their time in ttbulk and the servers, so they are built for a quick compile.
add_library(test_main STATIC main.cpp)
target_link_libraries(test_main PUBLIC Catch2::Catch2 rapidcheck)
target_include_directories(test_main PUBLIC .)
target_compile_options(test_main PUBLIC -O0)

# tests/<part>/ holds the unit tests of src/<part>/.
foreach(part base io database schema value reader convert infer iproto target batch ledger)
  file(GLOB sources CONFIGURE_DEPENDS ${part}/*.cpp)
  if(sources)
    add_executable(test_${part} ${sources})
    target_link_libraries(test_${part} PRIVATE test_main ttbulk_${part})
    target_include_directories(test_${part} PRIVATE ../src)
    add_test(NAME ${part} COMMAND test_${part})
    set_tests_properties(${part} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1")
  endif()
endforeach()

target_compile_definitions(test_ledger PRIVATE TTBULK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Real servers and the real binary, for the end-to-end tests and the benchmark.
file(GLOB sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support
  PUBLIC ttbulk_base
  PRIVATE nlohmann_json::nlohmann_json ttbulk_warnings)
target_compile_options(test_support PRIVATE -O0)
target_compile_definitions(test_support PUBLIC
  TTBULK_BINARY="${PROJECT_BINARY_DIR}/ttbulk" TTBULK_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(test_expect STATIC expect.cpp)
target_link_libraries(test_expect PUBLIC test_main test_support PRIVATE ttbulk_warnings)
# __COUNTER__ is not standard C++, and clang says so.
target_compile_definitions(test_expect PRIVATE CATCH_CONFIG_NO_COUNTER)
if(TTBULK_SANITIZE)
  target_compile_definitions(test_expect PRIVATE TTBULK_SANITIZED)
endif()

# Each of these folders runs ttbulk against real servers.
set(suites import faults formats types scan create modes shipping)
if(TTBULK_HTTP AND TTBULK_TLS)
  list(APPEND suites remote)
endif()
if(TTBULK_POSTGRES)
  list(APPEND suites postgres)
endif()
if(TTBULK_MYSQL_DUMP)
  list(APPEND suites dump)
endif()
foreach(suite IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  if(sources)
    add_executable(test_${suite} ${sources})
    target_link_libraries(test_${suite} PRIVATE test_expect OpenSSL::SSL ZLIB::ZLIB)
    add_dependencies(test_${suite} ttbulk)
    add_test(NAME ${suite} COMMAND test_${suite})
    set_tests_properties(${suite} PROPERTIES TIMEOUT 900)
  endif()
endforeach()

# ctest hides what a passing suite prints, so one case of each optional kind also stands alone, and
# shows in the summary when this machine cannot run that kind.
function(show_if_skipped name suite case)
  if(suite IN_LIST suites)
    add_test(NAME ${name} COMMAND test_${suite} ${case})
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped: ${ARGN}")
  endif()
endfunction()
show_if_skipped(real_crud_and_vshard import examples/cluster)
show_if_skipped(public_corpus import "airports.csv*" "the public")
show_if_skipped(real_postgresql postgres "another table does not continue a job")
show_if_skipped(real_s3 remote "an S3 object loads*")

add_subdirectory(bench)
add_subdirectory(fuzz)
