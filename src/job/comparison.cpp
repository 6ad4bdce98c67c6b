#include "job/comparison.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

#include "ttbulk/base/hash.hpp"
#include "ttbulk/base/nearest.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/base/unpacker.hpp"
#include "ttbulk/value/canonical.hpp"
#include "ttbulk/value/print.hpp"

namespace ttbulk::job {
namespace {

using base::kPackedNil;
using schema::Type;

constexpr std::size_t kLookUpBytes = std::size_t{256} << 10U;
constexpr std::size_t kMostFieldsNamed = 5;

std::string_view field_in(const std::vector<std::string_view>& fields, std::size_t number) {
  return number < fields.size() ? fields[number] : kPackedNil;
}

Type type_of(const schema::Space& space, std::size_t field) {
  return field < space.fields.size() ? space.fields[field].type : Type::any;
}

// Values that print alike, such as times in a named zone and at its offset, also show their bytes.
std::string describe_pair(Type type, std::string_view ours, std::string_view theirs) {
  const bool alike = value::shown(type, ours) == value::shown(type, theirs);
  const auto start =
      static_cast<std::size_t>(std::ranges::mismatch(ours, theirs).in1 - ours.begin());
  const auto describe = [&](std::string_view value) {
    base::Buffer hex;
    value::print_hex(value.substr(start, 8), hex);
    return value::shown(type, value) +
           (alike ? fmt::format(" (msgpack {} at byte {})", hex.view(), start) : "");
  };
  return fmt::format("{} in the input and {} in the space", describe(ours), describe(theirs));
}

}  // namespace

Comparison::Comparison(schema::Space space, std::vector<std::string> inputs, ComparisonRules rules,
                       const iproto::Loop& loop)
    : space_(std::move(space)),
      inputs_(std::move(inputs)),
      rules_(std::move(rules)),
      repeats_(rules_.replace ? Repeats::last : Repeats::first),
      loop_(loop),
      key_parts_(space_.primary().parts) {
  std::erase_if(key_parts_,
                [&](const schema::KeyPart& part) { return part.field == space_.bucket_field; });
}

// Whether the current row of ours leaves this field to be filled by someone else.
bool Comparison::is_open(std::uint32_t field) const {
  return (field_in(fields_, field) == kPackedNil && field < space_.fields.size() &&
          space_.fields[field].filled_when_null) ||
         std::ranges::contains(rules_.generated, field);
}

// An index takes "a" and "A" under a collation, 1 and 1.00, or one time in two zones for one key.
bool Comparison::has_inexact_keys() const {
  return std::ranges::any_of(key_parts_, [&](const schema::KeyPart& part) {
    const Type type = type_of(space_, part.field);
    return part.collated || !part.path.empty() || type == Type::number || type == Type::decimal ||
           type == Type::scalar || type == Type::datetime;
  });
}

Keyed Comparison::by_key(base::Position position, std::string_view tuple) {
  base::split_array(tuple, fields_);
  key_.clear();
  for (const schema::KeyPart& part : key_parts_) {
    value::append_canonical(target::key_part(part, fields_), key_);
  }
  return {base::hash(key_.view()), position, key_.view(), tuple};
}

Keyed Comparison::by_content(const Keyed& row) {
  base::split_array(row.tuple, fields_);
  key_.clear();
  for (std::uint32_t field = 0; field < fields_.size(); ++field) {
    if (fields_[field] != kPackedNil && !std::ranges::contains(left_open_, field) &&
        !std::ranges::contains(rules_.excluded, field)) {
      base::Packer(key_).pack_uint32(field);
      value::append_canonical(fields_[field], key_);
    }
  }
  return {base::hash(key_.view()), row.position, key_.view(), row.tuple};
}

void Comparison::add_input(const base::Row& row) {
  ++input_rows_;
  const Keyed keyed = by_key(row.position, row.tuple);
  if (!key_parts_.empty() &&
      std::ranges::none_of(key_parts_, [&](const auto& part) { return is_open(part.field); })) {
    ours_.add(keyed);
    return;
  }
  for (std::uint32_t field = 0; field < std::max(space_.fields.size(), fields_.size()); ++field) {
    if (is_open(field) && !std::ranges::contains(left_open_, field)) {
      left_open_.push_back(field);
    }
  }
  // All in one part, where they stay in order.
  keyless_.add({.position = row.position, .tuple = row.tuple});
}

void Comparison::add_rejected(const base::Row& row) {
  ++rejects_.counts.rejected;
  list(rejects_, row.position, [&] { return "cannot be imported: " + *row.reason; });
}

void Comparison::add_stored(target::Tuples tuples) {
  for (const std::string_view tuple : tuples) {
    theirs_.add(by_key(0, tuple));
  }
}

void Comparison::pair_up(Spill& ours, Spill& theirs, Repeats repeats, const Pairing& visit) const {
  join(ours, theirs, repeats, [&](const Keyed* our_row, const Keyed* their_row) {
    if (loop_.interrupted()) {
      throw base::Interrupted();
    }
    visit(our_row, their_row);
  });
}

// Files each unmatched row of ours under the key of the row that the server finds for it.
void Comparison::respell_keys(target::Scanner& scanner) {
  Spill respelled;
  std::vector<std::string> keys;
  std::vector<std::pair<base::Position, std::string>> rows;
  std::size_t bytes = 0;
  const auto look_up = [&] {
    std::vector<std::string> stored(keys.size());
    scanner.look_up(keys,
                    [&](std::size_t index, std::string_view tuple) { stored[index] = tuple; });
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const auto& [position, tuple] = rows[index];
      Keyed row = by_key(position, stored[index].empty() ? tuple : stored[index]);
      row.tuple = tuple;
      respelled.add(row);
    }
    keys.clear();
    rows.clear();
    bytes = 0;
  };
  pair_up(ours_, theirs_, repeats_, [&](const Keyed* ours, const Keyed* theirs) {
    if (ours != nullptr && theirs != nullptr) {
      respelled.add(*ours);
    } else if (ours != nullptr) {
      keys.push_back(target::key_in(space_.primary(), ours->tuple));
      rows.emplace_back(ours->position, ours->tuple);
      bytes += ours->tuple.size();
      if (bytes > kLookUpBytes) {
        look_up();
      }
    }
  });
  look_up();
  ours_ = std::move(respelled);
}

