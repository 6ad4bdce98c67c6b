#include "job/row_writer.hpp"

#include <algorithm>
#include <array>

#include "ttbulk/base/packer.hpp"
#include "ttbulk/base/unpacker.hpp"
#include "ttbulk/io/open.hpp"
#include "ttbulk/value/print.hpp"

namespace ttbulk::job {
namespace {

using base::Buffer;
using base::kPackedNil;
using Kind = base::Token::Kind;

// The first value that no column takes; the number of fields if there is none.
std::uint32_t first_surplus(const Layout& layout, target::Tuples fields) {
  std::size_t field = layout.chosen ? fields.size() : layout.columns.size();
  while (field < fields.size() && fields[field] == kPackedNil) {
    ++field;
  }
  return static_cast<std::uint32_t>(field);
}

void refuse_surplus(const Layout& layout, target::Tuples fields) {
  if (const std::uint32_t field = first_surplus(layout, fields);
      field < fields.size() && !layout.lossy) {
    throw Uncarried{field};
  }
}

// Also the delimiters of other dialects, so that no reader takes the file for one of those.
constexpr auto kNeedsQuotes = [] {
  std::array<bool, 256> table{};
  for (const char byte : std::string_view("\",;|\t\r\n")) {
    table.at(static_cast<unsigned char>(byte)) = true;
  }
  return table;
}();

bool needs_quotes(std::string_view text) {
  bool special = false;
  for (const char byte : text) {
    special |= kNeedsQuotes[static_cast<unsigned char>(byte)];
  }
  // An empty cell is null, and \. ends PostgreSQL's COPY.
  return special || text.empty() || text.front() == ' ' || text.back() == ' ' || text == "\\." ||
         text.starts_with(io::kUtf8Mark);
}

bool starts_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(std::string_view(" \"\0", 3)), text.size()));
  return std::ranges::any_of(
      std::array{"=", "+", "-", "@", "\t", "\r", "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20"},
      [&](std::string_view sign) { return text.starts_with(sign); });
}

// A spreadsheet that expects another delimiter starts cells inside quoted text too.
void disarm(std::string_view text, Buffer& out) {
  for (bool first = true; !text.empty(); first = false) {
    const std::size_t size = std::min(text.find_first_of(";\t\r\n"), text.size() - 1) + 1;
    const bool mere_break = !first && text.find_first_of("\t\r\n") == 0;
    out.append(starts_formula(text) && !mere_break ? "'" : "");
    out.append(text.substr(0, size));
    text.remove_prefix(size);
  }
}

class TableWriter final : public RowWriter {
 public:
  TableWriter(const Layout& layout, char delimiter, bool spreadsheet)
      : layout_(layout), delimiter_(delimiter), spreadsheet_(spreadsheet) {}

  void start(Buffer& out) override {
    // Without the mark, Excel reads the file in the system's code page.
    out.append(spreadsheet_ ? io::kUtf8Mark : "");
    if (layout_.header && !layout_.columns.empty()) {
      for (const Column& column : layout_.columns) {
        write_text(column.title(), out);
        out.write(&delimiter_, 1);
      }
      out.data()[out.size() - 1] = '\n';
    }
  }

  void write(std::string_view /*tuple*/, target::Tuples fields, Buffer& out) override {
    refuse_surplus(layout_, fields);
    for (const Column& column : layout_.columns) {
      if (const std::string_view value = fields[column.field]; value != kPackedNil) {
        write_cell(column, value, out);
      }
      out.write(&delimiter_, 1);
    }
    out.data()[out.size() - 1] = '\n';
  }

 private:
  void write_cell(const Column& column, std::string_view value, Buffer& out) {
    const base::Token token = base::first_token(value);
    const schema::Type type = column.spec.type;
    std::string_view text = token.data;
    const std::size_t start = out.size();
    const bool bytes = token.kind == Kind::string || token.kind == Kind::binary;
    if (layout_.lossy && bytes && (token.kind == Kind::binary || type == schema::Type::varbinary)) {
      value::print_hex(text, out);
      return;
    }
    if (!bytes) {
      value::print_text(type, value, out);
      text = out.view().substr(start);
    }
    if (!layout_.lossy && !value::text_reads_back(column.spec, value, text)) {
      throw Uncarried{column.field};
    }
    if (bytes) {
      write_text(text, out);
    } else if (token.kind == Kind::array || token.kind == Kind::map ||
               (spreadsheet_ && text.find_first_not_of("-+.0123456789e") != text.npos)) {
      printed_.assign(text);
      out.truncate(start);
      write_text(printed_, out);
    }
  }

