#pragma once

#include <cstddef>
#include <cstdint>

#include "ttbulk/reader/options.hpp"
#include "ttbulk/reader/record.hpp"

namespace ttbulk::reader {

struct HeaderGuess {
  enum class Verdict : std::uint8_t { data, header, unclear };

  Verdict verdict = Verdict::data;
  // The sample's record that is, or may be, the header. Those before it are a title or empty.
  std::size_t record = 0;
};

// Looks for a header with no space to go by: names differ from the values below them.
[[nodiscard]] HeaderGuess guess_header(const RecordChunk& sample, const Options& options,
                                       const Hints& hints);

}  // namespace ttbulk::reader
