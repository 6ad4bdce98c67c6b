#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "ttbulk/target/masters.hpp"

namespace ttbulk::target {

// A staged row that the space itself would not take, as for a trigger or a foreign key.
struct Refusal {
  // Tells the row when it is staged again.
  std::string signature;
  std::uint32_t code = 0;
  std::string reason;
  std::string row;
};

// The spaces in which an all-or-nothing load waits, and the step that commits it. staging.lua has
// the server's side. The masters must be claimed.
class Staging {
 public:
  struct Plan {
    // The old rows go.
    bool clear = false;
    // Set if the space is made, or replaced, in the step.
    std::optional<schema::Space> design;
    bool is_new = false;
    // Of the whole input. Needed only for a vinyl space that stays.
    std::uint64_t rows = 0;
    std::uint64_t bytes = 0;
  };

  struct State {
    bool exists = false;
    // Of the run that staged the rows, unless its removal has started.
    std::string id;
    // A master has committed its share, so the others must follow.
    bool begun = false;
  };

  Staging(Masters& masters, const Options& options) : masters_(masters), options_(options) {}

  // Looks at what is there. commit() then goes on with it, whichever run staged it.
  [[nodiscard]] State state();

  // Throws where the step could not keep its promise. Otherwise makes the spaces, and returns the
  // target that fills them. `real` is null if there is a design. `refused` rows will be rejected.
  [[nodiscard]] std::unique_ptr<Target> open(iproto::Loop& loop, const Plan& plan, Target* real,
                                             const std::vector<Refusal>& refused);
  // Declares the staged rows complete.
  void seal();
  // Tries the step on every master, and undoes it.
  [[nodiscard]] std::vector<Refusal> rehearse() { return step(true); }
  // Does what is left of the step. A master that refuses a row commits nothing.
  [[nodiscard]] std::vector<Refusal> commit() { return step(false); }
  void remove();

 private:
  std::vector<iproto::Answer> call(std::string_view function, const std::string& arguments);
  [[nodiscard]] std::vector<Refusal> step(bool rehearsal);

  Masters& masters_;
  const Options& options_;
  std::string id_;
};

}  // namespace ttbulk::target
