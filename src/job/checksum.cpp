#include <fmt/core.h>
#include <regex.h>

#include <algorithm>

#include "job/reading.hpp"
#include "ttbulk/base/hash.hpp"
#include "ttbulk/base/text.hpp"
#include "ttbulk/base/unpacker.hpp"
#include "ttbulk/value/canonical.hpp"

namespace ttbulk::job {
namespace {

// docs/verify.md defines the sum. Users keep sums to compare later, so it never changes.
class Summer {
 public:
  Summer(const schema::Space& space, FieldSet excluded)
      : checksum{.space = space.name}, excluded_(std::move(excluded)) {
    if (const auto bucket =
            space.bucket_field ? space.bucket_field : space.find_field("bucket_id")) {
      excluded_.push_back(*bucket);
    }
  }

  void add(std::string_view tuple) {
    base::split_array(tuple, fields_);
    row_.clear();
    std::size_t through_last_value = 0;
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      if (counts(field)) {
        value::append_canonical(fields_[field], row_);
        through_last_value = is_null(field) ? through_last_value : row_.size();
      }
    }
    checksum.sum += base::hash(row_.view().substr(0, through_last_value));
    ++checksum.rows;
  }

  [[nodiscard]] bool counts(std::size_t field) const {
    return !std::ranges::contains(excluded_, field);
  }
  // In the row that was added last.
  [[nodiscard]] bool is_null(std::size_t field) const {
    return field >= fields_.size() || fields_[field] == base::kPackedNil;
  }

  Checksum checksum;

 private:
  FieldSet excluded_;
  std::vector<std::string_view> fields_;
  base::Buffer row_;
};

Checksum sum_space(target::Scanner& scanner, const FieldSet& excluded, const Watch& watch) {
  Summer summer(scanner.description().space, excluded);
  scan_space(scanner, watch.observer, [&](target::Tuples tuples) {
    for (const std::string_view tuple : tuples) {
      summer.add(tuple);
    }
    return true;
  });
  return summer.checksum;
}

Checksum sum_input(const ChecksumOptions& options, target::Scanner& scanner,
                   const FieldSet& excluded, iproto::Loop& loop, const Watch& watch) {
  const schema::Space& space = scanner.description().space;
  Summer summer(space, excluded);
  ComparedInput input(options, {}, scanner.description(), loop);
  const auto refuse = [&](std::uint32_t field, const std::string& why) {
    throw base::Error(fmt::format("{} {}, so the sum cannot be known; see --exclude-fields",
                                  space.describe_field(field), why));
  };
  for (const std::uint32_t field : input.generated_fields()) {
    if (summer.counts(field)) {
      refuse(field, "is generated");
    }
  }
  FieldSet fillable;
  for (std::uint32_t field = 0; field < space.fields.size(); ++field) {
    if (space.fields[field].filled_when_null && summer.counts(field)) {
      fillable.push_back(field);
    }
  }
  input.take_rest(watch.observer);
  Verification rejects = input.comparison().visit_input(scanner, [&](const Keyed& row) {
    summer.add(row.tuple);
    for (const std::uint32_t field : fillable) {
      if (summer.is_null(field)) {
        refuse(field, "is left to the server on line " +
                          base::position_text(row.position, input.inputs()));
      }
    }
  });
  summer.checksum.rejects = std::move(rejects);
  return summer.checksum;
}

std::vector<std::string> spaces_matching(const std::string& pattern, iproto::Loop& loop,
                                         const target::Options& options) {
  regex_t compiled{};
  if (::regcomp(&compiled, pattern.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    throw base::UsageError(fmt::format("--spaces: {} is no regular expression, such as ^orders_.*",
                                       base::quoted(pattern)));
  }
  const std::unique_ptr<regex_t, decltype(&::regfree)> regex(&compiled, ::regfree);
  std::vector<std::string> names = target::list_spaces(loop, options);
  std::erase_if(names, [&](const std::string& name) {
    return ::regexec(regex.get(), name.c_str(), 0, nullptr, 0) != 0;
  });
  if (names.empty()) {
    throw base::Error(
        fmt::format("--spaces: {} matches no space that this user can see", base::quoted(pattern)));
  }
  return names;
}

}  // namespace

void run_checksum(const ChecksumOptions& options, const Watch& watch,
                  const std::function<void(const Checksum&)>& report) {
  iproto::Loop loop(watch.interrupted);
  target::Options target = options.import.target;
  std::vector<std::string> spaces = options.spaces;
  for (std::string& name : options.pattern ? spaces_matching(*options.pattern, loop, target)
                                           : std::vector<std::string>()) {
    if (!std::ranges::contains(options.spaces, name)) {
      spaces.push_back(std::move(name));
    }
  }
  // A name need only fit one of the spaces.
  std::vector<std::string> never_found = options.excluded_fields;
  for (const std::string& name : spaces) {
    target.space = name;
    const auto scanner = open_reader(loop, target);
    std::vector<std::string> names = options.excluded_fields;
    FieldSet excluded = take_fields(scanner->description().space, names);
    std::ignore = take_fields(scanner->description().space, never_found);
    if (&name == &spaces.back() && !never_found.empty()) {
      throw_no_such_field("--exclude-fields", never_found.front(), scanner->description().space);
    }
    report(options.import.inputs.empty() ? sum_space(*scanner, excluded, watch)
                                         : sum_input(options, *scanner, excluded, loop, watch));
  }
}

}  // namespace ttbulk::job
