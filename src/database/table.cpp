#include "ttbulk/database/table.hpp"
