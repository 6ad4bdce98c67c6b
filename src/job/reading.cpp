#include "job/reading.hpp"

#include <fmt/core.h>

#include "job/start.hpp"
#include "ttbulk/base/log.hpp"

namespace ttbulk::job {
namespace {

ImportOptions as_dry_run(ImportOptions options) {
  options.target.dry_run = true;
  return options;
}

}  // namespace

void scan_space(target::Scanner& scanner, const Observer& observer,
                const target::Scanner::Visitor& visit, std::optional<std::uint64_t> most) {
  std::optional<std::uint64_t> total = observer ? scanner.estimate() : std::nullopt;
  if (most && (!total || *most < *total)) {
    total = most;
  }
  ledger::Counters counters;
  scanner.scan([&](target::Tuples tuples) {
    counters.imported += tuples.size();
    if (observer) {
      observer(counters, !total ? -1
                                : static_cast<double>(counters.imported) /
                                      static_cast<double>(std::max(*total, counters.imported + 1)));
    }
    return visit(tuples);
  });
}

std::vector<std::string> list_inputs(const ImportOptions& options, const iproto::Loop& loop) {
  return reader::list_inputs(options.inputs,
                             std::bind_front(&ledger::Paths::is_own, ledger::Paths(options.ledger)),
                             options.reader.remote, [&] { return loop.interrupted(); });
}

std::unique_ptr<target::Scanner> open_reader(iproto::Loop& loop, const target::Options& options) {
  auto scanner = target::open_scanner(loop, options);
  base::detail(fmt::format("reading by route {}: {}", scanner->description().route,
                           scanner->description().reason));
  return scanner;
}

ComparedInput::ComparedInput(const VerifyOptions& options, FieldSet excluded,
                             const target::Description& target, iproto::Loop& loop)
    : options_(as_dry_run(options.import)),
      inputs_(list_inputs(options_, loop)),
      feed_(options_, target, new_progress(inputs_), loop),
      comparison_(target.space, inputs_,
                  {options_.target.replace, std::move(excluded), feed_.generated_fields(),
                   options.most_listed},
                  loop) {}

void ComparedInput::take_ready() {
  while (auto chunk = feed_.poll()) {
    take(std::move(chunk));
  }
}

void ComparedInput::take_rest(const Observer& observer) {
  while (auto chunk = feed_.next()) {
    take(std::move(chunk));
    if (observer) {
      observer(counters_, feed_.fraction(counters_.read()));
    }
  }
}

void ComparedInput::take(std::unique_ptr<batch::RowChunk> chunk) {
  for (base::Row& row : chunk->rows) {
    if (row.state == base::Row::State::ready) {
      comparison_.add_input(row);
      row.state = base::Row::State::stored;
    } else if (row.state == base::Row::State::rejected) {
      comparison_.add_rejected(row);
    }
    counters_.add(row);
  }
  feed_.recycle(std::move(chunk));
}

}  // namespace ttbulk::job
