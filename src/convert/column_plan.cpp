#include "convert/column_plan.hpp"

#include <simdjson.h>

#include "ttbulk/base/packer.hpp"
#include "ttbulk/value/cursor.hpp"
#include "ttbulk/value/number.hpp"
#include "ttbulk/value/quick.hpp"

namespace ttbulk::convert {
namespace {

using reader::Cell;
using schema::Type;
using Packer = msgpack::packer<value::Cursor>;

// The most that a quick step writes, or overwrites, beyond a string's own bytes.
constexpr std::size_t kStepBytes = 40;

// One field, as the inner loop needs it.
struct Step {
  enum class Way : std::uint8_t {
    general,
    nil,
    string,
    unsigned_integer,
    integer,
    boolean,
    // Plain digits, or with `has_point` a fraction too.
    double_float,
    number,
  };

  Way way = Way::general;
  // The column's decimal mark is the point.
  bool has_point = false;
  // Even in `1.234`.
  bool point_is_sure = false;
  std::uint32_t column = 0;
};

Step::Way way_for(const value::Spec& spec) {
  if (spec.dates) {
    return Step::Way::general;
  }
  switch (spec.type) {
    case Type::any:
    case Type::scalar:
    case Type::string:
      return Step::Way::string;
    case Type::unsigned_integer:
    case Type::uint64:
      return Step::Way::unsigned_integer;
    case Type::integer:
    case Type::int64:
      return Step::Way::integer;
    case Type::boolean:
      return Step::Way::boolean;
    case Type::double_float:
    case Type::float64:
      return Step::Way::double_float;
    case Type::number:
      return Step::Way::number;
    default:
      return Step::Way::general;
  }
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80; }

// `text` lies in valid UTF-8, and there is room for it.
bool quick_string(std::string_view text, value::Cursor& out) {
  if (continues_character(text.front()) | continues_character(*text.end())) {
    return false;
  }
  if (text.size() < 32) {
    *out.at = static_cast<char>(0xa0U | text.size());
    std::memcpy(out.at + 1, text.data(), 32);
    out.at += text.size() + 1;
  } else {
    Packer(out).pack_str(static_cast<std::uint32_t>(text.size()));
    out.write(text.data(), text.size());
  }
  return true;
}

bool quick_integer(std::string_view text, value::Cursor& out) {
  const bool negative = text.front() == '-';
  text.remove_prefix(negative ? 1 : 0);
  std::uint64_t magnitude = 0;
  if (!value::quick_digits(text, magnitude)) {
    return false;
  }
  Packer(out).pack_int64(static_cast<std::int64_t>(negative ? 0 - magnitude : magnitude));
  return true;
}

bool quick_fraction(const Step& step, std::string_view text, double& number) {
  return step.has_point && (step.point_is_sure || text.size() < 5 || text.end()[-4] != '.') &&
         value::quick_double(text, number);
}

// Writes the commonest spellings of a non-empty cell; false leaves it to the general way.
bool quick_step(const Step& step, std::string_view text, value::Cursor& out) {
  std::uint64_t digits = 0;
  double number = 0;
  switch (step.way) {
    case Step::Way::string:
      return quick_string(text, out);
    case Step::Way::unsigned_integer:
      if (!value::quick_digits(text, digits)) {
        return false;
      }
      Packer(out).pack_uint64(digits);
      return true;
    case Step::Way::integer:
      return quick_integer(text, out);
    case Step::Way::boolean:
      if (const std::optional<bool> truth = value::read_boolean(text)) {
        *out.at++ = *truth ? value::kTrue : value::kFalse;
        return true;
      }
      return false;
    case Step::Way::number:
      if (quick_integer(text, out)) {
        return true;
      }
      // Any 15 digits survive a double.
      if (text.size() > 15 || !quick_fraction(step, text, number) || number == std::trunc(number)) {
        return false;
      }
      value::pack_float(out, number);
      return true;
    case Step::Way::double_float:
      if (!quick_fraction(step, text, number)) {
        if (!value::quick_digits(text, digits)) {
          return false;
        }
        number = static_cast<double>(digits);
      }
      value::pack_float(out, number);
      return true;
    default:
      return false;
  }
}

Datum datum_of(const reader::RecordChunk& chunk, const Cell& cell, bool has_marker) {
  if (cell.kind == Cell::Kind::null) {
    return {};
  }
  if (!has_marker) {
    return {Datum::Kind::text, chunk.text(cell)};
  }
  return {cell.kind == Cell::Kind::bare ? Datum::Kind::bare : Datum::Kind::quoted,
          chunk.text(cell)};
}

class CellSplitter final : public Splitter {
 public:
  explicit CellSplitter(bool has_marker) : has_marker_(has_marker) {}

