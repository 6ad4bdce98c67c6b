#include "convert/column_plan.hpp"

#include <simdjson.h>

#include "convert/quick.hpp"
#include "ttbulk/base/packer.hpp"
#include "ttbulk/value/cursor.hpp"
#include "ttbulk/value/number.hpp"
#include "ttbulk/value/quick.hpp"

namespace ttbulk::convert {
namespace {

using reader::Cell;
using schema::Type;
using Packer = msgpack::packer<value::Cursor>;

// The most that a quick step writes, or overwrites, beyond a long string's own bytes.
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
  bool accepts_null = false;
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

// `text` lies in valid UTF-8. A long one must end by `limit`.
bool quick_string(std::string_view text, const char* limit, value::Cursor& out) {
  if (continues_character(text.front()) || continues_character(*text.end())) {
    return false;
  }
  constexpr std::size_t kShort = 32;
  if (text.size() < kShort) {
    *out.at = static_cast<char>(0xa0U | text.size());
    std::memcpy(out.at + 1, text.data(), kShort);
    out.at += 1 + text.size();
    return true;
  }
  if (limit - out.at < static_cast<std::ptrdiff_t>(text.size())) {
    return false;
  }
  Packer(out).pack_str(static_cast<std::uint32_t>(text.size()));
  out.write(text.data(), text.size());
  return true;
}

bool quick_fraction(const Step& step, std::string_view text, double& number) {
  return step.has_point && (step.point_is_sure || text.size() < 5 || text.end()[-4] != '.') &&
         value::quick_double(text, number);
}

// Writes the commonest spellings of a non-empty cell; false leaves it to the general way.
bool quick_step(const Step& step, std::string_view text, const char* limit, value::Cursor& out) {
  std::uint64_t digits = 0;
  double number = 0;
  switch (step.way) {
    case Step::Way::string:
      return quick_string(text, limit, out);
    case Step::Way::unsigned_integer:
      if (!value::quick_digits(text, digits)) {
        return false;
      }
      Packer(out).pack_uint64(digits);
      return true;
    case Step::Way::integer:
      return quick_integer(text, out);
    case Step::Way::boolean:
      return quick_boolean(text, out);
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

// What the inner loop reads, and where it writes.
struct QuickRow {
  const char* input;
  std::string_view null_marker;
  const Cell* cells;
  char* at;
  const char* limit;
};

// Takes steps for as long as the quick way serves, and returns the first that it did not take.
// It is kept apart from the general way, so that its state stays in registers.
[[gnu::flatten, gnu::noinline]] const Step* quick_steps(const Step* step, const Step* end,
                                                        QuickRow& shared) {
  // A copy, which writes through a char pointer cannot alias.
  const QuickRow row = shared;
  value::Cursor out{row.at};
  for (; step != end; ++step) {
    const Cell& cell = row.cells[step->column];
    const std::string_view text(row.input + cell.offset, cell.size);
    if (step->way == Step::Way::nil) {
      *out.at++ = value::kNil;
    } else if (text.empty() || cell.kind == Cell::Kind::null || text == row.null_marker ||
               !quick_step(*step, text, row.limit, out)) [[unlikely]] {
      if (cell.kind != Cell::Kind::null || !step->accepts_null) {
        break;
      }
      *out.at++ = value::kNil;
    }
  }
  shared.at = out.at;
  return step;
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
      : RowPlan(shared, source,
                match_columns(shared->settings, source->origin.name, source->columns, source->width,
                              source->declaration.has_value())),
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
      step.accepts_null = feed.accepts_null && feed.constant == nullptr;
      step.way = feed.is_json ? Step::Way::general : way_for(feed.spec);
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
  bool quick_row(Pass& pass, std::span<const Step> steps, const reader::Record& record) const {
    base::Buffer& bytes = pass.tuples.bytes;
    const std::size_t start = bytes.size();
    const Step* const end = steps.data() + steps.size();
    QuickRow row{.input = pass.chunk.bytes.data(),
                 .null_marker = null_marker(),
                 .cells = pass.chunk.cells.data() + record.first_cell};
    base::Packer(bytes).pack_array(static_cast<std::uint32_t>(steps.size()));
    for (const Step* step = steps.data(); step != end; ++step) {
      row.at = bytes.room(record.size + steps.size() * kStepBytes);
      row.limit = row.at + record.size;
      step = quick_steps(step, end, row);
      bytes.truncate(static_cast<std::size_t>(row.at - bytes.data()));
      if (step == end) {
        break;
      }
      const Datum datum = datum_of(pass.chunk, row.cells[step->column], has_marker_);
      if (!write_field(pass, static_cast<std::uint32_t>(step - steps.data()), datum, record.line)
               .empty()) {
        bytes.truncate(start);
        return false;
      }
    }
    pass.tuples.ends.push_back(static_cast<std::uint32_t>(bytes.size()));
    return true;
  }

  // Whether some text stands for null.
  bool has_marker_;
};

}  // namespace

std::shared_ptr<RowPlan> make_column_plan(const std::shared_ptr<const Job>& job,
                                          const reader::RecordChunk& first) {
  return std::make_shared<ColumnPlan>(job, first.source);
}

}  // namespace ttbulk::convert
