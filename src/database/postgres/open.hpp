#pragma once

#include "ttbulk/database/table.hpp"

namespace ttbulk::database::postgres {

// As open_table(). `done` counts rows.
[[nodiscard]] Table open(const std::string& url, const Options& options,
                         std::atomic<std::uint64_t>& done, const std::stop_token& stop);

}  // namespace ttbulk::database::postgres