  value::Problem split(const reader::RecordChunk& chunk, const reader::Record& record,
                       std::vector<Datum>& columns) override {
    for (const Cell& cell : chunk.cells_of(record)) {
      columns.push_back(datum_of(chunk, cell, has_marker_));
    }
    return {};
  }

 private:
  bool has_marker_;
};

class ColumnPlan final : public RowPlan {
 public:
  ColumnPlan(const std::shared_ptr<const Job>& shared,
             const std::shared_ptr<const reader::Source>& source)
      : RowPlan(
            shared, source,
            match_columns(shared->settings, source->origin.name, source->columns, source->width)),
        has_marker_(!source->marks_nulls || shared->settings.options.null_marker) {}

 private:
  [[nodiscard]] std::unique_ptr<Splitter> make_splitter() const override {
    return std::make_unique<CellSplitter>(has_marker_);
  }

  [[nodiscard]] std::vector<Step> make_steps(const reader::RecordChunk& chunk) const {
    const bool valid_utf8 = simdjson::validate_utf8(chunk.bytes.view());
    std::vector<Step> steps(field_count(matching().width));
    for (std::size_t field = 0; field < steps.size(); ++field) {
      const Feed& feed = feeds()[field];
      Step& step = steps[field];
      if (!feed.column || *feed.column >= matching().width) {
        step.way = feed.constant == nullptr ? Step::Way::nil : Step::Way::general;
        continue;
      }
      step.column = *feed.column;
      step.way = way_for(feed.spec);
      if (step.way == Step::Way::string && !valid_utf8) {
        step.way = Step::Way::general;
      }
      const value::NumberStyle& style = feed.spec.numbers;
      const bool fixed = style.notations.size() == 1;
      step.has_point = fixed ? style.notations[0].decimal == value::plain_notation().decimal
                             : survey().leads(field, value::Reading::first);
      step.point_is_sure = fixed || style.point_is_usual;
    }
    return steps;
  }

  void write_rows(Pass& pass) const override {
    if (job().script) {
      RowPlan::write_rows(pass);
      return;
    }
    const std::vector<Step> steps = make_steps(pass.chunk);
    auto fault = pass.chunk.faults.begin();
    for (std::uint32_t number = 0; number < pass.chunk.records.size(); ++number) {
      const reader::Record& record = pass.chunk.records[number];
      const bool faulty = fault != pass.chunk.faults.end() && fault->record == number;
      fault += faulty ? 1 : 0;
      if (faulty || record.cell_count != matching().width || !quick_row(pass, steps, record))
          [[unlikely]] {
        write_row(pass, number);
      }
    }
  }

  // False, with nothing written, for a record that gives no tuple.
  [[gnu::flatten]] bool quick_row(Pass& pass, std::span<const Step> steps,
                                  const reader::Record& record) const {
    base::Buffer& bytes = pass.tuples.bytes;
    const std::size_t start = bytes.size();
    const char* const input = pass.chunk.bytes.data();
    const Cell* const cells = pass.chunk.cells.data() + record.first_cell;
    const std::string_view marker = null_marker();

    // Text gets the record's size in all; a cell past that takes the general way.
    const std::size_t row_bytes = record.size + (steps.size() + 1) * kStepBytes;
    std::size_t text_room = record.size;
    value::Cursor out{bytes.room(row_bytes)};
    Packer(out).pack_array(static_cast<std::uint32_t>(steps.size()));
    for (const Step& step : steps) {
      if (step.way == Step::Way::nil) {
        *out.at++ = value::kNil;
        continue;
      }
      const Cell& cell = cells[step.column];
      const std::string_view text(input + cell.offset, cell.size);
      if (text.size() - 1 < text_room && cell.kind != Cell::Kind::null && text != marker &&
          quick_step(step, text, out)) [[likely]] {
        text_room -= text.size();
        continue;
      }
      bytes.truncate(static_cast<std::size_t>(out.at - bytes.data()));
      if (!general_step(pass, static_cast<std::uint32_t>(&step - steps.data()), cell, record)) {
        bytes.truncate(start);
        return false;
      }
      out.at = bytes.room(row_bytes);
    }
    bytes.truncate(static_cast<std::size_t>(out.at - bytes.data()));
    pass.tuples.ends.push_back(static_cast<std::uint32_t>(bytes.size()));
    return true;
  }

  [[gnu::noinline]] bool general_step(Pass& pass, std::uint32_t field, const Cell& cell,
                                      const reader::Record& record) const {
    return write_field(pass, field, datum_of(pass.chunk, cell, has_marker_), record.line).empty();
  }

  // Whether some text stands for null.
  bool has_marker_;
};

}  // namespace

std::shared_ptr<RowPlan> make_column_plan(std::shared_ptr<const Job> job,
                                          const reader::RecordChunk& first) {
  return std::make_shared<ColumnPlan>(std::move(job), first.source);
}

}  // namespace ttbulk::convert
