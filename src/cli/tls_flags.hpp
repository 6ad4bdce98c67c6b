#pragma once

#include "ttbulk/iproto/address.hpp"

namespace CLI {
class App;
}

namespace ttbulk::cli {

// Named as in tt. Each one that is given fills its member of `tls`, which must outlive parsing.
void add_tls_flags(CLI::App& command, iproto::Tls& tls);

}  // namespace ttbulk::cli
