#pragma once

#include "convert/feed.hpp"
#include "convert/settings.hpp"
#include "ttbulk/database/table.hpp"

namespace ttbulk::convert {

// Has `feed`, which has its field's type, read a database's column. The column's type counts where
// the field leaves room and `entry`, from --fields, is silent. No convention is guessed.
void declare_column(Feed& feed, const database::Column& column, const Declaration& entry,
                    const Settings& settings);

}  // namespace ttbulk::convert
