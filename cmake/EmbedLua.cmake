# Turns each src/<part>/NAME.lua into a header "lua/NAME.hpp" that defines ttbulk::lua::NAME.
function(ttbulk_embed_lua target part)
  file(GLOB scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${part}/*.lua)
  set(generated ${PROJECT_BINARY_DIR}/generated/${part})
  foreach(script IN LISTS scripts)
    cmake_path(GET script STEM name)
    file(READ ${script} code)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
    file(CONFIGURE OUTPUT ${generated}/lua/${name}.hpp @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace ttbulk::lua {
inline constexpr std::string_view @name@ = R"lua(@code@)lua";
}
]])
  endforeach()
  target_include_directories(${target} PRIVATE ${generated})
endfunction()
