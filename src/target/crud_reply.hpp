#pragma once

#include "ttbulk/target/target.hpp"

namespace ttbulk::target {

// Ties what crud.insert_many or replace_many returned to the rows that were sent.
[[nodiscard]] Outcome read_crud_reply(const Description& description, Rows rows,
                                      const iproto::Reply& reply);

// For a crud error that names no row.
[[nodiscard]] Trouble crud_trouble(iproto::Node error);

}  // namespace ttbulk::target