  void write_text(std::string_view text, Buffer& out) {
    if (spreadsheet_) {
      disarmed_.clear();
      disarm(text, disarmed_);
      text = disarmed_.view();
    }
    if (!needs_quotes(text)) {
      out.append(text);
      return;
    }
    char* const start = out.room(2 * text.size() + 2);
    char* at = start;
    *at++ = '"';
    for (const char byte : text) {
      *at++ = byte;
      *at = '"';
      at += byte == '"' ? 1 : 0;
    }
    *at++ = '"';
    out.advance(static_cast<std::size_t>(at - start));
  }

  const Layout& layout_;
  char delimiter_;
  bool spreadsheet_;
  std::string printed_;
  Buffer disarmed_;
};

// Objects if every column has a name, and otherwise arrays, which may differ in length.
class JsonWriter final : public RowWriter {
 public:
  explicit JsonWriter(const Layout& layout)
      : layout_(layout), objects_(!std::ranges::contains(layout.columns, "", &Column::name)) {
    for (const Column& column : layout.columns) {
      Buffer name;
      base::pack_string(name, column.name);
      Buffer lead;
      lead.append(!leads_.empty() ? "," : objects_ ? "{" : "[");
      if (objects_) {
        value::print_json(schema::Type::string, name.view(), lead);
        lead.append(":");
      }
      leads_.emplace_back(lead.view());
    }
  }

  void start(Buffer& /*out*/) override {}

  void write(std::string_view /*tuple*/, target::Tuples fields, Buffer& out) override {
    for (std::size_t place = 0; place < leads_.size(); ++place) {
      const Column& column = layout_.columns[place];
      out.append(leads_[place]);
      write_value(column.spec, column.field, fields[column.field], out);
    }
    if (objects_) {
      refuse_surplus(layout_, fields);
    } else if (first_surplus(layout_, fields) < fields.size()) {
      const value::Spec any{.server = layout_.columns.front().spec.server};
      for (auto field = static_cast<std::uint32_t>(leads_.size()); field < fields.size(); ++field) {
        out.append(",");
        write_value(any, field, fields[field], out);
      }
    }
    out.append(objects_ ? "}\n" : "]\n");
  }

 private:
  void write_value(const value::Spec& spec, std::uint32_t field, std::string_view value,
                   Buffer& out) const {
    const std::size_t start = out.size();
    value::print_json(spec.type, value, out);
    if (!layout_.lossy && !value::json_reads_back(spec, value, out.view().substr(start))) {
      throw Uncarried{field};
    }
  }

  const Layout& layout_;
  bool objects_;
  // What comes before each column's value.
  std::vector<std::string> leads_;
};

class MsgpackWriter final : public RowWriter {
 public:
  explicit MsgpackWriter(const Layout& layout) : layout_(layout) {}

  void start(Buffer& out) override {
    if (layout_.header) {
      base::Packer(out).pack_array(static_cast<std::uint32_t>(layout_.columns.size()));
      for (const Column& column : layout_.columns) {
        base::pack_string(out, column.title());
      }
    }
  }

  void write(std::string_view tuple, target::Tuples fields, Buffer& out) override {
    const bool pad = layout_.sharded && base::first_token(tuple).number < layout_.columns.size();
    if (!layout_.chosen && !pad) {
      out.append(tuple);
      return;
    }
    base::Packer(out).pack_array(static_cast<std::uint32_t>(layout_.columns.size()));
    for (const Column& column : layout_.columns) {
      out.append(fields[column.field]);
    }
  }

 private:
  const Layout& layout_;
};

}  // namespace

std::unique_ptr<RowWriter> table_writer(const Layout& layout, char delimiter, bool spreadsheet) {
  return std::make_unique<TableWriter>(layout, delimiter, spreadsheet);
}

std::unique_ptr<RowWriter> json_writer(const Layout& layout) {
  return std::make_unique<JsonWriter>(layout);
}

std::unique_ptr<RowWriter> msgpack_writer(const Layout& layout) {
  return std::make_unique<MsgpackWriter>(layout);
}

}  // namespace ttbulk::job
