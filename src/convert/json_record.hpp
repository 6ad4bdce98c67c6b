#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "convert/datum.hpp"
#include "convert/json_paths.hpp"
#include "ttbulk/value/spec.hpp"

namespace ttbulk::convert {

// Takes JSON records apart, one at a time. Each lies in a base::Buffer, whose padding may be read,
// and its values stay valid until the next one. The syntax of those is left to their codecs.
class JsonRecord {
 public:
  // Strings become data of the kind `strings`.
  JsonRecord(const JsonPaths& paths, Datum::Kind strings);
  ~JsonRecord();

  // Puts each value that a path leads to in its column, which must exist.
  [[nodiscard]] value::Problem read_object(std::string_view json, std::vector<Datum>& columns);
  // Appends each element.
  [[nodiscard]] value::Problem read_array(std::string_view json, std::vector<Datum>& elements);

  // Keys of objects that no path starts with, in the order met. The caller may clear it.
  [[nodiscard]] std::vector<std::string>& unknown_keys();

 private:
  class Walker;
  std::unique_ptr<Walker> walker_;
};

}  // namespace ttbulk::convert