Comparison::Tally Comparison::compare() {
  Tally tally = rejects_;
  Spill unclaimed;
  pair_up(ours_, theirs_, repeats_, [&](const Keyed* ours, const Keyed* theirs) {
    if (ours == nullptr && keyless_.rows() != 0) {
      unclaimed.add(by_content(*theirs));
    } else {
      judge(ours, theirs, tally);
    }
  });
  Spill contents;
  keyless_.read_all([&](const Keyed& row) { contents.add(by_content(row)); });
  pair_up(contents, unclaimed, Repeats::all, [&](const Keyed* ours, const Keyed* theirs) {
    if (ours != nullptr && theirs != nullptr) {
      ++tally.counts.equal;
    } else {
      judge(ours, theirs, tally);
    }
  });
  Verification& counts = tally.counts;
  counts.repeated = input_rows_ - counts.equal - counts.missing - counts.different;
  return tally;
}

void Comparison::judge(const Keyed* ours, const Keyed* theirs, Tally& tally) {
  Verification& counts = tally.counts;
  if (ours == nullptr) {
    if (++counts.extra <= rules_.most_listed) {
      counts.extras.push_back(describe_key(theirs->tuple) + " is only in the space");
    }
    return;
  }
  if (theirs == nullptr) {
    ++counts.missing;
    list(tally, ours->position, [&] { return describe_key(ours->tuple) + " is missing"; });
    return;
  }
  bool same = true;
  if (ours->tuple != theirs->tuple) {
    base::split_array(ours->tuple, fields_);
    base::split_array(theirs->tuple, their_fields_);
    const std::size_t count = std::max(fields_.size(), their_fields_.size());
    for (std::uint32_t field = 0; same && field < count; ++field) {
      same = !differs(field);
    }
  }
  ++(same ? counts.equal : counts.different);
  if (!same) {
    list(tally, ours->position, [&] {
      return fmt::format("{} differs: {}", describe_key(theirs->tuple), describe_differences());
    });
  }
}

