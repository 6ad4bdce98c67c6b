#include "ttbulk/schema/space.hpp"
