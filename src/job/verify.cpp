#include "job/verify.hpp"

#include "job/reading.hpp"

namespace ttbulk::job {

Verification run_verify(const VerifyOptions& options, const Watch& watch) {
  iproto::Loop loop(watch.interrupted);
  const auto scanner = open_reader(loop, options.import.target);
  std::vector<std::string> unknown = options.excluded_fields;
  FieldSet excluded = take_fields(scanner->description().space, unknown);
  if (!unknown.empty()) {
    throw_no_such_field("--exclude-fields", unknown.front(), scanner->description().space);
  }
  ComparedInput input(options, std::move(excluded), scanner->description(), loop);
  scan_space(*scanner, watch.observer, [&](target::Tuples tuples) {
    input.comparison().add_stored(tuples);
    input.take_ready();
    return true;
  });
  input.take_rest(nullptr);
  return input.comparison().finish(*scanner);
}

// Of two stored rows with one key, the later has replaced the earlier.
StoredRows::StoredRows(const target::Description& target, std::vector<std::string> inputs,
                       iproto::Loop& loop)
    : loop_(loop), comparison_(target.space, std::move(inputs), {.replace = true}, loop) {
  if (!target.can_read) {
    throw base::Error("--verify needs a user who may read the space; nothing was written");
  }
}

void StoredRows::keep(std::span<const base::Row> rows) {
  try {
    for (const base::Row& row : rows) {
      // A row that a later line overwrote in an earlier run has no tuple.
      if (row.state == base::Row::State::stored && !row.tuple.empty() && !failure_) {
        comparison_.add_input(row);
      }
    }
  } catch (const std::exception&) {
    failure_ = std::current_exception();
  }
}

Verification StoredRows::verify(const target::Options& options) {
  try {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    const auto scanner = open_reader(loop_, options);
    scanner->scan([&](target::Tuples tuples) {
      comparison_.add_stored(tuples);
      return true;
    });
    return comparison_.finish(*scanner);
  } catch (const std::exception& error) {
    throw base::Error(std::string("the import is complete, but not verified: ") + error.what());
  }
}

}  // namespace ttbulk::job