bool Comparison::differs(std::uint32_t field) const {
  const std::string_view ours = field_in(fields_, field);
  const std::string_view theirs = field_in(their_fields_, field);
  return ours != theirs && !is_open(field) && !std::ranges::contains(rules_.excluded, field) &&
         !value::same_value(ours, theirs);
}

std::string Comparison::describe_differences() const {
  std::vector<std::string> parts;
  std::size_t count = 0;
  for (std::uint32_t field = 0; field < std::max(fields_.size(), their_fields_.size()); ++field) {
    if (differs(field) && ++count <= kMostFieldsNamed) {
      parts.push_back(fmt::format("{} is {}", space_.describe_field(field),
                                  describe_pair(type_of(space_, field), field_in(fields_, field),
                                                field_in(their_fields_, field))));
    }
  }
  if (count > parts.size()) {
    parts.push_back("and " + base::counted(count - parts.size(), "more field"));
  }
  return fmt::to_string(fmt::join(parts, "; "));
}

// A row without a key of its own shows whole.
std::string Comparison::describe_key(std::string_view tuple) const {
  std::vector<std::string_view> fields;
  base::split_array(tuple, fields);
  std::vector<std::string> parts;
  bool whole = key_parts_.empty();
  for (const schema::KeyPart& part : key_parts_) {
    const std::string_view value = target::key_part(part, fields);
    whole = whole || value == kPackedNil || std::ranges::contains(rules_.generated, part.field);
    parts.push_back(value::shown(type_of(space_, part.field), value));
  }
  return whole ? "row " + value::shown(Type::any, tuple)
               : fmt::format("key [{}]", fmt::join(parts, ","));
}

// Keeps the findings of the earliest lines.
void Comparison::list(Tally& tally, base::Position position,
                      const std::function<std::string()>& text) const {
  auto& findings = tally.findings;
  if (findings.size() < rules_.most_listed ||
      (!findings.empty() && position < findings.rbegin()->first)) {
    findings[position] = fmt::format("line {}: {}", base::position_text(position, inputs_), text());
    if (findings.size() > rules_.most_listed) {
      findings.erase(std::prev(findings.end()));
    }
  }
}

Verification Comparison::conclude(Tally tally) {
  for (auto& [position, text] : tally.findings) {
    tally.counts.findings.push_back(std::move(text));
  }
  return std::move(tally.counts);
}

Verification Comparison::finish(target::Scanner& scanner) {
  Tally tally = compare();
  if (tally.counts.missing != 0 && has_inexact_keys()) {
    respell_keys(scanner);
    tally = compare();
  }
  return conclude(std::move(tally));
}

Verification Comparison::visit_input(target::Scanner& scanner,
                                     const std::function<void(const Keyed&)>& visit) {
  if (has_inexact_keys()) {
    respell_keys(scanner);
  }
  pair_up(ours_, theirs_, repeats_, [&](const Keyed* ours, const Keyed*) { visit(*ours); });
  keyless_.read_all(visit);
  return conclude(rejects_);
}

FieldSet take_fields(const schema::Space& space, std::vector<std::string>& names) {
  FieldSet fields;
  std::erase_if(names, [&](const std::string& name) {
    std::uint32_t number = 0;
    const char* const end = name.data() + name.size();
    if (const auto field = space.find_field(name)) {
      number = *field + 1;
    } else if (std::from_chars(name.data(), end, number).ptr != end || number == 0) {
      return false;
    }
    fields.push_back(number - 1);
    return true;
  });
  return fields;
}

void throw_no_such_field(std::string_view flag, const std::string& name,
                         const schema::Space& space) {
  throw base::UsageError(fmt::format("{}: there is no field {}{}", flag, base::quoted(name),
                                     base::suggestion(name, space.field_names())));
}

}  // namespace ttbulk::job
