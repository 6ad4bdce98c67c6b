#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ttbulk/base/buffer.hpp"
#include "ttbulk/database/mysql_dump/ddl.hpp"

namespace ttbulk::database::mysql_dump {

class Charset;

// The options of LOAD DATA.
struct Dialect {
  std::string field_end = "\t";
  std::string line_end = "\n";
  std::optional<char> quote;
  std::optional<char> escape = '\\';
};

struct Field {
  enum class Encoding : std::uint8_t { none, base64, hex };

  std::string name;
  Kind kind = Kind::unknown;
  Encoding encoding = Encoding::none;
};

struct RowLayout {
  Dialect dialect;
  // MySQL's name for it.
  std::string charset = "utf8mb4";
  std::vector<Field> fields;
  bool zero_dates_are_null = false;
};

// Rewrites a dump's rows as those of a Table's CSV. It does no I/O.
class RowTranscoder {
 public:
  // Throws base::Error if rows of this layout cannot be read.
  RowTranscoder(RowLayout layout, std::shared_ptr<Rejections> rejections);
  ~RowTranscoder();

  // Appends the whole rows that `in` starts with, and returns how many of its bytes they took.
  std::size_t transcode(std::string_view in, base::Buffer& out);

  [[nodiscard]] std::uint64_t rows() const { return rows_; }

 private:
  // What ends a value.
  enum class Ending : std::uint8_t { nothing, field, line };

  bool take_row(std::string_view& in, base::Buffer& out);
  Ending take_cell(std::string_view& in, std::size_t column, base::Buffer& out);
  Ending take_value(std::string_view& in, bool last, bool enclosed);
  Ending take_terminator(std::string_view& in, bool last) const;
  [[nodiscard]] std::size_t plain_length(std::string_view in) const;
  void write_value(const Field& field, base::Buffer& out);
  void reject(const Field& field, std::string_view reason);

  RowLayout layout_;
  std::shared_ptr<Rejections> rejections_;
  // Null for UTF-8.
  std::unique_ptr<Charset> charset_;
  std::string null_;
  // The bytes that mean something to the dialect or to CSV, or that have to be converted.
  std::array<bool, 256> special_{};
  std::string value_;
  std::string decoded_;
  // Why the current row is rejected.
  std::string fault_;
  std::uint64_t rows_ = 0;
};

}  // namespace ttbulk::database::mysql_dump
