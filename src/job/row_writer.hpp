#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ttbulk/target/scanner.hpp"
#include "ttbulk/value/spec.hpp"

namespace ttbulk::job {

struct Column {
  std::uint32_t field = 0;
  // Empty for a field outside the format.
  std::string name;
  value::Spec spec;

  // The name, or else the field's number.
  [[nodiscard]] std::string title() const {
    return name.empty() ? std::to_string(field + 1) : name;
  }
};

struct Layout {
  std::vector<Column> columns;
  // The user chose the columns, so a row's other fields are left out on purpose.
  bool chosen = false;
  bool header = false;
  bool lossy = false;
  // A row must show whether it has a column for bucket_id.
  bool sharded = false;
};

// A value that a format cannot carry, thrown by RowWriter::write().
struct Uncarried {
  // It may lie beyond the columns.
  std::uint32_t field;
};

// One format of export.
class RowWriter {
 public:
  virtual ~RowWriter() = default;

  virtual void start(base::Buffer& out) = 0;
  // `fields` holds one for each column, whether or not `tuple` does.
  virtual void write(std::string_view tuple, target::Tuples fields, base::Buffer& out) = 0;
};

// `layout` must outlive the writer.
[[nodiscard]] std::unique_ptr<RowWriter> table_writer(const Layout& layout, char delimiter,
                                                      bool spreadsheet);
[[nodiscard]] std::unique_ptr<RowWriter> json_writer(const Layout& layout);
[[nodiscard]] std::unique_ptr<RowWriter> msgpack_writer(const Layout& layout);

}  // namespace ttbulk::job
