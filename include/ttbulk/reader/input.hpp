#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "ttbulk/reader/options.hpp"
#include "ttbulk/reader/record.hpp"

namespace ttbulk::reader {

// Expands files, directories and globs into files, in a stable order, and checks that each can be
// read. What `is_own_output` claims is left out unless it was named outright. "-" stays as it is.
// A dump's directory stays whole. A URL goes into remote.catalog, and is listed by its name there,
// which has no secrets. Once `interrupted` says so, a wait ends with base::Interrupted.
[[nodiscard]] std::vector<std::string> list_inputs(
    const std::vector<std::string>& arguments,
    const std::function<bool(const std::filesystem::path&)>& is_own_output,
    const io::RemoteOptions& remote = {}, const std::function<bool()>& interrupted = {});

// Whether `name` is the directory of a MySQL Shell dump.
[[nodiscard]] bool is_dump(const std::string& name);

// Whether a second Input over this name would see the same bytes: not so for a pipe.
[[nodiscard]] bool can_read_again(const std::string& name);

// The records of several files, one file after another.
class Input {
 public:
  // Once `stop` is requested, a wait for bytes ends promptly with base::Interrupted.
  Input(std::vector<std::string> names, Options options, Hints hints, std::stop_token stop);
  ~Input();

  // Refills `chunk`, reusing its buffers; false at the end. A chunk has no records only when its
  // file has none. Records that have arrived on a slow pipe are returned without waiting for more.
  // Fatal trouble is thrown only after every record before it was returned.
  bool next(RecordChunk& chunk);

  // The share of the input that was read, from 0 to 1, or a negative number if that is unknown.
  // Any thread may ask.
  [[nodiscard]] double fraction_read() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ttbulk::reader
