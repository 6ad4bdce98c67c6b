add_library(ttbulk_warnings INTERFACE)
target_compile_options(ttbulk_warnings INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wold-style-cast
  -Wnon-virtual-dtor -Woverloaded-virtual -Wformat=2
  # Designated initialisers leave members at their defaults on purpose.
  -Wno-missing-field-initializers
  $<$<BOOL:${TTBULK_WERROR}>:-Werror>)
